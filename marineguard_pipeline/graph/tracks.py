"""The pieces of track near any points."""

import numpy as np

from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.features.tracks import TrackSample
from marineguard_pipeline.graph.modalities import Tracks

_MOST_NEAR = 32
_STATION_REACH_KM = 1.0


def link_tracks(sample: TrackSample, lon: Array, lat: Array, study: Study) -> Tracks:
    """Episodes are kept only in the cables' corridor, so far from its middle they are unknown."""
    reach_km = study.tokenizer.track_km
    within_km = max(study.traffic.corridor_km / 2, _STATION_REACH_KM)
    heard = Places(*sample.watched.T).nearest(lon, lat, within_km)[1] >= 0
    places = Places(*sample.middle.T)
    near = np.full((len(lon), _MOST_NEAR), -1, np.int32)
    near_km = np.zeros(near.shape, np.float32)
    away_km, near[heard] = places.several_nearest(lon[heard], lat[heard], _MOST_NEAR, reach_km)
    near_km[heard] = np.nan_to_num(away_km, posinf=0)
    node, token, _ = places.pairs(lon[heard], lat[heard], reach_km)
    per_year = np.bincount(np.flatnonzero(heard)[node], sample.per_year[token], len(lon))
    # Only whole episodes that some node attends to: a short route need not encode them all.
    kept = np.flatnonzero(np.isin(sample.episode, sample.episode[near[near >= 0]]))
    near[near >= 0] = np.searchsorted(kept, near[near >= 0])
    return Tracks(
        near=near,
        near_km=near_km,
        reach_km=reach_km,
        waypoints=sample.waypoints[kept],
        elapsed_s=sample.elapsed_s[kept],
        episode=sample.episode[kept],
        ship_type=sample.ship_type[kept],
        per_year=sample.per_year[kept],
        near_per_year=per_year.astype(np.float32),
        heard=heard,
    )
