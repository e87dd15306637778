"""The features of any points. Segments, stations and a user's new route all come through here."""

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.sources import OCEAN_FIELDS
from marineguard_pipeline.features.surroundings import Mapped, Surroundings
from marineguard_pipeline.features.terrain import terrain
from marineguard_pipeline.hazards.slopes import MUD, Slopes
from marineguard_pipeline.sources.grid import sample_mosaic
from marineguard_pipeline.sources.ocean import REACH_CELLS
from marineguard_pipeline.sources.relief import SHORE_KM

FAR_KM, NEAR_KM = 1000.0, 300.0
_SAMPLE_REACH_KM = 10
# Ground that a flow passes this often counts as unstable to the network's physics term.
_UNSTABLE_YEARS = 10
_POINTS_AT_ONCE = 250_000
_COVERED_BY = {
    "bathymetry": "depth_m",
    "sediment": "sediment_class",
    "currents": "current_m_s",
    "earthquakes": "pga_g",
    "tectonic_faults": "tectonic_km",
    "fishing_effort": "fishing_effort",
    "anchorages": "anchorage_km",
    "shipping_lanes": "lane_km",
}


def point_features(around: Surroundings, points: pd.DataFrame) -> pd.DataFrame:
    """One row of `FEATURES` for each row of `lon`, `lat` and `heading_deg`."""
    starts = range(0, len(points), _POINTS_AT_ONCE)
    parts = [points.iloc[start : start + _POINTS_AT_ONCE] for start in starts]
    return pd.concat([_features(around, p) for p in track(parts, "points")], ignore_index=True)


def with_shaking(
    around: Surroundings, points: pd.DataFrame, features: pd.DataFrame
) -> pd.DataFrame:
    """The features again, with all that comes from earthquakes taken from this catalogue."""
    lon, lat = points.lon.to_numpy(), points.lat.to_numpy()
    angle_rad = np.radians(features.slope_deg.to_numpy())
    soil = features.sediment_class.fillna(MUD).to_numpy(int)
    slopes = Slopes(np.nan_to_num(angle_rad), soil, around.slope)
    pga_g, failures_per_year = slopes.history(around.catalogue, lon, lat)
    flows_per_year = around.flows.sample(lon, lat)
    current_m_s = features.current_m_s.fillna(0).to_numpy()
    drained = slopes.susceptibility(slopes.drained_margin_kpa(current_m_s))
    shaken = slopes.susceptibility(slopes.undrained_margin_kpa(np.nan_to_num(pga_g)))
    overrun = -np.expm1(-flows_per_year * _UNSTABLE_YEARS)
    on_seabed = {
        "failures_per_year": failures_per_year,
        "flows_per_year": flows_per_year,
        "drained_instability": drained,
        "instability": np.max([drained, shaken * slopes.mobility, overrun], axis=0),
    }
    recorded = np.isfinite(pga_g)
    return features.assign(
        pga_g=pga_g,
        quakes_per_decade=np.where(recorded, around.catalogue.quakes_per_decade(lon, lat), np.nan),
        covered_earthquakes=recorded,
        **{name: np.where(np.isnan(angle_rad), np.nan, v) for name, v in on_seabed.items()},
    )


def _features(around: Surroundings, points: pd.DataFrame) -> pd.DataFrame:
    lon, lat = points.lon.to_numpy(), points.lat.to_numpy()
    _, sample = Places(around.sediment.lon, around.sediment.lat).nearest(lon, lat, _SAMPLE_REACH_KM)
    ocean = ocean_fields(around.ocean, lon, lat)
    features = pd.DataFrame(
        {
            **terrain(around.elevation, lon, lat, points.heading_deg.to_numpy()),
            "coast_km": around.relief.coast_km(lon, lat, NEAR_KM),
            "sediment_class": np.append(around.sediment.sediment_class, np.nan)[sample],
            **ocean,
            "covered_ocean": np.isfinite(list(ocean.values())).any(axis=0),
            "tectonic_km": around.distance_km("tectonic_faults", lon, lat, FAR_KM),
            "landing_km": around.distance_km("landings", lon, lat, FAR_KM),
            "anchorage_km": around.distance_km("anchorages", lon, lat, NEAR_KM),
            "lane_km": around.distance_km("shipping_lanes", lon, lat, NEAR_KM),
            "fishing_effort": np.maximum(sample_mosaic(around.fishing_effort, lon, lat)[0], 0),
            **around.traffic.at(lon, lat).rename(columns={"ais_covered": "covered_ais"}),
        }
    )
    features["inland_km"] = np.maximum(
        features.inland_km, around.relief.sea_km(lon, lat) - SHORE_KM
    )
    features["coast_km"] = features.coast_km.where(features.depth_m.notna())
    features = with_shaking(around, points, features)
    for source, feature in _COVERED_BY.items():
        features[f"covered_{source}"] = features[feature].notna()
    for name, layer in around.layers.items():
        if isinstance(layer, Mapped):
            features[name] = layer.distance_km(lon, lat, FAR_KM)
        else:
            features[name] = sample_mosaic(layer, lon, lat)[0]
        features[f"covered_{name}"] = features[name].notna()
    return FEATURES.conform(features)


def ocean_fields(cells: pd.DataFrame, lon: Array, lat: Array) -> dict[str, Array]:
    """Each field from the nearest wet cell of the finest grid that has it."""
    fields = {column.name: np.full(len(lon), np.nan) for column in OCEAN_FIELDS}
    for cell_km, grid in cells.groupby("cell_km"):
        _, cell = Places(grid.lon, grid.lat).nearest(lon, lat, REACH_CELLS * cell_km)
        for name, values in fields.items():
            np.copyto(values, np.append(grid[name], np.nan)[cell], where=np.isnan(values))
    return fields
