"""What Dagster's daemon does unasked: the schedules, and the sensor on local files."""

import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import dagster as dg

from marineguard_pipeline.core.study.keys import files_of
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.instance import fail_killed_runs
from marineguard_pipeline.orchestration.staleness import Ledger
from marineguard_pipeline.sources.files import parts_of, sha256_of

_LAST_ASSET = "manifest"
_UNBUILT = "The study has never been built. Launch build_stale once; later builds then start here."


def schedules(
    study: Study, current: Callable[[], Ledger], refresh: dg.JobDefinition, build: dg.JobDefinition
) -> list[dg.ScheduleDefinition]:
    """They start switched on for a study with no `as_of`, which is one that refreshes itself."""

    def schedule(
        name: str,
        description: str,
        cron: str,
        job: dg.JobDefinition,
        obstacle: Callable[[Ledger, dg.DagsterInstance], str | None],
    ) -> dg.ScheduleDefinition:
        @dg.schedule(
            cron,
            name=name,
            description=description,
            job=job,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus["STOPPED" if study.as_of else "RUNNING"],
        )
        def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            reason = _busy(context.instance, job) or obstacle(current(), context.instance)
            return dg.SkipReason(reason) if reason else dg.RunRequest()

        return tick

    def unbuilt(ledger: Ledger, _: dg.DagsterInstance) -> str | None:
        return None if ledger.reader.store.built() else _UNBUILT

    def nothing_late(ledger: Ledger, instance: dg.DagsterInstance) -> str | None:
        store, steps = ledger.reader.store, ledger.steps.values()
        receipts = (store.receipt(step.name, key) for step in steps for key in step.keys)
        ended = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
        last = instance.get_runs(dg.RunsFilter(job_name=refresh.name, statuses=ended), limit=1)
        late = any(r and r.awaited for r in receipts) or any(run.is_failure for run in last)
        return None if late else "Nothing is awaited, and the last refresh did not fail."

    when = study.refresh
    return [
        schedule(
            "monthly_refresh",
            "Fetches new AIS, ocean and earthquake data, and takes it on to the register and the "
            "change report. The model stays as it is.",
            when.cron,
            refresh,
            unbuilt,
        ),
        schedule(
            "late_data",
            "Refreshes again while a month is not yet published, or after a refresh that failed.",
            when.retry_cron,
            refresh,
            nothing_late,
        ),
        schedule(
            "retraining",
            "Fits and judges the models again on all the data that has come.",
            when.retrain_cron,
            build,
            unbuilt,
        ),
    ]


def file_sensor(
    study: Study, current: Callable[[], Ledger], refresh: dg.JobDefinition
) -> dg.SensorDefinition:
    @dg.sensor(
        name="changed_files",
        description="Refreshes when a local input file is added, changed or removed.",
        job=refresh,
        minimum_interval_seconds=study.refresh.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        fail_killed_runs(context.instance)
        reader = current().reader
        if not (built := reader.store.receipt(_LAST_ASSET)):
            return dg.SkipReason(_UNBUILT)
        stamps = _stamps(reader.study)
        now, built_s = sha256_of(stamps), datetime.fromisoformat(built.built_at).timestamp()
        untouched = all(changed_s <= built_s for _, changed_s in stamps.values())
        seen, handled = json.loads(context.cursor or "null") or (None, now if untouched else None)
        # A file that is still being copied looks different at each tick.
        due = now != handled and now == seen and not _busy(context.instance, refresh)
        context.update_cursor(json.dumps([now, now if due else handled]))
        if due:
            return dg.RunRequest()
        return dg.SkipReason("No file has changed." if now == handled else "Files are changing.")

    return tick


def _busy(instance: dg.DagsterInstance, job: dg.JobDefinition) -> str | None:
    """A run that has yet to start will see all that a further one would."""
    waiting = dg.RunsFilter(job_name=job.name, statuses=[dg.DagsterRunStatus.QUEUED])
    return f"A run of {job.name} is queued already." if instance.get_runs_count(waiting) else None


def _stamps(study: Study) -> dict[str, tuple[int, float]]:
    """Sizes and times alone: hashing a month of AIS would outlast a tick."""
    named = [Path(address) for address in files_of(study) if not address.remote]
    parts = (part for path in named for part in parts_of(path))
    return {str(part): (part.stat().st_size, part.stat().st_ctime) for part in parts}
