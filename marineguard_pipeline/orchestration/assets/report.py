"""The study's report, gathered from the assets that the study has."""

from functools import partial
from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas.cables import BRANCHES, FAULT_MATCHES
from marineguard_pipeline.core.schemas.changes import CHANGES
from marineguard_pipeline.core.schemas.evaluation import COMPARISONS, METRIC_VALUES
from marineguard_pipeline.core.schemas.risk import CABLE_RISK, INSPECTION, RISK, SENSITIVITY, Total
from marineguard_pipeline.core.schemas.routing import CHOKEPOINTS, ROUTES
from marineguard_pipeline.core.schemas.traffic import AUDIT
from marineguard_pipeline.core.store import read_json
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import routing, severity_publishing
from marineguard_pipeline.orchestration.assets.report_inputs import evidence_steps, risk_map_step
from marineguard_pipeline.orchestration.pictures import kept_pngs, page_files, seabed_of
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.orchestration.step import Metadata, Need, Reader, Step, Work

if TYPE_CHECKING:
    from marineguard_pipeline.reports.evidence import Evidence
    from marineguard_pipeline.reports.severity import SeverityPart
    from marineguard_pipeline.reports.study_page import FaultPart

GROUP = "reports"
_SAID_OF_CABLES = ("sources.bathymetry", "sources.cables.accuracy_km", "risk.design_life_years")
_EVIDENCE = ("metrics", "comparisons", "evidence_figures", "trained_on")


def steps(study: Study, others: list[Step]) -> list[Step]:
    own = [] if not study.fault_sources else [risk_map_step()]
    needs: list[Need | str] = [step.name for step in _severity_steps(others)]
    if study.fault_sources:
        needs += [
            *("as_of", "register", "relief", "chokepoints"),
            Need("changes", only=(f"{CHANGES.name}.", "summary")),
            Need("cables", only=(BRANCHES.name,)),
            *(f"route_{slug}" for slug in routing.by_slug(study)),
            *([Need("episodes", only=(AUDIT.name,))] if study.sources.ais else []),
        ]
        if study.sources.faults:
            own += evidence_steps()
            needs += ["labels", *_EVIDENCE]
    # A warning follows from its asset's content, so these are needed whole.
    warning = [step.name for step in _warning_steps(others)]
    needs = [need for need in needs if getattr(need, "asset", need) not in warning]
    report = Step(
        "report",
        GROUP,
        "Everything on one page that opens offline, with a map: results/report.html.",
        partial(_report, others),
        package="reports",
        needs=(*needs, *warning),
        settings=(
            *("name", "simulated", "severity"),
            *(_SAID_OF_CABLES if study.fault_sources else ()),
        ),
        values=page_files(),
    )
    return [*own, report]


def _severity_steps(others: list[Step]) -> list[Step]:
    return [step for step in others if step.group == severity_publishing.GROUP]


def _warning_steps(others: list[Step]) -> list[Step]:
    """Those that warn of the data. The page has its own words for what the evaluation found."""
    return [
        step
        for step in others
        if step.checks and step.group != "evaluation" and not step.partitions
    ]


def _report(others: list[Step], work: Work) -> Metadata:
    from marineguard_pipeline.reports.study_page import write_report

    study, path = work.study, work.results / "report.html"
    risk = _fault_part(work, others) if study.fault_sources else None
    write_report(path, study, risk, _severity_part(work, others) if study.severity else None)
    return {"size_mb": round(path.stat().st_size / 1e6, 2)}


def _fault_part(reader: Reader, others: list[Step]) -> "FaultPart":
    import geopandas as gpd

    from marineguard_pipeline.reports.overview import Overview
    from marineguard_pipeline.reports.study_page import CorridorPart, FaultPart
    from marineguard_pipeline.risk.register import Register

    sources = reader.study.sources
    segments, cables, inspection, sensitivity = (
        reader.read(table, "register") for table in (RISK, CABLE_RISK, INSPECTION, SENSITIVITY)
    )
    total = Total(**read_json(reader.folder("register") / "total.json"))
    named = reader.read(BRANCHES, "cables").dropna(subset="name")
    receipts = (reader.store.receipt(step.name) for step in _warning_steps(others))
    return FaultPart(
        reader.as_of,
        Overview(
            Register(segments, cables, inspection, sensitivity, total),
            dict(zip(named.cable, named["name"], strict=True)),
        ),
        seabed_of(reader),
        reader.read(CHOKEPOINTS, "chokepoints"),
        reader.read(CHANGES, "changes"),
        read_json(reader.folder("changes") / "summary.json"),
        warnings=[warning for receipt in receipts if receipt for warning in receipt.warnings],
        faults=reader.read(FAULT_MATCHES, "labels") if sources.faults else None,
        evidence=_evidence(reader) if sources.faults else None,
        ais_audit=reader.read(AUDIT, "episodes") if sources.ais else None,
        corridors=[
            CorridorPart(
                gpd.read_parquet(ROUTES.path(reader.folder(f"route_{slug}"))),
                kept_pngs(reader, f"route_{slug}"),
                f"routes/{slug}/routes.html",
            )
            for slug in routing.by_slug(reader.study)
        ],
    )


def current_evidence(ledger: Ledger) -> "Evidence | None":
    """Of the model in use; None if the study has none, or it is of another model."""
    if not ledger.reader.study.sources.faults:
        return None
    fitting = [step for step in ledger.steps.values() if step.fits]
    found = (status for status in ledger.survey(fitting) if status.asset in _EVIDENCE)
    current = all(status.state == "fresh" or status.kept for status in found)
    return _evidence(ledger.reader) if current else None


def _evidence(reader: Reader) -> "Evidence":
    from marineguard_pipeline.reports.evidence import Evidence, Training

    return Evidence(
        reader.read(METRIC_VALUES, "metrics"),
        reader.read(COMPARISONS, "comparisons"),
        Training(**read_json(reader.folder("trained_on") / "training.json")),
        kept_pngs(reader, "evidence_figures"),
    )


def _severity_part(reader: Reader, others: list[Step]) -> "SeverityPart":
    from marineguard_pipeline.reports.severity import severity_part

    shown = _severity_steps(others)
    tables = {table: reader.read(table, step.name) for step in shown for table in step.tables}
    figures = {
        step.tables[0]: png for step in shown for png in kept_pngs(reader, step.name).values()
    }
    return severity_part(reader.study, tables, figures)
