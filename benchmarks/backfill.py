"""What `marineguard backfill` costs beyond the work itself, on months of one simulated ship."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from marineguard_pipeline_tests.studies import add_ais_months, build_shelf


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks backfill", description=__doc__)
    parser.add_argument("--months", type=int, default=120)
    parser.add_argument("--parallel", type=int, default=2)
    options = parser.parse_args(arguments)
    first, last = str(pd.Period("2024-12") - options.months + 1), "2024-12"
    with tempfile.TemporaryDirectory() as folder:
        study = build_shelf(Path(folder))
        add_ais_months(study, first, last)
        command = [Path(sys.executable).with_name("marineguard"), "backfill", study.file]
        command += ["--months", f"{first}..{last}", "--parallel", str(options.parallel)]
        seconds = []
        for _ in ("all", "nothing left"):
            started = time.perf_counter()
            subprocess.run([*command, "--store", study.store], check=True, capture_output=True)
            seconds.append(time.perf_counter() - started)
    return {
        "months": options.months,
        "whole_command_s": round(seconds[0], 1),
        # The months' own work is counted too, so this is an upper bound.
        "overhead_per_partition_s": round(seconds[0] / options.months, 3),
        "again_s": round(seconds[1], 1),
    }
