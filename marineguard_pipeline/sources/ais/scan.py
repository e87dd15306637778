"""One file, read once, into Parquet parts: a folder for each month, each part sorted by ship."""

import time
import zipfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Indices, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.sources.ais.blocks import Block, blocks
from marineguard_pipeline.sources.ais.codes import NOT_AVAILABLE
from marineguard_pipeline.sources.ais.values import NO_POSITION, Fields, stored

DAY_S = 86_400
SAMPLE_ROWS = 4096
COLUMNS = ("mmsi", "time_s", "lon", "lat", *NOT_AVAILABLE)
EDGES = ("rest", "last")
"""A month's last two days are parts of their own, for the next month to read."""
_REMEDIES = {
    "corrupt_line": "cannot be split into the header's columns",
    "bad_mmsi": "have no MMSI that is a number",
    "bad_time": "have no time that can be read (unless it is year first, give `time_format`)",
    "bad_position": "have no position on the globe (are latitude and longitude swapped?)",
}


@dataclass
class Scan:
    """What became of a file's rows."""

    rows: Counter[str] = field(default_factory=Counter)
    """Rows kept, by month."""
    mmsi_sample: dict[str, list[int]] = field(default_factory=dict)
    """For each month, the MMSI of one row in `SAMPLE_ROWS`."""
    set_aside: Counter[tuple[int, str]] = field(default_factory=Counter)
    """Rows by day since 1970 (0 where it is unknown) and reason."""
    parts: list[Path] = field(default_factory=list)
    seconds: float = 0.0
    failure: str | None = None

    def add(self, part: Path, mmsi: Indices) -> None:
        self.parts.append(part)
        self.rows[part.parent.name] += len(mmsi)
        self.mmsi_sample.setdefault(part.parent.name, []).extend(sampled(mmsi).tolist())


def sampled(mmsi: Indices) -> Indices:
    # The start varies, so that many small parts are not all sampled at their lowest MMSI.
    return mmsi[len(mmsi) * 1_000_003 % SAMPLE_ROWS :: SAMPLE_ROWS].copy()


def scan_file(
    path: Path,
    key: str,
    source: AisSource,
    out: Path,
    database: duckdb.DuckDBPyConnection,
    lanes: int,
) -> Scan:
    """Writes `out/<month>/<edge>-<key>-<block>.parquet`. A file that fails leaves no part."""
    started = time.perf_counter()
    scan, queue, taking, adding = Scan(), enumerate(blocks(path, source)), Lock(), Lock()

    def take() -> tuple[int, Block] | None:
        with taking:
            return None if scan.failure else next(queue, None)

    def work() -> None:
        try:
            for number, block in iter(take, None):
                fields, corrupt = block()
                columns = stored(fields, source.time_format, database)
                kept, set_aside = _sift(fields, columns)
                parts = _write(columns, fields.get("name"), kept, f"{key}-{number:05}", out)
                with adding:
                    scan.set_aside += set_aside + Counter({(0, "corrupt_line"): corrupt})
                    for part, mmsi in parts.items():
                        scan.add(part, mmsi)
        except InputError as error:
            scan.failure = str(error)
        except duckdb.InvalidInputException as error:
            scan.failure = f"its times cannot be read: {str(error).splitlines()[0]}"
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowInvalid) as error:
            # An error number means the disk, not the file's content.
            if getattr(error, "errno", None):
                raise
            scan.failure = f"it is truncated or damaged ({error}). Download it again"

    with ThreadPoolExecutor(lanes) as pool:
        # This thread is a lane itself: a new one for each file would start with no memory to reuse.
        others = [pool.submit(work) for _ in range(lanes - 1)]
        work()
        for lane in others:
            lane.result()
    scan.failure = scan.failure or _mostly_bad(scan)
    if scan.failure:
        for part in scan.parts:
            part.unlink()
    scan.seconds = time.perf_counter() - started
    return scan


