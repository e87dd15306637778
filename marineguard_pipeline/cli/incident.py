"""`incident`: the ships that were near a fault."""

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

_SHOWN_ROWS = 10


def incident(
    study: StudyArgument,
    at: Annotated[
        str, typer.Option(metavar="P", help="The fault: LAT,LON, or with hemisphere letters.")
    ],
    time: Annotated[
        str, typer.Option(metavar="T", help="As 2024-11-18T02:04; UTC unless it has an offset.")
    ],
    output: Annotated[
        Path | None,
        output_option(
            ".html for a map; .gpkg, .geojson or .kml for tracks; .csv, .xlsx or .parquet "
            "for the table.",
        ),
    ] = None,
    within_km: Annotated[float, typer.Option(help="How far from the fault to look.")] = 10,
    hours: Annotated[float, typer.Option(help="How long before and after it to look.")] = 6,
    error_km: Annotated[float, typer.Option(help="How well the position is known.")] = 1,
    error_minutes: Annotated[float, typer.Option(help="How well the time is known.")] = 10,
    store: StoreOption = None,
) -> None:
    """Rank the ships that passed a fault. They are candidates, never culprits."""
    from marineguard_pipeline import api

    with progress_bars():
        found = api.incident(
            study,
            at,
            time,
            output,
            within_km=within_km,
            hours=hours,
            error_km=error_km,
            error_minutes=error_minutes,
            store=store,
        )
    if found.simulated:
        console.print(SIMULATED, style="bold yellow")
    ships = found.candidates
    console.print(
        f"Ships within {within_km:g} km and {hours:g} h, or dark nearby: {len(ships)}. They are "
        "candidates, never culprits; a ship that sent no AIS is not listed.",
        style="bold",
    )
    for ship in ships.head(_SHOWN_ROWS).fillna({"name": "", "doing": "heard"}).itertuples():
        when = "after" if ship.minutes_after > 0 else "before"
        console.print(
            f"{ship.rank:>3}. {f'{ship.mmsi} {ship.name}'.strip()} ({ship.ship_type}): "
            f"{ship.distance_km:.2f} km off, {abs(ship.minutes_after):.0f} min {when}, "
            f"{ship.speed_kn:.1f} kn, {ship.doing}{'; went dark' * ship.went_dark}"
        )
    print_written(output)
