"""The entry point. Exit status: 0 done, 1 a step failed, 2 bad input or usage."""

import sys

import typer

from marineguard_pipeline.cli import assess, build, incident, init, route, severity, ui
from marineguard_pipeline.core.errors import MarineGuardError

app = typer.Typer(
    help="Expected faults on every kilometre of a submarine cable, by cause and with an interval.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    build.run,
    build.status,
    build.backfill,
    assess.assess,
    route.route,
    incident.incident,
    severity.severity,
    ui.ui,
    init.init,
    build.simulate,
):
    app.command()(command)


def main() -> None:
    try:
        app()
    except MarineGuardError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
