"""The change report. Its folder keeps the newest register, for the next one to be set beside.

changes.parquet     the report
summary.json        the two dates and totals, and the settings that differ
edition/            that register's segments and stations, its graph, and how it was made
"""

import os
import shutil
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.schemas.changes import CHANGES
from marineguard_pipeline.core.schemas.features import FEATURES, STATION_FEATURES
from marineguard_pipeline.core.schemas.risk import PRIOR, RISK
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.keys import settings_under
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.staleness import shown
from marineguard_pipeline.orchestration.step import Metadata, Need, Step, Work
from marineguard_pipeline.sources.files import sha256_of

if TYPE_CHECKING:
    import pandas as pd

    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.core.arrays import Array
    from marineguard_pipeline.risk.drivers import Edition

_EDITION = "edition"
_MODEL_SETTINGS = (
    *("method", "seed", "segments", "traffic", "prior", "graph", "folds", "network"),
    *("tokenizer", "sources.cables.accuracy_km"),
)
_NO_EFFECT = ("traffic.memory_limit_mb",)


def steps(study: Study) -> list[Step]:
    return [
        Step(
            "changes",
            "results",
            "The KP ranges that rose or fell since the register before this one, and whether "
            "hazard, coverage, the model or the route moved them: results/changes.csv.",
            _changes,
            package="reports",
            needs=(
                Need("register", every_build=True),
                *("as_of", "cables", "features", "prior", "risk_model"),
                *(["graph"] if study.sources.faults else []),
            ),
            settings=("simulated",),
            tables=(CHANGES,),
        )
    ]


def _changes(work: Work) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.risk.changes import same_register
    from marineguard_pipeline.risk.drivers import PLACE, edition_of

    network = Network.load(work.folder("cables"))
    stored = RISK.path(work.folder("register"))
    register = pd.read_parquet(stored, columns=["segment_id", *PLACE, "faults_per_year"])
    features = work.read(STATION_FEATURES, "features")
    after = edition_of(network, register, work.read(PRIOR, "prior"), features)
    before = _kept_edition(work)
    if before and same_register(before, after):
        # Carried on whole: worked out again, it would set this register beside itself.
        table, summary = CHANGES.read(work.previous), read_json(work.previous / "summary.json")
        shutil.copytree(work.previous / _EDITION, work.out / _EDITION, copy_function=os.link)
    else:
        _keep_edition(work, after)
        table, summary = _compared(work, network, before, after)
    CHANGES.write(table, work.out)
    write_json(summary, work.out / "summary.json")
    write_table(table, work.results / f"{CHANGES.name}.csv", simulated=work.study.simulated)
    return {
        "since": summary["since"] or "This is the first register.",
        "ranges": len(table),
        "settings_changed": ", ".join(summary["settings_changed"]),
        "largest_changes": table.head(10).round(6),
    }


def _kept_edition(work: Work) -> "Edition | None":
    import pandas as pd

    from marineguard_pipeline.risk.drivers import Edition

    folder = work.previous / _EDITION
    if not folder.is_dir():
        return None
    return Edition(*(pd.read_parquet(folder / f"{n}.parquet") for n in ("segments", "stations")))


def _keep_edition(work: Work, edition: "Edition") -> None:
    study, folder = work.study, work.out / _EDITION
    folder.mkdir()
    for name, table in vars(edition).items():
        table.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")
    assets = ["features", "risk_model", *(["graph"] if study.sources.faults else [])]
    receipts = {name: receipt for name in assets if (receipt := work.store.receipt(name))}
    for name in receipts["graph"].outputs if "graph" in receipts else ():
        (folder / "graph" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "graph" / name).hardlink_to(work.folder("graph") / name)
    made = {
        "as_of": work.as_of,
        "settings": {
            name: shown(value, study)
            for section in _MODEL_SETTINGS
            for name, value in settings_under(study, section).items()
            if name not in _NO_EFFECT
        },
        "sources": sha256_of(receipts["features"].inputs.parents),
        "graph_settings": receipts["graph"].inputs.settings if "graph" in receipts else None,
        **{name: sha256_of(receipt.outputs) for name, receipt in receipts.items()},
    }
    write_json(made, folder / "made.json")


def _compared(
    work: Work, network: "Network", before: "Edition | None", after: "Edition"
) -> tuple["pd.DataFrame", dict[str, Any]]:
    from marineguard_pipeline.hazards.prior import faults_per_year, site_of
    from marineguard_pipeline.risk.changes import change_report
    from marineguard_pipeline.risk.drivers import data_drivers, shaped_by

    study, now = work.study, read_json(work.out / _EDITION / "made.json")
    summary = {
        "since": None,
        "as_of": now["as_of"],
        "before_per_year": None,
        "after_per_year": after.segments.faults_per_year.sum(),
        "settings_changed": [],
    }
    if not before:
        return CHANGES.empty(), summary

    def prior_of(features: "pd.DataFrame") -> "Array":
        site = site_of(network, features, study.prior)
        return faults_per_year(network, site, study.sources.cables.accuracy_km).sum(axis=1)

    then = read_json(work.previous / _EDITION / "made.json")
    settings = [
        n for n, value in now["settings"].items() if then["settings"].get(n, value) != value
    ]
    # From the same sources, only a setting or a release gives other features.
    remade = FEATURES.names if then["sources"] == now["sources"] else shaped_by(settings)
    factor = _held_factor(work, before, then, now)
    drivers = data_drivers(before, after, network, prior_of, factor, remade)
    return change_report(before, after, drivers), summary | {
        "since": then["as_of"],
        "before_per_year": before.segments.faults_per_year.sum(),
        "settings_changed": settings,
    }


def _held_factor(
    work: Work, before: "Edition", then: dict[str, Any], now: dict[str, Any]
) -> "Array":
    """Today's model on the old data; NaN where all of a change in the factor is the model's."""
    import numpy as np

    from marineguard_pipeline.graph.format import load_graph
    from marineguard_pipeline.risk.model import RiskModel

    def same(name: str) -> bool:
        return bool(then.get(name) == now.get(name))

    old_graph, unknown = work.previous / _EDITION / "graph", np.full(len(before.segments), np.nan)
    if same("graph") or not same("graph_settings"):
        return unknown
    if read_json(old_graph / "graph.json") != read_json(work.folder("graph") / "graph.json"):
        return unknown
    if same("risk_model"):
        return before.factor
    if same("sources"):
        return unknown
    rate = before.segments.prior_per_year / before.segments.length_km
    model = RiskModel.load(work.folder("risk_model"))
    return model.factors(rate, lambda: load_graph(old_graph)).mean(axis=0)
