"""A study file as people type it, put as TOML and the study's sections want it."""

import json
import re
import tomllib
import typing
import unicodedata
from types import NoneType, UnionType
from typing import Any, Literal

from marineguard_pipeline.core.numbers import with_point
from marineguard_pipeline.core.study.keys import keys_of

Place = tuple[str, ...]
"""The keys that lead to a value. An item of a list has its number, from 0."""

_KEY = r"\w[\w. -]*?"
_SETTING = re.compile(rf"\s*({_KEY})\s*=\s*(.*)")
_SECTION = re.compile(r"\s*(\[\[?)([^\[\]]+)\]\]?\s*(#.*)?")
_BARE_VALUE = re.compile(r"([\w./~+-].*?)(\s*#.*)?")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|#.*""")
_CURLY = re.compile(
    rf"""{_QUOTED.pattern}|(?<![^\s=\[,])["“”„«\u2018]([^"“”»]*?)["“”»’](?=\s*(?:[,\]}}#]|$))"""
)
_MEANT_ESCAPE = re.compile(r'\\[\\"]|\\u[0-9a-fA-F]{4}')


class MisspeltError(Exception):
    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"{'.'.join(place)}: {cause}.")
        self.place = place


def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def as_toml(line: str) -> str:
    """With quotes round a bare value such as `31/12/2024`, and a Windows path kept as typed."""
    line = _QUOTED.sub(_backslashes_kept, _CURLY.sub(_straightened, line)).strip()
    if (heading := _SECTION.fullmatch(line)) and re.fullmatch(r"[\w. -]+", heading[2]):
        return f"{heading[1]}{_quoted(heading[2])}{']' * len(heading[1])}"
    if not (setting := _SETTING.fullmatch(line)):
        return line
    key, value = _quoted(setting[1]), setting[2]
    if bare := _BARE_VALUE.fullmatch(value):
        try:
            tomllib.loads(f"key = {value}")
        except tomllib.TOMLDecodeError:
            value = json.dumps(bare[1], ensure_ascii=False)
    return f"{key} = {value}"


def _quoted(dotted: str) -> str:
    return ".".join(json.dumps(key.strip(), ensure_ascii=False) for key in dotted.split("."))


def _straightened(quoted: re.Match[str]) -> str:
    """TextEdit and Word curl quotes, at one end or at both. Within straight ones, they are text."""
    return quoted[0] if quoted[1] is None else f'"{quoted[1].strip()}"'


def _backslashes_kept(quoted: re.Match[str]) -> str:
    """In `"data\\new.csv"`, TOML would read a line break. No setting holds one."""
    text = quoted[0]
    is_path = text.startswith('"') and "\\" in _MEANT_ESCAPE.sub("", text)
    return json.dumps(text[1:-1], ensure_ascii=False) if is_path else text


def respelled(value: Any, hint: Any, place: Place = ()) -> Any:
    """Keys and keywords in their own letter case, and numbers with a decimal point."""
    kinds = (
        typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else [hint]
    )
    kind, *others = (kind for kind in kinds if kind is not NoneType)
    origin, held = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(value, dict) and origin is dict:
        return {key: respelled(item, held[1], (*place, key)) for key, item in value.items()}
    if isinstance(value, dict) and isinstance(kind, type) and keys_of(kind):
        return _section(value, kind, place)
    if isinstance(value, dict) and origin is tuple:
        # One [corridors] for [[corridors]].
        value = [value]
    if isinstance(value, list) and origin is tuple:
        return [respelled(item, held[0], (*place, str(at))) for at, item in enumerate(value)]
    if kind is str and not others and type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return value
    if origin is Literal:
        return next((word for word in held if plain_key(str(word)) == plain_key(value)), value)
    if {kind, *others} <= {int, float}:
        try:
            return with_point(value, None if "," in value else ".")
        except ValueError as error:
            raise MisspeltError(place, str(error)) from None
    # A path is left as it is: some file systems tell the two forms of é apart.
    return unicodedata.normalize("NFC", value.strip()) if place[-1] == "name" else value.strip()


def _section(written: dict[str, Any], section: type, place: Place) -> dict[str, Any]:
    known, hints = keys_of(section), typing.get_type_hints(section)
    joined: dict[str, Any] = {}
    for key, value in written.items():
        key = plain_key(key) if plain_key(key) in known else key
        joined = _merged(joined, {key: value}, place)
    return {
        key: respelled(value, hints[known[key]], (*place, key)) if key in known else value
        for key, value in joined.items()
    }


def _merged(one: Any, other: Any, place: Place) -> Any:
    """`[Sources.cables]` and `[sources.ais]` are parts of one section."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {
            key: _merged(one[key], value, (*place, key)) if key in one else value
            for key, value in other.items()
        }
    if isinstance(one, list) and isinstance(other, list):
        both = one + other
        if all(isinstance(item, dict) for item in both):
            return both
    raise MisspeltError(place, "this is given twice. Keep one")


def line_of(place: Place, lines: list[str]) -> int | None:
    """Of the setting, else of the nearest section that holds it."""
    found: dict[Place, int] = {}
    section: Place = ()
    for number, line in enumerate(lines, 1):
        if heading := _SECTION.fullmatch(line):
            section = _place(heading[2])
            if heading[1] == "[[":
                earlier = sum(known[:-1] == section for known in found)
                section = (*section, str(earlier))
            found[section] = number
        elif setting := _SETTING.fullmatch(line):
            found[*section, *_place(setting[1])] = number
    wanted = tuple(map(plain_key, place))
    within = (number for known, number in found.items() if known[: len(wanted)] == wanted)
    holders = (found.get(wanted[:length]) for length in range(len(wanted), 0, -1))
    return next(filter(None, holders), None) or (next(within, None) if wanted else None)


def _place(dotted: str) -> Place:
    return tuple(plain_key(key.strip(" \"'")) for key in dotted.split("."))
