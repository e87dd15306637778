"""Peak memory for the features of the world's cables, on a made-up grid of GEBCO's size."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.cables import SEGMENTS
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.store import replacing
from marineguard_pipeline.simulation import relief

_CELLS_PER_DEG = 240
_LAT = -90 + (np.arange(180 * _CELLS_PER_DEG) + 0.5) / _CELLS_PER_DEG
_LON = -180 + (np.arange(360 * _CELLS_PER_DEG) + 0.5) / _CELLS_PER_DEG
_LIMIT_GB = 3


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks gebco-size", description=__doc__)
    parser.add_argument("--grid", type=Path, help="where to keep the 7.5 GB grid between runs")
    parser.add_argument("--cables", type=Path, help="default: the reference data's world cables")
    options = parser.parse_args(arguments)
    reference = Path(os.environ.get("MARINEGUARD_REFERENCE_DATA", "."))
    cables = (options.cables or reference / "cables" / "cable-geo.json").absolute()
    if not cables.is_file():
        parser.error(f"there is no {cables}: give --cables, or set MARINEGUARD_REFERENCE_DATA")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        grid = (options.grid or scratch / "made-up-gebco.nc").absolute()
        if not grid.exists():
            _write_grid(grid)
        (scratch / "study.toml").write_text(
            "as_of = 2024-12-31\n[segments]\nspacing_km = 25\n"
            f'[sources.cables]\npath = {json.dumps(str(cables))}\nid_column = "id"\n'
            f"accuracy_km = 25\n[sources.bathymetry]\npath = {json.dumps(str(grid))}\n"
        )
        usage = _run_to_features(scratch)
        assets = scratch / "store" / "assets"
        segments = SEGMENTS.read(assets / "cables")
        error_m = _depth_error_m(segments, FEATURES.read(assets / "features"))
        if error_m > 10:
            raise SystemExit(f"Depths are a median {error_m} m from those that made the grid.")
        return {
            "simulated": True,
            "cells": [len(_LAT), len(_LON)],
            "grid_gb": round(grid.stat().st_size / 1e9, 1),
            "cable_km": round(segments.length_km.sum()),
            "median_depth_error_m": error_m,
            **usage,
            "limit_gb": _LIMIT_GB,
            "ratio": None,
        }


def _write_grid(path: Path) -> None:
    """The simulation's coarse relief, interpolated, in GEBCO's layout: int16 and uncompressed."""
    coarse_lon = relief.axes()[0]
    with replacing(path) as draft, netCDF4.Dataset(draft, "w") as file:
        file.set_fill_off()
        file.title = "Made up. This is not GEBCO."
        for name, centres, units in (("lat", _LAT, "degrees_north"), ("lon", _LON, "degrees_east")):
            file.createDimension(name, len(centres))
            axis = file.createVariable(name, "f8", (name,))
            axis[:], axis.units = centres, units
        elevation = file.createVariable("elevation", "i2", ("lat", "lon"), contiguous=True)
        for row, lat in enumerate(_LAT):
            coarse_m = -relief.depth_m(coarse_lon, np.full_like(coarse_lon, lat))
            elevation[row] = np.interp(_LON, coarse_lon, coarse_m).round().astype("i2")


def _run_to_features(folder: Path) -> dict:
    command = [Path(sys.executable).with_name("marineguard"), "run", folder / "study.toml"]
    command += ["--store", folder / "store", "--select", "features"]
    started = time.perf_counter()
    run = subprocess.Popen(command, stdout=sys.stderr)
    _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise SystemExit("The run failed.")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_gb": round(usage.ru_maxrss * 1024 / 1e9, 2),
    }


def _depth_error_m(segments: pd.DataFrame, features: pd.DataFrame) -> float:
    true_m = np.maximum(relief.depth_m(segments.lon, segments.lat), 0)
    return round(float(np.median(np.abs(features.depth_m.to_numpy() - true_m))), 1)
