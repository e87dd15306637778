"""Attention along edges through torch's fused kernel, which is how a GPU runs it.

Neighbours along a cable hear from mostly the same nodes. So each block of consecutive targets
attends to the sources of all its edges at once, under a mask that holds the edges' biases.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.neural.dense import ROW_MULTIPLE

_SLOT_MULTIPLE = 16
"""The kernel wants the rows of its mask aligned."""


@dataclass(frozen=True)
class Blocks:
    sources: Tensor
    """[blocks, slots] Rows of the keys and values."""
    mask: Tensor
    """[blocks, 1, block's targets, slots] An edge's bias, or minus infinity for no edge."""
    hears: Tensor
    """[targets, 1] Whether any edge ends there."""

    @classmethod
    def of(
        cls, source: Indices, target: Indices, bias: Array, target_count: int, device: torch.device
    ) -> "Blocks":
        """`target_count` is a multiple of `ROW_MULTIPLE`."""
        span = source.max(initial=0) + 1
        pairs, pair = np.unique(target // ROW_MULTIPLE * span + source, return_inverse=True)
        block, member = np.divmod(pairs, span)
        slot = np.arange(len(pairs)) - np.searchsorted(block, block)
        slots = (slot.max(initial=0) // _SLOT_MULTIPLE + 1) * _SLOT_MULTIPLE
        sources = np.zeros((target_count // ROW_MULTIPLE, slots), np.int64)
        sources[block, slot] = member
        mask = np.full((target_count, slots), -np.inf, np.float32)
        np.logaddexp.at(mask, (target, slot[pair]), bias)  # An edge may be there twice.
        hears = np.bincount(target, minlength=target_count) > 0
        mask[~hears, 0] = 0  # A softmax over nothing is not defined.
        tables = sources, mask.reshape(-1, 1, ROW_MULTIPLE, slots), hears[:, None]
        return cls(*(torch.from_numpy(table).to(device) for table in tables))

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
        def by_head(rows: Tensor) -> Tensor:
            return rows.view(len(self.sources), -1, heads, rows.shape[1] // heads).transpose(1, 2)

        heard = functional.scaled_dot_product_attention(
            by_head(queries),
            by_head(keys.index_select(0, self.sources.flatten())),
            by_head(values.index_select(0, self.sources.flatten())),
            self.mask.to(queries.dtype),
            scale=1.0,  # It is folded into the keys.
        )
        return heard.transpose(1, 2).reshape(queries.shape) * self.hears
