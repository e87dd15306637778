"""The `-o` option, which each command that writes a file describes in its own words."""

from pathlib import Path
from typing import Any

import typer

from marineguard_pipeline.cli.common import console

TABLE_OR_MAP = ".csv, .parquet, .gpkg, .geojson or .kml"


def output_option(formats: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=formats)


def print_written(*paths: Path | None) -> None:
    for path in filter(None, paths):
        console.print(f"Wrote {path}")
