"""The report's figures and the training's dates, as assets: a new report does not remake them."""

from dataclasses import asdict

from marineguard_pipeline.core.schemas.cables import FAULT_MATCHES
from marineguard_pipeline.core.schemas.evaluation import COMPARISONS, METRIC_VALUES, RELIABILITY
from marineguard_pipeline.core.schemas.risk import RISK
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.orchestration.pictures import publish_png, seabed_of
from marineguard_pipeline.orchestration.step import Metadata, Need, Step, Work

_FOLDER = "figures"


def risk_map_step() -> Step:
    return Step(
        "risk_map",
        "reports",
        "The register's risk and uncertainty as a picture: results/figures/risk_map.png.",
        _risk_map,
        package="reports",
        needs=(Need("register", only=(f"{RISK.name}.",)), "relief"),
        settings=("simulated", "sources.bathymetry"),
    )


def evidence_steps() -> list[Step]:
    return [
        Step(
            "evidence_figures",
            "evaluation",
            "Scores by fold, paired intervals, calibration and ablations: results/figures/.",
            _evidence_figures,
            package="reports",
            needs=("metrics", "comparisons"),
            settings=("simulated",),
        ),
        Step(
            "trained_on",
            "evaluation",
            "The dates and faults that the models learned from. A refresh leaves it as it was.",
            _trained_on,
            package="reports",
            needs=("as_of", "faults", "labels"),
            settings=("sources.faults.complete",),
        ),
    ]


def _risk_map(work: Work) -> Metadata:
    from marineguard_pipeline.reports.charts import png_of
    from marineguard_pipeline.reports.map_figures import risk_maps
    from marineguard_pipeline.reports.overview import view_of

    segments = work.read(RISK, "register")
    view = view_of(segments).widened(0.03, aspect=1.3)
    chart = risk_maps(segments, seabed_of(work).backdrop(view), view)
    return {"map": publish_png(work, _FOLDER, "risk_map", png_of(chart, work.study.simulated))}


def _evidence_figures(work: Work) -> Metadata:
    from marineguard_pipeline.reports.charts import png_of
    from marineguard_pipeline.reports.evidence_figures import evidence_figures

    charts = evidence_figures(
        work.read(METRIC_VALUES, "metrics"),
        work.read(COMPARISONS, "comparisons"),
        work.read(RELIABILITY, "metrics"),
    )
    return {
        name: publish_png(work, _FOLDER, name, png_of(chart, work.study.simulated))
        for name, chart in charts.items()
    }


def _trained_on(work: Work) -> Metadata:
    from marineguard_pipeline.reports.evidence import Training

    first_day, last_day = read_json(work.folder("faults") / "window.json")
    located = int((work.read(FAULT_MATCHES, "labels").status == "located").sum())
    complete = bool(work.study.sources.faults and work.study.sources.faults.complete)
    training = asdict(Training(str(work.as_of), first_day, last_day, located, complete))
    write_json(training, work.out / "training.json")
    return training
