"""The raster encoder (Eq. 3): a Vision Transformer over a tile's patches, and its autoencoder."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.graph.modalities import (
    PATCH_PIXELS,
    PATCHES_ACROSS,
    RASTER_FIELDS,
    TILE_PATCHES,
)
from marineguard_pipeline.neural.scaling import MOST_DEVIATIONS
from marineguard_pipeline.neural.tokenizer.blocks import Block, Dense, Norm, Shape

RASTER_SHAPES = {"compact": Shape(64, 4, 2), "small": Shape(384, 6, 12)}
CHANNELS = len(RASTER_FIELDS) + 2
"""The fields, and the seabed's steepness and roughness."""
_PATCH_VALUES = CHANNELS * PATCH_PIXELS**2
_SHOWN_PATCHES = TILE_PATCHES // 4
_DECODER = Shape(64, 4, 1)


def _channels(pixels: Tensor) -> Tensor:
    """[tiles, patches, CHANNELS, pixels], with skew taken out. No patch reads another's pixels.

    Beside a depth of kilometres, texture is too faint to weigh in a reconstruction. Its strength
    has channels of its own, which the autoencoder must then keep.
    """
    square = (PATCHES_ACROSS, PATCH_PIXELS)
    cut = pixels.float().unflatten(3, square).unflatten(2, square)
    elevation, temperature, current, salinity = cut.permute(1, 0, 2, 4, 3, 5).flatten(2, 3)

    def size(order: int) -> Tensor:
        north, east = (elevation.diff(order, dim) for dim in (-2, -1))
        north = functional.pad(north, (0, 0, order - 1, 1), "replicate")
        east = functional.pad(east, (order - 1, 1, 0, 0), "replicate")
        return (north.square() + east.square()).log1p()

    channels = [_signed_log(elevation / 10), temperature, (current / 0.01).log1p(), salinity]
    return torch.stack([*channels, size(1), size(2)], dim=2).flatten(3)


def _signed_log(values: Tensor) -> Tensor:
    return values.abs().log1p().copysign(values)


class RasterEncoder(nn.Module):
    channel_mean: Tensor
    channel_gain: Tensor
    """NaN for a channel that training never saw vary, which then counts as unknown."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width = width = shape.width
        self.patch_embed, self.unknown_embed = (Dense(_PATCH_VALUES, width) for _ in range(2))
        for weight in self.unknown_embed.parameters():
            nn.init.zeros_(weight)
        self.cls_token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.pos_embed = nn.Parameter(0.02 * torch.randn(1, 1 + TILE_PATCHES, width))
        self.blocks = nn.Sequential(*(Block(shape) for _ in range(shape.layers)))
        self.norm = Norm(width)
        self.register_buffer("channel_mean", torch.zeros(CHANNELS, 1))
        self.register_buffer("channel_gain", torch.ones(CHANNELS, 1))

    def fit_channels(self, pixels: Array) -> None:
        values = _channels(self._tensor(pixels)).transpose(0, 2).flatten(1).double()
        mean = values.nanmean(1, keepdim=True)
        deviation = (values - mean).square().nanmean(1, keepdim=True).sqrt()
        self.channel_mean.copy_(mean)
        self.channel_gain.copy_(torch.where(deviation > 1e-6, 1 / deviation, torch.nan))

    def patches(self, pixels: Array) -> Tensor:
        """[tiles, patches, values] Standard scores; NaN is unknown."""
        scores = (_channels(self._tensor(pixels)) - self.channel_mean) * self.channel_gain
        return scores.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS).flatten(2)

    def forward(self, patches: Tensor, shown: Tensor | None = None) -> Tensor:
        """[tiles, 1 + patches, width], the class token first. `shown` is [tiles, patches], and
        says which ones these are where they are not all."""
        state = self.patch_embed(patches.nan_to_num())
        state = state + self.unknown_embed(patches.isnan().to(state.dtype))
        first, places = self.pos_embed.to(state.dtype).split([1, TILE_PATCHES], dim=1)
        state = state + (places if shown is None else functional.embedding(shown, places[0]))
        lead = (self.cls_token.to(state.dtype) + first).expand(len(state), -1, -1)
        return self.norm(self.blocks(torch.cat([lead, state], dim=1)))

    def _tensor(self, pixels: Array) -> Tensor:
        return torch.from_numpy(np.array(pixels)).to(self.pos_embed.device)


class MaskedAutoencoder(nn.Module):
    """SatMAE's task: from a quarter of a tile's patches, tell the rest."""

    def __init__(self, encoder: RasterEncoder) -> None:
        super().__init__()
        self.encoder, width = encoder, _DECODER.width
        self.narrow = Dense(encoder.width, width)
        self.hidden_token = nn.Parameter(0.02 * torch.randn(width))
        self.places = nn.Parameter(0.5 * _waves(width))
        self.decoder = nn.Sequential(Block(_DECODER), Norm(width))
        self.output = Dense(width, _PATCH_VALUES)

    def forward(self, patches: Tensor, random: np.random.Generator) -> Tensor:
        """The mean square error over the hidden pixels that are known."""
        order = torch.from_numpy(random.random(patches.shape[:2]).argsort(1)).to(patches.device)
        shuffled = patches[torch.arange(len(order), device=order.device)[:, None], order]
        shown, truth = shuffled[:, :_SHOWN_PATCHES], shuffled[:, _SHOWN_PATCHES:]
        seen = self.narrow(self.encoder(shown, order[:, :_SHOWN_PATCHES]))
        blanks = self.hidden_token.to(seen.dtype).expand(*truth.shape[:2], -1)
        places = functional.pad(functional.embedding(order, self.places), (0, 0, 1, 0))
        state = self.decoder(torch.cat([seen, blanks], dim=1) + places.to(seen.dtype))
        guess = self.output(state[:, 1 + _SHOWN_PATCHES :])
        known = ~truth.isnan()
        errors = (guess - truth.nan_to_num()) * known
        return errors.float().square().sum() / known.count_nonzero().clamp(1)


def _waves(width: int) -> Tensor:
    """[patches, width] Sines and cosines of each patch's row and column."""
    place = torch.cartesian_prod(*[torch.arange(PATCHES_ACROSS)] * 2)
    angles = (place[:, :, None] * torch.linspace(0.2, 2, width // 4)).flatten(1)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
