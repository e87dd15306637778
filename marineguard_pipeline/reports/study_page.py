"""A study's report: all that it has built, on one page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.schemas.changes import DRIVERS
from marineguard_pipeline.core.schemas.routing import RECOMMENDED, SHORTEST
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.atlas import Atlas, Mark, Overlay
from marineguard_pipeline.reports.backdrop import Seabed
from marineguard_pipeline.reports.evidence import Evidence
from marineguard_pipeline.reports.overview import Overview, view_of
from marineguard_pipeline.reports.page import write_page
from marineguard_pipeline.reports.route_table import distinct_routes
from marineguard_pipeline.reports.severity import SeverityPart
from marineguard_pipeline.reports.words import label, words

# More than this would hide the cables when the map opens.
_MOST_FAULTS_SHOWN = 150


@dataclass(frozen=True)
class CorridorPart:
    routes: gpd.GeoDataFrame
    figures: Mapping[str, bytes]
    page: str
    """Its own page, relative to the report."""


@dataclass(frozen=True)
class FaultPart:
    """What the fault pipeline has built. A study may lack any part that has a default."""

    as_of: date
    overview: Overview
    seabed: Seabed
    chokepoints: pd.DataFrame
    changes: pd.DataFrame
    change_summary: Mapping[str, Any]
    warnings: Sequence[str] = ()
    faults: pd.DataFrame | None = None
    """`FAULT_MATCHES`."""
    evidence: Evidence | None = None
    ais_audit: pd.DataFrame | None = None
    corridors: Sequence[CorridorPart] = field(default_factory=list)


def write_report(
    path: Path, study: Study, risk: FaultPart | None, severity: SeverityPart | None
) -> None:
    values: dict[str, Any] = {"study": study, "risk": risk, "severity": severity}
    if risk:
        values |= {"atlas": _atlas(risk), "distinct_routes": distinct_routes, "drivers": DRIVERS}
    title = f"{'Cable fault risk' if risk else 'Landslide load severity'}: {study.name}"
    write_page("report.html", path, title=title, simulated=study.simulated, **values)


def _atlas(risk: FaultPart) -> Atlas:
    segments, overlays, located = risk.overview.register.segments, [], []
    places = [segments[["lon", "lat", "length_km"]]]
    if risk.faults is not None:
        placed = risk.faults.dropna(subset=["lon", "lat"])
        counted = placed.status == "located"
        located = placed.segment_id[counted].tolist()
        few = len(located) <= _MOST_FAULTS_SHOWN
        overlays += [
            _fault_overlay("Past faults", placed[counted], palette.INK, shown=few),
            _fault_overlay("Faults left out", placed[~counted], palette.PINK, shown=False),
        ]
    if risk.corridors:
        routes = pd.concat([corridor.routes for corridor in risk.corridors])
        places.append(routes.get_coordinates().set_axis(["lon", "lat"], axis=1))
        legend = [(label(name), palette.ROUTE_COLOURS[name]) for name in (RECOMMENDED, SHORTEST)]
        overlays.append(Overlay("Planned routes", _route_marks(routes), legend=legend))
    legend = [("one event could cut several cables", palette.GREEN)]
    overlays.append(
        Overlay("Chokepoints", _chokepoint_marks(risk.chokepoints), shown=False, legend=legend)
    )
    view = view_of(pd.concat(places))
    return Atlas(
        view,
        risk.seabed.backdrop(view.surroundings()),
        risk.overview.cables(faults=located),
        [overlay for overlay in overlays if overlay.marks],
    )


def _fault_overlay(name: str, faults: pd.DataFrame, colour: str, shown: bool) -> Overlay:
    faults = faults.fillna({"cable": "a cable not named", "cause": "not given"})
    marks = [
        Mark(
            shapely.Point(fault["lon"], fault["lat"]),
            colour,
            f"Fault of {fault['date']:%Y-%m-%d} on {fault['cable']}\nCause: {fault['cause']}"
            + ("" if fault["status"] == "located" else f"\nLeft out: {fault['status']}"),
            size=3,
            style="ring",
        )
        for fault in faults.to_dict("records")
    ]
    return Overlay(name, marks, shown, legend=[("rings", colour)])


def _route_marks(routes: pd.DataFrame) -> list[Mark]:
    return [
        Mark(
            route["geometry"],
            palette.ROUTE_COLOURS[name],
            f"{route['corridor']}, {name}: {route['length_km']:,.0f} km, "
            f"{figure(route['faults_per_year'])} faults a year",
            size=size,
            style="dashed" if name == SHORTEST else "plain",
        )
        for name, size in ((SHORTEST, 1.5), (RECOMMENDED, 2.5))
        for route in routes[routes.route == name].to_dict("records")
    ]


def _chokepoint_marks(chokepoints: pd.DataFrame) -> list[Mark]:
    return [
        Mark(
            shapely.Point(place["lon"], place["lat"]),
            palette.GREEN,
            f"One {words(place['event'])} could cut {place['cable_count']} cables, at most "
            f"{figure(place['events_per_year'], 2)} times a year",
            size=4.5,
        )
        for place in chokepoints.to_dict("records")
    ]
