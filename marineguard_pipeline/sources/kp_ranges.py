"""Tables that give burial depth, armour and soil by ranges of kilometre points."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.risk import ARMOURS
from marineguard_pipeline.core.schemas.sources import SOILS
from marineguard_pipeline.sources.header import read_sheet
from marineguard_pipeline.sources.kp_cells import (
    armour_codes,
    burial_depths_m,
    kilometre_points,
    soil_codes,
)

PROPERTIES = ("burial_m", "armour", "soil")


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
_LOOKALIKES = {
    "burial_m": r"buri|lowering|\bdo[bcl]\b|of cover",
    "armour": "armou?r",
    "soil": "soil|seabed|sediment",
}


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
    start, end = (kilometre_points(sheet, name, low=0) for name in ends)
    for line in start.index[start >= end][:1]:
        sheet.refuse(line, f"KP {start[line]:g} to {end[line]:g} does not run forward. Swap them")
    values = {
        "burial_m": burial_depths_m(sheet, "burial_m"),
        "armour": armour_codes(sheet.text("armour")),
        "soil": soil_codes(sheet.text("soil")),
    }
    if (
        "armour" not in sheet
        and len(sheet)
        and sheet.text("cable").str.fullmatch("[SDR]A|LW[APS]?").all()
    ):
        raise InputError(f"{path}: the column cable holds kinds of armour. Call it armour.")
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
