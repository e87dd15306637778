"""Kilometre points, burial depths, armour and soil, as cable engineers write them."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.risk import ARMOURS
from marineguard_pipeline.core.schemas.sources import SOILS
from marineguard_pipeline.sources.sheet import Sheet

MAX_BURIAL_M = 20
DEPTH_UNITS_M = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}

_NOT_BURIED = r"no( burial)?|none|(un|not )buried|surface([ -]la(id|y))?"
_ARMOURS = {
    "none": r"none|no|un-?armou?red|light[ -]?weight(?!.? ?armou?r)|lw[ps]?|spa",
    "rock": "rock|ra",
    "double": "double|da",
    "single": r"single|sa[lmh]?|lwa|light[ -]?weight.? ?armou?r(ed)?",
}
_SOILS = {
    word: SOILS.index(soil)
    for soil, words in {
        "rock": ("rock", "bedrock", "chalk", "coral"),
        "gravel": ("gravel", "cobbles", "boulders", "till"),
        "sand": ("sand",),
        "mud": ("mud", "silt", "ooze"),
        "clay": ("clay",),
    }.items()
    for word in words
}


def kilometre_points(
    sheet: Sheet, name: str, unit_km: float = 1, low: float = -np.inf
) -> pd.Series:
    """In km, from `12.5`, `KP 12.5` or a chainage such as `12+500`."""
    if name not in sheet:
        return sheet.numbers(name)
    written = sheet.text(name).str.replace(r"^[Kk][Pp]\s*", "", regex=True)
    chainage = written.str.fullmatch(r"\d+\+\d{3}")
    plain = sheet.holding(written.mask(chainage).to_frame(name)).numbers(name, low)
    return (plain * unit_km).fillna(written[chainage].str.replace("+", ".").astype(float))


def burial_depths_m(sheet: Sheet, name: str, unit_m: float = 1) -> pd.Series:
    """NaN where the cell is blank, or is a word that gives no depth. Its own unit comes first."""
    written = sheet.text(name).str.lower()
    depths_m = pd.Series(np.nan, written.index).mask(written.str.fullmatch(_NOT_BURIED), 0)
    written = written[written.str.contains(r"\d")]
    for unit, size_m in DEPTH_UNITS_M.items():
        own = written.str.contains(rf"\d\s*{unit}$")
        depths_m = depths_m.fillna(
            _depths_m(sheet, name, written[own].str.removesuffix(unit), size_m)
        )
        written = written[~own]
    return depths_m.fillna(_depths_m(sheet, name, written, unit_m))


def _depths_m(sheet: Sheet, name: str, written: pd.Series, unit_m: float) -> pd.Series:
    cells = sheet.holding(written.str.strip().to_frame(name))
    return cells.numbers(name, 0, MAX_BURIAL_M / unit_m) * unit_m


def armour_codes(written: pd.Series) -> pd.Series:
    """Indices in `ARMOURS`, from such as "DA-14" or "single armour". NaN where not known."""
    return _coded(written, _armour)


def soil_codes(written: pd.Series) -> pd.Series:
    """Indices in `SOILS`. NaN where not known."""
    return _coded(written, _soil)


def _coded(written: pd.Series, code: Callable[[str], float]) -> pd.Series:
    codes = {text: code(text.lower()) for text in written.dropna().unique()}
    return written.map(codes).astype(float)


def _armour(text: str) -> float:
    named = {
        found.start(): ARMOURS.index(armour)
        for armour, words in _ARMOURS.items()
        if (found := re.search(rf"(?<![a-z])({words})(?![a-z])", text))
    }
    return named[min(named)] if named else np.nan


def _soil(text: str) -> float:
    """Of "stiff sandy clay with gravel, over chalk": the last word before the additions."""
    main = re.findall("[a-z]+", re.split(r"\b(?:with|over\w*)\b|\(", text)[0])
    soil = _SOILS.get(main[-1], np.nan) if main else np.nan
    # Anchors cut into stiff clay no further than into sand.
    stiff = {"stiff", "hard", "firm"} & set(main) and "soft" not in main
    return _SOILS["sand"] if soil == _SOILS["clay"] and stiff else soil
