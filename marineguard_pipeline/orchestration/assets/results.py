"""The chosen model, and the register that it gives."""

import shutil
from dataclasses import asdict
from functools import cache

from marineguard_pipeline.core.schemas.cables import FAULT_MATCHES
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.risk import CABLE_RISK, INSPECTION, PRIOR, RISK, SENSITIVITY
from marineguard_pipeline.core.store import write_json
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.graph.format import ALL_BASINS, load_fold, load_graph
from marineguard_pipeline.orchestration.assets.graphs import TRAINING_GRAPH
from marineguard_pipeline.orchestration.assets.models import ON_ALL_BASINS, SAVED, load_scores
from marineguard_pipeline.orchestration.step import Metadata, Need, Step, Work


def steps(study: Study) -> list[Step]:
    learned = study.sources.faults is not None
    model = Step(
        "risk_model",
        "results",
        "The model behind the register: the one that is best on the inner blocks, or with few "
        "faults or none, the prior and its level. `assess` and `route` use it too.",
        _risk_model,
        package="risk",
        needs=(
            (
                *ON_ALL_BASINS,
                Need(TRAINING_GRAPH, only=(f"folds/{ALL_BASINS}/",)),
                "training_prior",
                "labels",
                "cables",
            )
            if learned
            else ()
        ),
        settings=("sources.faults.complete", "prior.worth_faults", "method"),
    )
    register = Step(
        "register",
        "results",
        "Expected faults on each segment by cause, with intervals: results/risk.*, cable_risk.csv, "
        "inspection.csv and sensitivity.csv.",
        _register,
        package="reports",
        needs=(
            *("cables", "prior", "risk_model", Need("features", only=(FEATURES.name,))),
            *(["graph"] if learned else []),
        ),
        settings=("risk", "simulated"),
        tables=(RISK, CABLE_RISK, INSPECTION, SENSITIVITY),
    )
    return [model, register]


def _risk_model(work: Work) -> Metadata:
    from marineguard_pipeline.orchestration.trials import training_prior
    from marineguard_pipeline.risk.model import RiskModel, Tally, chosen_model, updated_prior

    study, model = work.study, RiskModel()
    if study.sources.faults:
        fold, rate = load_fold(work.folder(TRAINING_GRAPH), ALL_BASINS), training_prior(work).rate
        counted = work.read(FAULT_MATCHES, "labels").status.isin(["located", "no position"])
        tally = Tally(counted.sum(), rate @ fold.exposure_km_years, study.sources.faults.complete)
        trained = [work.folder(asset) for asset in ON_ALL_BASINS]
        if scores := load_scores(trained):
            model = chosen_model(scores, rate.to_numpy(), fold, tally, study.follows_paper)
            for folder in trained:
                shutil.copytree(folder / SAVED, work.out, dirs_exist_ok=True)
        else:
            model = updated_prior(tally, study.prior.worth_faults)
    model.save(work.out)
    return {"model": model.name, "level": model.level}


def _register(work: Work) -> Metadata:
    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.risk.model import RiskModel
    from marineguard_pipeline.risk.register import build_register

    network, prior = Network.load(work.folder("cables")), work.read(PRIOR, "prior")
    model = RiskModel.load(work.folder("risk_model"))
    rate = prior.faults_per_year / network.segments.length_km
    graph = cache(lambda: load_graph(work.folder("graph")))
    factors, ood = model.factors(rate, graph), model.ood_scores(len(rate), graph)
    depth_m = work.read(FEATURES, "features").depth_m
    register = build_register(network, depth_m, prior, factors, model, work.study.risk, ood)
    for name, table in {
        "risk.parquet": register.segments,
        "risk.gpkg": register.segments,
        "risk.csv": register.segments,
        "cable_risk.csv": register.cables,
        "inspection.csv": register.inspection,
        "sensitivity.csv": register.sensitivity,
    }.items():
        write_table(table, work.results / name, simulated=work.study.simulated)
    for declared, rows in {
        RISK: register.segments,
        CABLE_RISK: register.cables,
        INSPECTION: register.inspection,
        SENSITIVITY: register.sensitivity,
    }.items():
        declared.write(rows, work.out)
    write_json(asdict(register.total), work.out / "total.json")
    worst = register.inspection.head(10).drop(columns="reasons").round(4)
    return asdict(register.total) | {"worst_ranges": worst}
