"""A route as a table: a plain list of positions, or a Route Position List with its leg rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.sources.angle_columns import every_column, positions
from marineguard_pipeline.sources.kp_cells import (
    DEPTH_UNITS_M,
    armour_codes,
    burial_depths_m,
    kilometre_points,
)
from marineguard_pipeline.sources.kp_ranges import KpRange
from marineguard_pipeline.sources.position_header import find_list_header
from marineguard_pipeline.sources.sheet import Sheet

# Lists round their positions and often measure along rhumb lines.
_TOLERANCE_KM, _TOLERANCE_SHARE = 0.05, 0.01
_CUMULATIVE = r"\b(kp|cum\w*|total|chainage)\b"
_UNITS_KM = {r"\b(nm|nmi|nautical)\b": 1.852, r"\b(m|metres|meters)\b": 0.001}
# Each column that is used: what its title holds, and what it does not.
_COLUMNS = {
    "cumulative": (_CUMULATIVE, r"cable|slack|burial"),
    "leg": (
        r"dist|between|\blength|\bleg (km|nm|m)\b",
        rf"cable|slack|burial|equator|{_CUMULATIVE}",
    ),
    "burial": (r"burial|\bdo[bl]\b", r"method|type|\by n\b|yes no|\b(cat|class|length|dist|km)"),
    "armour": (r"armou?r|cable type", r"length"),
    "part": (r"^(segment|seg|branch|route|cable)( (no|id|name))?$", r"^$"),
}
_DEPTH = rf"\b(depth|{'|'.join(DEPTH_UNITS_M)})\b"
# A position of 0, 0 with no other this near is a formula's, over empty cells.
_NEAR_ZERO_DEG = 5


@dataclass(frozen=True)
class PositionList:
    route: Polyline
    ranges: list[KpRange]
    """Burial and armour, where the list gives them."""
    warnings: list[str]


def read_position_list(path: Path) -> PositionList:
    (header, all_titles), warnings = find_list_header(path)
    columns = every_column(header, limits.ROUTE_ROWS)
    lat, lon = positions(columns, header)
    lines = lat.index[lat.notna()]
    if len(lines) < 2:
        found = "a single point" if len(lines) else "no position"
        raise InputError(f"{path} holds {found}. A route needs two positions or more.")
    off_deg = lat.abs() + lon.abs()
    for line in off_deg.index[(off_deg == 0) & (off_deg[off_deg > 0].min() > _NEAR_ZERO_DEG)][:1]:
        columns.refuse(line, "the position 0, 0 is far from the others. Correct it, or empty it")
    route = Polyline.through(lon[lines], lat[lines])
    used = _used_columns(all_titles)
    titles = {name: all_titles[at] for name, at in used.items()}
    # Below the last position there are only totals and notes.
    cells = columns.cells.loc[: lines[-1], list(map(str, used.values()))]
    sheet = columns.holding(cells.set_axis(list(used), axis=1))
    _refuse_several_lines(sheet, lines, route)
    properties = {
        "burial_m": _burial_m(sheet, titles.get("burial", ""), lines, warnings),
        "armour": _armour(sheet, lines, warnings),
    }
    kp_km, numbers = route.kp_km.tolist(), lines.tolist()
    ranges = [
        KpRange(kp_km[leg], kp_km[leg + 1], name, value, f"{path}, line {numbers[leg]}")
        for name, values in properties.items()
        for leg, value in values.dropna().items()
    ]
    return PositionList(route, ranges, warnings + _disagreements(sheet, titles, lines, route))


def _used_columns(titles: list[str]) -> dict[str, int]:
    used = {}
    for name, (wanted, unwanted) in _COLUMNS.items():
        fit = [
            at
            for at, title in enumerate(titles)
            if re.search(wanted, title) and not re.search(unwanted, title)
        ]
        # "Burial" may say yes or no, beside a "Burial depth".
        depths = [at for at in fit if name == "burial" and re.search(_DEPTH, titles[at])]
        if fit:
            used[name] = (depths or fit)[0]
    return used


def _refuse_several_lines(sheet: Sheet, lines: pd.Index, route: Polyline) -> None:
    """Joined, they would gain a leg from the end of one to the start of the next."""
    legs_km = np.diff(route.kp_km)
    kp = kilometre_points(sheet.holding(sheet.cells.loc[lines]), "cumulative", 1).to_numpy()
    restarts = (kp[1:] == 0) & (kp[:-1] > 0) & (kp[0] == 0) & (legs_km > _TOLERANCE_KM)
    # A last KP of zero is a formula's.
    restarts[-1] = False
    part = sheet.text("part").ffill().bfill().fillna("")[lines].to_numpy()
    renamed = part[1:] != part[:-1]
    # Sections of one line have names too, so a new name counts only with a leap.
    leaps = renamed & (legs_km > 2 * legs_km[~renamed].max(initial=0)) & (renamed.mean() <= 0.5)
    for leg in np.flatnonzero(restarts | leaps)[:1]:
        sheet.refuse(
            lines[leg + 1],
            f"another line starts here, {legs_km[leg]:,.1f} km from the position before. Give "
            "each line a file of its own",
        )


def _burial_m(sheet: Sheet, title: str, lines: pd.Index, warnings: list[str]) -> pd.Series:
    unit_m = next((DEPTH_UNITS_M[word] for word in title.split() if word in DEPTH_UNITS_M), 1)
    # The column often holds a method, such as "Plough", where it gives no depth.
    depths_m = _by_leg(burial_depths_m(sheet, "burial", unit_m), lines)
    if len(depths_m) and len(silent := np.setdiff1d(np.arange(len(lines) - 1), depths_m.index)):
        warnings.append(
            f"{sheet.path.name}: {len(silent):,} of {len(lines) - 1:,} legs, the first from line "
            f"{lines[silent[0]]}, give no burial depth, and count as typically buried. Give 0 "
            "where the cable lies on the seabed."
        )
    return depths_m


def _armour(sheet: Sheet, lines: pd.Index, warnings: list[str]) -> pd.Series:
    """A cable type holds until the next, as under a merged cell. `DA/SA` marks the change to SA."""
    written = sheet.text("armour").dropna()
    back = _looks_back(written, lines)
    written = written.str.replace(
        r"^([A-Z]{2,3}) ?/ ?([A-Z]{2,3})$", r"\1" if back else r"\2", regex=True
    )
    warnings += [
        f"{sheet.path.name}: cable type {name!r} is not known, and counts as single armour."
        for name in written[armour_codes(written).isna()].unique()
    ]
    by_leg = _by_leg(written, lines).reindex(range(len(lines) - 1))
    return armour_codes(by_leg.bfill() if back else by_leg.ffill())


def _looks_back(values: pd.Series, position_lines: pd.Index) -> bool:
    """With no leg rows, a value is of the leg that starts at its position, unless the first
    position has none and the last has one."""
    return position_lines[0] not in values.index and position_lines[-1] in values.index


def _by_leg(values: pd.Series, position_lines: pd.Index) -> pd.Series:
    """By leg number."""
    values = values.dropna()
    side = "left" if _looks_back(values, position_lines) else "right"
    by_leg = values.groupby(position_lines.searchsorted(values.index, side) - 1).last()
    return by_leg[(by_leg.index >= 0) & (by_leg.index < len(position_lines) - 1)]


def _disagreements(
    sheet: Sheet, titles: dict[str, str], lines: pd.Index, route: Polyline
) -> list[str]:
    def stated_km(name: str) -> pd.Series:
        title = titles.get(name, "")
        unit_km = next((km for unit, km in _UNITS_KM.items() if re.search(unit, title)), 1)
        return kilometre_points(sheet.holding(sheet.cells.loc[lines[0] :]), name, unit_km)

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
