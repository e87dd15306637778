"""Processor time and bytes for each row of AIS, and what they come to for years of US waters."""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks._ais_product import cable_lines
from marineguard_pipeline.core.schemas.checks import inspect_table
from marineguard_pipeline.core.schemas.traffic import EPISODES
from marineguard_pipeline.core.study.traffic import AisSource, TrafficSettings
from marineguard_pipeline.simulation.scale import TINY
from marineguard_pipeline.simulation.world import write_world
from marineguard_pipeline.sources.ais.archive import Part
from marineguard_pipeline.sources.ais.blocks import BLOCK_BYTES
from marineguard_pipeline.sources.ais.ingest import ingest
from marineguard_pipeline.sources.ais.scan import COLUMNS
from marineguard_pipeline.sources.files import sha256_of_file
from marineguard_pipeline.traffic import month
from marineguard_pipeline.traffic.corridor import Corridor
from marineguard_pipeline.traffic.deep_water import DeepWater
from marineguard_pipeline.traffic.joining import audit_of, join_episodes, publish_episodes
from marineguard_pipeline.traffic.stretches import Builds, stretches

_MONTHS = ("2021-01", "2021-02")
_NOAA_SAMPLE = "ais/noaa/AIS_2022_01_03_first99999.csv.gz"
_LANES = 2
_COPIES = 30


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks ais-sizing", description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000, help="simulated, to measure on")
    parser.add_argument("--data", type=Path, default=os.environ.get("MARINEGUARD_REFERENCE_DATA"))
    parser.add_argument("--years", type=float, default=10)
    parser.add_argument("--rows-a-day", type=float, default=8e6)
    parser.add_argument("--corridor-share", type=float, default=0.1, help="of rows, near a cable")
    parser.add_argument("--cells", type=float, default=500_000, help="with traffic in a month")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        world = Path(name) / "world"
        write_world(world, replace(TINY, ais_rows=options.rows, heard_ports=4), 1)
        files = [_zipped(file) for file in sorted(world.glob("ais/*.csv"))]
        # Forked from a server, since a process inherits its parent's peak memory.
        for some, out in ((files[:1], "compiling"), (files, "measured")):
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
                rates = process.submit(_rates, some, world, Path(name) / out).result()
        if options.data:
            rates |= _real_sizes(options.data / _NOAA_SAMPLE, Path(name) / "real")
    sized = _extrapolated(rates, options)
    for what, value in sized.items():
        print(f"{what:36}{value:10,.1f}")
    return {
        "sizes_from": "NOAA's sample" if options.data else "simulated rows",
        "rates": {name: float(f"{rate:.3g}") for name, rate in rates.items()},
        "sizing": {name: round(value, 1) for name, value in sized.items()},
    }


