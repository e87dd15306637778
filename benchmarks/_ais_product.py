"""The product's AIS steps, one after another and without Dagster: raw files to episodes."""

import resource
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.study.traffic import AisSource, TrafficSettings
from marineguard_pipeline.sources.ais.archive import ALL_SHIPS, Month
from marineguard_pipeline.sources.ais.ingest import ingest
from marineguard_pipeline.traffic.activity import label_legs
from marineguard_pipeline.traffic.corridor import Corridor
from marineguard_pipeline.traffic.deep_water import DeepWater
from marineguard_pipeline.traffic.joining import audit_of, join_episodes, publish_episodes
from marineguard_pipeline.traffic.month import build_month
from marineguard_pipeline.traffic.stretches import Builds, stretches
from marineguard_pipeline.traffic.tracks import Tracks


@dataclass(frozen=True)
class Outcome:
    seconds: dict[str, float]
    cpu_s: float
    peak_mb: float
    audit: pd.DataFrame

    @property
    def total_s(self) -> float:
        return sum(self.seconds.values())


class Everywhere(Corridor):
    """A corridor that holds all waters, so that every episode is listed."""

    def contains(self, lon: Array, lat: Array) -> Mask:
        return np.ones(len(lon), bool)


def labelled_tracks(file: Path, use_status: bool = True) -> tuple[Tracks, Indices]:
    """The tracks of a file's first month, and what was done on each leg."""
    with tempfile.TemporaryDirectory() as name:
        source = AisSource(path=str(file), months="1990-01..2099-12")
        (record,), _ = ingest({file: ""}, source, None, Path(name))
        (reports,) = Month.open(Path(name), record.months[0]).read(ALL_SHIPS, 10**9)
    tracks, _ = Tracks.assemble(reports, TrafficSettings().gap_minutes)
    return tracks, label_legs(tracks, use_status)


def cable_lines(study: Path) -> gpd.GeoDataFrame:
    lines = gpd.read_file(study / "cable-geo.json").explode(ignore_index=True)
    return lines[["geometry"]].assign(branch_id=lines.index)


def files_to_episodes(
    files: list[Path],
    months: str,
    lines: gpd.GeoDataFrame,
    out: Path,
    settings: TrafficSettings | None = None,
    kind: type[Corridor] = Corridor,
) -> Outcome:
    """Leaves `out/episodes.parquet`. The peak is the process's, so call it in a new one."""
    settings = settings or TrafficSettings()
    source = AisSource(path=[str(file) for file in files], months=months)
    archive = out / "files"
    folders = [out / key for key in source.month_range.keys(None)]
    for folder in (archive, *folders):
        folder.mkdir(parents=True)
    started, cpu_s = time.perf_counter(), time.process_time()
    ingest({file: str(file) for file in files}, source, None, archive)
    read = time.perf_counter()
    corridor, deep = kind.around(lines, settings.corridor_km), DeepWater()
    for folder in folders:
        build_month(archive, folder.name, corridor, deep, settings, folder)
    labelled = time.perf_counter()
    lon, lat = corridor.pieces[:, :2].T
    stations = pd.DataFrame({"lon": lon, "lat": lat, "segment_id": corridor.branch_id})
    spans = stretches(folders)
    counts, _ = join_episodes(spans, stations, settings, Builds(out))
    publish_episodes(spans, out, out / "episodes.parquet")
    audit = audit_of(folders, counts)
    seconds = {
        "read": read - started,
        "label": labelled - read,
        "join": time.perf_counter() - labelled,
    }
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Outcome(seconds, time.process_time() - cpu_s, peak_mb, audit)
