"""`assess`: a route in, a risk register out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from marineguard_pipeline.cli.common import (
    SIMULATED,
    StoreOption,
    StudyArgument,
    console,
    print_total,
    print_warnings,
)
from marineguard_pipeline.cli.output import TABLE_OR_MAP, output_option, print_written
from marineguard_pipeline.core.figures import figure

_SHOWN_ROWS = 5


def assess(
    study: StudyArgument,
    route: Annotated[
        Path,
        typer.Argument(
            metavar="ROUTE",
            help="GeoJSON, KML, KMZ, shapefile, GeoPackage, or positions in CSV or xlsx.",
        ),
    ],
    output: Annotated[
        Path | None,
        output_option(f".xlsx or .html for everything; {TABLE_OR_MAP} for the register."),
    ] = None,
    kp: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Burial, armour and soil by KP range. Repeatable."),
    ] = None,
    kind: Annotated[
        Literal["telecom", "power"] | None,
        typer.Option(
            case_sensitive=False, help="Default: what the route's file says, else the study."
        ),
    ] = None,
    target_years: Annotated[
        float | None, typer.Option(help="Find the cheapest burial with this return period.")
    ] = None,
    spacing_km: Annotated[float | None, typer.Option(help="Default: the study's.")] = None,
    layer: Annotated[str | None, typer.Option(help="Where the route's file has several.")] = None,
    store: StoreOption = None,
) -> None:
    """Write the risk register of your own route, from a built study."""
    from marineguard_pipeline import api

    found = api.assess(
        study,
        route,
        output,
        kp_tables=kp or (),
        kind=kind,
        target_years=target_years,
        spacing_km=spacing_km,
        layer=layer,
        store=store,
    )
    if found.simulated:
        console.print(SIMULATED, style="bold yellow")
    print_total(found.register.total)
    several = len(found.register.segments.groupby(["cable", "branch"])) > 1
    for row in found.register.inspection.head(_SHOWN_ROWS).itertuples():
        console.print(
            f"  {f'{row.cable} branch {row.branch}, ' * several}KP {row.from_kp_km:,.1f} to "
            f"{row.to_kp_km:,.1f}: {figure(row.faults_per_year)} a year. {row.reasons}"
        )
    if found.plan:
        console.print(found.plan.verdict, style="bold")
    more = len(found.warnings) - _SHOWN_ROWS
    print_warnings(
        found.warnings[:_SHOWN_ROWS] + [f"and {more} more, listed in .xlsx output."] * (more > 0)
    )
    print_written(output)
