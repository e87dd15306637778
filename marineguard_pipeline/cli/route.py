"""`route`: two ends in, a front of routes out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from marineguard_pipeline.cli.common import SIMULATED, StoreOption, StudyArgument, console
from marineguard_pipeline.cli.output import TABLE_OR_MAP, output_option, print_written
from marineguard_pipeline.core.figures import figure


def route(
    study: StudyArgument,
    start: Annotated[
        str, typer.Option("--from", metavar="P", help='LAT,LON, or as in "40.12N 74.03W".')
    ],
    end: Annotated[str, typer.Option("--to", metavar="P", help="The other end.")],
    output: Annotated[
        Path | None,
        output_option(f".xlsx or .html for everything; {TABLE_OR_MAP} for the routes."),
    ] = None,
    rpl: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The recommended route's position list: .csv or .xlsx."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="What to call the corridor.")] = None,
    detour_pct: Annotated[
        float | None, typer.Option(help="The recommended route's budget. Default: the study's.")
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Shapes to keep off, besides the study's. Repeatable."),
    ] = None,
    diverse_from: Annotated[
        str | None, typer.Option(metavar="CABLE", help="Default: the recommended route.")
    ] = None,
    kind: Annotated[
        Literal["telecom", "power"] | None,
        typer.Option(case_sensitive=False, help="Default: the study's."),
    ] = None,
    spacing_km: Annotated[
        float | None, typer.Option(help="Of the grid. Default: about 600,000 cells.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Plan routes between two ends, from the shortest to the safest, from a built study."""
    from marineguard_pipeline import api

    plan = api.route(
        study,
        start,
        end,
        output,
        rpl=rpl,
        name=name,
        detour_pct=detour_pct,
        exclude=exclude or (),
        diverse_from=diverse_from,
        kind=kind,
        spacing_km=spacing_km,
        store=store,
    )
    if plan.sea.study.simulated:
        console.print(SIMULATED, style="bold yellow")
    form = "{:<15}{:>9}{:>8}{:>15}{:>14}{:>8}{:>10}"
    heads = "route", "km", "detour", "faults a year", "fewer faults", "chance", "breaches"
    console.print(form.format(*heads))
    for row in plan.routes.sort_values("length_km", kind="stable").itertuples():
        figures = f"{row.length_km:,.1f}", f"{row.detour_pct:.2f}%", figure(row.faults_per_year)
        chance = f"{min(row.chance_beats_shortest, 0.99):.0%}" if row.detour_pct else "-"
        console.print(
            form.format(row.route, *figures, f"{row.risk_cut_pct:.1f}%", chance, row.breaches),
            style="bold" if row.route == "recommended" else None,
        )
    print_written(output, rpl)
