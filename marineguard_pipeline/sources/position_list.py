"""A route as a table: a plain list of positions, or a Route Position List with its leg rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.sources.kp_ranges import KpRange, armour_codes, burial_depths_m
from marineguard_pipeline.sources.position_header import read_columns
from marineguard_pipeline.sources.sheet import Sheet

# Lists round their positions and often measure along rhumb lines.
_TOLERANCE_KM, _TOLERANCE_SHARE = 0.05, 0.01
_CUMULATIVE = r"\b(kp|cum\w*|total|chainage)\b"
_UNITS_KM = {r"\b(nm|nmi|nautical)\b": 1.852, r"\b(m|metres|meters)\b": 0.001}
# Each column that is used: what its title holds, and what it does not.
_COLUMNS = {
    "cumulative": (_CUMULATIVE, r"cable|slack"),
    "leg": (r"dist|between|\blength|\bleg (km|nm|m)\b", rf"cable|slack|{_CUMULATIVE}"),
    "burial": (r"burial|\bdo[bl]\b", r"method|type|\by n\b|yes no"),
    "armour": (r"armou?r|cable type", r"length"),
}


@dataclass(frozen=True)
class PositionList:
    route: Polyline
    ranges: list[KpRange]
    """Burial and armour, where the list gives them."""
    warnings: list[str]


def read_position_list(path: Path) -> PositionList:
    columns, angles, all_titles, warnings = read_columns(path)
    used = {
        name: column
        for name, (wanted, unwanted) in _COLUMNS.items()
        for column, title in reversed(all_titles.items())
        if re.search(wanted, title) and not re.search(unwanted, title)
    }
    cells = columns.cells[list(used.values())].set_axis(list(used), axis=1)
    sheet, titles = columns.holding(cells), {n: all_titles[c] for n, c in used.items()}
    lat, lon = angles["latitude"], angles["longitude"]
    for line in lat.index[lat.isna() != lon.isna()][:1]:
        sheet.refuse(line, "it has half a position. Give both latitude and longitude")
    lines = lat.index[lat.notna()]
    if len(lines) < 2:
        found = "a single point" if len(lines) else "no position"
        raise InputError(f"{path} holds {found}. A route needs two positions or more.")
    route = Polyline.through(lon[lines], lat[lines])
    unit_m = 0.01 if re.search(r"\bcm\b", titles.get("burial", "")) else 1
    # The column often holds a method, such as "Plough", where it gives no depth.
    properties = {
        "burial_m": burial_depths_m(sheet, "burial", unit_m),
        "armour": armour_codes(sheet),
    }
    unknown = sheet.text("armour")[properties["armour"].isna()].dropna().unique()
    warnings += [
        f"{path.name}: cable type {name!r} is not known, and counts as single armour."
        for name in unknown
    ]
    kp_km, numbers = route.kp_km.tolist(), lines.tolist()
    ranges = [
        KpRange(kp_km[leg], kp_km[leg + 1], name, value, f"{path}, line {numbers[leg]}")
        for name, values in properties.items()
        for leg, value in _by_leg(values, lines).items()
    ]
    return PositionList(route, ranges, warnings + _disagreements(sheet, titles, lines, route))


def _by_leg(values: pd.Series, position_lines: pd.Index) -> pd.Series:
    """By leg number. With no leg rows, a value is of the leg that starts at its position, unless
    the first position has none and the last has one."""
    values = values.dropna()
    looks_back = position_lines[0] not in values.index and position_lines[-1] in values.index
    leg = position_lines.searchsorted(values.index, "left" if looks_back else "right") - 1
    by_leg = values.groupby(leg).last()
    return by_leg[(by_leg.index >= 0) & (by_leg.index < len(position_lines) - 1)]


def _disagreements(
    sheet: Sheet, titles: dict[str, str], lines: pd.Index, route: Polyline
) -> list[str]:
    def stated_km(name: str) -> pd.Series:
        title = titles.get(name, "")
        unit_km = next((km for unit, km in _UNITS_KM.items() if re.search(unit, title)), 1)
        in_the_list = sheet.cells.index.to_series().between(lines[0], lines[-1])
        return sheet.where(in_the_list).numbers(name) * unit_km

    measured_km = pd.Series(np.diff(route.kp_km))
    legs_km = stated_km("leg")
    # A list with no leg rows starts with a distance of zero.
    legs_km = legs_km.mask((legs_km == 0) & (legs_km.index == lines[0]))
    from_cumulative_km = pd.Series(np.abs(np.diff(stated_km("cumulative")[lines])))
    warnings = {}
    for stated in (from_cumulative_km, _by_leg(legs_km, lines).reindex(measured_km.index)):
        wrong = (stated - measured_km).abs() > _TOLERANCE_KM + _TOLERANCE_SHARE * measured_km
        found = pd.DataFrame(
            {"top": lines[:-1], "end": lines[1:], "stated": stated, "measured": measured_km}
        )
        for leg in found[wrong].itertuples():
            warnings[leg.Index] = (
                f"{sheet.path.name}, lines {leg.top} to {leg.end}: the stated distance of "
                f"{leg.stated:,.3f} km disagrees with the positions, which are "
                f"{leg.measured:,.3f} km apart. The positions are used."
            )
    return [warnings[leg] for leg in sorted(warnings)]
