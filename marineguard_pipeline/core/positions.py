"""Positions as people write them."""

import re
from typing import Literal, NamedTuple

Axis = Literal["latitude", "longitude"]

HEMISPHERES: dict[Axis, str] = {"latitude": "NS", "longitude": "EW"}
_LIMIT_DEG = {"latitude": 90, "longitude": 180}
_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW])?\s*(?P<sign>[-+])?\s*(?P<degrees>{_NUMBER})"
    rf"(?:[°\s:-]+(?P<minutes>{_NUMBER})(?:['\s:-]+(?P<seconds>{_NUMBER}))?)?"
    r"""[°'"\s]*(?P<after>[NSEWO])?"""
)
# What keyboards and word processors put for each mark.
_MARKS = str.maketrans(
    {
        typed: mark
        for mark, kin in {
            "°": "º˚",
            "'": "′’\u2018\u00b4`",
            '"': "″”“",
            "-": "−–",
            ".": ",",
        }.items()
        for typed in kin
    }
)
_WORDS = {
    "N": "NORTH|NORD",
    "S": "SOUTH|S[UÜ]D",
    "E": "EAST|[EO]ST",
    "W": "WEST|OUEST",
    "°": r"DEG(REES?)?",
    "'": r"MIN(UTES?)?",
    '"': r"SEC(ONDS?)?",
}


class Position(NamedTuple):
    lat: float
    lon: float


def with_plain_marks(text: str) -> str:
    """In capitals, with one spelling of each mark and a letter for a hemisphere's name."""
    plain = text.strip().upper().translate(_MARKS)
    for mark, words in _WORDS.items() if re.search("[A-Z]{2}", plain) else ():
        plain = re.sub(rf"(?<![A-Z])({words})(?![A-Z])", mark, plain)
    return plain


def parse_degrees(text: str, axis: Axis) -> float:
    """Signed degrees from `-74.5`, `74.5W`, `W 074° 30.0'` or `74 30 00 W`."""
    # Charts put the mark before the fraction, as in 30'.5, and some the letter after the degrees.
    plain = re.sub(r"""([°'"])(\.\d+)""", r"\2\1", with_plain_marks(text))
    parts = _ANGLE.fullmatch(re.sub(r"^(\d+)[°\s]*([NSEW])\s*(?=\d)", r"\2 \1 ", plain))
    if not parts or (parts["before"] and parts["after"]):
        raise ValueError(f"{text!r} is not a {axis}")
    letter = parts["before"] or parts["after"] or ""
    if letter == "O":
        raise ValueError(f"the O in {text!r} is east in German and west in French: write E or W")
    if letter not in HEMISPHERES[axis]:
        raise ValueError(f"{text!r} is not a {axis}: are latitude and longitude swapped?")
    if letter and parts["sign"]:
        raise ValueError(f"{text!r} has both a sign and a hemisphere: give one of them")
    given = [part for part in parts.group("degrees", "minutes", "seconds") if part]
    if any(float(part) % 1 for part in given[:-1]):
        raise ValueError(f"{text!r} has a fraction before its last part")
    minutes, seconds = float(parts["minutes"] or 0), float(parts["seconds"] or 0)
    if minutes > 60 or seconds > 60:
        raise ValueError(f"{text!r} has more than 60 minutes or seconds")
    degrees = float(parts["degrees"]) + minutes / 60 + seconds / 3600
    unsigned_lon = axis == "longitude" and not letter and not parts["sign"]
    if degrees > (360 if unsigned_lon else _LIMIT_DEG[axis]):
        hint = ": are latitude and longitude swapped?" if axis == "latitude" else ""
        raise ValueError(f"{axis} {text!r} is beyond {_LIMIT_DEG[axis]}°{hint}")
    if degrees > 180:
        return degrees - 360
    return -degrees if letter in ("S", "W") or parts["sign"] == "-" else degrees


def parse_position(text: str) -> Position:
    """A position from `LAT,LON`, or written with hemisphere letters in either order."""
    written = text.strip().upper()
    halves = re.fullmatch(r"([^NSEW]+[NSEW])[\s,;]*([^NSEW]+[NSEW])", written) or re.fullmatch(
        r"([NSEW][^NSEW]+?)[\s,;]*([NSEW][^NSEW]+)", written
    )
    # With a semicolon or a space between the two, a comma may be a decimal mark.
    splits = (
        re.split(between, written) for between in (";", r",\s+", r",(?!\d+\s+[-+\d,]+$)", r"\s+")
    )
    angles = list(halves.groups()) if halves else next((s for s in splits if len(s) == 2), [])
    if len(angles) != 2:
        raise ValueError(f"{text!r} is not a position: write 40.12,-74.03 or 40.12N 74.03W")
    if halves and re.search("[EW]", angles[0]):
        angles.reverse()
    return Position(parse_degrees(angles[0], "latitude"), parse_degrees(angles[1], "longitude"))
