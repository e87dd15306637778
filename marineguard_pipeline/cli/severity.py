"""`severity`: flow conditions in; loads, index and category out."""

import math
from pathlib import Path
from typing import Annotated

import typer

from marineguard_pipeline.cli.common import (
    SIMULATED,
    StoreOption,
    StudyArgument,
    console,
    progress_bars,
)
from marineguard_pipeline.cli.output import output_option, print_written
from marineguard_pipeline.core.figures import figure

_SHOWN_ROWS = 10


def severity(
    study: StudyArgument,
    scenarios: Annotated[
        Path,
        typer.Argument(
            metavar="SCENARIOS",
            help="CSV or xlsx with flow_type, velocity_m_s, density_kg_m3, diameter_mm and "
            "yield_stress_pa.",
        ),
    ],
    output: Annotated[Path | None, output_option(".csv, .xlsx, .parquet or .html.")] = None,
    store: StoreOption = None,
) -> None:
    """Estimate a landslide's drag and lift on a cable, and rank them."""
    from marineguard_pipeline import api

    with progress_bars():
        table = api.severity(study, scenarios, output, store=store)
    if "simulated" in table:
        console.print(SIMULATED, style="bold yellow")
    for row in table.head(_SHOWN_ROWS).to_dict("records"):
        found = [
            f"{load} {figure(row[f'{load}_n_per_m'])} N/m"
            for load in ("drag", "lift")
            if not math.isnan(row[f"{load}_n_per_m"])
        ]
        if not math.isnan(row["index"]):
            found.append(row["category"])
        if row["escalate"] == "yes":
            found.append("escalate")
        console.print(
            f"{row['flow_type']} at {row['velocity_m_s']:g} m/s on {row['diameter_mm']:g} mm: "
            f"{', '.join(found)}; {row['evidence']}"
        )
    if len(table) > _SHOWN_ROWS:
        console.print(f"and {len(table) - _SHOWN_ROWS:,} more")
    console.print(table.note.iloc[0], style="bold")
    print_written(output)
