"""`init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from marineguard_pipeline.cli.common import console


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where study.toml is written.")],
    template: Annotated[
        str,
        typer.Option(
            metavar="world|route",
            help="The world's cables from public data alone, or your own route.",
        ),
    ],
    route: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your route: a position list or a vector file."),
    ] = None,
) -> None:
    """Write a commented study to start from. It overwrites nothing, and downloads nothing yet."""
    from marineguard_pipeline import api
    from marineguard_pipeline.core.study.starter import ROUTE_FILE

    study = api.init(folder, template, route=route)
    console.print(f"Wrote {study}.")
    if template.strip().lower() == "route" and not route and not (folder / ROUTE_FILE).exists():
        console.print(f"Save your route as {folder / ROUTE_FILE}, or set sources.cables.path.")
    console.print(f"Build it with: marineguard run {shlex.quote(str(study))}")
