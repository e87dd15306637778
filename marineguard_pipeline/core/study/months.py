"""Calendar months, written `2021-01`, and ranges of them."""

import calendar
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

from pydantic import AfterValidator

from marineguard_pipeline.core.dates import parse_days

_held: ContextVar[str | None] = ContextVar("last_month", default=None)


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


def first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def last_day(month: str) -> date:
    first = first_day(month)
    return first.replace(day=calendar.monthrange(first.year, first.month)[1])


def month_after(month: str) -> str:
    return month_of(last_day(month) + timedelta(days=1))


def month_before(month: str) -> str:
    return month_of(first_day(month) - timedelta(days=1))


def last_month() -> str:
    """The newest month that is over: where an open range ends, and a study with no `as_of`."""
    return _held.get() or month_before(month_of(date.today()))


@contextmanager
def holding_last_month(month: str | None) -> Iterator[None]:
    """Stops the calendar, for work that the turn of a month should not change. None does not."""
    token = _held.set(month)
    try:
        yield
    finally:
        _held.reset(token)


@dataclass(frozen=True)
class MonthRange:
    first: str
    last: str | None
    """None where the range is open."""

    @classmethod
    def parse(cls, text: str) -> "MonthRange":
        """From `2021-01..2021-12`, `2021-01..` or `2021-01`; also `01/2021` or `Jan 2021`."""
        start, dots, end = (part.strip() for part in text.partition(".."))
        first = _month(start, text)
        last = (_month(end, text) if end else None) if dots else first
        if last and last < first:
            raise ValueError(f"{first} is after {last}: put the earlier month first")
        return cls(first, last)

    def keys(self, as_of: date | None) -> list[str]:
        """Each month that has begun by `as_of`; without one, an open range ends last month."""
        limit = month_of(as_of) if as_of else self.last or last_month()
        months, month = [], self.first
        while month <= min(limit, self.last or limit):
            months.append(month)
            month = month_after(month)
        return months


def _month(written: str, whole: str) -> str:
    # dateutil takes 2021.01 for a number.
    with suppress(ValueError):
        first, last = parse_days(written.replace(".", "/"))
        if first.day == 1 and last == last_day(month_of(first)):
            return month_of(first)
    raise ValueError(f'{whole!r} is not a range of months: write "2021-01..2021-12"')


def _checked(months: str) -> str:
    MonthRange.parse(months)
    return months


Months = Annotated[str, AfterValidator(_checked)]
