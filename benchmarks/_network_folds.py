"""Five networks trained and scored on planted graphs, and how much of the prior's error is left."""

import argparse
import json
import resource
import sys
import time

import numpy as np

from benchmarks._planted_graph import Planted, planted_graph
from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.neural.ensemble import train_ensemble
from marineguard_pipeline.neural.inference import ensemble_draws


def divergence(planted: Planted, log_rate: Array) -> float:
    """Kullback-Leibler divergence from where the held-out faults truly fall; 0 is perfect."""
    test, exposure = planted.fold.test, planted.fold.exposure_km_years
    true, guessed = ((np.exp(rate) * exposure)[test] for rate in (planted.log_rate, log_rate))
    true, guessed = true / true.sum(), guessed / guessed.sum()
    return round(float(true @ np.log(true / guessed)), 3)


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cables", type=int, default=51_000)
    parser.add_argument("--faults", type=float, default=130)
    parser.add_argument("--signal", type=float, default=1.0, help="0: the prior is right")
    parser.add_argument("--precision", choices=("auto", "fp32", "bf16"), default="fp32")
    parser.add_argument("--members", type=int, default=1)
    options = parser.parse_args(arguments)
    settings = NetworkSettings(precision=options.precision, members=options.members)
    seconds, epochs, ours, prior = 0.0, [], [], []
    for seed in range(10, 15):  # The defaults were chosen on other seeds.
        planted = planted_graph(options.cables, options.faults, signal=options.signal, seed=seed)
        start = time.perf_counter()
        trained = train_ensemble(planted.graph, planted.fold, settings, seed)
        draws = ensemble_draws(trained, planted.graph)
        seconds += time.perf_counter() - start
        epochs.append([member.epochs for member in trained.members])
        ours.append(divergence(planted, draws.mean(0)))
        prior.append(divergence(planted, planted.graph.log_prior_rate))
    return {
        "seconds": round(seconds, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "epochs": epochs,
        "divergence": ours,
        "divergence_of_prior": prior,
        "simulated": True,
    }


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1:])))
