"""Runs in a process of its own: makes the calls given as JSON in turn, and prints their costs."""

import json
import resource
import runpy
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from marineguard_pipeline import api


def world(folder: str, times: int, seed: int) -> None:
    """`api.simulate` at a size between its two."""
    from marineguard_pipeline.simulation.world import TINY, write_world

    counts = "segments", "positives", "months", "ais_rows", "earthquakes"
    grown = {name: times * getattr(TINY, name) for name in counts}
    write_world(Path(folder), replace(TINY, ports=20, **grown), seed)


def code_location(study: str, store: str) -> None:
    with patch.dict("os.environ", MARINEGUARD_STUDY=study, MARINEGUARD_STORE=store):
        runpy.run_module("marineguard_pipeline.definitions")["defs"].get_repository_def()


def _cost(name: str, arguments: list, options: dict[str, Any]) -> dict[str, float]:
    function = {"world": world, "code_location": code_location}.get(name) or getattr(api, name)
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    function(*arguments, **options)
    return {
        "s": round(time.perf_counter() - start_s, 2),
        "cpu_s": round(time.process_time() - start_cpu_s, 2),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


if __name__ == "__main__":
    print(json.dumps([_cost(*call) for call in json.loads(sys.argv[1])]))
