"""Monte Carlo dropout (Eq. 16). Dropout is in the head alone, so the trunk runs once."""

import numpy as np
import torch
from torch.nn import functional

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.graph.format import Graph
from marineguard_pipeline.neural.dense import ROW_MULTIPLE
from marineguard_pipeline.neural.hardware import Workers
from marineguard_pipeline.neural.model import Ensemble, TrainedNetwork
from marineguard_pipeline.neural.pieces import Cutter
from marineguard_pipeline.neural.tokenizer.alignment import Reading
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized


def ensemble_draws(
    ensemble: Ensemble, graph: Graph, nodes: Mask | None = None, tokenized: Tokenized | None = None
) -> Array:
    """[draws × members, chosen nodes] Each member's `score_draws`, dealt out in turn.

    Each round starts from another member, so that every n-th draw still takes in them all.
    The graph is encoded here, unless `tokenized` already holds its tokens.
    """
    if ensemble.encoders and not tokenized:
        tokenized = Tokenized.of(ensemble.encoders, graph)
    scores = np.stack([score_draws(member, graph, nodes, tokenized) for member in ensemble.members])
    members, draws, _ = scores.shape
    draw, turn = np.divmod(np.arange(draws * members), members)
    return scores[(draw + turn) % members, draw]


@torch.no_grad()
def score_draws(
    trained: TrainedNetwork,
    graph: Graph,
    nodes: Mask | None = None,
    tokenized: Tokenized | None = None,
) -> Array:
    """[draws, chosen nodes] Uncalibrated log faults per km-year; without a prior, the logit.

    A draw has one dropout mask for all nodes of any graph, so sums along a cable are coherent.
    """
    network, device = trained.network, trained.network.draw_masks.device
    chosen = np.arange(graph.cable_count) if nodes is None else np.flatnonzero(nodes)
    reading = Reading.of(tokenized, graph) if tokenized else None
    cutter = Cutter(graph, trained.scaling, trained.settings, device, reading)
    scores = np.empty((len(network.draw_masks), len(chosen)), np.float32)
    with Workers(device) as workers:
        folded = network.trunk.fold(torch.float32)

        def score(part: Indices) -> None:
            state = network.embed(cutter.cut(part), folded)
            state = functional.pad(state, (0, 0, 0, -len(state) % ROW_MULTIPLE))  # Once for all.
            draws = torch.stack([network.head(state, mask) for mask in network.draw_masks])
            scores[:, np.searchsorted(chosen, part)] = draws[:, : len(part)].cpu().numpy()

        list(workers.map(score, cutter.split(chosen, workers.count)))
    if trained.settings.correct_prior:
        scores += graph.log_prior_rate[chosen] + trained.log_level
    return scores
