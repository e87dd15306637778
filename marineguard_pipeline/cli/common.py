"""Arguments and output that the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.progress import reporting_to

if TYPE_CHECKING:
    from rich.progress import Progress

    from marineguard_pipeline.core.schemas.risk import Total

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")]
StudyOrDemo = Annotated[
    Path | None,
    typer.Argument(metavar="[STUDY]", help="The study's TOML file. Without it: the demo."),
]
StoreOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help="Where all that is built goes: a folder or s3://BUCKET/PREFIX. Default: "
        "MARINEGUARD_STORE, else assets_data/<name>.",
    ),
]

# Names of cables and files are users' text, which must not be taken for markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
SIMULATED = "SIMULATED DATA: nothing here describes a real cable or ship."


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """On a terminal, a bar for whichever long loop is running."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        loop = bars.add_task("", visible=False)

        def report(label: str, done: int, total: int) -> None:
            bars.update(loop, description=label, completed=done, total=total, visible=total > 1)

        with reporting_to(report):
            yield bars


def print_total(total: "Total") -> None:
    low, high = figure(total.faults_per_year_p05), figure(total.faults_per_year_p95)
    console.print(
        f"{figure(total.faults_per_year)} faults a year on {total.length_km:,.0f} km "
        f"(90% interval {low} to {high}; model: {total.model})",
        style="bold",
    )


def print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        console.print(f"  warning: {warning}", style="yellow")
