"""All that Dagster serves of a study."""

from collections.abc import Callable

import dagster as dg

from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.automation import file_sensor, schedules
from marineguard_pipeline.orchestration.dagster_assets import as_asset
from marineguard_pipeline.orchestration.gpu_runs import launcher_for
from marineguard_pipeline.orchestration.instance import claim
from marineguard_pipeline.orchestration.materializer import Materializer
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.planner import Watcher, build_stale
from marineguard_pipeline.orchestration.staleness import Ledger

# By the kind of partition, and by whether the steps want a GPU.
_PARTITIONED_JOBS = {
    ("basin", True): ("train_by_basin", "Trains each network with the partition's basin held out."),
    ("basin", False): ("fit_by_basin", "Fits the tabular baselines with the basin held out."),
    ("month", False): ("ais_by_month", "Works through one month of AIS."),
}


def build_definitions(open_study: Callable[[], tuple[Study, Store]]) -> dg.Definitions:
    """The study is opened anew for each run and tick, since files and months keep arriving."""

    def current() -> Ledger:
        return open_ledger(*open_study())

    ledger = current()
    build = _planned_job(
        "build_stale", "What `marineguard run` does: builds all that is stale.", current, False
    )
    refresh = _planned_job(
        "refresh",
        "What `marineguard run --keep-model` does: takes new data on to the register.",
        current,
        True,
    )
    partitioned = [
        dg.define_asset_job(name, assets, description=description)
        for kind, (name, description) in _PARTITIONED_JOBS.items()
        if (
            assets := [
                s.name
                for s in ledger.steps.values()
                if s.partitions and (s.partitions.kind, s.wants_gpu) == kind
            ]
        )
    ]
    return dg.Definitions(
        assets=[as_asset(step, ledger) for step in ledger.steps.values()],
        jobs=[build, refresh, *partitioned],
        schedules=schedules(ledger.reader.study, current, refresh, build),
        sensors=[file_sensor(ledger.reader.study, current, refresh)],
        # A process for each asset would import the libraries anew each time, and share the cores.
        executor=dg.in_process_executor,
    )


def _planned_job(
    name: str, description: str, current: Callable[[], Ledger], keep_model: bool
) -> dg.JobDefinition:
    @dg.op(name=f"{name}_assets", description="Each asset that it builds gets a run of its own.")
    def assets(context: dg.OpExecutionContext) -> None:
        claim(context.instance, context.run)
        ledger = current()
        built = build_stale(
            ledger,
            [],
            Watcher(lambda s, *_: context.log.info(f"{s.label}: {s.reason or s.awaited}")),
            keep_model=keep_model,
            wait=True,
            materializer=Materializer(context.instance, launcher_for(context)),
        )
        context.log.info(f"Built {len(built)}, in {ledger.reader.store.address}.")

    @dg.job(name=name, description=description)
    def job() -> None:
        assets()

    return job
