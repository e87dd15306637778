"""The time of an epoch at ten times the nodes, with sampled batches and on the whole graph.

The network reads tokens, of random tiles and tracks in the proportions of a study.
"""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np
import torch

from benchmarks._planted_graph import Planted, planted_graph
from marineguard_pipeline.core.progress import reporting_to
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.core.study.tokenizer import TokenizerSettings
from marineguard_pipeline.graph.modalities import TILE_PATCHES, Tiles, Tracks
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
from marineguard_pipeline.neural.tokenizer.pretraining import fit_encoders
from marineguard_pipeline.neural.training import train

MOST_GROWTH = 12


def with_tokens(planted: Planted) -> tuple[Planted, Tokenized]:
    count, random = planted.graph.cable_count, np.random.default_rng(0)
    node, heard = np.arange(count)[:, None], np.arange(count) % 100 < 4
    patches, pieces = node * 2 + np.arange(4), node // 4 + np.arange(32)
    tiles, segments = patches.max() // TILE_PATCHES + 1, pieces.max() + 1
    graph = replace(
        planted.graph,
        tiles=Tiles(
            near=patches,
            near_km=20 * random.random(patches.shape, np.float32),
            reach_km=20.0,
            pixels=random.integers(99, size=(tiles, 4, 32, 32), dtype=np.uint8).astype(np.float16),
        ),
        tracks=Tracks(
            near=np.where(heard[:, None], pieces, -1),
            near_km=15 * random.random(pieces.shape, np.float32),
            reach_km=15.0,
            waypoints=random.normal(size=(segments, 32, 8)).astype(np.float16),
            elapsed_s=60 * np.arange(32 * segments, dtype=np.float32).reshape(-1, 32),
            episode=np.arange(segments) // 2,
            ship_type=np.zeros(segments, int),
            per_year=np.ones(segments),
            near_per_year=32.0 * heard,
            heard=heard,
        ),
    )
    encoders, _ = fit_encoders(graph, planted.fold, TokenizerSettings(pretrain_steps=0), seed=0)
    return replace(planted, graph=graph), Tokenized.of(encoders, graph)


def epoch_seconds(planted: Planted, tokenized: Tokenized, settings: NetworkSettings) -> float:
    """The median, with its validation. The first epoch warms up, and the last has no end mark."""
    starts = []
    with reporting_to(lambda *_: starts.append(time.perf_counter())):
        train(planted.graph, planted.fold, settings, seed=0, tokenized=tokenized)
    return float(np.median(np.diff(starts)[1:]))


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cables", type=int, default=15_000, help="of the smaller graph")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args(arguments)
    sizes, epochs = (options.cables, 10 * options.cables), options.repeats + 2
    graphs = [with_tokens(planted_graph(cables, 0.056 * cables)) for cables in sizes]
    sampled, result = NetworkSettings(epochs=epochs, patience=epochs), {}
    for name, settings in {"sampled": sampled, "whole": replace(sampled, batch_nodes=0)}.items():
        small, large = (epoch_seconds(*graph, settings) for graph in graphs)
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
