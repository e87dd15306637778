"""An incident's candidates as a table, as tracks for a GIS, or as a page with a map."""

import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.atlas import Atlas, Mark, Overlay
from marineguard_pipeline.reports.backdrop import Extent, Seabed
from marineguard_pipeline.reports.export import PLAIN_SUFFIXES, write_table
from marineguard_pipeline.reports.page import write_page
from marineguard_pipeline.traffic.incident import Incident

_LISTED = 50
_LEG_KM = 20


def write_incident(incident: Incident, cables: gpd.GeoSeries, path: Path, seabed: Seabed) -> None:
    """`cables` are indexed by their names."""
    suffix = path.suffix.lower()
    if suffix == ".html":
        write_page(
            "incident.html",
            path,
            title="Ships near a cable fault",
            simulated=incident.simulated,
            search=incident.search,
            heard=incident.fixes["time"],
            total=len(incident.candidates),
            candidates=incident.candidates.head(_LISTED).replace({np.nan: None}).to_dict("records"),
            atlas=_atlas(incident, cables, seabed),
        )
    else:
        table = incident.candidates if suffix in PLAIN_SUFFIXES else track_lines(incident)
        write_table(table, path, simulated=incident.simulated)


def track_lines(incident: Incident) -> gpd.GeoDataFrame:
    """A line for each spell in which a candidate was heard; a point for one that has no line."""
    candidates, fixes = incident.candidates, incident.fixes
    fixes = fixes[fixes.duplicated("spell", keep=False)]
    # Longitudes run on past 180°, so that no line goes the long way round.
    centre = incident.search.at.lon
    fixes = fixes.assign(lon=centre + (fixes["lon"] - centre + 180) % 360 - 180)
    points = gpd.points_from_xy(candidates["lon"], candidates["lat"], crs=4326)
    shapes = [
        gpd.GeoDataFrame(candidates, geometry=points)[~candidates["rank"].isin(fixes["rank"])]
    ]
    if len(fixes):
        lines = _spell_lines(fixes).merge(fixes[["spell", "rank"]].drop_duplicates(), on="spell")
        lines = lines.rename(columns={"start_t": "track_start", "end_t": "track_end"})
        kept = ["rank", "track_start", "track_end", "geometry"]
        shapes.append(lines[kept].merge(candidates, on="rank"))
    return pd.concat(shapes).sort_values("rank", kind="stable").reset_index(drop=True)


def _spell_lines(fixes: pd.DataFrame) -> gpd.GeoDataFrame:
    # MovingPandas warns of its optional smoothers and of its own use of pandas.
    with warnings.catch_warnings(action="ignore"):
        import movingpandas as mpd

        spells = mpd.TrajectoryCollection(fixes, "spell", t="time", x="lon", y="lat", crs=4326)
        return spells.to_traj_gdf()


def _atlas(incident: Incident, cables: gpd.GeoSeries, seabed: Seabed) -> Atlas:
    search, candidates = incident.search, incident.candidates.head(_LISTED)
    leading = candidates.head(len(palette.COLOURS))
    at = Extent.around([search.at.lon], [search.at.lat])
    view = at.widened(0, 1.2 * max([search.within_km / 2, *leading["distance_km"]]))
    around = view.widened(0, search.within_km).surroundings()
    legend = [
        (f"{ship['rank']}. {_called(ship)}", colour)
        for ship, colour in zip(leading.to_dict("records"), palette.COLOURS, strict=False)
    ]
    fault = Mark(shapely.Point(search.at.lon, search.at.lat), palette.INK, "Fault", 6, "named")
    overlays = [
        Overlay("Other candidates", _tracks(incident, candidates.iloc[len(leading) :])),
        Overlay("Cables", _cables_within(cables, around), legend=[("as drawn", palette.INK)]),
        Overlay("Fault", [fault]),
        Overlay("Best matches", _tracks(incident, leading), legend=legend),
    ]
    return Atlas(view, seabed.backdrop(around), overlays=[o for o in overlays if o.marks])


def _called(ship: dict) -> str:
    return str(ship["mmsi"] if pd.isna(ship["name"]) else ship["name"])


def _tracks(incident: Incident, ships: pd.DataFrame) -> list[Mark]:
    """The best match comes last, to be drawn on top."""
    marks = []
    for ship in ships[::-1].to_dict("records"):
        leading = ship["rank"] <= len(palette.COLOURS)
        colour = palette.COLOURS[ship["rank"] - 1] if leading else palette.UNKNOWN
        text = f"{ship['rank']}. {_called(ship)}"
        fixes = incident.fixes[incident.fixes["rank"] == ship["rank"]]
        points = fixes[["lon", "lat"]].to_numpy()
        resumed = np.flatnonzero(np.diff(fixes["spell"])) + 1
        heard = [spell for spell in np.split(points, resumed) if len(spell) > 1]
        silent = [points[at - 1 : at + 1] for at in resumed]
        marks += [
            Mark(shapely.MultiLineString(heard), colour, text, 2.5 if leading else 1),
            Mark(shapely.MultiLineString(silent), colour, f"{text}, not heard", 1.5, "dashed"),
            Mark(shapely.Point(ship["lon"], ship["lat"]), colour, text, 5 if leading else 3),
        ]
    return [mark for mark in marks if not mark.shape.is_empty]


def _cables_within(cables: gpd.GeoSeries, extent: Extent) -> list[Mark]:
    marks = []
    for name, line in cables.items():
        route = Polyline.through(*np.asarray(line.coords)[:, :2].T)
        lon, lat, _ = route.at(np.union1d(route.kp_km, route.cuts_km(_LEG_KM)))
        near = np.flatnonzero(extent.widened(0, _LEG_KM).holds(lon, lat))
        stretches = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
        if lines := [np.column_stack([lon[at], lat[at]]) for at in stretches if len(at) > 1]:
            marks.append(Mark(shapely.MultiLineString(lines), palette.INK, str(name)))
    return marks
