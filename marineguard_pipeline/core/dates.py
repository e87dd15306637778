"""Dates and times as people write them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

_NUMERIC = re.compile(
    r"(?<![\d:])(\d{1,2})(?:[/ -]|\. ?)(\d{1,2})(?:[/ -]|\. ?)(\d{4}|\d{2})(?![\d:])"
)
_MONTH_AND_YEAR = re.compile(r"(\d\d)\.(\d{4})|(\d{4})\.(\d\d)")
_CLOCK = re.compile(
    r"(?i)(\d{1,2}[:h]\d*(:\d\d)?([.,]\d+)?|(?<=\dT)[\d.]+|\d{4}(?= ?(z|utc))|\d{1,2} ?[ap]m)"
    r"( ?[-+]\d\d?(:?\d\d)?(?![\d/.-]))?|(?<=\d{8}) \d{4,6}"
)
# As German and French spreadsheets write them, besides the English ones.
_MONTHS = (
    "januar jän janv janvier",
    "februar févr fév février",
    "märz mär mrz mars",
    "avr avril",
    "mai",
    "juni juin",
    "juli juil juillet",
    "août",
    "septembre",
    "okt oktober octobre",
    "novembre",
    "dez dezember déc décembre",
)
# A spreadsheet's day numbers, which show when a date cell loses its format.
_SERIAL = re.compile(r"[1-6]\d{4}([.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30)
# A year of two digits that would lie further ahead is of the last century.
_YEARS_AHEAD = 10


class _Words(parser.parserinfo):
    def __init__(self) -> None:
        self.MONTHS = [
            (*own, *more.split())
            for own, more in zip(parser.parserinfo.MONTHS, _MONTHS, strict=True)
        ]
        self.JUMP = [*parser.parserinfo.JUMP, "uhr", "er"]
        super().__init__()


_PARSER = parser.parser(_Words())


def day_comes_first(texts: Iterable[str], title: str = "") -> bool | None:
    """What a column's dates and title say about 03/04/2021; None if nothing, or both."""
    clues = {order == "dd" for order in re.findall(r"(dd|mm)\W[dm]{2}\Wyy", title.lower())}
    for text in texts:
        if parts := _NUMERIC.search(_CLOCK.sub("", text)):
            if int(parts[1]) > 12 or "." in parts[0]:
                clues.add(True)
            elif int(parts[2]) > 12:
                clues.add(False)
    return clues.pop() if len(clues) == 1 else None


def parse_time(text: str, day_first: bool | None = None) -> datetime:
    """A moment in UTC, without a zone. What the text leaves out is the earliest it could be."""
    return parse_period(text, day_first)[0]


def parse_days(text: str, day_first: bool | None = None) -> tuple[date, date]:
    """The first and last day that a date can mean: `2021` and `March 2021` are periods."""
    first, last = parse_period(text, day_first)
    return first.date(), last.date()


def parse_period(text: str, day_first: bool | None = None) -> tuple[datetime, datetime]:
    """The moment in UTC, on the first and on the last day that it can mean."""
    text = text.strip()
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return (_SERIAL_EPOCH + timedelta(seconds=seconds),) * 2
    # dateutil takes UTC+2 as POSIX does, for two hours behind, and 2021.04 for a year.
    spelled = re.sub(r"(?i)(UTC|GMT)\s*(?=[-+]\d)", "", text)
    if month := _MONTH_AND_YEAR.fullmatch(text):
        spelled = month.expand(r"\2\3-\1\4")
    day = _CLOCK.sub("", spelled)
    if parts := _NUMERIC.search(day):
        if "-" in parts[0] and len(parts[3]) == 2 and int(parts[3]) <= 31:
            raise ValueError(f"{text!r} could start or end with its year: write it as YYYY-MM-DD")
        if day_first is None:
            day_first = day_comes_first([text])
        if day_first is None and int(parts[1]) != int(parts[2]):
            raise ValueError(f"{text!r} could be day/month or month/day: write it as YYYY-MM-DD")
    try:
        first, last = (
            _PARSER.parse(spelled, default=end, dayfirst=bool(parts and day_first), tzinfos=_zone)
            for end in (datetime(2000, 1, 1), datetime(2004, 12, 31))
        )
    except LookupError as zone:
        raise ValueError(f"{text!r} is in {zone}: give UTC, or an offset such as +01:00") from None
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date: write it as YYYY-MM-DD") from None
    if first.year != last.year:
        raise ValueError(f"{text!r} has no clear year: write it as YYYY-MM-DD")
    if not _is_all_used(day, first):
        raise ValueError(f"{text!r} is not one clear date: write it as YYYY-MM-DD")
    if first.year > date.today().year + _YEARS_AHEAD and str(first.year) not in text:
        first, last = (moment.replace(year=moment.year - 100) for moment in (first, last))
    return _in_utc(first), _in_utc(last)


def _is_all_used(day: str, read: datetime) -> bool:
    """dateutil makes a time or a zone of any numbers left over, as in `12-14 March 2020`."""
    numbers = re.findall(r"\d+", day)
    meant = {
        1: (read.day, read.month),
        2: (read.day, read.month, read.year % 100),
        4: (read.year,),
        8: (int(f"{read:%Y%m%d}"),),
    }
    return len(numbers) <= 3 and all(int(n) in meant.get(len(n), ()) for n in numbers)


def _zone(name: str | None, offset_s: int | None) -> int | None:
    """Refuses a zone that is only named: CST is three of them."""
    if name and offset_s is None:
        raise LookupError(name)
    return offset_s


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
