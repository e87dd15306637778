"""A simulated study of the paper's size, from its sources to the register and the metrics.

It runs `marineguard run` as a user would, and reports each asset's seconds, the peak memory, and
how each model did on the basins held out.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from marineguard_pipeline.api import open_study
from marineguard_pipeline.core.schemas.evaluation import NETWORK, OOD_METRICS, POOLED, VARIANTS
from marineguard_pipeline.orchestration.pipeline import steps_of

_COMMAND = Path(sys.executable).with_name("marineguard")


def main(arguments: list[str]) -> dict[str, object]:
    parser = argparse.ArgumentParser("python -m benchmarks paper-scale", description=__doc__)
    parser.add_argument("--all", action="store_true", help="every graph baseline and ablation")
    parser.add_argument("--world", type=Path, help="a folder to simulate into, or to use again")
    parser.add_argument("--store", type=Path, help="a store to keep; fresh assets are not timed")
    parser.add_argument("--scale", choices=["small", "paper"], default="paper")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as scratch:
        world, store = (
            options.world or Path(scratch, "world"),
            options.store or Path(scratch, "store"),
        )
        if not (world / "study.toml").is_file():
            simulate = ["simulate", world, "--scale", options.scale, "--seed", str(options.seed)]
            subprocess.run([_COMMAND, *simulate], check=True)
        study = _study(world.absolute(), Path(scratch, "study"), options.all)
        before, started = _receipts(study, store), time.perf_counter()
        run = ["run", study, "--store", store, "--select", "register", "--select", "evaluation"]
        subprocess.run([_COMMAND, *run], check=True)
        seconds, after = time.perf_counter() - started, _receipts(study, store)
        scores = _pooled_scores(store / "results" / "metrics.csv")
    by_asset: dict[str, float] = defaultdict(float)
    for (asset, key), (built_at, asset_s) in after.items():
        if before.get((asset, key)) != (built_at, asset_s):
            by_asset[asset] += asset_s
    slowest = dict(sorted(by_asset.items(), key=lambda pair: -pair[1]))
    for asset, asset_s in slowest.items():
        print(f"{asset:36}{asset_s:8.1f} s")
    return {
        "simulated": True,
        "variants": list(VARIANTS) if options.all else [],
        "from_an_empty_store": not before,
        "seconds": round(seconds, 1),
        "peak_memory_gb": round(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6, 2),
        "seconds_by_asset": {asset: round(s, 1) for asset, s in slowest.items() if s >= 1},
        **scores,
    }


def _pooled_scores(metrics: Path) -> dict[str, object]:
    """Each model's mean AUC, and how well the network's two OOD scores tell a new basin."""
    rows = pd.read_csv(metrics).dropna(subset="value")
    pooled = rows[rows.fold == POOLED].set_index(["metric", "model"]).value.round(3).to_dict()
    return {
        "auc_mean": {model: auc for (metric, model), auc in pooled.items() if metric == "auc_mean"},
        **{metric: pooled.get((metric, NETWORK)) for metric in OOD_METRICS},
    }


def _study(world: Path, folder: Path, with_variants: bool) -> Path:
    """A study beside links to the world's files, since the world's own must stay as it is."""
    folder.mkdir()
    for path in world.iterdir():
        (folder / path.name).symlink_to(path)
    switches = "\n[evaluation]\nablations = true\ngraph_baselines = true\n" * with_variants
    (folder / "timed.toml").write_text((world / "study.toml").read_text() + switches)
    return folder / "timed.toml"


def _receipts(study: Path, store: Path) -> dict[tuple[str, str | None], tuple[str, float]]:
    loaded, located = open_study(study, store)
    return {
        (step.name, key): (receipt.built_at, receipt.seconds)
        for step in steps_of(loaded, located).values()
        for key in step.keys
        if (receipt := located.receipt(step.name, key))
    }
