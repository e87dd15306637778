"""The paper's experiment, on the GPU if there is one, beside the same from stock `HGTConv`.

Four folds of 100 full-graph epochs, and 50 draws for each. Both sides train in the same precision.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from benchmarks._network_timing import PAPER_CABLES, PAPER_EDGES, median_seconds
from benchmarks._planted_graph import planted_graph
from benchmarks._stock_hgt import StockTrunk
from marineguard_pipeline.core.study.network import PAPER_NETWORK, NetworkSettings
from marineguard_pipeline.graph.format import Fold, Graph
from marineguard_pipeline.neural.hardware import best_device
from marineguard_pipeline.neural.inference import score_draws
from marineguard_pipeline.neural.losses import Objective
from marineguard_pipeline.neural.model import TrainedNetwork
from marineguard_pipeline.neural.training import train

FOLDS = 4


def stock_seconds(graph: Graph, fold: Fold, trained: TrainedNetwork, repeats: int) -> float:
    """Of one fold, scaled from the median of a few epochs and of a few passes."""
    settings, device, head = trained.settings, best_device(), trained.network.head
    trunk = StockTrunk(trained.network.trunk, graph, trained.scaling, settings.heads)
    trunk.inputs = {kind: inputs.to(device) for kind, inputs in trunk.inputs.items()}
    trunk.edges = {relation: ends.to(device) for relation, ends in trunk.edges.items()}
    model = nn.Sequential(nn.Dropout(settings.dropout), head.hidden, nn.ReLU(), head.output)
    both = nn.ModuleList([trunk, model]).to(device)
    optimizer = torch.optim.AdamW(both.parameters(), settings.learning_rate, fused=True)
    objective, nodes = Objective(graph, fold, settings), np.flatnonzero(fold.train)

    def epoch() -> float:
        optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=trained.precision == "bf16"):
            logits = model(trunk())[nodes, 0]
        loss = objective.total(logits.float(), nodes).mean()
        loss.backward()
        optimizer.step()
        return loss.item()  # Waits for the device.

    draw = torch.no_grad()(lambda: model(trunk()).cpu())
    seconds = median_seconds({"epoch": epoch, "draw": draw}, repeats)
    return settings.epochs * seconds["epoch"] + settings.draws * seconds["draw"]


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5, help="of the reference's epoch and pass")
    options = parser.parse_args(arguments)
    planted = planted_graph(PAPER_CABLES, 0.056 * PAPER_CABLES, edges=PAPER_EDGES)
    graph, settings = planted.graph, NetworkSettings(**PAPER_NETWORK | {"epochs": options.epochs})
    basin, inner = (
        np.arange(PAPER_CABLES) * FOLDS // PAPER_CABLES,
        np.arange(PAPER_CABLES) // 40 % 5,
    )
    start = time.perf_counter()
    for test in (basin == held_out for held_out in range(FOLDS)):
        validation = ~test & (inner == 0)
        fold = replace(planted.fold, train=~test & ~validation, validation=validation, test=test)
        trained = train(graph, fold, settings, seed=0)
        score_draws(trained, graph)
    ours_s = time.perf_counter() - start
    reference_s = FOLDS * stock_seconds(graph, fold, trained, options.repeats)
    return {
        "ratio": round(reference_s / ours_s, 1),
        "ours_s": round(ours_s, 1),
        "reference_s": round(reference_s, 1),
        "device": torch.cuda.get_device_name() if best_device().type == "cuda" else "cpu",
        "precision": trained.precision,
        "epochs": settings.epochs,
        "threads": torch.get_num_threads(),
        "simulated": True,
    }
