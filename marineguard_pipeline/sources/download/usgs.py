"""The USGS's earthquakes, a year to a file, in windows that its limit does not cut."""

import csv
import io
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from marineguard_pipeline.core.errors import StepError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.sources.download.cache import Entry, link_or_copy
from marineguard_pipeline.sources.download.fetch import Fetcher, join
from marineguard_pipeline.sources.download.publishers import PUBLISHERS
from marineguard_pipeline.sources.download.verify import DamagedError
from marineguard_pipeline.sources.earthquakes import MAX_DEPTH_KM
from marineguard_pipeline.sources.files import without_secrets

LIMIT = 20_000
"""The service stops at this many events, and does not say that it has."""
SETTLED_DAYS = 90
"""Events are added and revised for weeks. Only a window older than this is cached."""

_COLUMNS = ("time", "latitude", "longitude", "depth", "mag", "id", "type")
_EVENT_BYTES = 190

Event = dict[str, str]
Window = tuple[datetime, datetime]


@dataclass(frozen=True)
class Usgs:
    fetcher: Fetcher
    url: str
    min_magnitude: float

    def download(self, first: date, last: date, today: date, folder: Path) -> None:
        """Writes `<year>.csv` for each year, with every event of those days once."""
        folder.mkdir(exist_ok=True)
        years = {year: _window(year, first, last) for year in range(first.year, last.year + 1)}
        new = {year: w for year, w in years.items() if not self._entry(w).whole()}
        counts = {year: self._count(window) for year, window in new.items()}
        PUBLISHERS["usgs"].announce("earthquakes", sum(counts.values()) * _EVENT_BYTES)
        for year, window in track(years.items(), "years of earthquakes"):
            write = partial(self._write, window, counts.get(year))
            if (today - window[1].date()).days > SETTLED_DAYS:
                link_or_copy(self._entry(window).get(write).path, folder / f"{year}.csv")
            else:
                write(folder / f"{year}.csv")

    def _entry(self, window: Window) -> Entry:
        return Entry.of([without_secrets(self.url), self._query(window)], "earthquakes.csv")

    def _write(self, window: Window, count: int | None, path: Path) -> None:
        # The service includes a window's end, which is the start of the next.
        end = window[1].isoformat()
        events = {e["id"]: e for e in self._events(window, count) if e["time"] < end}
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, _COLUMNS, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(sorted(events.values(), key=lambda e: (e["time"], e["id"])))

    def _events(self, window: Window, count: int | None = None) -> list[Event]:
        count = self._count(window) if count is None else count
        if count < LIMIT:
            query = self._query(window, format="csv", orderby="time-asc", limit=LIMIT)
            events = self.fetcher.read(join(self.url, "/query", query), partial(_parse, count))
            # The catalogue is live, and may have grown since it was counted.
            if len(events) < LIMIT:
                return events
        start, end = window
        half_s = (end - start).total_seconds() // 2
        if not half_s:
            raise StepError(f"{without_secrets(self.url)} has {LIMIT:,} events at {start} alone.")
        middle = start + timedelta(seconds=half_s)
        return self._events((start, middle)) + self._events((middle, end))

    def _count(self, window: Window) -> int:
        return self.fetcher.read(join(self.url, "/count", self._query(window)), _number)

    def _query(self, window: Window, **more: str | int) -> str:
        start, end = (moment.isoformat() for moment in window)
        limits = {"minmagnitude": self.min_magnitude, "maxdepth": MAX_DEPTH_KM}
        return urlencode({"starttime": start, "endtime": end, **limits, **more})


def _window(year: int, first: date, last: date) -> Window:
    start, end = max(first, date(year, 1, 1)), min(last, date(year, 12, 31)) + timedelta(days=1)
    return datetime.combine(start, time()), datetime.combine(end, time())


def _number(body: bytes) -> int:
    if not body.strip().isdigit():
        raise DamagedError("it is not a count of events")
    return int(body)


def _parse(count: int, body: bytes) -> list[Event]:
    reader = csv.DictReader(io.StringIO(body.decode(errors="replace"), newline=""))
    events = list(reader)
    if body and not set(_COLUMNS) <= set(reader.fieldnames or ()):
        raise DamagedError("it is not a table of earthquakes")
    # One in a thousand may have been withdrawn since the count.
    if len(events) < count - count // 1000 or any(None in event.values() for event in events):
        raise DamagedError(f"it breaks off after {len(events):,} of {count:,} events")
    return events