def _zipped(file: Path) -> Path:
    with zipfile.ZipFile(file.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        archive.write(file, file.name)
    return file.with_suffix(".zip")


def _cpu_s(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _bytes(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def _ingest(files: list[Path], out: Path, previous: Path | None = None) -> int:
    out.mkdir(parents=True)
    source = AisSource(path=[str(file) for file in files], months="2021-01..2022-12")
    records, _ = ingest({file: str(file) for file in files}, source, None, out, previous)
    return sum(record.rows for record in records)


def _rates(files: list[Path], world: Path, out: Path) -> dict[str, float]:
    settings, archive = TrafficSettings(), out / "files"
    corridor, deep = Corridor.around(cable_lines(world), settings.corridor_km), DeepWater()
    lon, lat = corridor.pieces[:, :2].T
    stations = pd.DataFrame({"lon": lon, "lat": lat, "segment_id": corridor.branch_id})
    folders, joined, published = [out / key for key in _MONTHS], out / "joined", out / "all.parquet"
    for folder in (*folders, joined):
        folder.mkdir(parents=True)

    read_s = _cpu_s(lambda: _ingest(files, archive))
    label_s = _cpu_s(
        lambda: [month.build_month(archive, f.name, corridor, deep, settings, f) for f in folders]
    )
    spans, started = stretches(folders), time.process_time()
    counts, _ = join_episodes(spans, stations, settings, Builds(joined))
    join_s = time.process_time() - started
    publish_episodes(spans, joined, published)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    def republish() -> None:
        # Many copies of the months, so that opening DuckDB does not count.
        publish_episodes(spans * _COPIES, joined, copies := out / "copies.parquet")
        sha256_of_file(copies)
        inspect_table(EPISODES, copies)

    def one_ship() -> list[object]:
        return [part.read(COLUMNS, (part.lowest[0], part.lowest[0] + 1)) for part in parts]

    audit, parts = audit_of(folders, counts), list(map(Part, archive.glob("*/*.parquet")))
    rows, near = audit.rows_read.sum(), audit.rows_in_corridor.sum()
    cells = list(out.glob("*/settled/cells.parquet"))
    kept = [*out.glob("*/*/fixes-*"), *out.glob("*/*/crossings.parquet")]
    inspect_table(EPISODES, published)  # Imports and threads are paid for once.
    return {
        "read_us_a_row": 1e6 * read_s / rows,
        "label_us_a_row": 1e6 * label_s / rows,
        "join_us_a_corridor_row": 1e6 * join_s / near,
        "republish_us_a_corridor_row": 1e6 * _cpu_s(republish) / near / _COPIES,
        "slice_ms_a_part": 1e3 * _cpu_s(one_ship) / len(parts),
        "relink_ms_a_part": 1e3 * _cpu_s(lambda: _ingest(files, out / "a", archive)) / len(parts),
        "text_bytes_a_row": _bytes(file.with_suffix(".csv") for file in files) / rows,
        "download_bytes_a_row": _bytes(files) / rows,
        "stored_bytes_a_row": _bytes(archive.glob("*/*")) / rows,
        "month_bytes_a_corridor_row": _bytes(kept) / near,
        "episode_bytes_a_corridor_row": _bytes([*joined.rglob("*"), published]) / near,
        "bytes_a_cell": _bytes(cells) / sum(len(pd.read_parquet(path)) for path in cells),
        "corridor_share": near / rows,
        "peak_mb": peak_mb,
    }


def _real_sizes(file: Path, out: Path) -> dict[str, float]:
    """Real reports pack less well than simulated ones."""
    rows = _ingest([file], out)
    return {
        "download_bytes_a_row": file.stat().st_size / rows,
        "stored_bytes_a_row": _bytes(out.glob("*/*")) / rows,
    }


def _extrapolated(rate: dict[str, float], options: argparse.Namespace) -> dict[str, float]:
    """Hours and minutes are of one processor."""
    months, rows = 12 * options.years, options.rows_a_day * 365.25 / 12
    near, parts = rows * options.corridor_share, rows * rate["text_bytes_a_row"] / BLOCK_BYTES
    # Each range of ships reads a row group of each part, which the measured months hardly show.
    ranges = rows / (TrafficSettings().memory_limit_mb * month.ROWS_PER_MB / _LANES)
    slices_s = ranges * parts * rate["slice_ms_a_part"] / 1e3
    month_s = {
        "ais_files": rows * rate["read_us_a_row"] / 1e6,
        "ais_month": rows * rate["label_us_a_row"] / 1e6 + slices_s,
        "episodes": near * rate["join_us_a_corridor_row"] / 1e6,
    }
    again_us = rate["republish_us_a_corridor_row"]
    again_s = near * again_us / 1e6 + parts * rate["relink_ms_a_part"] / 1e3
    cell_bytes = options.cells * rate["bytes_a_cell"]
    month_bytes = {
        "download": rows * rate["download_bytes_a_row"],
        "ais_files": rows * rate["stored_bytes_a_row"],
        "ais_month": near * rate["month_bytes_a_corridor_row"] + 2 * cell_bytes,
        "episodes": near * rate["episode_bytes_a_corridor_row"],
    }
    return {
        "rows_billion": months * rows / 1e9,
        **{f"{name}_gb": months * size / 1e9 for name, size in month_bytes.items()},
        "traffic_grid_gb": 2 * cell_bytes / 1e9,
        **{f"{name}_h": months * seconds / 3600 for name, seconds in month_s.items()},
        "refresh_download_gb": month_bytes["download"] / 1e9,
        **{f"refresh_{name}_min": seconds / 60 for name, seconds in month_s.items()},
        "refresh_old_months_min": months * again_s / 60,
    }
