"""Geodesic cross-attention (Eqs. 5 and 6): the tokens near each cable node, as inputs of its own.

The trunk's first map of the cable inputs is then the paper's `W_F`. Attention is a weighted mean,
so that one map is also the projection of each encoder's width to the network's.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.graph.format import TRACKS, Graph
from marineguard_pipeline.graph.modalities import Modality, Tracks
from marineguard_pipeline.neural.tokenizer.encoders import ENCODERS, Design, Encoders, Tokenized

_FIRST_BANDWIDTH_OF_REACH = 1 / 3
_BANDWIDTH_PACE = 20
"""AdamW moves every weight alike, and at that pace a bandwidth would hardly leave its start."""
_TOKEN_WORTH_FEATURES = 4
"""A token is scaled to the length of this many standard features, so as not to drown the rest."""
_COUNT_SCALE = 4


@dataclass(frozen=True)
class Reading:
    """One graph's tokens, as a network reads them."""

    sources: Mapping[str, Modality]
    tables: Mapping[str, Tensor]
    branch: Indices
    hidden: Mapping[str, Mask] = field(default_factory=dict)
    """[branches] Where modality dropout hides each modality in this step."""

    @classmethod
    def of(cls, tokenized: Tokenized, graph: Graph) -> "Reading":
        return cls(tokenized.encoders.design.sources(graph), tokenized.tables, graph.branch)

    def with_dropout(self, chance: float, random: np.random.Generator) -> "Reading":
        """Whole branches go dark, or a node would still hear the modality from its neighbours."""
        hidden = {name: random.random(self.branch[-1] + 1) < chance for name in self.sources}
        return replace(self, hidden=hidden)

    def known(self, name: str, nodes: Indices) -> Mask:
        source = self.sources.get(name)
        known = np.full(len(nodes), source is not None)
        if isinstance(source, Tracks):
            known &= source.heard[nodes]
        if name in self.hidden:
            known &= ~self.hidden[name][self.branch[nodes]]
        return known


class GeodesicAttention(nn.Module):
    def __init__(self, width: int, reach_km: float) -> None:
        super().__init__()
        self._first_km = reach_km * _FIRST_BANDWIDTH_OF_REACH
        self.widening = nn.Parameter(torch.zeros(()))
        self.null = nn.Parameter(torch.randn(width))

    @property
    def bandwidth_km(self) -> Tensor:
        return self._first_km * torch.exp(_BANDWIDTH_PACE * self.widening)

    def forward(self, table: Tensor, near: Tensor, near_km: Tensor, log_weight: Tensor) -> Tensor:
        """[nodes, width] Each node has one token at least; `log_weight` is -inf past its last."""
        shares = (log_weight - near_km / self.bandwidth_km).softmax(1)
        return functional.embedding_bag(near, table, per_sample_weights=shares, mode="sum")


class Alignment(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        widths = {
            name: ENCODERS[name].SHAPES[design.settings.size].width for name in design.reach_km
        }
        self.attention = nn.ModuleDict(
            {
                name: GeodesicAttention(widths[name], reach_km)
                for name, reach_km in design.reach_km.items()
            }
        )
        self.encoders = Encoders(design) if design.settings.finetune else None
        self._counts = design.settings.count_token and TRACKS in design.reach_km
        self.width = sum(widths.values()) + 2 * self._counts

    def forward(self, reading: Reading, nodes: Indices, dtype: torch.dtype) -> Tensor:
        """[nodes, width] Each modality's token; then whether tracks are known, and their count."""
        columns = [self._aligned(name, reading, nodes, dtype) for name in self.attention]
        if self._counts:
            tracks, known = reading.sources.get(TRACKS), reading.known(TRACKS, nodes)
            per_year = tracks.near_per_year[nodes] if isinstance(tracks, Tracks) else 0
            counts = np.column_stack([known, known * np.log1p(per_year) / _COUNT_SCALE])
            columns.append(torch.from_numpy(counts).to(columns[0]))
        return torch.cat(columns, dim=1)

    def _aligned(self, name: str, reading: Reading, nodes: Indices, dtype: torch.dtype) -> Tensor:
        attention, source = self.attention[name], reading.sources.get(name)
        assert isinstance(attention, GeodesicAttention)

        def tensor(values: Array | Indices) -> Tensor:
            return torch.from_numpy(values).to(attention.null.device)

        aligned = attention.null.expand(len(nodes), -1)
        hears = reading.known(name, nodes) & (source is not None and source.near[nodes, 0] >= 0)
        if source and hears.any():
            near, near_km = source.near[nodes[hears]], source.near_km[nodes[hears]]
            found, near = near >= 0, np.where(near >= 0, near, near[:, :1])
            weight = np.log(source.per_year[near]) if isinstance(source, Tracks) else 0
            log_weight = np.where(found, weight, -np.inf).astype(np.float32)
            if self.encoders:
                encoder = self.encoders.of[name]
                tokens = encoder.tokens_of(source, np.unique(encoder.item_of(source, near)))
                table, near = encoder(source, tokens, dtype), np.searchsorted(tokens, near)
            else:
                table = reading.tables[name]
            heard = attention(table, tensor(near), tensor(near_km), tensor(log_weight))
            aligned = aligned.index_copy(0, tensor(np.flatnonzero(hears)), heard)
        return aligned * math.sqrt(_TOKEN_WORTH_FEATURES / len(attention.null))
