"""`ui`: Dagster's web server and daemon."""

import glob
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from marineguard_pipeline.cli.common import StoreOption, StudyOrDemo, console, progress_bars
from marineguard_pipeline.core.errors import InputError


def ui(
    study: StudyOrDemo = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 3000,
    store: StoreOption = None,
) -> None:
    """Serve the Dagster UI and daemon, on loopback."""
    from marineguard_pipeline import api
    from marineguard_pipeline.orchestration.instance import dagster_home

    with progress_bars():
        _, located = api.open_study(study, store)
    home = str(dagster_home(located))
    if glob.escape(home) != home:
        raise InputError(
            f"Dagster cannot read its settings from {home}: the path holds [, * or ?. Choose "
            "another --store, or set DAGSTER_HOME."
        )
    environment = os.environ | {
        "DAGSTER_HOME": home,
        "MARINEGUARD_STORE": located.address,
        "MARINEGUARD_STUDY": str(Path(study).absolute()) if study else "",
    }
    console.print(f"The UI will be at http://127.0.0.1:{port}. Ctrl-C stops it.")
    serve = ["dev", "-m", "marineguard_pipeline.definitions", "-h", "127.0.0.1", "-p", str(port)]
    # Its successor, `dg dev`, is a further package and wants a project folder.
    quiet = ["-W", "ignore:Function `dev_command` is superseded"]
    # A script's background job ignores SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # In this process's place, so that signals reach Dagster, which stops its own children.
    os.execve(sys.executable, [sys.executable, *quiet, "-m", "dagster", *serve], environment)
