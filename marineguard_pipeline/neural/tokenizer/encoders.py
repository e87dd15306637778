"""The two encoders behind one interface: tiles or episodes in, standardised tokens out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from marineguard_pipeline.core.arrays import Indices, ranges
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.tokenizer import TokenizerSettings
from marineguard_pipeline.graph.format import TILES, TRACKS, Graph
from marineguard_pipeline.graph.modalities import TILE_PATCHES, Modality, Tiles, Tracks
from marineguard_pipeline.neural.hardware import Workers
from marineguard_pipeline.neural.scaling import MOST_DEVIATIONS
from marineguard_pipeline.neural.tokenizer.blocks import Shape
from marineguard_pipeline.neural.tokenizer.raster import (
    RASTER_SHAPES,
    MaskedAutoencoder,
    RasterEncoder,
)
from marineguard_pipeline.neural.tokenizer.trajectory import (
    TRACK_SHAPES,
    NextWaypoint,
    Sequences,
    TrajectoryEncoder,
)

Source = TypeVar("Source", bound=Modality)


class Encoder(nn.Module, ABC, Generic[Source]):
    """An item is a tile or an episode. Its tokens are consecutive, and are encoded together."""

    SHAPES: ClassVar[dict[str, Shape]]
    BATCH_TOKENS: ClassVar[int]
    mean: Tensor
    """[1 or the tokens of an item, width] Where a patch lies in its tile is no news."""
    gain: Tensor

    def __init__(self, places: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(places, width))
        self.register_buffer("gain", torch.ones(width))

    @staticmethod
    @abstractmethod
    def item_of(source: Source, tokens: Indices) -> Indices: ...

    @abstractmethod
    def tokens_of(self, source: Source, items: Indices) -> Indices: ...

    @abstractmethod
    def all_items(self, source: Source) -> Indices: ...

    @abstractmethod
    def states(self, source: Source, tokens: Indices, dtype: torch.dtype) -> Tensor:
        """[tokens, width] For the tokens of whole items."""

    @abstractmethod
    def task(self) -> nn.Module:
        """A new head for learning without labels, with this encoder's weights inside it."""

    @abstractmethod
    def task_loss(
        self,
        task: nn.Module,
        source: Source,
        tokens: Indices,
        dtype: torch.dtype,
        random: np.random.Generator,
    ) -> Tensor: ...

    def forward(self, source: Source, tokens: Indices, dtype: torch.dtype) -> Tensor:
        states = self.states(source, tokens, dtype).float().view(-1, *self.mean.shape)
        scores = (states - self.mean) * self.gain
        return scores.flatten(0, 1).clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)

    @torch.no_grad()
    def standardise(self, source: Source, tokens: Indices) -> None:
        states = self.states(source, tokens, torch.float32).view(-1, *self.mean.shape)
        self.mean.copy_(states.mean(0))
        deviation = (states - self.mean).square().mean((0, 1)).sqrt()
        self.gain.copy_(torch.where(deviation > 1e-4, 1 / deviation, 0))


class TileEncoder(Encoder[Tiles]):
    SHAPES = RASTER_SHAPES
    BATCH_TOKENS = 64 * TILE_PATCHES

    def __init__(self, size: str) -> None:
        super().__init__(TILE_PATCHES, RASTER_SHAPES[size].width)
        self.vit = RasterEncoder(RASTER_SHAPES[size])

    @staticmethod
    def item_of(source: Tiles, tokens: Indices) -> Indices:
        return tokens // TILE_PATCHES

    def tokens_of(self, source: Tiles, items: Indices) -> Indices:
        return (items[:, None] * TILE_PATCHES + np.arange(TILE_PATCHES)).ravel()

    def all_items(self, source: Tiles) -> Indices:
        return np.arange(len(source.pixels))

    def states(self, source: Tiles, tokens: Indices, dtype: torch.dtype) -> Tensor:
        return self.vit(self._patches(source, tokens).to(dtype))[:, 1:].flatten(0, 1)

    def task(self) -> nn.Module:
        return MaskedAutoencoder(self.vit)

    def task_loss(
        self,
        task: nn.Module,
        source: Tiles,
        tokens: Indices,
        dtype: torch.dtype,
        random: np.random.Generator,
    ) -> Tensor:
        return task(self._patches(source, tokens).to(dtype), random)

    def _patches(self, source: Tiles, tokens: Indices) -> Tensor:
        return self.vit.patches(source.pixels[self.item_of(source, tokens[::TILE_PATCHES])])


