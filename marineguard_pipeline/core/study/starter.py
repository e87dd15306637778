"""Commented studies to start from."""

import json
import os
import re
from datetime import date
from pathlib import Path
from string import Template

from marineguard_pipeline.core.errors import InputError

TEMPLATES = ("world", "route")
ROUTE_FILE = "route.geojson"
"""Where the `route` template looks for the route, if it is given none."""


def write_starter(folder: Path, template: str, route: Path | None = None) -> Path:
    template, study = template.strip().lower(), folder / "study.toml"
    if template not in TEMPLATES:
        raise InputError(f"There is no template {template!r}. Choose {' or '.join(TEMPLATES)}.")
    if route and template != "route":
        raise InputError(f"The {template} template takes no route. Choose the route template.")
    if route and not route.exists():
        raise InputError(f"{route}: there is no such file.")
    name = re.sub(r"[^\w .-]+", "-", folder.resolve().name).lstrip(" .-")[:100] or template
    path = Path(os.path.relpath(route.resolve(), folder.resolve())) if route else Path(ROUTE_FILE)
    text = (Path(__file__).with_name("templates") / f"{template}.toml").read_text("utf-8")
    # A string in JSON is one in TOML too.
    filled = Template(text).substitute(
        name=json.dumps(name, ensure_ascii=False),
        route=json.dumps(path.as_posix(), ensure_ascii=False),
        year=date.today().year - 2,
    )
    if os.path.lexists(study):
        raise InputError(f"{study} is already there, and is left as it is. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with study.open("x", encoding="utf-8") as file:
            file.write(filled)
    except OSError as error:
        raise InputError(
            f"Cannot write {study}: {error.strerror}. Choose another folder."
        ) from None
    return study
