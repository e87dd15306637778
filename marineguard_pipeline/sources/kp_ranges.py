"""Tables that give burial depth, armour and soil by ranges of kilometre points."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.risk import ARMOURS
from marineguard_pipeline.core.schemas.sources import SOILS
from marineguard_pipeline.sources.sheet import Sheet, plain_name, read_sheet

PROPERTIES = ("burial_m", "armour", "soil")
MAX_BURIAL_M = 20

_NOT_BURIED = r"no|none|unburied|surface( la(id|y))?"
_ARMOUR_WORDS = {
    word: ARMOURS.index(armour)
    for armour, words in {
        "none": ("none", "no", "unarmoured", "unarmored", "lightweight", "lw", "lwp", "lws", "spa"),
        "single": ("single", "sa", "sal", "sam", "sah", "lwa"),
        "double": ("double", "da"),
        "rock": ("rock", "ra"),
    }.items()
    for word in words
}
_SOIL_WORDS = {
    plain_name(word): SOILS.index(soil)
    for soil, words in {
        "rock": ("rock", "bedrock", "chalk", "coral"),
        "gravel": ("gravel", "cobbles", "boulders", "till"),
        # Anchors cut into stiff clay no further than into sand.
        "sand": ("sand", "stiff clay", "hard clay", "firm clay"),
        "mud": ("mud", "silt", "ooze"),
        "clay": ("clay", "soft clay", "very soft clay"),
    }.items()
    for word in words
}


def _kp_spellings(*words: str) -> tuple[str, ...]:
    forms = ("{} kp", "kp {}", "{} kp km", "kp {} km", "{} km", "{}")
    return tuple(form.format(word) for word in words for form in forms)


_COLUMNS = {
    "from_kp_km": _kp_spellings("from", "start"),
    "to_kp_km": _kp_spellings("to", "end"),
    "burial_m": tuple(
        f"{target}{name}{unit}"
        for target in ("", "target ")
        for name in ("burial", "burial depth", "depth of burial", "depth of lowering", "dob", "dol")
        for unit in ("", " m")
    ),
    "armour": ("armor", "cable type", "armour type"),
    "soil": ("soil type", "seabed", "sediment"),
    "cable": (),
    "branch": (),
}
_LOOKALIKES = {"burial_m": "buri|lowering", "armour": "armou?r", "soil": "soil|seabed|sediment"}


@dataclass(frozen=True)
class KpRange:
    """One property of one stretch. Armour and soil are indices in `ARMOURS` and `SOILS`."""

    from_kp_km: float
    to_kp_km: float
    name: str
    value: float
    where: str
    """The file and line that says so."""
    cable: str | None = None
    branch: int | None = None


def read_kp_ranges(path: Path) -> list[KpRange]:
    ends = "from_kp_km", "to_kp_km"
    sheet = read_sheet(path, _COLUMNS, ends, limits.KP_RANGES, _LOOKALIKES, "burial_plan")
    if not any(name in sheet for name in PROPERTIES):
        raise InputError(f"{path} has none of the columns {', '.join(PROPERTIES)}. Add one.")
    sheet.require(*ends)
    start, end = sheet.numbers("from_kp_km", 0), sheet.numbers("to_kp_km", 0)
    for line in start.index[start >= end][:1]:
        sheet.refuse(line, f"KP {start[line]:g} to {end[line]:g} does not run forward. Swap them")
    soil = sheet.text("soil").str.lower()
    values = {
        "burial_m": burial_depths_m(sheet, "burial_m"),
        "armour": armour_codes(sheet),
        # In "silty sand", the last word is the soil.
        "soil": soil.str.replace(" ", "")
        .map(_SOIL_WORDS)
        .fillna(soil.str.extract(r"(\w+)$")[0].map(_SOIL_WORDS)),
    }
    for name, usual in (("burial_m", ("metres", "surface")), ("armour", ARMOURS), ("soil", SOILS)):
        written = sheet.text(name)
        for line in written.index[written.notna() & values[name].isna()][:1]:
            sheet.refuse(line, f"{name} {written[line]!r} is not known. Use {', '.join(usual)}")
    starts_km, ends_km = start.to_dict(), end.to_dict()
    cable = sheet.text("cable").dropna().to_dict()
    branch = sheet.numbers("branch", 1).dropna().astype(int).to_dict()
    return [
        KpRange(
            starts_km[line],
            ends_km[line],
            name,
            value,
            f"{path}, line {line}",
            cable.get(line),
            branch.get(line),
        )
        for name, column in values.items()
        for line, value in column.dropna().items()
    ]


def refuse_overlaps(ranges: list[KpRange]) -> None:
    """Of ranges on one branch. Ranges of different properties may overlap."""
    for one, other in pairwise(sorted(ranges, key=lambda r: (r.name, r.from_kp_km))):
        if one.name == other.name and other.from_kp_km < one.to_kp_km:
            raise InputError(
                f"{other.where}: KP {other.from_kp_km:g} to {other.to_kp_km:g} overlaps KP "
                f"{one.from_kp_km:g} to {one.to_kp_km:g} ({one.where}), and both give {one.name}. "
                "End the one where the other starts."
            )


def burial_depths_m(sheet: Sheet, name: str, unit_m: float = 1) -> pd.Series:
    """NaN where the cell is blank, or holds a word that gives no depth."""
    written = sheet.text(name).str.lower().str.replace(r"(\d)\s*m$", r"\1", regex=True)
    numeric = sheet.holding(written.where(written.str.contains(r"\d")).to_frame(name))
    depths_m = numeric.numbers(name, 0, MAX_BURIAL_M / unit_m) * unit_m
    return depths_m.mask(written.str.fullmatch(_NOT_BURIED), 0)


def armour_codes(sheet: Sheet) -> pd.Series:
    """By the first word, as in "DA-14" or "single armour". NaN where blank or not known."""
    return sheet.text("armour").str.lower().str.extract("([a-z]+)")[0].map(_ARMOUR_WORDS)
