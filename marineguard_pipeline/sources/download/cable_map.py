"""TeleGeography's last Creative Commons map. It keeps each cable's years in a file of its own."""

import json
from pathlib import Path
from urllib.parse import quote

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.store import read_json
from marineguard_pipeline.sources.download.fetch import Fetcher, NotFoundError, join
from marineguard_pipeline.sources.files import without_secrets

CABLES, LANDINGS = "/cable/cable-geo.json", "/landing-point/landing-point-geo.json"
_ATTRIBUTES = ("rfs_year", "is_planned")


def download_cables(fetcher: Fetcher, url: str, path: Path) -> list[str]:
    """Writes the routes with their attributes, and returns the cables that have none."""
    routes = fetcher.fetch_current(join(url, CABLES))
    collection = read_json(routes.path)
    try:
        cables = [(str(f["properties"]["id"]), f["properties"]) for f in collection["features"]]
    except (KeyError, TypeError):
        raise InputError(
            f"{without_secrets(join(url, CABLES))} is no map of cables. Check sources.cables.url."
        ) from None
    details = {}
    for cable in track(dict(cables), "cables' attributes"):
        name = f"/cable/{quote(cable, safe='')}.json"
        try:
            details[cable] = read_json(fetcher.fetch(join(url, name), [routes.sha256, name]).path)
        except NotFoundError:
            continue
    for cable, properties in cables:
        properties.update({name: details.get(cable, {}).get(name) for name in _ATTRIBUTES})
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(collection))
    return sorted(dict(cables).keys() - details.keys())