def _sift(fields: Fields, columns: dict[str, Indices]) -> tuple[Mask, Counter[tuple[int, str]]]:
    mmsi, time_s, lon, lat = (columns[name] for name in ("mmsi", "time_s", "lon", "lat"))
    # 111 starts an aircraft's number, 97 a beacon's, and 99 that of an aid to navigation.
    prefix = mmsi // 10**6
    not_a_ship = (prefix == 111) | (prefix // 10 == 97) | (prefix // 10 == 99)
    if "mobile" in fields:
        ship = pc.starts_with(fields["mobile"].cast(pa.string()), "class", ignore_case=True)
        not_a_ship |= ~np.asarray(ship.fill_null(True))
    faults = {
        "not_a_ship": not_a_ship,
        "bad_mmsi": mmsi == 0,
        "bad_time": time_s == 0,
        "bad_position": (lon == NO_POSITION) | (lat == NO_POSITION),
    }
    # A row of empty cells is no row.
    kept = np.asarray(pc.or_(fields["mmsi"].is_valid(), fields["time"].is_valid())).copy()
    set_aside: Counter[tuple[int, str]] = Counter()
    for reason, faulty in faults.items():
        if not faulty.any():
            continue
        days, counts = np.unique(time_s[faulty & kept] // DAY_S, return_counts=True)
        set_aside.update({(int(day), reason): int(n) for day, n in zip(days, counts, strict=True)})
        kept &= ~faulty
    return kept, set_aside


def _write(
    columns: dict[str, Indices], names: pa.Array | None, kept: Mask, block: str, out: Path
) -> dict[Path, Indices]:
    """The block's parts, each with its column of MMSIs."""
    mmsi, time_s, parts = columns["mmsi"], columns["time_s"], {}
    names = pa.nulls(len(mmsi), pa.string()) if names is None else names.cast(pa.string())
    for month, edge, members in _by_part(time_s // DAY_S, kept):
        order = members[np.argsort(ship_time_key(mmsi[members], time_s[members]))]
        part = {column: values.take(order) for column, values in columns.items()}
        # A name is kept once for each ship, from its last row: early ones often have none yet.
        name = names.take(pa.array(order, mask=np.diff(part["mmsi"], append=0) == 0))
        path = out / month / f"{edge}-{block}.parquet"
        path.parent.mkdir(exist_ok=True)
        write_part(part | {"name": name}, path)
        parts[path] = part["mmsi"]
    return parts


def write_part(columns: dict[str, np.ndarray], path: Path) -> None:
    """In small row groups, so that a range of ships can be read without the rest."""
    table = pa.table(columns)
    schema = pa.schema(column.with_nullable(column.name == "name") for column in table.schema)
    pq.write_table(
        pa.Table.from_arrays(table.columns, schema=schema),
        path,
        row_group_size=16_384,
        use_dictionary=False,
        # Along a track the high bytes of each value hardly change: about 10 bytes a row.
        column_encoding={name: "BYTE_STREAM_SPLIT" for name in columns if name != "name"},
        compression="lz4",
        write_statistics=["mmsi", "time_s"],
        write_batch_size=32_768,
        store_schema=False,
    )


def ship_time_key(mmsi: Indices, time_s: Indices) -> Indices:
    """Sorts by ship, then time, for times that span less than 34 years."""
    since_s = time_s - time_s.min() if len(time_s) else time_s
    return (mmsi.astype(np.uint64) << np.uint64(30)) | since_s.astype(np.uint64)


def _by_part(day: Indices, kept: Mask) -> list[tuple[str, str, Indices]]:
    rows = np.flatnonzero(kept)
    day = day.take(rows)
    days = pd.unique(day[np.diff(day, prepend=0) != 0])
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    edge = (dates + 2).astype("M8[M]") != months
    part_of_day = np.zeros(days.max(initial=0) + 1, np.int16)
    part_of_day[days] = months.astype(int) * 2 + edge
    part = part_of_day.take(day)
    return [
        (str(np.datetime64(code // 2, "M")), EDGES[code % 2], rows[part == code])
        for code in np.unique(part_of_day[days]).tolist()
    ]


def _mostly_bad(scan: Scan) -> str | None:
    bad: Counter[str] = Counter()
    for (_, reason), count in scan.set_aside.items():
        bad[reason] += count if reason in _REMEDIES else 0
    if bad.total() <= scan.rows.total():
        return None
    ((reason, count),) = bad.most_common(1)
    return (
        f"it is mostly bad: {count:,} of {bad.total() + scan.rows.total():,} rows "
        f"{_REMEDIES[reason]}. Correct it, or take it out of the study"
    )
