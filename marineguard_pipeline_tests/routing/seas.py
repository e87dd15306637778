"""Made-up seas, and routes over them with no store."""

import geopandas as gpd
import numpy as np
import xarray as xr

from marineguard_pipeline.core.geodesy import distance_km
from marineguard_pipeline.core.study.routing import Corridor, RoutingSettings
from marineguard_pipeline.routing.frame import direct_km
from marineguard_pipeline.routing.limits import Limits
from marineguard_pipeline.routing.passage import find_passage
from marineguard_pipeline.routing.router import Router
from marineguard_pipeline.sources.grid import Grid

REGION = np.linspace(-4, 4, 401), np.linspace(-3, 3, 301)
GLOBE = np.arange(-180.0, 180), np.arange(-90.0, 91)


def limits_of(elevation_m, exclusions=None, axes=REGION, steepest_deg=90):
    lon, lat = np.meshgrid(*axes)
    values = np.broadcast_to(elevation_m(lon, lat), lon.shape).astype("f4")
    grid = Grid(xr.DataArray(values, {"y": axes[1], "x": axes[0]}, ("y", "x")))
    shapes = (
        gpd.GeoSeries(exclusions or [], crs=4326) if not hasattr(exclusions, "crs") else exclusions
    )
    return Limits([grid], shapes, steepest_deg)


def deep(lon, lat):
    return -3000


def island(at_lon, at_lat, radius_km):
    return lambda lon, lat: np.where(distance_km(lon, lat, at_lon, at_lat) < radius_km, 20, -20)


def corridor_of(start, end, **keys):
    return Corridor.model_validate({"name": "Test", "from": start, "to": end, **keys})


def router_of(limits, start=(0, -1), end=(0, 1), spacing_km=None):
    spacing_km = spacing_km or min(100, direct_km(corridor_of(start, end)) / 100)
    corridor = corridor_of(start, end, spacing_km=spacing_km)
    return Router(find_passage(corridor, limits, RoutingSettings()), limits, 25)


def along(line, step_km=0.02):
    return line.points(step_km)
