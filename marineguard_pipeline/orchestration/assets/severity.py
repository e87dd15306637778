"""Landslide load severity: the evidence, the model, scenarios, and the join to the cables."""

from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas.features import STATION_FEATURES
from marineguard_pipeline.core.schemas.severity import (
    EVIDENCE,
    HELD_OUT,
    KP_RANGES,
    SCENARIOS,
    SEGMENT_LOADS,
    VALIDATION,
)
from marineguard_pipeline.core.study.severity import SeveritySettings
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import severity_cases
from marineguard_pipeline.orchestration.assets.severity_publishing import (
    GROUP,
    WARNINGS,
    publish,
)
from marineguard_pipeline.orchestration.step import Metadata, Need, Reader, Step, Work

if TYPE_CHECKING:
    from marineguard_pipeline.severity.model import SeverityModel

MODEL = "severity_model"
_APPRAISING = (
    *("simulated", "severity.law", "severity.index", "severity.flows", "severity.span_ratio"),
    *("severity.telecom_diameter_mm", "severity.power_diameter_mm"),
)
_BRIEF = ["flow_type", "drag_n_per_m", "lift_n_per_m", "category", "evidence", "note"]


def steps(study: Study) -> list[Step]:
    if not study.severity:
        return []
    model = (MODEL,) if study.severity.evidence else ()
    shown = [
        Step(
            "severity_scenarios",
            GROUP,
            "Loads, index and category of the study's scenarios: results/severity/scenarios.csv.",
            _scenarios,
            package="reports",
            needs=model,
            settings=(*_APPRAISING, "severity.scenarios"),
            tables=(SCENARIOS,),
        )
    ]
    if study.fault_sources:
        shown.append(
            Step(
                "severity_crossings",
                GROUP,
                "The assumed flows on each segment that a runout path reaches, and the KP ranges "
                "to send for CFD or physical tests: results/severity/kp_ranges.csv.",
                _crossings,
                package="reports",
                needs=(*model, "cables", Need("features", only=(STATION_FEATURES.name,))),
                settings=(*_APPRAISING, "severity.least_flows_per_year", "prior.slope.flat_deg"),
                tables=(KP_RANGES, SEGMENT_LOADS),
            )
        )
    if model:
        shown += _learning_steps()
        wanted = study.severity.paper_cases
        if wanted or (wanted is None and (study.follows_paper or not study.fault_sources)):
            shown += severity_cases.steps()
    return shown


def settings_of(study: Study) -> SeveritySettings:
    return study.severity or SeveritySettings()


def model_of(reader: Reader) -> "SeverityModel":
    from marineguard_pipeline.severity.model import SeverityModel

    learned = settings_of(reader.study).evidence
    return SeverityModel.load(reader.folder(MODEL)) if learned else SeverityModel()


def _learning_steps() -> list[Step]:
    return [
        Step(
            severity_cases.EVIDENCE_ASSET,
            GROUP,
            "The table of measured or computed loads, checked and in declared units.",
            _evidence,
            package="sources",
            settings=("severity.evidence", "simulated"),
            tables=(EVIDENCE,),
        ),
        Step(
            MODEL,
            GROUP,
            "Drag and lift coefficients, with intervals from held-out sources and frozen ranks; "
            "for forces with no test length, the paper's models. `marineguard severity` uses it.",
            _model,
            package="reports",
            needs=(severity_cases.EVIDENCE_ASSET,),
            settings=("severity.law", "method", "simulated"),
            tables=(VALIDATION, HELD_OUT),
            checks=(WARNINGS,),
        ),
    ]


def _evidence(work: Work) -> Metadata:
    from marineguard_pipeline.sources.severity import read_evidence

    source = settings_of(work.study).evidence
    assert source
    evidence = read_evidence(work.local(source.path)[0], source, simulated=work.study.simulated)
    EVIDENCE.write(evidence, work.out)
    return {"sources": evidence.source.nunique()}


def _model(work: Work) -> Metadata:
    from marineguard_pipeline.reports.severity_figures import held_out
    from marineguard_pipeline.severity.training import train

    evidence = work.read(EVIDENCE, severity_cases.EVIDENCE_ASSET)
    trained = train(evidence, settings_of(work.study).law, work.study.follows_paper)
    trained.model.save(work.out)
    tables = {VALIDATION: trained.validation, HELD_OUT: trained.held_out}
    figure = held_out(trained.held_out) if len(trained.held_out) else None
    return publish(work, tables, figure, trained.warnings) | {"method": trained.model.note}


def _scenarios(work: Work) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.severity.appraisal import appraise
    from marineguard_pipeline.severity.crossings import with_flows
    from marineguard_pipeline.sources.severity import read_scenarios

    settings = settings_of(work.study)
    if settings.scenarios:
        cases = pd.concat(map(read_scenarios, work.local(settings.scenarios)), ignore_index=True)
    else:
        cases = with_flows(pd.DataFrame({"kind": ["telecom", "power"]}), settings)
    table = appraise(cases, model_of(work), settings)
    return publish(work, {SCENARIOS: table}) | {"table": table[_BRIEF].head(10)}


def _crossings(work: Work) -> Metadata:
    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.severity.crossings import crossings, ranked_ranges, segment_loads

    settings = settings_of(work.study)
    reached = crossings(
        Network.load(work.folder("cables")),
        work.read(STATION_FEATURES, "features"),
        settings.least_flows_per_year,
        work.study.prior.slope.flat_deg,
    )
    loads = segment_loads(reached, model_of(work), settings)
    ranges = ranked_ranges(loads)
    return publish(work, {KP_RANGES: ranges, SEGMENT_LOADS: loads}) | {
        "table": ranges[["cable", "from_kp_km", "to_kp_km", *_BRIEF]].head(10),
        "km_reached": reached.length_km.sum(),
    }
