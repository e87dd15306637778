"""Every graph baseline and ablation on a simulated study: the time of each, and its mean AUC."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.coverage import SCALES
from marineguard_pipeline import api
from marineguard_pipeline.core.schemas.cables import BASINS
from marineguard_pipeline.core.schemas.evaluation import NETWORK, VARIANTS
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.simulation.world import write_world

SWITCHES = "\n[folds]\ntemporal = false\n[evaluation]\ngraph_baselines = true\nablations = true\n"


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", choices=SCALES, default="paper")
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as temporary:
        study = write_world(Path(temporary, "world"), SCALES[options.scale], options.seed)
        study.write_text(study.read_text() + SWITCHES)
        store = Store(Path(temporary, "store"))
        results = api.run(study, store=store.root, select=["metrics"]).results
        pooled = pd.read_csv(results / "metrics.csv").query("fold == 'pooled'")
        seconds = {
            name: round(sum(store.receipt(f"{name}_by_basin", b).seconds for b in BASINS), 1)
            for name in ("network", *VARIANTS)
        }
    values = pooled.set_index(["metric", "model"]).value.round(3)
    return {
        "baselines_and_ablations_s": round(sum(seconds[name] for name in VARIANTS)),
        "seconds": seconds,
        "auc_mean": values["auc_mean"][[NETWORK, *VARIANTS, "prior"]].to_dict(),
        **{name: float(values[name, NETWORK]) for name in ("ood_auroc", "ood_score_auroc")},
        "simulated": True,
    }
