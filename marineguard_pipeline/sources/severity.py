"""Reads the evidence table and tables of scenarios, into the units of their declarations."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.severity import (
    APPRAISAL,
    EVIDENCE,
    FLOW_TYPES,
    FOLDS,
    FORCE_UNITS,
    LABELS,
    PEAKS,
    QUANTITIES,
    TARGETS,
    TEST_LENGTH,
    Quantity,
)
from marineguard_pipeline.core.study.severity import EvidenceSource
from marineguard_pipeline.sources.severity_columns import (
    Columns,
    find_columns,
    refuse_unit,
    unit_named,
)
from marineguard_pipeline.sources.sheet import plain_name

SUFFIXES = {"N": "_n", "N/m": "_n_per_m"}
_ESSENTIAL = ("flow_type", "velocity", "density", "diameter")
_UNITS = {"flow_type": [""]} | {key: list(q.units) for key, q in QUANTITIES.items()}
_FLOW_NAMES = {
    plain_name(spelling): name for name in FLOW_TYPES for spelling in (name, name.split()[0])
} | {"blockslide": "block sliding", "glideblock": "block sliding"}
_LEAKS = re.compile(r"force|drag|lift|load|coef|source|study|reference|^[cf][dl](p|s|peak|max)?$")


def refuse_leaks(predictors: Mapping[str, str]) -> None:
    """Refuses a predictor whose column is named as a force, a force coefficient or a source."""
    for predictor, column in predictors.items():
        # Rheologists call K the consistency coefficient.
        name = plain_name(re.sub(r"[(\[].*|consistency.coef", "", column, flags=re.I))
        if _LEAKS.search(name):
            raise InputError(
                f"{column!r} cannot be the predictor {predictor}: forces, their coefficients and "
                "source ids would leak the answer. Use another column, or rename this one."
            )


def read_scenarios(path: Path) -> pd.DataFrame:
    """The conditions of each row, after any columns of the user's own."""
    columns = find_columns(path, _UNITS, _ESSENTIAL, {}, limits.SCENARIOS)
    sheet = columns.sheet
    if not len(sheet):
        raise InputError(f"{path} has no scenario under its header. Add a row.")
    sheet.require(*(columns.found[key][0] for key in _ESSENTIAL))
    conditions = _conditions(columns, {})
    for line in conditions.index[lacks_rheology(conditions)][:1]:
        sheet.refuse(
            line, "the yield stress is empty. Give yield_stress_pa; 0 is a flow with no strength"
        )
    for line in conditions.index[conditions.flow_index > 1][:1]:
        sheet.refuse(line, "flow_index is over 1. The method is for flows that thin under shear")
    ours = {header for header, _ in columns.found.values()}
    results = {"simulated", *(column.name for column in APPRAISAL)}
    if {"drag_n_per_m", "evidence"} <= set(sheet.cells):
        # An earlier result, whose answers are to be replaced.
        ours |= results
    own = sheet.cells[[header for header in sheet.cells if header not in ours]]
    own = own.rename(columns={name: f"own_{name}" for name in (*results, *conditions)})
    return own.join(conditions).reset_index(drop=True)


def read_evidence(path: Path, source: EvidenceSource, *, simulated: bool) -> pd.DataFrame:
    """`EVIDENCE`. `simulated` is whether the study is."""
    refuse_leaks({key: c.name for key, c in source.columns.items() if key in _UNITS})
    units = _UNITS | {label: [""] for label in LABELS} | {"test_length": list(TEST_LENGTH.units)}
    units |= {target: [*FORCE_UNITS, ""] for target in TARGETS}
    required = "source", *_ESSENTIAL, "peak_drag"
    columns = find_columns(path, units, required, source.columns, limits.EVIDENCE)
    sheet, found = columns.sheet, columns.found
    headers = [header for header, _ in found.values()]
    for header in {header for header in headers if headers.count(header) > 1}:
        raise InputError(f"{path}: {header!r} is mapped twice, which could leak the answer.")
    sheet.require(found["source"][0], found["flow_type"][0])
    # One study under two spellings would sit on both sides of a fold.
    names = _text(columns, "source").str.casefold().str.replace(r"\s+", " ", regex=True)
    marked = _text(columns, "simulated").str.lower().isin(["true", "yes", "1"])
    for line in names.index[(marked | names.str.startswith("simulated-")) & (not simulated)][:1]:
        sheet.refuse(line, "this record is simulated and the study is not. Use real evidence")
    evidence = _conditions(columns, source.flow_types).assign(
        line=names.index, source=names, test_length_m=_numbers(columns, "test_length", TEST_LENGTH)
    )
    for target in TARGETS:
        force, per_metre = _force(columns, target)
        evidence[f"{target}_n"] = force.mask(per_metre, force * evidence.test_length_m)
        evidence[f"{target}_n_per_m"] = force.where(per_metre, force / evidence.test_length_m)
    _require_sources(path, evidence)
    return EVIDENCE.conform(evidence)


