"""Our trunk against PyG's `HGTConv`, through the same calls that training makes."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks._planted_graph import planted_graph
from benchmarks._stock_hgt import StockTrunk
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.graph.format import RELATIONS, Edges, Graph, Nodes
from marineguard_pipeline.neural.hardware import Workers
from marineguard_pipeline.neural.model import Network
from marineguard_pipeline.neural.pieces import Cutter
from marineguard_pipeline.neural.scaling import fit_scaling

CPU = torch.device("cpu")


def errors(graph, settings, dtype=torch.float32, stock_graph=None, fused=False, prior=1.0):
    """Relative errors of the embeddings, and of the gradients of all the parameters."""
    torch.manual_seed(0)
    scaling = fit_scaling(graph, np.ones(graph.cable_count, bool))
    network = Network(scaling, settings, seed=0)
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            # Ones and zeros would hide a gain or a shift folded into the wrong place.
            parameter += 0.3 * torch.randn_like(parameter) / parameter.shape[-1] ** 0.5
            parameter *= prior if name.endswith("prior") else 1
    stock = StockTrunk(network.trunk, stock_graph or graph, scaling, settings.heads)
    pull = torch.randn(graph.cable_count, settings.width)
    with Workers(CPU):  # On one thread, PyG stays quick beside other tests.
        expected = stock()
        (expected * pull).sum().backward()

    found = torch.full_like(pull, torch.nan)

    def loss(state, piece):
        found[piece.nodes] = state.detach().float()
        return (state * pull[piece.nodes]).sum()

    cutter = Cutter(graph, scaling, settings, CPU)
    with (
        Workers(CPU) as workers,
        mock.patch("marineguard_pipeline.neural.pieces.fuses_attention", return_value=fused),
    ):
        parts = cutter.split(np.arange(graph.cable_count), workers.count)
        network.backpropagate(map(cutter.cut, parts), loss, dtype, workers)
    pairs = [(found, expected.detach()), stock.gradients(network.trunk)]
    return [float((ours - theirs).norm() / theirs.norm()) for ours, theirs in pairs]


@st.composite
def graphs(draw):
    """Any edges at all: loops, repeats, hubs, lone nodes, and relations with none."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    nodes, edges, cables = {}, {}, draw(st.integers(1, 25))
    for relation, kind in RELATIONS.items():
        count = cables if kind == "cable" else draw(st.integers(0, 6))
        names = tuple("abc"[: draw(st.integers(0, 3))])
        nodes[kind] = Nodes(names, random.normal(size=(count, len(names))).astype(np.float32))
        size = draw(st.integers(0, 40)) if count else 0
        ends = random.integers(max(count, 1), size=size), random.integers(cables, size=size)
        edges[relation] = Edges(*ends, np.ones(size))
    zeros = np.zeros(cables)
    return Graph(nodes, edges, np.sort(random.integers(4, size=cables)), zeros, zeros, True)


@given(graphs(), st.sampled_from([1, 2, 4]), st.integers(1, 3), st.integers(3, 30), st.booleans())
def test_any_graph_in_any_pieces_matches_hgtconv(graph, heads, layers, chunk_nodes, fused):
    settings = NetworkSettings(width=8, heads=heads, layers=layers, chunk_nodes=chunk_nodes)
    assert max(errors(graph, settings, fused=fused)) < 2e-5


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize("fused", [False, True])
def test_the_full_width_matches_hgtconv(dtype, tolerance, fused):
    graph, settings = planted_graph(400, 20).graph, NetworkSettings(edge_bias=False)
    assert max(errors(graph, settings, dtype, fused=fused)) < tolerance


def test_logits_that_would_overflow_still_match():
    settings = NetworkSettings(width=16, heads=2, layers=1, edge_bias=False)
    assert max(errors(planted_graph(200, 20).graph, settings, prior=1e4)) < 1e-3


@pytest.mark.parametrize("fused", [False, True])
def test_an_edge_of_twice_the_weight_counts_as_two_edges(fused):
    graph, random = planted_graph(200, 20).graph, np.random.default_rng(0)
    weighted, repeated = {}, {}
    for relation, edges in graph.edges.items():
        copies = random.integers(1, 4, len(edges.source))
        weighted[relation] = replace(edges, weight=copies / 4)
        repeated[relation] = Edges(*(part.repeat(copies) for part in vars(edges).values()))
    graph, stock_graph = replace(graph, edges=weighted), replace(graph, edges=repeated)
    settings = NetworkSettings(width=16, heads=2)
    assert max(errors(graph, settings, stock_graph=stock_graph, fused=fused)) < 1e-5
    assert min(errors(graph, replace(settings, edge_bias=False), stock_graph=stock_graph)) > 1e-3