class TrackEncoder(Encoder[Tracks]):
    SHAPES = TRACK_SHAPES
    BATCH_TOKENS = 48

    def __init__(self, size: str) -> None:
        super().__init__(1, TRACK_SHAPES[size].width)
        self.transformer = TrajectoryEncoder(TRACK_SHAPES[size])

    @staticmethod
    def item_of(source: Tracks, tokens: Indices) -> Indices:
        return source.episode[tokens]

    def tokens_of(self, source: Tracks, items: Indices) -> Indices:
        first = np.searchsorted(source.episode, items)
        return ranges(first, np.searchsorted(source.episode, items, "right") - first)

    def all_items(self, source: Tracks) -> Indices:
        return np.unique(source.episode)

    def states(self, source: Tracks, tokens: Indices, dtype: torch.dtype) -> Tensor:
        batch = Sequences.of(source, tokens, self.mean.device)
        real = batch.elapsed_s.isfinite()[:, :, None]
        return (self.transformer(batch, dtype).float() * real).sum(1) / real.sum(1)

    def task(self) -> nn.Module:
        return NextWaypoint(self.transformer)

    def task_loss(
        self,
        task: nn.Module,
        source: Tracks,
        tokens: Indices,
        dtype: torch.dtype,
        random: np.random.Generator,
    ) -> Tensor:
        return task(Sequences.of(source, tokens, self.mean.device), dtype)


ENCODERS: dict[str, type[TileEncoder | TrackEncoder]] = {TILES: TileEncoder, TRACKS: TrackEncoder}
"""By the name of the graph's field that each reads."""


@dataclass(frozen=True)
class Design:
    """All that is needed to make the encoders again, but for their weights."""

    settings: TokenizerSettings
    """Its `size` is never `auto`."""
    reach_km: dict[str, float]
    """Of each modality that training saw. The network ignores any other."""

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Design":
        return cls(TokenizerSettings(**saved["settings"]), saved["reach_km"])

    def sources(self, graph: Graph) -> dict[str, Modality]:
        """A graph may lack tracks, which are then unknown everywhere."""
        found = {name: source for name in self.reach_km if (source := getattr(graph, name))}
        lacks_tiles = TILES in self.reach_km and TILES not in found
        if lacks_tiles or any(found[name].reach_km != self.reach_km[name] for name in found):
            raise InputError(
                "The network was trained with other [tokenizer] settings, or another segment "
                "spacing, than this graph was built with. Train it again."
            )
        return found


class Encoders(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.of: dict[str, Encoder[Any]] = {
            name: ENCODERS[name](design.settings.size) for name in design.reach_km
        }
        for name, encoder in self.of.items():
            self.add_module(name, encoder)

    @torch.no_grad()
    def encode(self, graph: Graph) -> dict[str, Tensor]:
        """[tokens, width] for each modality: every token of the graph, in fp32."""
        tables = {}
        for name, source in self.design.sources(graph).items():
            with Workers(self.of[name].mean.device) as workers:
                tables[name] = _encode(self.of[name], source, workers)
        return tables


def _encode(encoder: Encoder[Source], source: Source, workers: Workers) -> Tensor:
    def encode(items: Indices) -> Tensor:
        return encoder(source, encoder.tokens_of(source, items), torch.float32)

    items, at_once = encoder.all_items(source), 64 if encoder.mean.is_cpu else 1024
    batches = (items[start : start + at_once] for start in range(0, len(items), at_once))
    return torch.cat([encoder.mean[:0], *workers.map(encode, batches)])


@dataclass(frozen=True)
class Tokenized:
    """Fitted encoders, and what they make of one graph."""

    encoders: Encoders
    tables: Mapping[str, Tensor]

    @classmethod
    def of(cls, encoders: Encoders, graph: Graph) -> "Tokenized":
        """Encoders that are to be trained further are run piece by piece instead."""
        return cls(encoders, {} if encoders.design.settings.finetune else encoders.encode(graph))
