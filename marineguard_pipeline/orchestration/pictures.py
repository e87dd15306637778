"""What the steps and commands that draw have in common."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from marineguard_pipeline.orchestration.step import Reader, Work
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file

if TYPE_CHECKING:
    from marineguard_pipeline.reports.backdrop import Seabed


@cache
def page_files() -> dict[str, str]:
    """For the `values` of a step that writes a page, since only Python counts as a step's code."""
    reports = Path(__file__).parents[1] / "reports"
    files = sorted(path for kind in ("html", "css", "js") for path in reports.rglob(f"*.{kind}"))
    return {"page templates": sha256_of(list(map(sha256_of_file, files)))[:12]}


def publish_png(work: Work, folder: str, name: str, png: bytes) -> Path:
    """Keeps a figure for the report, and publishes it in that folder of the results."""
    for place in (work.results / folder, work.out):
        place.mkdir(parents=True, exist_ok=True)
        (place / f"{name}.png").write_bytes(png)
    return work.out / f"{name}.png"


def kept_pngs(reader: Reader, asset: str) -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in sorted(reader.folder(asset).glob("*.png"))}


def seabed_of(reader: Reader) -> "Seabed":
    """A step that draws on it needs `relief`, and reads the setting `sources.bathymetry`."""
    from marineguard_pipeline.reports.backdrop import Seabed
    from marineguard_pipeline.sources.rasters import open_elevation
    from marineguard_pipeline.sources.relief import load_relief

    source = reader.study.sources.bathymetry
    return Seabed(
        lambda: load_relief(reader.folder("relief")),
        lambda: [open_elevation(path, source) for path in reader.local(source.path)],
    )
