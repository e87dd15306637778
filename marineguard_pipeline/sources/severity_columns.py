"""Finds the columns of a table of flow conditions, and the unit that each header names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NoReturn

import pandas as pd

from marineguard_pipeline.core.limits import Limit
from marineguard_pipeline.core.schemas.severity import LABELS, TARGETS
from marineguard_pipeline.core.study.severity import MappedColumn
from marineguard_pipeline.core.text import undefused
from marineguard_pipeline.sources.body import sheet_below
from marineguard_pipeline.sources.header import find_header, stacked
from marineguard_pipeline.sources.sheet import Sheet, plain_name

_ALSO_CALLED = {
    "source": ("source id", "study", "reference"),
    "flow_type": ("flow",),
    "velocity": ("speed", "flow velocity", "impact velocity"),
    "density": ("flow density",),
    "diameter": ("cable diameter", "pipe diameter"),
    "angle": ("crossing angle", "impact angle", "flow angle"),
    "flow_index": ("flow index n",),
    "shear_strength": ("undrained shear strength",),
    "ambient_density": ("water density",),
    "roughness": ("surface roughness",),
    **{target: (f"{target} force",) for target in TARGETS},
}
# An optional quantity under another name would give way to its default, in silence.
_LOOKALIKES = {
    "yield_stress": r"yield",
    "consistency": r"consistency|viscosity",
    "flow_index": r"(flow|behaviou?r|power.?law).?(index|exponent)",
    "cover_ratio": r"\bcover\b|burial|embedment",
    "span_ratio": r"\b(free)?span\b|\bgap\b",
    "roughness": r"roughness",
    "angle": r"(cross|impact|attack|incidence|flow).*angle|angle.*(attack|incidence)",
    "force_unit": r"^(load |force )?units?$",
}
_SPELLED_OUT = {"knots": "kn", "inch": "in", "inches": "in", "hd": "", "ms1": "ms", "nm1": "nm"}


@dataclass(frozen=True)
class Columns:
    sheet: Sheet
    """Every column that has a header, under that header."""
    found: dict[str, tuple[str, str]]
    """The header and the unit of each quantity that is there."""


def unit_named(text: str, units: Iterable[str]) -> str | None:
    """The unit that is meant, however it is spelled: `N/m`, `n_per_m`, `kg/m³`."""
    return next((unit for unit in units if _plain_unit(unit) == _plain_unit(text)), None)


def find_columns(
    path: Path,
    units: Mapping[str, Sequence[str]],
    required: Sequence[str],
    mapped: Mapping[str, MappedColumn],
    limit: Limit,
) -> Columns:
    """`units` lists what each quantity may be in; `""` lets its header name no unit."""

    def lacking_in(row: list[str]) -> list[str]:
        return [
            repr(mapped[key].name) if key in mapped else _header(key, units[key])
            for key in dict.fromkeys([*required, *mapped])
            if not _claims(key, row, units[key], mapped)
        ]

    def with_units(upper: list[str], lower: list[str]) -> list[str]:
        # A first record may hold no number, but it names its flow.
        flows = [
            cell
            for title, cell in zip(upper, lower, strict=False)
            if _claims("flow_type", [title], [""], mapped)
        ]
        return [] if lacking_in(upper) or any(map(plain_name, flows[:1])) else stacked(upper, lower)

    top = find_header(path, lacking_in, with_units)
    line, headers = top.line, undefused(pd.Series(top.titles, dtype="str")).tolist()
    places = {header: place for place, header in enumerate(headers) if header}
    sheet = sheet_below(top, places, limit)
    found = {
        key: _settle(sheet, line, key, claimed, units[key])
        for key in units
        if (claimed := _claims(key, headers, units[key], mapped))
    }
    for header in (header for header in places if headers.count(header) > 1):
        sheet.refuse(line, f"two columns are called {header!r}. Rename one")
    _refuse_lookalikes(sheet, line, units, found)
    return Columns(sheet, found)


def _claims(
    key: str, headers: list[str], units: Sequence[str], mapped: Mapping[str, MappedColumn]
) -> list[tuple[str, str]]:
    """Each header that may hold this quantity, with what would then be its unit."""
    if key in mapped:
        # Symbols such as D and d differ only by case, so an exact match comes first.
        name, unit = mapped[key].name, mapped[key].unit
        alike = [header for header in headers if plain_name(header) == plain_name(name)]
        return [(header, unit) for header in ([h for h in alike if h == name] or alike)]
    taken = {column.name for column in mapped.values()}
    names = [plain_name(name) for name in (key, *_ALSO_CALLED.get(key, ()))]
    found = []
    for name in names:
        found += [
            (header, rest + "%" * ("%" in header))
            for header in headers
            if header not in taken and plain_name(header).startswith(name)
            if not (rest := plain_name(header).removeprefix(name)) or key not in LABELS
        ]
        if found and key in LABELS:
            break
    return found


def _refuse_lookalikes(
    sheet: Sheet,
    line: int,
    units: Mapping[str, Sequence[str]],
    found: Mapping[str, tuple[str, str]],
) -> None:
    used = {header for header, _ in found.values()}
    unused = [header for header in sheet.cells if header not in used]
    for key, header in product((key for key in _LOOKALIKES if key in units), unused):
        if key not in found and re.search(_LOOKALIKES[key], header.replace("_", " "), re.I):
            sheet.refuse(
                line,
                f"{header!r} looks like {key}, and would not be read. Call it "
                f"{_header(key, units[key])} if it is that, in that unit; else rename or remove it",
            )


def _settle(
    sheet: Sheet, line: int, key: str, claims: list[tuple[str, str]], units: Sequence[str]
) -> tuple[str, str]:
    known = [(h, unit) for h, text in claims if (unit := unit_named(text, units)) is not None]
    if len(known) > 1:
        sheet.refuse(line, f"{known[0][0]!r} and {known[1][0]!r} both give {key}. Keep one")
    return known[0] if known else refuse_unit(sheet, line, *claims[0], units)


def refuse_unit(sheet: Sheet, line: int, header: str, unit: str, units: Iterable[str]) -> NoReturn:
    cause = f"an unknown unit, {unit!r}" if unit else "no unit"
    remedy = ", ".join(filter(None, units)) or "no unit"
    sheet.refuse(line, f"{header!r} has {cause}. Use {remedy}")


def _header(key: str, units: Sequence[str]) -> str:
    return re.sub(r"[/ ]", "_", f"{key}_{units[0]}".lower()).replace("^", "").rstrip("_")


def _plain_unit(text: str) -> str:
    plain = plain_name(text).replace("per", "")
    return _SPELLED_OUT.get(plain, plain) + "%" * ("%" in text)
