"""The public functions. Each command of `marineguard` calls one of them.

Bad input raises `InputError`, and a step that fails raises `StepError`. `store` is the folder or
bucket for all that is built: by default `MARINEGUARD_STORE`, else `assets_data/<the study's name>`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from filelock import FileLock

from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.schemas.risk import Total
from marineguard_pipeline.core.store import Store, read_json
from marineguard_pipeline.core.study.keys import files_of
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets.report import current_evidence
from marineguard_pipeline.orchestration.pictures import seabed_of
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.planner import Built, Watcher, build_stale
from marineguard_pipeline.orchestration.staleness import AssetStatus

if TYPE_CHECKING:
    import pandas as pd

    from marineguard_pipeline.risk.assessment import Assessment
    from marineguard_pipeline.routing.plan import Plan
    from marineguard_pipeline.traffic.incident import Incident

__all__ = [
    "InputError",
    "StepError",
    "assess",
    "backfill",
    "incident",
    "init",
    "open_study",
    "route",
    "run",
    "severity",
    "simulate",
    "status",
]

PathLike = Path | str
_DEMO_SEED = 1
_MOST_PARALLEL = 64


@dataclass(frozen=True)
class RunReport:
    study: Study
    results: Path
    """On this machine; for a store in a bucket, a copy."""
    store: str
    built: list[Built]
    """What this run built; empty if all was fresh."""
    total: Total | None
    """The register in one line; None with `select`, and for a study of severity alone."""


def open_study(study: PathLike | None, store: PathLike | None = None) -> tuple[Study, Store]:
    """A study, checked, and its store. With no study, the demo, simulated into its store."""
    if study is not None:
        loaded = load_study(Path(study))
        return loaded, Store.locate(loaded.name, store)
    located = Store.locate("demo", store)
    located.create()
    demo = located.root / "simulated" / "study.toml"
    with FileLock(located.root / "demo.lock"):
        if not demo.exists():
            simulate(demo.parent, "small", _DEMO_SEED)
    return load_study(demo), located


def _open_to_write(
    study: PathLike,
    store: PathLike | None,
    outputs: Sequence[PathLike | None],
    inputs: Sequence[Path] = (),
) -> tuple[Study, Store]:
    """As `open_study`, refusing an output that is an input of the command or of the study."""
    loaded, located = open_study(study, store)
    read = [path for path in (*inputs, *map(Path, files_of(loaded))) if path.exists()]
    for output in (Path(path) for path in outputs if path):
        if output.exists() and any(map(output.samefile, read)):
            raise InputError(
                f"{output} is an input, and would be overwritten. Choose another name."
            )
    return loaded, located


def run(
    study: PathLike | None = None,
    *,
    store: PathLike | None = None,
    select: Sequence[str] = (),
    keep_model: bool = False,
    watcher: Watcher = Watcher(),  # noqa: B008
) -> RunReport:
    """Builds what is stale: everything, or the selected assets and groups with all they need.

    With `keep_model`, new data is taken on to the register by the model as it was last fitted.
    """
    loaded, located = open_study(study, store)
    selected = [select] if isinstance(select, str) else list(select)
    built = build_stale(open_ledger(loaded, located), selected, watcher, keep_model=keep_model)
    total = None
    if loaded.fault_sources and not selected:
        total = Total(**read_json(located.folder("register") / "total.json"))
    return RunReport(loaded, located.fetch_results(), located.address, built, total)


def backfill(
    study: PathLike,
    *,
    basins: Sequence[str] = (),
    months: str | None = None,
    parallel: int = 2,
    store: PathLike | None = None,
    watcher: Watcher = Watcher(),  # noqa: B008
) -> list[Built]:
    """Builds the stale partitions among these basins or months, up to `parallel` at a time.

    `months` is a range such as `2021-01..2021-12`. If some partitions fail, the rest are still
    built, and the error names each one.
    """
    from marineguard_pipeline.orchestration.backfill import backfill_basins, backfill_months

    if bool(basins) == bool(months):
        raise InputError("Give either basins (--basin NAME...) or months (--months FIRST..LAST).")
    if not 1 <= parallel <= _MOST_PARALLEL:
        raise InputError(f"parallel is {parallel}. Give a number from 1 to {_MOST_PARALLEL}.")
    ledger = open_ledger(*open_study(study, store))
    if months:
        return backfill_months(ledger, months, parallel, watcher)
    return backfill_basins(
        ledger, [basins] if isinstance(basins, str) else basins, parallel, watcher
    )


def status(study: PathLike, *, store: PathLike | None = None) -> list[AssetStatus]:
    """Whether each asset and partition is fresh, stale or missing, and why. It builds nothing."""
    ledger = open_ledger(*open_study(study, store))
    return ledger.survey(list(ledger.steps.values()))


def assess(
    study: PathLike,
    route: PathLike,
    output: PathLike | None = None,
    *,
    kp_tables: Sequence[PathLike] = (),
    kind: Literal["telecom", "power"] | None = None,
    target_years: float | None = None,
    spacing_km: float | None = None,
    layer: str | None = None,
    store: PathLike | None = None,
) -> "Assessment":
    """The register of a route, from a built study. The suffix of `output` picks its format.

    `kp_tables` give burial, armour and soil by KP range. With `target_years`, the result also
    holds the cheapest burial that reaches that return period.
    """
    from marineguard_pipeline.orchestration.assess import assess_route
    from marineguard_pipeline.reports.assessment import write_assessment
    from marineguard_pipeline.reports.export import SUFFIXES, check_output

    inputs = [Path(route), *map(Path, kp_tables)]
    for path in inputs:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
    for name, value in {"target_years": target_years, "spacing_km": spacing_km}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} is {value}. Give a number above zero.")
    if kind not in (None, "telecom", "power"):
        raise InputError(f"kind is {kind!r}. Give telecom or power.")
    if output:
        check_output(Path(output), (*SUFFIXES, ".html"))
    loaded, located = _open_to_write(study, store, [output], inputs)
    spacing_km = spacing_km or loaded.segments.spacing_km
    ledger = open_ledger(loaded, located)
    assessment = assess_route(ledger, inputs[0], layer, kind, inputs[1:], spacing_km, target_years)
    if output:
        seabed = seabed_of(ledger.reader)
        write_assessment(assessment, Path(output), seabed, lambda: current_evidence(ledger))
    return assessment


def incident(
    study: PathLike,
    at: str | tuple[float, float],
    time: str | datetime,
    output: PathLike | None = None,
    *,
    within_km: float = 10,
    hours: float = 6,
    error_km: float = 1,
    error_minutes: float = 10,
    store: PathLike | None = None,
) -> "Incident":
    """The ships near a fault at (latitude, longitude), best match first: never culprits.

    It reads the study's AIS files and cables first, if they are stale.
    """
    from marineguard_pipeline.core.schemas.cables import BRANCHES
    from marineguard_pipeline.reports.export import SUFFIXES, check_output
    from marineguard_pipeline.reports.incident import write_incident
    from marineguard_pipeline.traffic.incident import Search, investigate

    search = Search.written(at, time, within_km, hours, error_km, error_minutes)
    if output:
        check_output(Path(output), (*SUFFIXES, ".html"))
    loaded, located = _open_to_write(study, store, [output])
    if not loaded.sources.ais:
        raise InputError(f"{study} has no [sources.ais]. Add the AIS files for that time.")
    ledger = open_ledger(loaded, located)
    build_stale(ledger, ["ais_files", "cables"], Watcher())
    found = investigate(located.folder("ais_files"), search, loaded.traffic, loaded.simulated)
    if output:
        cables = BRANCHES.read(located.folder("cables")).set_index("cable").geometry
        write_incident(found, cables, Path(output), seabed_of(ledger.reader))
    return found


def severity(
    study: PathLike,
    scenarios: PathLike,
    output: PathLike | None = None,
    *,
    store: PathLike | None = None,
) -> "pd.DataFrame":
    """A landslide's drag and lift, index and category, for each row of a table of conditions.

    It fits the study's evidence first, if that is stale. With none, drag is by the published law.
    """
    from marineguard_pipeline.orchestration.severity_query import appraise_file

    written = Path(output) if output else None
    return appraise_file(
        *_open_to_write(study, store, [output], [Path(scenarios)]), Path(scenarios), written
    )


def route(
    study: PathLike,
    start: str | tuple[float, float],
    end: str | tuple[float, float],
    output: PathLike | None = None,
    *,
    rpl: PathLike | None = None,
    name: str | None = None,
    detour_pct: float | None = None,
    exclude: Sequence[PathLike] = (),
    diverse_from: str | None = None,
    kind: Literal["telecom", "power"] | None = None,
    spacing_km: float | None = None,
    store: PathLike | None = None,
) -> "Plan":
    """Routes between two ends, from a built study. Each end is text or `(lat, lon)`.

    The suffix of `output` picks its format. `rpl` gets the recommended route's position list.
    """
    from marineguard_pipeline.orchestration.route_query import query
    from marineguard_pipeline.reports.routes import check_outputs, write_plan

    files = list(map(Path, [exclude] if isinstance(exclude, str | Path) else exclude))
    written, listed = (Path(path) if path else None for path in (output, rpl))
    check_outputs(written, listed)
    corridor: dict = {"name": name or f"{start} to {end}", "from": start, "to": end, "kind": kind}
    corridor |= {"diverse_from": diverse_from, "spacing_km": spacing_km}
    plan = query(*_open_to_write(study, store, [output, rpl], files), corridor, detour_pct, files)
    write_plan(plan, written, {"recommended": listed} if listed else {})
    return plan


def init(folder: PathLike, template: str, *, route: PathLike | None = None) -> Path:
    """Writes a commented study to start from, `"world"` or `"route"`, and returns its file."""
    from marineguard_pipeline.core.study.starter import write_starter

    return write_starter(Path(folder), template, Path(route) if route else None)


def simulate(folder: PathLike, scale: Literal["small", "paper"] = "small", seed: int = 0) -> Path:
    """Writes a simulated world with known fault rates, and returns its study file."""
    from marineguard_pipeline.simulation import world

    return world.simulate(Path(folder), scale, seed)
