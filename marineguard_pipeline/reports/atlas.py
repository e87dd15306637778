"""A page's map and strip chart, as the data that `static/map.js` and `strip.js` draw."""

import gzip
import io
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from PIL import Image

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.schemas.features import COVERAGE
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.backdrop import Backdrop, Extent, Raster
from marineguard_pipeline.reports.layers import RATE_UNIT, WORLD_MEAN, Layer, Legend, poorly_known
from marineguard_pipeline.reports.page import data_url
from marineguard_pipeline.reports.words import label, words

# Whole numbers compress best. Positions keep about a metre, and rates a quarter of a percent.
_CABLE_UNIT_DEG = 1e-5
_STEPS_PER_DECADE = 500
_LEAST_RATE = 1e-9


@dataclass(frozen=True)
class Mark:
    """A point, lines or an area, on WGS 84."""

    shape: shapely.Geometry
    colour: str
    text: str = ""
    """Shown when it is pointed at."""
    size: float = 2
    """In pixels: the width of a line, or the radius of a point."""
    style: Literal["plain", "dashed", "ring", "named"] = "plain"
    """A ring is a hollow point. A named point always shows its text."""


@dataclass(frozen=True)
class Overlay:
    """What a reader can switch on and off."""

    name: str
    marks: Sequence[Mark] = ()
    shown: bool = True
    raster: Raster | None = None
    legend: Legend = field(default_factory=list)
    unit: str = ""


@dataclass(frozen=True)
class Cables:
    """The lines that can be chosen, each with a strip chart."""

    segments: gpd.GeoDataFrame
    """Rows of `RISK`, in route order."""
    totals: pd.DataFrame
    """Their rows of `CABLE_RISK`."""
    layers: list[Layer]
    first: tuple[str, int]
    """The cable and branch that are chosen when the page opens."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What people call a cable, where that is not its id."""
    faults: Sequence[int] = ()
    """The row of the segment nearest to each past fault."""
    noun: str = "Cable"


@dataclass(frozen=True)
class Atlas:
    view: Extent
    backdrop: Backdrop
    cables: Cables | None = None
    overlays: Sequence[Overlay] = ()

    def packed(self) -> str:
        """JSON, gzipped, in base64: so no user's text can end the element that holds it."""
        seabed = self.backdrop.seabed
        unit_deg = (seabed.extent.north - seabed.extent.south) / len(seabed.pixels) / 16
        data = {
            "view": asdict(self.view),
            "seabed": _raster(seabed),
            "coasts": _lines(*_vertices(self.backdrop.coasts), unit_deg),
            "cables": self.cables and _cables(self.cables),
            "overlays": [
                {
                    "marks": [_mark(mark, self.view) for mark in overlay.marks],
                    "raster": overlay.raster and _raster(overlay.raster),
                }
                for overlay in self.overlays
            ],
        }
        text = json.dumps(data, separators=(",", ":"), allow_nan=False)
        return b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


def unbroken(shapes: ArrayLike, view: Extent) -> list[Array]:
    """Each line's longitudes and latitudes, with no jump at 180°, starting within the view."""
    lines = []
    for shape in np.ravel(np.asarray(shapes, object)):
        lon, lat = shapely.get_coordinates(shape).T
        lon = np.unwrap(lon, period=360)
        lines.append(np.column_stack([lon + view.holding(lon[0]) - lon[0], lat]))
    return lines


def _raster(raster: Raster) -> dict[str, Any]:
    kind, file = "jpeg" if raster.pixels.shape[2] == 3 else "png", io.BytesIO()
    Image.fromarray(raster.pixels).save(file, kind, quality=85)
    return asdict(raster.extent) | {"src": data_url(file.getvalue(), f"image/{kind}")}


def _mark(mark: Mark, view: Extent) -> dict[str, Any]:
    parts = shapely.get_parts(mark.shape)
    dimensions = int(shapely.get_dimensions(mark.shape))
    lines = unbroken(shapely.get_rings(parts) if dimensions == 2 else parts, view)
    return {name: getattr(mark, name) for name in ("colour", "text", "size", "style")} | {
        "dimensions": dimensions,
        "parts": [line[:, ::-1].round(5).tolist() for line in lines],
    }


