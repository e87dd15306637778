"""The severity group and command, timed; and appraisal beside the paper's ensembles."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.severity import FLOW_TYPES
from marineguard_pipeline.core.study.severity import SeveritySettings
from marineguard_pipeline.severity.appraisal import appraise
from marineguard_pipeline.severity.model import SeverityModel
from marineguard_pipeline.severity.paper.model import PaperModel
from marineguard_pipeline.simulation.severity import STUDY_FILE, write_severity
from marineguard_pipeline.sources.severity import read_scenarios

_COMMAND = [sys.executable, "-c", "from marineguard_pipeline.cli.main import main; main()"]


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1000)
    chosen = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_severity(folder, chosen.seed)
        study, cases, store = folder / STUDY_FILE, folder / "cases.csv", folder / "store"
        _scenarios(chosen.scenarios, chosen.seed).to_csv(cases, index=False, float_format="%.5g")
        group_s = _seconds("run", study, "--store", store)
        command_s = _seconds("severity", study, cases, "-o", folder / "out.csv", "--store", store)
        table, model = read_scenarios(cases), SeverityModel.load(store / "assets/severity_model")
        paper = PaperModel.load(store / "assets/severity_c2_models")
        start = time.perf_counter()
        ours = appraise(table, model, SeveritySettings())
        middle = time.perf_counter()
        theirs = paper.loads(table)
        ours_s, reference_s = middle - start, time.perf_counter() - middle
    return {
        "ratio": round(reference_s / ours_s, 1),
        "reference_s": round(reference_s, 2),
        "ours_s": round(ours_s, 2),
        # The methods differ by design, so they can agree only in how they order the cases.
        "rank_agreement": round(ours.drag_n_per_m.corr(theirs.peak_drag, "spearman"), 2),
        "group_s": group_s,
        "command_s": command_s,
        "scenarios": chosen.scenarios,
        "simulated": True,
    }


def _seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([*_COMMAND, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return round(time.perf_counter() - start, 1)


def _scenarios(count: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    ranges = {"velocity_m_s": (0.3, 20), "density_kg_m3": (1100, 2000), "diameter_mm": (15, 400)}
    ranges |= {"yield_stress_pa": (5, 3000), "angle_deg": (20, 90)}
    spread = {name: np.exp(random.uniform(*np.log(ends), count)) for name, ends in ranges.items()}
    return pd.DataFrame({"flow_type": random.choice(FLOW_TYPES, count), **spread})
