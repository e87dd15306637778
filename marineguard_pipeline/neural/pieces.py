"""A piece is some cable nodes with all that they hear from, so that it scores as the whole would.

Everything runs piece by piece: a piece's tensors stay in cache, the allocator reuses them without
page faults, and memory does not grow with the graph.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor

from marineguard_pipeline.core.arrays import Array, Indices, ranges
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.graph.format import RELATIONS, Edges, Graph
from marineguard_pipeline.neural.attention import Links
from marineguard_pipeline.neural.dense import ROW_MULTIPLE
from marineguard_pipeline.neural.fused import Blocks
from marineguard_pipeline.neural.hardware import fuses_attention
from marineguard_pipeline.neural.scaling import Scaling, input_width, scale
from marineguard_pipeline.neural.tokenizer.alignment import Reading

_CPU_NODES, _GPU_NODES = 2000, 32_768
_FEWEST_NODES = 256
"""Under this, a piece is not worth a thread of its own."""


@dataclass(frozen=True)
class Piece:
    nodes: Indices
    """The cable nodes to score, as the graph numbers them."""
    rows: Tensor
    """Where each of them stands in `cables`; the other rows are halo and padding."""
    cables: Tensor
    """[rows, input width]"""
    context: Tensor
    """The inputs of the nodes of all other types; each type has its own block of columns."""
    links: Links
    """Its sources are the rows of `cables`, and then those of `context`."""
    members: Indices
    """The cable node in each row of `cables`, up to the padding."""
    reading: Reading | None
    """The whole graph's tokens, for a network that reads them."""


class _Incoming:
    """One relation's edges, to be looked up by target."""

    def __init__(self, edges: Edges, cable_count: int, biased: bool) -> None:
        order = np.argsort(edges.target, kind="stable")
        self._source = edges.source[order].astype(np.int64)
        self._first = np.searchsorted(edges.target[order], np.arange(cable_count + 1))
        weight = edges.weight[order] if biased else np.ones(len(order))
        self._bias = np.log(np.maximum(weight, 1e-30)).astype(np.float32)

    def into(self, targets: Indices) -> tuple[Indices, Indices, Array]:
        """The source, target and bias of each edge into `targets`."""
        degree = self._first[targets + 1] - self._first[targets]
        chosen = ranges(self._first[targets], degree)
        return self._source[chosen], np.repeat(targets, degree), self._bias[chosen]


class Cutter:
    """A graph, scaled and indexed, from which a piece is cut at a cost of its own size."""

    def __init__(
        self,
        graph: Graph,
        scaling: Scaling,
        settings: NetworkSettings,
        device: torch.device,
        reading: Reading | None = None,
    ) -> None:
        self._settings, self._device, self._reading = settings, device, reading
        self._place = _branch_places(graph)
        self._inputs, self._incoming = {}, {}
        self._columns, self._context_width = {}, 0
        for kind in (kind for kind in scaling if kind != "cable"):
            first = self._context_width
            self._context_width += input_width(scaling[kind])
            self._columns[kind] = slice(first, self._context_width)
        for relation, kind in RELATIONS.items():
            edges = graph.edges[relation]
            if kind == "cable" or (kind in scaling and len(edges.source)):
                self._inputs[kind] = scale(graph.nodes[kind], scaling[kind])
                self._incoming[kind] = _Incoming(edges, graph.cable_count, settings.edge_bias)

    def split(self, nodes: Indices, workers: int) -> list[Indices]:
        """`nodes` in equal, sorted parts that keep every worker busy and have small halos."""
        on_cpu = self._device.type == "cpu"
        most = self._settings.chunk_nodes or (_CPU_NODES if on_cpu else _GPU_NODES)
        rounds = -(-len(nodes) // (most * workers))
        count = min(rounds * workers, -(-len(nodes) // min(most, _FEWEST_NODES)))
        nodes = nodes[np.argsort(self._place[nodes], kind="stable")]
        return [np.sort(part) for part in np.array_split(nodes, count)] if count else []

    def cut(self, nodes: Indices) -> Piece:
        cables = nodes
        for _ in range(self._settings.layers):
            # The outermost ring only sends: what it would hear arrives too late to matter.
            listeners = cables
            cables = np.union1d(listeners, self._incoming["cable"].into(listeners)[0])
        cable_inputs = _padded([self._inputs["cable"][cables]])
        blocks = [np.zeros((0, self._context_width), np.float32)]
        parts = []
        for kind, incoming in self._incoming.items():
            source, target, bias = incoming.into(listeners)
            if kind == "cable":
                source = np.searchsorted(cables, source)
            else:
                members, source = np.unique(source, return_inverse=True)
                source += len(cable_inputs) + sum(map(len, blocks))
                blocks.append(np.zeros((len(members), self._context_width), np.float32))
                blocks[-1][:, self._columns[kind]] = self._inputs[kind][members]
            parts.append((source, np.searchsorted(cables, target), bias))
        context = _padded(blocks)
        source, target, bias = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(target, kind="stable")
        fused = None
        if fuses_attention(self._device):
            fused = Blocks.of(source, target, bias, len(cable_inputs), self._device)
        links = Links(
            self._tensor(source[order]),
            self._tensor(target[order]),
            self._tensor(bias[order, None]),
            len(cable_inputs) + len(context),
            len(cable_inputs),
            self._settings.heads,
            fused,
        )
        tables = (np.searchsorted(cables, nodes), cable_inputs, context)
        rows, own, others = map(self._tensor, tables)
        return Piece(nodes, rows, own, others, links, cables, self._reading)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device)


def _branch_places(graph: Graph) -> Indices:
    """[cable nodes] The place of each one's branch, in an order that keeps joined ones close."""
    branches, branch = np.unique(graph.branch, return_inverse=True)
    edges = graph.edges["adjacent"]
    if not len(edges.source):
        return branch
    ends = branch[edges.source], branch[edges.target]
    joins = csr_array((np.ones(len(edges.source)), ends), shape=(len(branches),) * 2)
    return np.argsort(reverse_cuthill_mckee(joins))[branch]


def _padded(blocks: list[Array]) -> Array:
    padding = -sum(map(len, blocks)) % ROW_MULTIPLE
    return np.concatenate([*blocks, np.zeros((padding, blocks[0].shape[1]), np.float32)])
