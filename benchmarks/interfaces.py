"""Every command and its API call, on simulated inputs of a usual size and of ten times it.

A command's time includes starting Python. An API call is timed in a process that has made it once.
Memory is the process's peak, as Linux counts it. This module imports nothing heavy, because a child
process starts with its parent's peak.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_COMMAND = [sys.executable, "-c", "from marineguard_pipeline.cli.main import main; main()"]
_CALLS = [sys.executable, "-m", "benchmarks._interface_calls"]
_JOBS = ("status", "run", "code-location", "assess", "route", "incident", "severity")
_JOBS += ("help", "init", "simulate")
_SIZES = {"usual": 1, "tenfold": 10}
# From New Jersey: about 550 km, and 5,500 km.
_FAR_ENDS = {1: "41.0N 67.6W", 10: "50.83N 4.55W"}
_UNTRAINED = "\n[folds]\nmin_faults = 1000000\n"

Cost = dict[str, float]
Call = tuple[str, list, dict[str, Any]]


@dataclass(frozen=True)
class Job:
    command: list
    call: Call


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--trained", action="store_true", help="train the models: much slower")
    parser.add_argument("--only", nargs="+", choices=_JOBS, default=_JOBS)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build here, or use what is here")
    chosen = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        root = (chosen.keep or Path(name)).absolute()
        folders = {size: root / size for size in _SIZES}
        costs = {} if folders["tenfold"].exists() else _build(folders, chosen.seed, chosen.trained)
        jobs = {size: _jobs(folders[size], times, chosen.seed) for size, times in _SIZES.items()}
        for job in jobs["usual"]:
            usual, tenfold = (jobs[size][job] for size in _SIZES)
            if job in chosen.only:
                costs[job] = {
                    "command": _sized([_process(usual.command), _process(tenfold.command)]),
                    "api": _sized(_calls(usual.call, usual.call, tenfold.call)[1:]),
                }
        for job, typed in _of_one_size(Path(name), chosen.seed).items():
            if job in chosen.only:
                costs.setdefault(job, {})["command"] = {"usual": _process([*_COMMAND, *typed])}
        if "init" in chosen.only:
            inits = [("init", [Path(name) / turn, "world"], {}) for turn in ("first", "second")]
            costs["init"]["api"] = {"usual": _calls(*inits)[1]}
    _print(costs)
    return {"trained": chosen.trained, "simulated": True, **costs}


def _build(folders: dict[str, Path], seed: int, trained: bool) -> dict[str, dict]:
    worlds = [("world", [folders[size], times, seed], {}) for size, times in _SIZES.items()]
    costs = {"simulate": {"api": _sized(_calls(*worlds))}}
    for folder in folders.values():
        with (folder / "study.toml").open("a") as study:
            study.write("" if trained else _UNTRAINED)
    runs = [[*_COMMAND, "run", f / "study.toml", "--store", f / "store"] for f in folders.values()]
    return costs | {"first run": {"command": _sized(list(map(_process, runs)))}}


def _jobs(folder: Path, times: int, seed: int) -> dict[str, Job]:
    study, store, out = folder / "study.toml", folder / "store", folder / "out"
    route, kp, scenarios = _write_inputs(folder, times, random.Random(seed))
    at, moment = _a_fix(folder)
    start, end = "40.12N 74.03W", _FAR_ENDS[times]

    def job(name: str, typed: list, given: list, suffix: str = "", **options: Any) -> Job:
        output = [out.with_suffix(suffix)] if suffix else []
        command = [*_COMMAND, name, study, *typed, "--store", store, *(output and ["-o", *output])]
        return Job(command, (name, [study, *given, *output], options | {"store": store}))

    loading = "code_location", [study, store], {}
    return {
        "status": job("status", [], []),
        "run": job("run", [], []),
        "code-location": Job([*_CALLS, json.dumps([loading], default=str)], loading),
        "assess": job("assess", [route, "--kp", kp], [route], ".xlsx", kp_tables=[kp]),
        "route": job("route", ["--from", start, "--to", end], [start, end], ".html"),
        "incident": job("incident", ["--at", at, "--time", moment], [at, moment], ".html"),
        "severity": job("severity", [scenarios], [scenarios], ".csv"),
    }


def _of_one_size(scratch: Path, seed: int) -> dict[str, list]:
    return {
        "help": ["--help"],
        "init": ["init", scratch / "started", "--template", "world"],
        "simulate": ["simulate", scratch / "small", "--seed", seed],
    }


def _write_inputs(folder: Path, times: int, draw: random.Random) -> list[Path]:
    """For each time over: 600 km of the Pacific in 1,000 positions, 100 KP ranges, 10,000 flows."""
    tables = {
        "route.csv": [("lat", "lon")]
        + [(30 + draw.uniform(0, 0.001), 150 + n / 160) for n in range(1000 * times)],
        "kp.csv": [("from_kp", "to_kp", "burial_m")]
        + [(5 * n, 5 * n + 4, draw.choice([0, 0.5, 1])) for n in range(100 * times)],
        "scenarios.csv": [
            ("flow_type", "velocity_m_s", "density_kg_m3", "diameter_mm", "yield_stress_pa")
        ]
        + [
            ("debris flow", draw.uniform(1, 9), draw.uniform(1200, 1900), 35, draw.uniform(9, 900))
            for _ in range(10_000 * times)
        ],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return [folder / name for name in tables]


def _a_fix(folder: Path) -> tuple[str, str]:
    with max(folder.glob("ais/*.csv"), key=lambda path: path.stat().st_size).open() as file:
        fix = next(csv.DictReader(file))
    return f"{fix['LAT']},{fix['LON']}", fix["BaseDateTime"]


def _process(command: list) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return {
        "s": round(time.perf_counter() - start, 2),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": usage.ru_maxrss // 1024,
    }


def _calls(*calls: Call) -> list[Cost]:
    printed = subprocess.check_output([*_CALLS, json.dumps(calls, default=str)], text=True)
    return json.loads(printed.splitlines()[-1])


def _sized(costs: list[Cost]) -> dict[str, Cost]:
    return dict(zip(_SIZES, costs, strict=True))


def _print(costs: dict[str, dict]) -> None:
    print(f"{'':24}{'usual: s, CPU s, MB':>24}{'tenfold':>24}")
    for job, interfaces in costs.items():
        for interface, sizes in interfaces.items():
            figures = "".join(f"{value:8}" for cost in sizes.values() for value in cost.values())
            print(f"{job:16}{interface:8}{figures}")
