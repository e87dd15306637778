"""Multi-head attention along a list of edges, with a hand-written backward pass.

A table of [nodes, width] is read as [nodes * heads, head width]. A weighted sum over each node's
edges is then one `embedding_bag`, which gathers, scales and adds in a single pass: no message is
ever stored, nothing is scattered, and the order of the additions is fixed.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from marineguard_pipeline.neural.fused import Blocks

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", module=__name__)


class _Bags:
    """Edges grouped by the node at one end (the owner), and then by head."""

    def __init__(self, owner: Tensor, other: Tensor, owner_count: int, heads: int) -> None:
        owner, edge = owner.sort(stable=True)
        degree = torch.bincount(owner, minlength=owner_count)
        first = degree.cumsum(0) - degree
        head = torch.arange(heads, device=owner.device)
        offsets = first[:, None] * heads + degree[:, None] * head
        rank = torch.arange(len(owner), device=owner.device) - first[owner]
        place = (offsets.index_select(0, owner) + rank[:, None]).flatten()

        def arranged(index: Tensor) -> Tensor:
            entries = (index[:, None] * heads + head).flatten().int()
            return torch.empty_like(entries).scatter_(0, place, entries)

        self._heads, self._place = heads, place
        self._offsets = functional.pad(offsets.flatten(), (0, 1), value=len(place)).int()
        self._rows, self._weights = arranged(other[edge]), arranged(edge)

    def mix(self, table: Tensor, weights: Tensor) -> Tensor:
        """For each owner, the rows of `table` at its edges' far ends, summed by [edges, heads]."""
        width = table.shape[1]
        return functional.embedding_bag(
            self._rows,
            table.detach().view(-1, width // self._heads),
            self._offsets,
            mode="sum",
            include_last_offset=True,
            per_sample_weights=weights.flatten().index_select(0, self._weights).to(table.dtype),
        ).view(-1, width)

    def dots(self, of_owners: Tensor, table: Tensor) -> Tensor:
        """[edges, heads] Each head's dot product of the rows at an edge's ends; fp32 or finer."""
        dtype = torch.promote_types(table.dtype, torch.float32)
        size = table.shape[1] // self._heads
        near, far = of_owners.view(-1, size).to(dtype), table.view(-1, size).to(dtype)
        pattern = torch.sparse_csr_tensor(
            self._offsets,
            self._rows,
            near.new_zeros(len(self._rows)),
            (len(near), len(far)),
            check_invariants=False,
        )
        torch.sparse.sampled_addmm(pattern, near, far.T, out=pattern)
        return pattern.values().index_select(0, self._place).view(-1, self._heads)


@dataclass(frozen=True)
class Links:
    """The edges of every relation, sorted by target. `source` is a row of the keys and values."""

    source: Tensor
    target: Tensor
    bias: Tensor
    """[edges, 1] Added to the logits."""
    source_count: int
    target_count: int
    heads: int
    blocks: Blocks | None
    """The same edges for the fused kernel, where that is used."""

    @cached_property
    def into_targets(self) -> _Bags:
        return _Bags(self.target, self.source, self.target_count, self.heads)

    @cached_property
    def into_sources(self) -> _Bags:
        return _Bags(self.source, self.target, self.source_count, self.heads)

    @cached_property
    def _degree(self) -> Tensor:
        return torch.bincount(self.target, minlength=self.target_count)

    def among_siblings(self, values: Tensor, reduce: str) -> Tensor:
        """For each edge, the sum or max of `values` over all the edges into its target."""
        reduced = torch.segment_reduce(values, reduce, lengths=self._degree, unsafe=True)
        return reduced.index_select(0, self.target)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, links: Links) -> Tensor:
        logits = links.into_targets.dots(queries, keys).add_(links.bias)
        shares = logits.sub_(links.among_siblings(logits, "max")).exp_()
        shares /= links.among_siblings(shares, "sum")
        ctx.save_for_backward(queries, keys, values, shares)
        ctx.links = links
        return links.into_targets.mix(values, shares)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        queries, keys, values, shares = ctx.saved_tensors
        links: Links = ctx.links
        gradient = gradient.contiguous()
        of_logits = links.into_targets.dots(gradient, values).mul_(shares)
        of_logits -= shares * links.among_siblings(of_logits, "sum")
        return (
            links.into_targets.mix(keys, of_logits),
            links.into_sources.mix(queries, of_logits),
            links.into_sources.mix(gradient, shares),
            None,
        )


def attend(queries: Tensor, keys: Tensor, values: Tensor, links: Links) -> Tensor:
    """[targets, width] Values averaged by one softmax over all of a target's edges; 0 with none."""
    if not len(links.source):
        return torch.zeros_like(queries)
    if links.blocks:
        return links.blocks.attend(queries, keys, values, links.heads)
    return _Attention.apply(queries, keys, values, links)
