"""All that Dagster serves of a study."""

from collections.abc import Callable

import dagster as dg

from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.automation import file_sensor, schedules
from marineguard_pipeline.orchestration.dagster_assets import as_asset, partitions_def
from marineguard_pipeline.orchestration.gpu_runs import launcher_for
from marineguard_pipeline.orchestration.instance import claim
from marineguard_pipeline.orchestration.materializer import Materializer
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.planner import Watcher, build_stale
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.orchestration.step import Partitions

# By whether the steps want a GPU.
_BASIN_JOBS = {
    True: ("train_by_basin", "Trains each network with the partition's basin held out."),
    False: ("fit_by_basin", "Fits the tabular baselines with the basin held out."),
}


def build_definitions(open_study: Callable[[], tuple[Study, Store]]) -> dg.Definitions:
    """The study is opened anew for each run and tick, since files and months keep arriving."""

    def current() -> Ledger:
        return open_ledger(*open_study())

    ledger = current()
    study = ledger.reader.study
    build = _planned_job(
        "build_stale", "What `marineguard run` does: builds all that is stale.", current, False
    )
    refresh = _planned_job(
        "refresh",
        "What `marineguard run --keep-model` does: takes new data on to the register.",
        current,
        True,
    )
    jobs = [
        dg.define_asset_job(name, assets, description=description)
        for gpu, (name, description) in _BASIN_JOBS.items()
        if (assets := [s.name for s in ledger.steps_by("basin") if s.wants_gpu == gpu])
    ]
    # No asset job: ais_files, which has no partitions, lies between a month's download and its
    # tracks, and the ocean may have other months.
    months = ledger.keys_by("month")
    monthly = partitions_def(Partitions("month", tuple(months)), study) if months else None
    about = "What `marineguard backfill --months` does, for one month."
    by_month = [_planned_job("ais_by_month", about, current, False, monthly)] if monthly else []
    return dg.Definitions(
        assets=[as_asset(step, ledger) for step in ledger.steps.values()],
        jobs=[build, refresh, *jobs, *by_month],
        schedules=schedules(study, current, refresh, build),
        sensors=[file_sensor(study, current, refresh)],
        # A process for each asset would import the libraries anew each time, and share the cores.
        executor=dg.in_process_executor,
    )


def _planned_job(
    name: str,
    description: str,
    current: Callable[[], Ledger],
    keep_model: bool,
    months: dg.PartitionsDefinition | None = None,
) -> dg.JobDefinition:
    @dg.op(name=f"{name}_assets", description="Each asset that it builds gets a run of its own.")
    def assets(context: dg.OpExecutionContext) -> None:
        claim(context.instance, context.run)
        ledger = current()
        built = build_stale(
            ledger,
            [step.name for step in ledger.steps_by("month")] if months else [],
            Watcher(lambda s, *_: context.log.info(f"{s.label}: {s.reason or s.awaited}")),
            only=Partitions("month", (context.partition_key,)) if months else None,
            keep_model=keep_model,
            wait=True,
            materializer=Materializer(context.instance, launcher_for(context)),
        )
        context.log.info(f"Built {len(built)}, in {ledger.reader.store.address}.")

    @dg.job(name=name, description=description, partitions_def=months)
    def job() -> None:
        assets()

    return job
