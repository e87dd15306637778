"""One month of AIS: tracks labelled, the corridor kept, and all waters summed.

It writes, by the calendar month:
    areas.parquet       hours by area
    live.parquet        the minutes in which the feed was running
    month_audit.parquet
and in `settled/`, from the day before it up to its last day, and in `provisional/`, for that day:
    fixes-<n>.parquet   the corridor's fixes, each with the label of the leg that it begins
    cells.parquet       sums by cell
    crossings.parquet
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Indices, Mask
from marineguard_pipeline.core.geodesy import wrap_lon
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.schemas.traffic import CROSSINGS, KINDS, MONTH_AUDIT
from marineguard_pipeline.core.study.months import last_day
from marineguard_pipeline.core.study.traffic import TrafficSettings
from marineguard_pipeline.sources.ais.archive import Month, Reports, ShipRange, midnight_s
from marineguard_pipeline.sources.ais.ingest import workers
from marineguard_pipeline.sources.ais.scan import DAY_S, write_part
from marineguard_pipeline.traffic.activity import Doing, label_legs
from marineguard_pipeline.traffic.corridor import Corridor, Crossings
from marineguard_pipeline.traffic.coverage import Hearing, area_hours, live_minutes
from marineguard_pipeline.traffic.deep_water import DeepWater
from marineguard_pipeline.traffic.stretches import LIVE, PROVISIONAL, SETTLED, added
from marineguard_pipeline.traffic.summary import SUMS, cell_sums
from marineguard_pipeline.traffic.tracks import DUPLICATE, JUMP, KNOT_M_S, Tracks, ship_columns

ROWS_PER_MB = 4000
# Few enough for the working arrays to stay in the processor's cache.
_LOT_ROWS = 150_000


@dataclass(frozen=True)
class _Batch:
    """What is kept of some of the ships until the month is done."""

    rows: Counter[str]
    hearing: Hearing
    crossings: list[pa.Table]
    memory_mb: float

    @classmethod
    def joined(cls, batches: Sequence["_Batch"]) -> "_Batch":
        return cls(
            sum((batch.rows for batch in batches), Counter()),
            Hearing.joined([batch.hearing for batch in batches]),
            [table for batch in batches for table in batch.crossings],
            max(batch.memory_mb for batch in batches),
        )


def build_month(
    archive: Path,
    key: str,
    corridor: Corridor,
    deep: DeepWater,
    settings: TrafficSettings,
    out: Path,
) -> dict[str, object]:
    """Returns the month's audit. A month with no rows writes nothing but that."""
    started = time.perf_counter()
    month = Month.open(archive, key)
    rows, live_h, memory_mb = month.set_aside, 0.0, _memory_mb()
    if month.parts:
        for part in (SETTLED, PROVISIONAL):
            (out / part).mkdir()
        whole, cells = _all_ships(month, key, corridor, deep, settings, out)
        live = live_minutes(whole.hearing)
        rows, live_h, memory_mb = rows + whole.rows, live.sum() / 60, whole.memory_mb
        areas = area_hours(whole.hearing, live).set_index("area")
        areas.to_parquet(out / "areas.parquet", use_dictionary=False)
        pq.write_table(pa.table({"minute": month.start_s // 60 + np.flatnonzero(live)}), out / LIVE)
        crossings = pa.concat_tables(whole.crossings)
        late = crossings["time"].to_numpy() >= np.datetime64(last_day(key))
        for part, is_late in ((SETTLED, False), (PROVISIONAL, True)):
            if len(own := cells[cells.index % 2 == is_late]):
                own.set_axis(own.index // 2).to_parquet(
                    out / part / "cells.parquet", use_dictionary=False
                )
            if (late == is_late).any():
                _write(CROSSINGS, crossings.filter(late == is_late), out / part)
    rows["rows_read"] = (
        month.set_aside.total() + rows["rows_kept"] + rows["duplicate"] + rows["jump"]
    )
    audit: dict[str, object] = {name: rows[name] for name in MONTH_AUDIT.names} | {
        "month": key,
        "live_h": round(live_h, 2),
        "read_s": round(sum(file.seconds for file in month.files), 2),
        "process_s": round(time.perf_counter() - started, 2),
        "peak_memory_mb": round(memory_mb),
    }
    _write(MONTH_AUDIT, pa.Table.from_pylist([audit]), out)
    return audit


def _write(table: Table, rows: pa.Table, folder: Path) -> None:
    """As `Table.write`, without pandas, which would be a third of a small month's time."""
    pq.write_table(rows.cast(_schema(table)), table.path(folder), compression="zstd")


@cache
def _schema(table: Table) -> pa.Schema:
    return pa.Schema.from_pandas(table.empty(), preserve_index=False)


def _all_ships(
    month: Month,
    key: str,
    corridor: Corridor,
    deep: DeepWater,
    settings: TrafficSettings,
    out: Path,
) -> tuple[_Batch, pd.DataFrame]:
    lanes = workers(settings.memory_limit_mb)
    ranges = month.ship_ranges(settings.memory_limit_mb * ROWS_PER_MB // lanes, lanes)
    late_s = midnight_s(last_day(key))
    batches: list[_Batch] = []

    def process(ships: ShipRange) -> tuple[_Batch, pd.DataFrame]:
        reports = month.read(ships, _LOT_ROWS)
        lots, cells, fixes = zip(
            *(_lot(lot, month, late_s, corridor, deep, settings) for lot in reports), strict=True
        )
        for part in (SETTLED, PROVISIONAL):
            own = [lot[part] for lot in fixes]
            columns = {name: np.concatenate([lot[name] for lot in own]) for name in own[0]}
            if len(columns["mmsi"]):
                write_part(columns, out / part / f"fixes-{ships[0]}.parquet")
        return _Batch.joined(lots), added(cells, SUMS)

    def sums() -> Iterator[pd.DataFrame]:
        results = pool.map(process, ranges)
        for _ in track(ranges, f"AIS {key}"):
            batch, cells = next(results)
            batches.append(batch)
            yield cells

    with ThreadPoolExecutor(lanes) as pool:
        cells = added(sums(), SUMS)
    return _Batch.joined(batches), cells


def _lot(
    reports: Reports,
    month: Month,
    late_s: int,
    corridor: Corridor,
    deep: DeepWater,
    settings: TrafficSettings,
) -> tuple[_Batch, pd.DataFrame, dict[str, Reports]]:
    """Some whole ships: what is kept of them, their sums by cell, and their corridor fixes."""
    tracks, fate = Tracks.assemble(reports, settings.gap_minutes)
    fate = fate[reports["time_s"] >= month.start_s]
    own, labelled = tracks.time_s >= month.start_s, tracks.time_s >= month.start_s - DAY_S
    doing = label_legs(tracks, settings.use_status)
    deep.set_adrift(tracks, doing)
    inside = corridor.contains(tracks.lon, tracks.lat)
    rows = Counter(
        duplicate=int((fate == DUPLICATE).sum()),
        jump=int((fate == JUMP).sum()),
        rows_kept=int(own.sum()),
        rows_in_corridor=int((own & inside).sum()),
        rows_of_paper_types=int((own & inside & tracks.of_paper_type).sum()),
    )
    wanted = tracks.of_paper_type if settings.vessel_types == "paper" else np.ones_like(own)
    active = wanted & (doing != Doing.NOTHING)
    may_cross = (inside | (tracks.leg_m > corridor.width_km * 900)) & (doing != Doing.MOORED)
    found = corridor.crossings(tracks.lon, tracks.lat, active & may_cross)
    legs = inside | np.roll(inside, -1)
    legs[found.leg] = True
    legs &= active
    kept, late = labelled & (legs | np.roll(legs, 1)), tracks.time_s >= late_s
    fixes = {
        part: _fixes(tracks, np.flatnonzero(kept & days), doing, legs, inside)
        for part, days in ((SETTLED, ~late), (PROVISIONAL, late))
    }
    # A gap is a guess at where the ship went, so it makes no crossing.
    seen = tracks.linked[found.leg] & (_time_s(tracks, found) >= month.start_s - DAY_S)
    crossings = _crossings(tracks, doing, Crossings._make(values[seen] for values in found))
    cells = cell_sums(tracks, doing, labelled & wanted, late, settings)
    hearing = Hearing.of(tracks, own, month.start_s, month.end_s)
    return _Batch(rows, hearing, [crossings], _memory_mb()), cells, fixes


def _fixes(tracks: Tracks, kept: Indices, doing: Indices, legs: Mask, inside: Mask) -> Reports:
    fixes = {name: values[kept] for name, values in tracks.reports.items()}
    fixes["sog"] = np.rint(np.minimum(tracks.speed_kn[kept], 102.2) * 10).astype(np.int16)
    fixes["doing"] = np.where(legs[kept], doing[kept], np.int8(Doing.NOTHING))
    fixes["leg_s"] = tracks.leg_s[kept].astype(np.int32)
    fixes["inside"] = inside[kept].astype(np.int8)
    return fixes


def _crossings(tracks: Tracks, doing: Indices, found: Crossings) -> pa.Table:
    leg, share, lon, lat = found.leg, found.share, tracks.lon, tracks.lat
    return pa.table(
        {
            "mmsi": tracks.reports["mmsi"][leg],
            "time": _time_s(tracks, found).astype("M8[s]"),
            "lon": wrap_lon(lon[leg] + share * wrap_lon(lon[leg + 1] - lon[leg])),
            "lat": lat[leg] + share * (lat[leg + 1] - lat[leg]),
            "branch_id": found.branch_id,
            "kp_km": found.kp_km,
            "kind": pd.array(KINDS, "str")[doing[leg]],
            **ship_columns(tracks, leg),
            "speed_kn": tracks.leg_m[leg] / tracks.leg_s[leg] / KNOT_M_S,
        }
    )


def _time_s(tracks: Tracks, found: Crossings) -> Indices:
    leg = found.leg
    return tracks.time_s[leg] + np.rint(found.share * tracks.leg_s[leg]).astype(np.int64)


def _memory_mb() -> float:
    return psutil.Process().memory_info().rss / 2**20
