"""Reading ingested reports back, a range of ships at a time."""

import glob
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Indices
from marineguard_pipeline.core.duck import connect
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import read_json
from marineguard_pipeline.core.study.months import first_day, last_day
from marineguard_pipeline.sources.ais.codes import POSITION
from marineguard_pipeline.sources.ais.ingest import OUTSIDE, FileMonth
from marineguard_pipeline.sources.ais.scan import COLUMNS, DAY_S, SAMPLE_ROWS, ship_time_key

Reports = dict[str, np.ndarray]
"""Stored columns, by name."""
ShipRange = tuple[int, int]
"""From one MMSI up to, and without, another."""
ALL_SHIPS = (0, 10**10)
_LOT_SAMPLE_ROWS = 64


def midnight_s(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY_S


class Part:
    """A Parquet file that is sorted by ship. Its footer is read once, for all ranges."""

    def __init__(self, path: Path) -> None:
        self.path, self.footer = path, pq.read_metadata(path)
        groups = map(self.footer.row_group, range(self.footer.num_row_groups))
        limits = [group.column(COLUMNS.index("mmsi")).statistics for group in groups]
        self.lowest = [mmsi.min for mmsi in limits if mmsi]
        self.highest = [mmsi.max for mmsi in limits if mmsi]

    def groups(self, ships: ShipRange) -> range:
        return range(bisect_left(self.highest, ships[0]), bisect_left(self.lowest, ships[1]))

    def read(self, columns: tuple[str, ...], ships: ShipRange) -> pa.RecordBatch:
        """A range of ships is one slice, so no row needs testing."""
        with pq.ParquetFile(self.path, metadata=self.footer, pre_buffer=False) as file:
            table = file.read_row_groups(self.groups(ships), columns, use_threads=False)
        first, stop = np.searchsorted(table["mmsi"].to_numpy(), ships)
        # A copy, so that the rest of the row groups is freed.
        pieces = table[first:stop].to_batches()
        return pa.concat_batches(pieces or [pa.RecordBatch.from_pylist([], table.schema)])


@dataclass(frozen=True)
class Month:
    """A month's reports, with the two days before it."""

    start_s: int
    end_s: int
    files: list[FileMonth]
    parts: list[Part]
    until: date | None

    @classmethod
    def open(cls, archive: Path, month: str) -> "Month":
        folder = archive / month
        files = _files(folder)
        _refuse_failures(files)
        parts = folder.rglob("*.parquet")
        cut = folder / "until.json"
        until = date.fromisoformat(read_json(cut)) if cut.is_file() else None
        end_s = midnight_s(until or last_day(month)) + DAY_S
        opened = [Part(path) for path in sorted(parts)] if files else []
        return cls(midnight_s(first_day(month)), end_s, files, opened, until)

    @property
    def set_aside(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for file in self.files:
            for day, reason, rows in file.set_aside:
                if not self.until or day <= self.until.isoformat():
                    counts[reason] += rows
        return counts

    def ship_ranges(self, rows: int, lanes: int) -> list[ShipRange]:
        sample = np.array([mmsi for file in self.files for mmsi in file.mmsi_sample], np.int64)
        return ship_ranges(sample, rows, lanes) if self.parts else []

    def read(self, ships: ShipRange, rows: int) -> Iterator[Reports]:
        return read_ships(self.parts, COLUMNS, ships, rows, self.end_s if self.until else None)


def rows_in(archive: Path, month: str) -> int:
    return sum(file.rows for file in _files(archive / month))


def _files(folder: Path) -> list[FileMonth]:
    return [FileMonth(**read_json(path)) for path in sorted(folder.glob("file-*.json"))]


def ship_ranges(mmsi_sample: Indices, rows: int, lanes: int) -> list[ShipRange]:
    """Ranges of up to about that many rows, as many for each lane, from `sampled` MMSIs."""
    count = -(-len(mmsi_sample) * SAMPLE_ROWS // (rows * lanes)) * lanes
    cuts = np.sort(mmsi_sample)[np.arange(1, count) * len(mmsi_sample) // max(count, 1)]
    return list(pairwise([ALL_SHIPS[0], *np.unique(cuts).tolist(), ALL_SHIPS[1]]))


def read_ships(
    parts: list[Part],
    columns: tuple[str, ...],
    ships: ShipRange,
    rows: int = 2**62,
    before_s: int | None = None,
) -> Iterator[Reports]:
    """Those ships' reports, by ship and time, in lots of whole ships and of about `rows` rows."""
    # If no part has those ships, any one gives the empty columns.
    holding = [part for part in parts if part.groups(ships)] or parts[:1]
    shares = [part.read(columns, ships) for part in holding]
    if before_s is not None:
        shares = [share.filter(pc.less(share["time_s"], before_s)) for share in shares]
    mmsis = [share["mmsi"].to_numpy() for share in shares]
    sample = np.sort(np.concatenate([mmsi[::_LOT_SAMPLE_ROWS] for mmsi in mmsis]))
    step = max(rows // _LOT_SAMPLE_ROWS, 1)
    cuts = np.unique(sample[step::step])
    cuts = np.concatenate([[ships[0]], cuts[cuts > sample[:1]], [ships[1]]])
    for lot in zip(*(pairwise(np.searchsorted(mmsi, cuts)) for mmsi in mmsis), strict=True):
        pieces = [share[first:stop] for share, (first, stop) in zip(shares, lot, strict=True)]
        yield in_order(_columns(pa.concat_batches(pieces)))


def _columns(rows: pa.RecordBatch | pa.Table) -> Reports:
    return {name: rows[name].to_numpy() for name in rows.column_names}


def in_order(reports: Reports) -> Reports:
    """By ship and time."""
    # Each part is already in order, and a stable sort merges such runs quickly.
    order = np.argsort(ship_time_key(reports["mmsi"], reports["time_s"]), kind="stable")
    return {name: values.take(order) for name, values in reports.items()}


def read_around(
    archive: Path, lon: float, lat: float, reach_deg: tuple[float, float], start_s: int, end_s: int
) -> tuple[Reports, dict[int, str]] | None:
    """All reports between two times, and the names, of the ships that came into a box meanwhile.

    Months that the study leaves out are read too. None if no month between the times has rows.
    """
    first, last = np.array([start_s, end_s], "M8[s]").astype("M8[M]")
    parts = []
    for month in np.arange(first, last + 1).astype(str):
        for folder in (archive / month, archive / OUTSIDE / month):
            _refuse_failures(_files(folder))
            parts += sorted(folder.glob("*.parquet"))
    if not parts:
        return None
    during, scale = f"time_s BETWEEN {start_s} AND {end_s}", POSITION["lon"].scale
    with connect() as database:
        # DuckDB takes brackets in a path for a pattern, and `a=b` for a column.
        rows = database.read_parquet([glob.escape(str(p)) for p in parts], hive_partitioning=False)
        near = rows.filter(
            f"{during} AND abs(lat / {scale} - ({lat})) <= {reach_deg[1]} "
            f"AND abs((lon / {scale} - ({lon}) + 540) % 360 - 180) <= {reach_deg[0]}"
        )
        ships = ", ".join(["0", *(str(mmsi) for (mmsi,) in near.unique("mmsi").fetchall())])
        named = rows.filter(f"mmsi IN ({ships}) AND name IS NOT NULL")
        names = named.aggregate(f"mmsi, arg_min(name, abs(time_s - {end_s}))", "mmsi").fetchall()
        wanted = rows.filter(f"{during} AND mmsi IN ({ships})").select(*COLUMNS)
        return in_order(_columns(wanted.to_arrow_table())), dict(names)


def _refuse_failures(files: list[FileMonth]) -> None:
    if failures := [file.failure for file in files if file.failure]:
        raise InputError("\n".join(failures))
