"""An assessment as a file. A workbook and a page hold all of it; other formats, the register."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from marineguard_pipeline.reports.atlas import Atlas
from marineguard_pipeline.reports.backdrop import Seabed
from marineguard_pipeline.reports.evidence import Evidence
from marineguard_pipeline.reports.export import write_table, write_workbook
from marineguard_pipeline.reports.overview import Overview, view_of
from marineguard_pipeline.reports.page import write_page
from marineguard_pipeline.risk.assessment import Assessment


def write_assessment(
    assessment: Assessment,
    path: Path,
    seabed: Seabed,
    evidence: Callable[[], Evidence | None],
) -> None:
    """Only a page reads the seabed and the evidence."""
    register = assessment.register
    if path.suffix.lower() == ".html":
        _write_page(assessment, path, seabed, evidence())
    elif path.suffix.lower() == ".xlsx":
        sheets = {
            "risk": register.segments,
            "cable_risk": register.cables,
            "inspection": register.inspection,
            "sensitivity": register.sensitivity,
            "burial_options": assessment.burial.options,
        }
        if assessment.plan:
            sheets["burial_plan"] = assessment.plan.ranges
        if assessment.warnings:
            sheets["warnings"] = pd.DataFrame({"warning": assessment.warnings})
        write_workbook(sheets, path, simulated=assessment.simulated)
    else:
        write_table(register.segments, path, simulated=assessment.simulated)


def _write_page(
    assessment: Assessment, path: Path, seabed: Seabed, evidence: Evidence | None
) -> None:
    register = assessment.register
    # A file's only line is numbered 1 if it has no name of its own.
    names = {"1": assessment.name} if len(register.cables) == 1 else {}
    overview, view = Overview(register, names), view_of(register.segments)
    write_page(
        "assessment.html",
        path,
        title=f"Fault risk: {assessment.name}",
        simulated=assessment.simulated,
        assessment=assessment,
        overview=overview,
        evidence=evidence,
        atlas=Atlas(view, seabed.backdrop(view.surroundings()), overview.cables()),
    )
