"""All of a study's AIS files into one folder. A file that has not changed is not read again.

2021-01/<edge>-<key>-<block>.parquet    reports; `key` stands for a file's content
2021-01/file-<key>.json                 what became of that file's rows in this month
2021-01/until.json                      the last day that counts, in a month cut by `as_of`
2021-01/before/                         links to the last two days of the month before
outside/2020-12/                        the same, for a month that the study does not take
files.json                              each file's key and months
"""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from pathlib import Path

from marineguard_pipeline.core.duck import connect
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.months import last_day, month_before, month_of
from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.sources.ais.scan import Scan, scan_file
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file

OUTSIDE = "outside"
_MB_PER_WORKER = 256
# What is stored follows from these modules. A change to one has every file read again.
_READER = ("blocks", "codes", "ingest", "layouts", "scan", "values")


@dataclass(frozen=True)
class FileMonth:
    """One file's share of one month."""

    rows: int
    set_aside: list[tuple[str, str, int]]
    """Day, reason and rows."""
    mmsi_sample: list[int]
    seconds: float
    failure: str | None


@dataclass(frozen=True)
class Ingested:
    name: str
    key: str
    rows: int
    months: list[str]
    failure: str | None


def workers(memory_limit_mb: int) -> int:
    return max(1, min(os.cpu_count() or 1, memory_limit_mb // _MB_PER_WORKER))


def ingest(
    digests: Mapping[Path, str],
    source: AisSource,
    as_of: date | None,
    out: Path,
    previous: Path | None = None,
    memory_limit_mb: int = 1024,
    remote: Mapping[Path, Callable[[], AbstractContextManager[Path]]] | None = None,
    unpublished: Collection[str] = (),
    scratch: Path | None = None,
) -> tuple[list[Ingested], int]:
    """Every file's record, and how many were read. `digests` stand for the files' contents.

    A file in `remote` is fetched only if it has to be read. Such files hold a few stray rows of
    other months, which do not make a month of one that is `unpublished`. What has been read
    stays in `scratch`, so that a build of hours that is killed carries on where it stopped.
    """
    remote = remote or {}
    reader = [sha256_of_file(Path(__file__).with_stem(module)) for module in _READER]
    how = [reader, source.columns.model_dump(), source.time_format]
    paths = {sha256_of([digest, how])[:16]: path for path, digest in digests.items()}
    before = {file.key: file for file in listed(previous)} if previous else {}
    done = {key: before[key] for key in paths if key in before and not before[key].failure}
    if previous:
        parts = [*previous.glob("????-??/*-*"), *previous.glob(f"{OUTSIDE}/*/*-*")]
        _link((part for part in parts if part.stem.split("-")[1] in done), out)
    new = [key for key in paths if key not in done]
    months_before = {file.name: file.months for file in before.values()}
    count = workers(memory_limit_mb)
    with connect(memory_limit_mb) as database, ThreadPoolExecutor(count) as pool:
        database.execute("SET GLOBAL TimeZone = 'UTC'")

        def read(key: str) -> Ingested:
            folder = (scratch or out) / key
            if not listed(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                with remote.get(paths[key], lambda: nullcontext(paths[key]))() as path:
                    scan = scan_file(path, key, source, folder, database, -(-count // len(new)))
                record = _record(path, key, scan, months_before.get(path.name, []), folder)
                write_json([asdict(record)], folder / "files.json")
            _link(folder.glob("????-??/*"), out)
            (record,) = listed(folder)
            if not scratch:
                shutil.rmtree(folder)
            return record

        reading = pool.map(read, new)
        for key in track(new, "AIS files"):
            done[key] = next(reading)
    own = {month for key in paths if paths[key] not in remote for month in done[key].months}
    months = [m for m in source.month_range.keys(as_of) if m in own or m not in unpublished]
    _cut(out, months, as_of)
    files = [done[key] for key in paths]
    write_json([asdict(file) for file in files], out / "files.json")
    return files, len(new)


def listed(folder: Path) -> list[Ingested]:
    path = folder / "files.json"
    return [Ingested(**file) for file in read_json(path)] if path.is_file() else []


def _link(parts: Iterable[Path], out: Path) -> None:
    for part in parts:
        (out / part.parent.name).mkdir(exist_ok=True)
        (out / part.parent.name / part.name).hardlink_to(part)


def _record(path: Path, key: str, scan: Scan, months_before: list[str], out: Path) -> Ingested:
    failure = scan.failure and f"{path}: {scan.failure}."
    months = sorted(scan.rows)
    if failure:
        named = re.findall(r"(?<!\d)(20\d\d)[-_](0[1-9]|1[0-2])(?!\d)", path.name)
        months = sorted({*months, *months_before, *map("-".join, named)})
        if not months:
            raise InputError(failure)
    set_aside: dict[str, list[tuple[str, str, int]]] = {month: [] for month in months}
    for (number, reason), count in sorted(scan.set_aside.items()) if scan.rows else ():
        day = date(1970, 1, 1) + timedelta(days=number)
        # A row with no date is counted in the file's first month.
        month = month_of(day) if month_of(day) in months else months[0]
        set_aside[month].append((day.isoformat(), reason, count))
    for month in months:
        share = FileMonth(
            scan.rows[month],
            set_aside[month],
            sorted(scan.mmsi_sample.get(month, [])),
            scan.seconds * scan.rows[month] / max(1, scan.rows.total()),
            failure,
        )
        write_json(asdict(share), out / month / f"file-{key}.json")
    return Ingested(path.name, key, 0 if failure else scan.rows.total(), months, failure)


def _cut(out: Path, months: list[str], as_of: date | None) -> None:
    """Done here, so that moving `as_of` or the range changes only the months that it concerns."""
    for folder in list(out.glob("????-??")):
        if folder.name not in months:
            (out / OUTSIDE).mkdir(exist_ok=True)
            folder.rename(out / OUTSIDE / folder.name)
        elif as_of and as_of < last_day(folder.name):
            write_json(as_of, folder / "until.json")
    # Only a month with files gets them, so a month that is yet to come stays as it was built.
    for folder in out.glob("????-??"):
        for part in (out / month_before(folder.name)).glob("last-*.parquet"):
            (folder / "before").mkdir(exist_ok=True)
            (folder / "before" / part.name).hardlink_to(part)
