"""A corridor's plan on the map."""

import numpy as np
import pandas as pd
import shapely
from PIL import ImageColor

from marineguard_pipeline.core.geodesy import wrap_lon
from marineguard_pipeline.core.schemas.routing import RECOMMENDED
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.atlas import Atlas, Cables, Mark, Overlay
from marineguard_pipeline.reports.backdrop import Extent, Raster, Seabed
from marineguard_pipeline.reports.layers import RATE_UNIT, Layer, rate_classes, register_layers
from marineguard_pipeline.reports.route_table import distinct_routes
from marineguard_pipeline.reports.words import sentence
from marineguard_pipeline.routing.field import Field
from marineguard_pipeline.routing.frame import end_points
from marineguard_pipeline.routing.plan import Plan

_FIELD_PIXELS = 1_000_000
_MOST_CABLE_POINTS = 30_000


def route_atlas(plan: Plan) -> Atlas:
    view = Extent.around(*plan.routes.get_coordinates().to_numpy().T).widened(0.03)
    around, sea = view.surroundings(), plan.sea
    ends = zip(shapely.points(*end_points(plan.corridor)), ("Start", "End"), strict=True)
    overlays = [
        *([_searched(plan.field, around)] if plan.field else []),
        Overlay(
            "Cables in service",
            _in_service(sea.cables, around),
            legend=[("thin lines", palette.MUTED)],
        ),
        Overlay(
            "Exclusions",
            [
                Mark(shape, palette.MUTED, f"Excluded: {name}")
                for name, shape in sea.limits.exclusions.items()
            ],
            legend=[("no route may enter", palette.MUTED)],
        ),
        Overlay("Ends", [Mark(at, palette.INK, name, 4, "named") for at, name in ends]),
    ]
    backdrop = Seabed(lambda: sea.relief, lambda: sea.limits.elevation).backdrop(around)
    return Atlas(view, backdrop, _routes(plan), [o for o in overlays if o.marks or o.raster])


def _routes(plan: Plan) -> Cables:
    routes = distinct_routes(plan.routes)
    # Last is drawn on top.
    routes = routes.iloc[np.argsort(routes.names.str.contains(RECOMMENDED), kind="stable")]
    scored = [plan.scored[name] for name in routes.route]
    segments = pd.concat(
        [own.segments.assign(cable=name) for own, name in zip(scored, routes.route, strict=True)]
    )
    entry, listed = routes.legend.factorize()
    by_route = Layer(
        "Route",
        "Routes",
        list(zip(listed, routes.colour[~routes.legend.duplicated()], strict=True)),
        np.repeat(entry, [len(own.segments) for own in scored]),
    )
    return Cables(
        segments,
        pd.DataFrame([own.total for own in scored]).assign(cable=routes.route.to_numpy()),
        [by_route, *register_layers(segments)],
        (routes.route.iloc[-1], 1),
        dict(zip(routes.route, routes.names.map(sentence), strict=True)),
        noun="Route",
    )


def _searched(field: Field, extent: Extent) -> Overlay:
    frame = field.passage.frame
    lon, lat = extent.nodes(extent.step_deg(_FIELD_PIXELS))
    row, column = np.rint(frame.locate(*np.meshgrid(wrap_lon(lon), lat))).astype(int)
    inside = (row >= 0) & (row < frame.shape[0]) & (column >= 0) & (column < frame.shape[1])
    rate = np.full(row.shape, np.nan)
    rate[inside] = field.on_grid(1000 * field.rates.sum(axis=1), np.nan)[
        row[inside], column[inside]
    ]
    legend, classes = rate_classes(rate)
    # Pale, so that the routes stand out.
    tints = (np.array([ImageColor.getrgb(colour) for _, colour in legend]) + 255) // 2
    pixels = np.dstack([tints[classes], 255 * np.isfinite(rate)]).astype(np.uint8)
    return Overlay(
        "What the search assumed",
        raster=Raster.on_nodes(pixels, lon, lat),
        legend=[
            (name, f"#{bytes(rgb).hex()}")
            for (name, _), rgb in zip(legend, tints.tolist(), strict=True)
        ],
        unit=RATE_UNIT,
    )


def _in_service(stations: pd.DataFrame, extent: Extent) -> list[Mark]:
    kept = stations[stations.in_service & extent.holds(stations.lon, stations.lat)]
    stretch = ((kept.index.diff() != 1) | (kept.branch_id.diff() != 0)).cumsum()
    every = 1 + len(kept) // _MOST_CABLE_POINTS
    marks = []
    for _, own in kept.groupby(stretch):
        if len(own) > 1:
            points = own[["lon", "lat"]].to_numpy()
            line = shapely.linestrings(np.vstack([points[:-1:every], points[-1]]))
            marks.append(Mark(line, palette.MUTED, own.cable.iloc[0], size=0.6))
    return marks
