"""`run`, `backfill`, `status` and `simulate`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from marineguard_pipeline.cli.common import (
    SIMULATED,
    StoreOption,
    StudyArgument,
    StudyOrDemo,
    console,
    print_total,
    print_warnings,
    progress_bars,
)

if TYPE_CHECKING:
    from marineguard_pipeline.orchestration.planner import Built, Watcher
    from marineguard_pipeline.orchestration.staleness import AssetStatus

_STYLES = {"fresh": "green", "stale": "yellow", "missing": "red"}
_LISTED_PARTITIONS = 4


def run(
    study: StudyOrDemo = None,
    select: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ASSET", help="Only this asset or group, and what it needs. Repeatable."
        ),
    ] = None,
    keep_model: Annotated[
        bool,
        typer.Option("--keep-model", help="Take new data on to the register without retraining."),
    ] = False,
    store: StoreOption = None,
) -> None:
    """Build what is stale."""
    from marineguard_pipeline import api

    with _watching() as watcher:
        report = api.run(
            study, store=store, select=select or (), keep_model=keep_model, watcher=watcher
        )
    if not report.built:
        console.print("Nothing to build: everything is fresh.")
    if report.study.simulated:
        console.print(SIMULATED, style="bold yellow")
    if report.total:
        print_total(report.total)
    if not select:
        console.print(f"Results: {report.store}/{report.results.name}")


def backfill(
    study: StudyArgument,
    further_basins: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    basin: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Train with each of these basins held out."),
    ] = None,
    months: Annotated[
        str | None, typer.Option(metavar="FIRST..LAST", help="Such as 2021-01..2021-12.")
    ] = None,
    parallel: Annotated[int, typer.Option(help="How many partitions to build at a time.")] = 2,
    store: StoreOption = None,
) -> None:
    """Build basins or months side by side. It needs no daemon, and resumes where it stopped."""
    from marineguard_pipeline import api

    if further_basins and not basin:
        raise typer.BadParameter(f"Put --basin or --months before {further_basins[0]}.")
    basins = [*(basin or ()), *(further_basins or ())]
    with _watching() as watcher:
        built = api.backfill(
            study, basins=basins, months=months, parallel=parallel, store=store, watcher=watcher
        )
    console.print(
        f"To take these on to the register: marineguard run {study}"
        if built
        else "Nothing to build: these partitions are fresh."
    )


@contextmanager
def _watching() -> Iterator["Watcher"]:
    from marineguard_pipeline.api import Watcher

    with progress_bars() as bars:
        (loop,) = bars.task_ids
        assets = bars.add_task("", visible=False)

        def started(status: "AssetStatus", done: int, total: int) -> None:
            bars.update(loop, visible=False)
            bars.update(assets, description=status.label, completed=done, total=total, visible=True)

        def finished(built: "Built") -> None:
            console.print(f"built {built.label:<32}{built.seconds:7.1f} s")
            _print_notes(built.warnings, [built.awaited])

        yield Watcher(started, finished)


def _print_notes(warnings: list[str], awaited: list[str]) -> None:
    print_warnings(warnings)
    for what in filter(None, awaited):
        console.print(f"  awaited: {what}")


def status(study: StudyArgument, store: StoreOption = None) -> None:
    """Say what is fresh, stale or missing, and why."""
    from marineguard_pipeline import api

    found = api.status(study, store=store)
    for (asset, state, reason), alike in groupby(found, lambda s: (s.asset, s.state, s.reason)):
        group = list(alike)
        keys = [status.partition for status in group if status.partition]
        span = f"{keys[0]}..{keys[-1]}" if len(keys) > _LISTED_PARTITIONS else ", ".join(keys)
        name = f"{asset}[{span}]" if keys else asset
        console.print(f"{state:<8}", style=_STYLES[state], end="")
        console.print(f"{name:<20}  {reason}".rstrip())
        _print_notes([w for s in group for w in s.warnings], [s.awaited for s in group])
    counts = Counter(status.state for status in found)
    console.print(", ".join(f"{count} {state}" for state, count in counts.items()), style="bold")
    if any(status.kept for status in found):
        console.print("Only new data has come since the model was fitted, so it still serves.")


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    scale: Annotated[
        Literal["small", "paper"],
        typer.Option(help="The demo's size, or the paper's (3 GB of AIS)."),
    ] = "small",
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
) -> None:
    """Write a simulated world with known fault rates: DIR/study.toml and its sources."""
    from marineguard_pipeline import api

    with progress_bars():
        study = api.simulate(folder, scale, seed)
    console.print(f"Wrote a simulated world. Build it with: marineguard run {study}")
