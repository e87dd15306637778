"""The trajectory encoder (Eq. 4): Transformer-XL over an episode's waypoints.

A segment attends to itself and to its memory: the states of the segment before, one layer down,
through which no gradient flows. That makes a layer depend on the layer below alone, so all the
segments of all episodes run at once, and no episode is padded to the longest.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.core.arrays import Indices
from marineguard_pipeline.graph.modalities import Tracks
from marineguard_pipeline.neural.tokenizer.blocks import Block, Dense, Norm, Shape

TRACK_SHAPES = {"compact": Shape(32, 2, 2), "small": Shape(256, 8, 4)}
WAYPOINT_FEATURES, SHIP_TYPE_COUNT = 8, 7
TIME_STEPS = 32
"""Lags are told apart on a log scale, in this many steps from seconds to days."""
_SHORTEST_LAG_S, _STEPS_PER_DOUBLING = 10, 2


@dataclass(frozen=True)
class Sequences:
    """Whole episodes. Each tensor has a row for each segment."""

    waypoints: Tensor
    elapsed_s: Tensor
    ship_type: Tensor
    continues: Tensor
    """Whether the row before is of the same episode."""

    @classmethod
    def of(cls, tracks: Tracks, rows: Indices, device: torch.device) -> "Sequences":
        continues = np.r_[False, np.diff(tracks.episode[rows]) == 0]
        arrays = (tracks.waypoints[rows], tracks.elapsed_s[rows], tracks.ship_type[rows], continues)
        return cls(*(torch.from_numpy(values).to(device) for values in arrays))


def lag_step(lag_s: Tensor) -> Tensor:
    steps = _STEPS_PER_DOUBLING * torch.log2(1 + lag_s.nan_to_num().clamp(0) / _SHORTEST_LAG_S)
    return steps.long().clamp(max=TIME_STEPS - 1)


class MemoryBlock(Block):
    """Logits are `(q + u) · k + (q + v) · r`, where `r` is learned for each lag in time."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        size = shape.width // shape.heads
        self.content_bias, self.lag_bias = (
            nn.Parameter(torch.zeros(shape.heads, 1, size)) for _ in range(2)
        )
        self.lags = nn.Parameter(0.1 * torch.randn(shape.heads, size, TIME_STEPS))

    def remembering(self, state: Tensor, lag: Tensor) -> Tensor:
        """`lag` is [segments, waypoints, 2 × waypoints], and `TIME_STEPS` for what is unseen."""
        queries, keys, values = self.project(torch.cat([state.detach().roll(1, 0), state], dim=1))
        queries, dtype = queries[:, :, state.shape[1] :], state.dtype
        by_lag = (queries + self.lag_bias.to(dtype)) @ self.lags.to(dtype)
        by_lag = functional.pad(by_lag, (0, 1), value=-1e9)
        logits = (queries + self.content_bias.to(dtype)) @ keys.mT
        logits = logits + by_lag.gather(3, lag[:, None].expand_as(logits))
        return self.update(state, (logits * queries.shape[-1] ** -0.5).softmax(-1) @ values)


class TrajectoryEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width = shape.width
        self.waypoint_embed = Dense(WAYPOINT_FEATURES, shape.width)
        self.ship_embed = nn.Parameter(0.02 * torch.randn(SHIP_TYPE_COUNT, shape.width))
        self.blocks = nn.ModuleList(MemoryBlock(shape) for _ in range(shape.layers))
        self.norm = Norm(shape.width)

    def forward(self, batch: Sequences, dtype: torch.dtype) -> Tensor:
        """[segments, waypoints, width] Each waypoint's state, from it and from those before it."""
        now_s, count = batch.elapsed_s, batch.elapsed_s.shape[1]
        lag = lag_step(now_s[:, :, None] - torch.cat([now_s.roll(1, 0), now_s], dim=1)[:, None])
        lag.masked_fill_(torch.ones_like(lag[0], dtype=torch.bool).triu(count + 1), TIME_STEPS)
        lag[:, :, :count].masked_fill_(~batch.continues[:, None, None], TIME_STEPS)
        ship = functional.embedding(batch.ship_type, self.ship_embed).to(dtype)
        state = self.waypoint_embed(batch.waypoints.to(dtype)) + ship[:, None]
        for block in self.blocks:
            assert isinstance(block, MemoryBlock)
            state = block.remembering(state, lag)
        return self.norm(state)


class NextWaypoint(nn.Module):
    """The task without labels: from a track so far, tell its next waypoint."""

    def __init__(self, encoder: TrajectoryEncoder) -> None:
        super().__init__()
        self.encoder, self.output = encoder, Dense(encoder.width, WAYPOINT_FEATURES)

    def forward(self, batch: Sequences, dtype: torch.dtype) -> Tensor:
        """The mean square error."""
        guess = self.output(self.encoder(batch, dtype)).flatten(0, 1)[:-1].float()
        follows = batch.elapsed_s.isfinite()
        follows[:, 0] = batch.continues
        follows = follows.flatten()[1:]
        errors = (guess - batch.waypoints.flatten(0, 1)[1:]).square().mean(1)
        return (errors * follows).sum() / follows.sum().clamp(1)
