"""Parallel cables whose faults follow the seabed's texture, or the shape of tracks, and no more."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter

from benchmarks._planted_graph import planted_graph
from marineguard_pipeline.core.schemas.sources import OCEAN_CELLS
from marineguard_pipeline.core.study.tokenizer import TokenizerSettings
from marineguard_pipeline.core.study.traffic import TrafficSettings
from marineguard_pipeline.features.surroundings import Rasters
from marineguard_pipeline.features.tracks import sample_tracks
from marineguard_pipeline.graph.patches import cut_tiles
from marineguard_pipeline.graph.tracks import link_tracks
from marineguard_pipeline.sources.grid import Grid

CABLES, ALONG, ZONE_NODES, STEP_DEG, APART_DEG = 8, 200, 10, 0.05, 0.4
SETTINGS = TokenizerSettings(size="compact", pretrain_steps=40, track_km=4)
STUDY = SimpleNamespace(tokenizer=SETTINGS, traffic=TrafficSettings())
LON = np.tile((np.arange(ALONG) + 0.5) * STEP_DEG, CABLES)
LAT = np.repeat((np.arange(CABLES) + 0.5) * APART_DEG, ALONG)


def zones(seed):
    """[cables, zones] A third of them are marked."""
    return np.random.default_rng(seed).random((CABLES, ALONG // ZONE_NODES)) < 1 / 3


ROUGH, WEAVING = (zones(seed).repeat(ZONE_NODES) for seed in (1, 2))


def rasters_of(elevation_m, lon, lat):
    grid = Grid(xr.DataArray(elevation_m, {"y": lat, "x": lon}, ("y", "x")))
    return Rasters([grid], lambda lon, lat: OCEAN_CELLS.empty())


def seabed():
    """Rolling hills, with sand waves that leave the mean depth as it was."""
    lon, lat = np.arange(0.005, 10, 0.01), np.arange(0.005, 3.2, 0.01)
    hills = gaussian_filter(np.random.default_rng(0).normal(size=(len(lat), len(lon))), 25)
    rough = zones(1).repeat(40, 0).repeat(50, 1)
    waves = 15 * np.sin(2 * np.pi * (lon + lat[:, None]) / 0.05)
    return rasters_of(-1000 + 150 * hills / hills.std() + rough * waves, lon, lat)


def voyages(lon, lat, weaving, waypoints=48):
    """One at each place, on a random bearing. All are alike in speed, length, type and number."""
    random = np.random.default_rng(3)
    swing = np.where(np.arange(waypoints) // 3 % 2, 0.8, -0.8) * weaving[:, None]
    course = random.uniform(0, 7, (len(lon), 1)) + swing + random.normal(0, 0.05, swing.shape)
    east, north = (0.0005 * part(course).cumsum(1) for part in (np.sin, np.cos))
    ids = np.arange(len(lon))
    rows = pd.DataFrame(
        {
            "episode_id": ids.repeat(waypoints),
            "elapsed_s": np.tile(60.0 * np.arange(waypoints), len(lon)),
            "lon": (lon[:, None] + east - east.mean(1, keepdims=True)).ravel(),
            "lat": (lat[:, None] + north - north.mean(1, keepdims=True)).ravel(),
        }
    ).assign(speed_kn=2.0, course_deg=np.nan, heading_deg=np.nan)
    episodes = pd.DataFrame({"episode_id": ids, "ship_type": "fishing", "per_year": 10.0})
    return sample_tracks(episodes, rows, np.column_stack([lon, lat]))


@cache
def graph_and_fold():
    """The last two cables are held out. The nodes' own features are noise."""
    planted = planted_graph(len(LON), 100)
    graph = replace(
        planted.graph,
        log_prior_rate=np.zeros(len(LON)),
        tiles=cut_tiles(seabed(), LON, LAT, 1.25),
        tracks=link_tracks(voyages(LON, LAT, WEAVING), LON, LAT, STUDY),
    )
    return graph, replace(planted.fold, exposure_km_years=np.ones(len(LON)))


def with_faults_in(marked):
    faults = np.random.default_rng(4).poisson(np.where(marked, 0.6, 0.03))
    return replace(graph_and_fold()[1], faults=faults.astype(float))
