"""A month of NOAA's or the Danish Maritime Authority's AIS, in whichever layout it has."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.study.months import first_day, last_day, month_after
from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.sources.download.cache import Entry
from marineguard_pipeline.sources.download.fetch import Fetcher, NotFoundError, join
from marineguard_pipeline.sources.download.publishers import (
    NOAA_ARCHIVE_URL,
    NOAA_PARQUET_URL,
    PUBLISHERS,
    log,
)
from marineguard_pipeline.sources.files import without_secrets

Place = tuple[str, str]
"""The setting that holds an address, and a path under it."""

_LAST_ZONED_MONTH, _LAST_DANISH_MONTHLY = "2017-12", "2024-02"
_ZONES = range(1, 21)
_LATER_MONTHS = 12
# With nothing later to show that the publisher has moved on, only a short gap is given up on.
_SHORT_GAP_DAYS, OVERDUE_DAYS = 3, 365


@dataclass(frozen=True)
class AisFile:
    root: str
    path: str
    day: str
    """Empty for a file that spans the month."""
    size_bytes: int
    sha256: str = ""
    """Empty until it is downloaded."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class AisMonth:
    files: list[AisFile]
    missing: list[date]
    awaited: bool
    """Whether the missing days may yet come. Nothing of such a month is downloaded."""


class AisService:
    def __init__(self, source: AisSource, fetcher: Fetcher) -> None:
        assert source.service
        self._source, self._fetcher = source, fetcher
        self._publisher = PUBLISHERS[source.service]
        self._roots = roots(source)

    def month(
        self,
        month: str,
        until: date,
        known: list[AisFile],
        today: date,
        accepted: Collection[str] = (),
    ) -> AisMonth:
        """The month up to a day. Files that are `known` are not asked for, cached or not.

        Days whose absence was once `accepted` are asked for, but never hold the rest back again.
        """
        first = first_day(month)
        days = [first + timedelta(days=n) for n in range(min(until, last_day(month)).day)]
        files = self._find(month, [day for day in days if day < today], known)
        have = {file.day for file in files}
        missing = [] if "" in have else [day for day in days if str(day) not in have]
        in_doubt = any(str(day) not in accepted for day in missing)
        if in_doubt and not self._is_passed_over(month, missing, days[-1], today):
            return AisMonth([], missing, awaited=True)
        new = [file for file in files if not file.sha256 and file.name not in self._source.skip]
        self._publisher.announce(f"AIS of {month}", sum(file.size_bytes for file in new))
        done = {file: self.download(file) for file in track(new, f"AIS files of {month}")}
        return AisMonth([done.get(file, file) for file in files], missing, awaited=False)

    def is_another(self, file: AisFile) -> bool:
        """Whether the service, at a new address, has a file of another size in this one's place."""
        offer = self._fetcher.offer(join(self._roots[file.root], file.path))
        return offer is not None and offer.size_bytes not in (0, file.size_bytes)

    def _find(self, month: str, days: list[date], known: list[AisFile]) -> list[AisFile]:
        by_day = {file.day: file for file in known}
        if "" in by_day:
            return known
        if not known and self._source.service == "danish" and (whole := self._spanning(month)):
            return whole
        daily = [by_day.get(str(day)) or self._first(self._places(day), str(day)) for day in days]
        found = [file for file in daily if file]
        return found or (self._spanning(month) if self._source.service == "noaa" else [])

    def _places(self, day: date) -> list[Place]:
        """Where a day may be, likeliest first."""
        if self._source.service == "danish":
            return [("url", f"/{day.year}/aisdk-{day}.zip"), ("url", f"/aisdk-{day}.zip")]
        zipped = ("archive_url", f"/{day.year}/AIS_{day:%Y_%m_%d}.zip")
        packed = ("url", f"/csv{day.year}/ais-{day}.csv.zst")
        parquet = [("parquet_url", f"/ais2024/ais-{day}.parquet")] * (day.year == 2024)
        return [packed] if day.year > 2024 else [zipped, packed, *parquet]

    def _spanning(self, month: str) -> list[AisFile]:
        """The files of the years in which a month was not published by day."""
        year, places = month[:4], []
        if self._source.service == "danish" and month <= _LAST_DANISH_MONTHLY:
            places = [("url", f"/{year}/aisdk-{month}.zip")]
        elif self._source.service == "noaa" and month <= _LAST_ZONED_MONTH:
            stem = f"/{year}/AIS_{year}_{month[5:]}"
            places = [("archive_url", f"{stem}_Zone{zone:02}.zip") for zone in _ZONES]
        return [file for place in places if (file := self._first([place], ""))]

    def _first(self, places: list[Place], day: str) -> AisFile | None:
        files = [AisFile(root, path, day, 0) for root, path in places]
        for file in files:
            if cached := _entry(self._source, file).whole():
                return replace(file, size_bytes=cached.size_bytes, sha256=cached.sha256)
        for file in files:
            if offer := self._fetcher.offer(join(self._roots[file.root], file.path)):
                return replace(file, size_bytes=offer.size_bytes)
        return None

    def _is_passed_over(self, month: str, missing: list[date], last: date, today: date) -> bool:
        """Publishers work forward in time, so a gap is accepted once they are well past it."""
        age_days = (today - last).days
        if age_days <= self._source.wait_days:
            return False
        if last not in missing or (age_days > OVERDUE_DAYS and len(missing) <= _SHORT_GAP_DAYS):
            return True
        for _ in range(_LATER_MONTHS):
            month = month_after(month)
            if first_day(month) < today and self._find(month, [first_day(month)], []):
                return True
        return False

    def download(self, file: AisFile, key: list[str] | None = None) -> AisFile:
        root, key = self._roots[file.root], key or _key(self._source, file)
        # The Danish files move from the root into their year's folder.
        others = self._places(date.fromisoformat(file.day)) if file.day else []
        paths = [file.path, *(path for _, path in others if path.endswith(f"/{file.name}"))]
        for path in dict.fromkeys(paths):
            try:
                cached = self._fetcher.fetch(join(root, path), key)
            except NotFoundError:
                continue
            except StepError as error:
                remedy = f' To do without it, add "{file.name}" to sources.ais.skip.'
                raise StepError(f"{error}{remedy * ('damaged' in str(error))}") from None
            return replace(file, size_bytes=cached.size_bytes, sha256=cached.sha256)
        raise StepError(
            f"{without_secrets(join(root, file.path))} has been withdrawn. To do without it, add "
            f'"{file.name}" to sources.ais.skip.'
        )