def _vertices(lines: ArrayLike) -> tuple[Array, Indices]:
    return shapely.get_coordinates(lines), shapely.get_num_coordinates(lines)


def _lines(points: Array, counts: Indices, unit_deg: float) -> dict[str, Any]:
    steps = np.diff(np.rint(points / unit_deg), axis=0, prepend=0)
    return {
        "unit": unit_deg,
        "lon": _whole(steps[:, 0]),
        "lat": _whole(steps[:, 1]),
        "counts": counts.tolist(),
    }


def _cables(cables: Cables) -> dict[str, Any]:
    segments = cables.segments.reset_index(drop=True)
    branches = segments.groupby(["cable", "branch"], sort=False)
    points, counts = _vertices(segments.geometry)
    # A branch runs on past 180°, and has its middle on this side of it.
    lon = pd.Series(np.unwrap(points[:, 0], period=360))
    of_point = np.repeat(branches.ngroup().to_numpy(), counts)
    points[:, 0] = lon - 360 * np.rint(lon.groupby(of_point).transform("mean") / 360)
    per_1000km = 1000 / segments.length_km
    reason, reasons = segments.reasons.factorize()
    lacking = segments[[f"coverage_{source}" for source in COVERAGE]].to_numpy() < 0.5
    return {
        "lines": _lines(points, counts, _CABLE_UNIT_DEG),
        "list": _listed(cables, branches.indices, segments.length_km.to_numpy()),
        "noun": cables.noun,
        "first": [cables.first[0], int(cables.first[1])],
        "layers": [
            {"colours": [colour for _, colour in layer.legend], "classes": layer.classes.tolist()}
            for layer in cables.layers
        ],
        "stepsPerDecade": _STEPS_PER_DECADE,
        "rate": _logarithms(segments.faults_per_year * per_1000km),
        "low": _logarithms(segments.faults_per_year_p05 * per_1000km),
        "high": _logarithms(segments.faults_per_year_p95 * per_1000km),
        "causes": [
            {"name": label(cause), "colour": colour}
            | {"percent": _whole(100 * segments[column] / segments.faults_per_year)}
            for (cause, colour), column in zip(
                palette.CAUSE_COLOURS.items(), CAUSE_RATES, strict=True
            )
        ],
        "depthM": _whole(segments.depth_m.fillna(-1)),
        "burialCm": _whole(100 * segments.burial_m),
        "reason": reason.tolist(),
        "reasons": reasons.tolist(),
        "lacking": _whole(lacking @ 2 ** np.arange(len(COVERAGE))),
        "sources": list(map(words, COVERAGE)),
        "poorlyKnown": _whole(poorly_known(segments)),
        "faults": _whole(np.asarray(cables.faults)),
        "worldMean": WORLD_MEAN,
        "rateUnit": RATE_UNIT,
    }


def _listed(cables: Cables, rows_of: Mapping[Any, Any], length_km: Array) -> list[dict[str, Any]]:
    """A branch's segments are of equal length, so its own length places them all."""
    branches: dict[str, list[dict[str, Any]]] = {}
    for (cable, number), rows in rows_of.items():
        branches.setdefault(cable, []).append(
            {"number": int(number), "from": int(rows[0]), "to": int(rows[-1]) + 1}
            | {"km": round(length_km[rows].sum(), 3)}
        )
    return [
        {
            "id": total["cable"],
            "name": cables.names.get(total["cable"], total["cable"]),
            "summary": f"{figure(total['faults_per_year'])} faults a year (90% interval "
            f"{figure(total['faults_per_year_p05'], 2)} to "
            f"{figure(total['faults_per_year_p95'], 2)}) on {total['length_km']:,.0f} km. "
            f"Most frequent cause: {words(total['main_cause'])}.",
            "branches": sorted(branches[total["cable"]], key=lambda branch: branch["number"]),
        }
        for total in cables.totals.to_dict("records")
    ]


def _whole(values: ArrayLike) -> list[int]:
    return np.rint(np.asarray(values, float)).astype(np.int64).tolist()


def _logarithms(rate: pd.Series) -> list[int]:
    return _whole(_STEPS_PER_DECADE * np.log10(rate.clip(lower=_LEAST_RATE)))
