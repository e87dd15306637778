"""The time of an epoch at ten times the nodes, with sampled batches and on the whole graph."""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np
import torch

from benchmarks._planted_graph import Planted, planted_graph
from marineguard_pipeline.core.progress import reporting_to
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.neural.training import train

MOST_GROWTH = 12


def epoch_seconds(planted: Planted, settings: NetworkSettings) -> float:
    """The median, with its validation. The first epoch warms up, and the last has no end mark."""
    starts = []
    with reporting_to(lambda *_: starts.append(time.perf_counter())):
        train(planted.graph, planted.fold, settings, seed=0)
    return float(np.median(np.diff(starts)[1:]))


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cables", type=int, default=15_000, help="of the smaller graph")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args(arguments)
    sizes, epochs = (options.cables, 10 * options.cables), options.repeats + 2
    graphs = [planted_graph(cables, 0.056 * cables) for cables in sizes]
    sampled, result = NetworkSettings(epochs=epochs, patience=epochs), {}
    for name, settings in {"sampled": sampled, "whole": replace(sampled, batch_nodes=0)}.items():
        small, large = (epoch_seconds(planted, settings) for planted in graphs)
        result[f"{name}_s"] = [round(small, 3), round(large, 3)]
        result[f"{name}_growth"] = round(large / small, 1)
    return {
        **result,
        "met": max(result["sampled_growth"], result["whole_growth"]) <= MOST_GROWTH,
        "cable_nodes": sizes,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "threads": torch.get_num_threads(),
        "simulated": True,
    }
