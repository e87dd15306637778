"""A study's sources, gathered from the store for the feature function."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import geopandas as gpd
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.cables import BRANCHES
from marineguard_pipeline.core.schemas.sources import (
    AREAS,
    EARTHQUAKES,
    OCEAN_CELLS,
    OUTLINE,
    SEDIMENT,
)
from marineguard_pipeline.core.schemas.table import Table
from marineguard_pipeline.core.schemas.traffic import TRAFFIC_GRID
from marineguard_pipeline.core.store import read_json
from marineguard_pipeline.features.landings import shore_ends
from marineguard_pipeline.features.surroundings import Mapped, Rasters, Surroundings
from marineguard_pipeline.features.tracks import TrackSample
from marineguard_pipeline.hazards.shaking import Catalogue
from marineguard_pipeline.orchestration.assets.sources import MAPS
from marineguard_pipeline.orchestration.step import Reader
from marineguard_pipeline.sources.faults import Window
from marineguard_pipeline.sources.grid import Grid
from marineguard_pipeline.sources.ocean import read_ocean
from marineguard_pipeline.sources.outlines import Outline
from marineguard_pipeline.sources.rasters import open_effort, open_elevation, open_grid
from marineguard_pipeline.sources.relief import Relief, load_relief, open_lattice
from marineguard_pipeline.sources.windows import load_windows
from marineguard_pipeline.traffic.field import TrafficField

# Mid-ocean is far from every landing, not beyond what is known of them.
_EVERYWHERE_KM = 20_000


def catalogue(work: Reader, training: bool) -> Catalogue:
    """For training it ends where the fault window starts, or a quake would foretell its breaks."""
    if not work.study.sources.earthquakes:
        return Catalogue(EARTHQUAKES.empty(), date.max)
    start, as_of = (
        day and date.fromisoformat(day)
        for day in read_json(work.folder("earthquakes") / "span.json")
    )
    before = Window.load(work.folder("faults")).start if training else as_of + timedelta(days=1)
    return Catalogue(work.read(EARTHQUAKES, "earthquakes"), before, start)


def along_cables(work: Reader, training: bool = False) -> Surroundings:
    """Rasters and ocean cells are the store's, which reach only along the study's cables."""
    sources = work.study.sources
    relief = load_relief(work.folder("relief"))
    runout = work.folder("training_runout" if training else "runout") / "runout.zarr"
    maps = {
        name: Mapped(Outline.load(work.folder(name))) for name in MAPS if getattr(sources, name)
    }
    if sources.landings:
        maps["landings"] = replace(maps["landings"], margin_km=_EVERYWHERE_KM)
    else:
        maps["landings"] = _landings(work, work.read(BRANCHES, "cables"), relief, OUTLINE.empty())
    layers = read_json(work.folder("layers") / "layers.json") if work.study.layers else []
    grid = work.read(TRAFFIC_GRID, "traffic_grid") if sources.ais else TRAFFIC_GRID.empty()
    return Surroundings(
        relief=relief,
        elevation=load_windows(work.folder("bathymetry")),
        flows=Grid(open_lattice(runout).flows_per_year),
        slope=work.study.prior.slope,
        catalogue=catalogue(work, training),
        sediment=_table(work, SEDIMENT, "sediment"),
        ocean=_table(work, OCEAN_CELLS, "ocean"),
        traffic=TrafficField(grid),
        fishing_effort=load_windows(work.folder("fishing_effort"))
        if sources.fishing_effort
        else [],
        maps=maps,
        layers={name: _layer(work.folder("layers") / name) for name in layers},
    )


def along_route(
    work: Reader, around: Surroundings, lines: gpd.GeoDataFrame, points: pd.DataFrame
) -> Surroundings:
    """`around`, for a route anywhere: rasters and ocean cells come from the study's own files."""
    study = work.study
    effort, rasters = study.sources.fishing_effort, whole_rasters(work, around.relief)
    layers = dict(around.layers)
    for name, stored in around.layers.items():
        if not isinstance(stored, Mapped):
            source = study.layers[name]
            layers[name] = [open_grid(path, source.variable) for path in work.local(source.path)]
    if effort:
        typical = read_json(work.folder("fishing_effort") / "typical.json")
        grids = [open_effort(path, effort, typical) for path in work.local(effort.path)]
        around = replace(around, fishing_effort=grids)
    landings = _landings(work, lines, around.relief, around.maps["landings"].outline.points)
    return replace(
        around,
        elevation=rasters.elevation,
        ocean=rasters.ocean_near(points.lon.to_numpy(), points.lat.to_numpy()),
        maps=around.maps | {"landings": landings},
        layers=layers,
        rasters=rasters if study.uses_tokenizer else None,
        tracks=track_sample(work),
    )


def whole_rasters(work: Reader, relief: Relief) -> Rasters:
    bathymetry, ocean = work.study.sources.bathymetry, work.study.sources.ocean

    def ocean_near(lon: Array, lat: Array) -> pd.DataFrame:
        if not ocean:
            return OCEAN_CELLS.empty()
        return read_ocean(work.local(ocean.path), lon, lat, work.as_of, relief)

    grids = [open_elevation(path, bathymetry) for path in work.local(bathymetry.path)]
    return Rasters(grids, ocean_near)


def track_sample(work: Reader) -> TrackSample | None:
    heard = work.study.uses_tokenizer and work.study.sources.ais
    return TrackSample.load(work.folder("tracks")) if heard else None


def _table(work: Reader, table: Table, source: str) -> pd.DataFrame:
    return work.read(table, source) if getattr(work.study.sources, source) else table.empty()


def _layer(folder: Path) -> list[Grid] | Mapped:
    return Mapped(Outline.load(folder)) if OUTLINE.path(folder).exists() else load_windows(folder)


def _landings(
    work: Reader, branches: gpd.GeoDataFrame, relief: Relief, listed: pd.DataFrame
) -> Mapped:
    ends = shore_ends(branches, relief, work.study.sources.cables.accuracy_km)
    return Mapped(Outline(pd.concat([listed, ends]), AREAS.empty()), _EVERYWHERE_KM)