def roots(source: AisSource) -> dict[str, str]:
    assert source.service
    return {
        "url": source.url or PUBLISHERS[source.service].url,
        "archive_url": source.archive_url or source.url or NOAA_ARCHIVE_URL,
        "parquet_url": source.parquet_url or source.url or NOAA_PARQUET_URL,
    }


@contextmanager
def on_disk(source: AisSource, file: AisFile, borrower: str = "") -> Iterator[Path]:
    """The file in the cache. One that was deleted from there is downloaded for the `borrower` alone
    and deleted again, so that reading years of files anew takes the room of only a few."""
    assert source.service
    if cached := _entry(source, file).whole():
        yield cached.path
        return
    key = [*_key(source, file), borrower]
    PUBLISHERS[source.service].announce(file.name, file.size_bytes)
    with Fetcher() as fetcher:
        if AisService(source, fetcher).download(file, key).sha256 != file.sha256:
            log.warning("%s has been revised since it was first downloaded.", file.name)
    entry = Entry.of(key, file.name)
    yield entry.folder / entry.name
    shutil.rmtree(entry.folder)


def _key(source: AisSource, file: AisFile) -> list[str]:
    return [without_secrets(roots(source)[file.root]).rstrip("/"), file.name]


def _entry(source: AisSource, file: AisFile) -> Entry:
    return Entry.of(_key(source, file), file.name)
