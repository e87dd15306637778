"""Severity results as files: a table, a page, or a part of the study's report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.schemas import severity as declared
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.study.severity import SeveritySettings
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.reports.export import PLAIN_SUFFIXES, write_table
from marineguard_pipeline.reports.page import write_page
from marineguard_pipeline.reports.words import label, words

SUFFIXES = (*PLAIN_SUFFIXES, ".html")
_CASE = ["flow_type", "velocity_m_s", "density_kg_m3", "diameter_mm", "yield_stress_pa"]
_LOADS = ["angle_deg", "drag_n_per_m", "drag_n_per_m_p95", "lift_n_per_m", "index", "category"]
_VERDICT = [*_LOADS, "escalate", "evidence"]
_RANGE = ["rank", "cable", "branch", "from_kp_km", "to_kp_km", "flows_per_year", "flow_type"]
# Each section's title, and the columns that it lists; None for all of them.
_SECTIONS: dict[Table, tuple[str, list[str] | None]] = {
    declared.KP_RANGES: ("Ranges to test first", [*_RANGE, *_VERDICT]),
    declared.SCENARIOS: ("Scenarios", [*_CASE, *_VERDICT]),
    declared.VALIDATION: ("The default method on held-out sources", None),
    declared.PROFILES: ("C1. Targets", None),
    declared.CANDIDATES: ("C2. The paper's models", None),
    declared.INDICES: ("C3. The index", []),
    declared.CLASSES: ("C4. Categories", None),
    declared.GAPS: ("C5. Missing data", None),
    declared.SPLITS: ("C6. Grouped against random folds", None),
    declared.ABLATION: ("C7. Groups of predictors", []),
    declared.RESPONSES: ("C8. Response maps", []),
    declared.QUANTILE_SCENARIOS: (
        "C9. Quantile scenarios",
        ["scenario", *_CASE[1:4], "unit", *declared.PEAKS, "index", "category", "outside_p5_p95"],
    ),
}
_DESCRIPTIONS = {
    declared.VALIDATION: "Each load, in N/m, as predicted by a model that had not seen its source."
}
_UNITS = {"_n_per_m": "N/m", "_m_s": "m/s", "_kg_m3": "kg/m³", "_mm": "mm", "_pa": "Pa"}
_UNITS |= {"_km": "km", "_deg": "°", "_pct": "%"}
_INITIALS = {name.lower(): name for name in ("MAE", "F1", "ROC", "AUC", "PR", "KP")} | {"r2": "R²"}
# For the headings that do not explain themselves.
_KEY = {
    "angle_deg": "between the flow and the cable",
    "drag_n_per_m_p95": "the top of its 90% interval",
    "index": "from 0 to 1, how drag and lift rank among the evidence",
    "escalate": "whether to send it for CFD or tests",
    "spearman": "rank correlation, where 1 is perfect",
    "factor_of_two": "the share predicted within that",
    "mae": "mean absolute error, in the unit of the loads",
    "coverage": "the share inside the 90% interval",
    "interval_factor": "that interval is the load times and over this",
}
_MOST_ROWS, _MOST_RANGES = 1000, 10


@dataclass(frozen=True)
class SeverityPart:
    method: str
    assumed: SeveritySettings | None
    """The flows that are assumed on the cables, where there are cables."""
    sections: list[dict[str, Any]]
    caution: str = declared.CAUTION


def write_scenarios(table: pd.DataFrame, path: Path, study: Study) -> None:
    if path.suffix.lower() == ".html":
        write_page(
            "severity.html",
            path,
            title=f"Landslide load severity: {study.name}",
            simulated=study.simulated,
            severity=severity_part(study, {declared.SCENARIOS: table}, {}),
        )
    else:
        write_table(table, path, simulated=study.simulated)


def severity_part(
    study: Study, tables: Mapping[Table, pd.DataFrame], figures: Mapping[Table, bytes]
) -> SeverityPart:
    return SeverityPart(
        tables[declared.SCENARIOS].note.iloc[0].removesuffix(declared.CAUTION),
        study.severity if declared.KP_RANGES in tables else None,
        [
            _section(table, tables[table], figures.get(table))
            for table in _SECTIONS
            if table in tables and (len(tables[table]) or table == declared.KP_RANGES)
        ],
    )


def _section(table: Table, rows: pd.DataFrame, png: bytes | None) -> dict[str, Any]:
    title, columns = _SECTIONS[table]
    if table == declared.CANDIDATES:
        rows = rows[rows.selected].drop(columns="selected")
    own = [name for name in rows if name not in table.names]
    shown = rows if columns is None else rows[own + columns]
    most = _MOST_RANGES if table == declared.KP_RANGES else _MOST_ROWS
    shown = shown.head(most).dropna(axis=1, how="all")
    return {
        "title": title + (f": the first {most:,} of {len(rows):,}" if len(rows) > most else ""),
        "description": _DESCRIPTIONS.get(table, table.description)
        if len(rows)
        else "No runout path reaches a cable.",
        "key": {_heading(name): _KEY[name] for name in shown if name in _KEY and name not in own},
        "image": png,
        "columns": [
            (
                name,
                _heading(name) if name in table.names else name,
                name in shown.select_dtypes("number"),
            )
            for name in shown
        ],
        "rows": [
            {name: _cell(name, value) for name, value in row.items()}
            for row in shown.to_dict("records")
        ],
    }


def _heading(column: str) -> str:
    ending = next((ending for ending in _UNITS if f"{ending}_" in f"{column}_"), "")
    name = label(column.replace(ending, "")).split()
    return " ".join(_INITIALS.get(word.lower(), word) for word in name) + (
        f" ({_UNITS[ending]})" if ending else ""
    )


def _cell(column: Any, value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return words(value) if column == "target" else str(value)
    return f"{value:,.1f}" if column.endswith("kp_km") else figure(value)