def lacks_rheology(conditions: pd.DataFrame) -> pd.Series:
    """A turbidity current needs none: it has next to no strength."""
    rheology = conditions[["yield_stress_pa", "consistency_pa_sn", "shear_strength_kpa"]]
    return rheology.isna().all(axis=1) & (conditions.flow_type != "turbidity current")


def reported_unit(evidence: pd.DataFrame) -> str:
    """Newtons as in the paper, unless loads per metre cover the two peaks better."""

    def cover(unit: str) -> tuple[list[bool], int]:
        known = [evidence.source[evidence[peak + SUFFIXES[unit]].notna()] for peak in PEAKS]
        return [k.nunique() >= FOLDS for k in known], sum(map(len, known))

    return max(SUFFIXES, key=cover)


def reported_peaks(evidence: pd.DataFrame) -> list[str]:
    """Those that enough sources give in the reported unit: drag, and perhaps lift."""
    suffix = SUFFIXES[reported_unit(evidence)]
    return [p for p in PEAKS if evidence.source[evidence[p + suffix].notna()].nunique() >= FOLDS]


def _require_sources(path: Path, evidence: pd.DataFrame) -> None:
    unit = reported_unit(evidence)
    first = evidence[evidence[f"peak_drag{SUFFIXES[unit]}"].notna()].groupby("source").line.min()
    if len(first) < FOLDS:
        listed = ", ".join(f"{name!r} from line {line}" for name, line in first.items())
        raise InputError(
            f"{path} has too few sources: {len(first)} give peak_drag in {unit} "
            f"({listed or 'no row does'}), and holding sources out takes {FOLDS}. Add "
            "sources, or leave the evidence out to use the published law."
        )


def _text(columns: Columns, key: str) -> pd.Series:
    return columns.sheet.text(columns.found.get(key, ("", ""))[0])


def _conditions(columns: Columns, own_names: Mapping[str, str]) -> pd.DataFrame:
    written = _text(columns, "flow_type")
    names = _FLOW_NAMES | {plain_name(own): name for own, name in own_names.items()}
    flows = written.map({text: names.get(plain_name(text)) for text in written.unique()})
    for line in written.index[flows.isna()][:1]:
        columns.sheet.refuse(
            line, f"{written[line]!r} is an unknown flow type. Use {', '.join(FLOW_TYPES)}"
        )
    numbers = {q.column.name: _numbers(columns, key, q) for key, q in QUANTITIES.items()}
    return pd.DataFrame({"flow_type": flows.astype("str"), **numbers})


def _numbers(columns: Columns, key: str, quantity: Quantity) -> pd.Series:
    if key not in columns.found:
        return pd.Series(np.nan, columns.sheet.cells.index)
    header, unit = columns.found[key]
    factor, low, high = quantity.units[unit], quantity.column.low, quantity.column.high
    assert low is not None
    assert high is not None
    return (columns.sheet.numbers(header, low / factor, high / factor) * factor).clip(low, high)


def _force(columns: Columns, target: str) -> tuple[pd.Series, pd.Series]:
    """The force in N or N/m, and where it is in N/m. A row's own unit comes first."""
    sheet = columns.sheet
    header, unit = columns.found.get(target, ("", ""))
    force = sheet.numbers(header, -np.inf if target == "sustained_lift" else 0)
    written = _text(columns, "force_unit").fillna(unit)
    units = written.map({text: unit_named(text, FORCE_UNITS) or "" for text in written.unique()})
    for line in force.index[force.notna() & (units == "")][:1]:
        refuse_unit(sheet, line, header, written[line], FORCE_UNITS)
    return force * units.map(FORCE_UNITS).astype(float), units.isin(["N/m", "kN/m"])
