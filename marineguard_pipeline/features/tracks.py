"""A weighted sample of the episodes at each place, as sequences that say nothing of where they are.

A few episodes of each kind stand for all in their cell, so the sample does not grow with the years
of AIS, and a rare drag is not lost among the transits.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.geodesy import KM_PER_DEGREE, wrap_lon
from marineguard_pipeline.core.schemas.traffic import EPISODES, SHIP_TYPES, TOKENS
from marineguard_pipeline.traffic.field import HOURS_PER_YEAR, TrafficField

SEGMENT_WAYPOINTS = 32
_EPISODE_COLUMNS = ["episode_id", "mmsi", "kind", "start", "end", "lon", "lat", "ship_type"]
_EPISODES_PER_CELL = 4
_CELLS_PER_REACH = 2
# Steps of this length are a ship's swing at anchor; shorter ones are the receiver's noise.
_STEP_M = 50


@dataclass(frozen=True)
class TrackSample:
    """The first five arrays are those of `graph.modalities.Tracks`."""

    waypoints: Array
    elapsed_s: Array
    episode: Indices
    ship_type: Indices
    per_year: Array
    middle: Array
    """[segments, 2] Longitude and latitude."""
    watched: Array
    """[stations, 2] The places along the cables where AIS was heard."""

    def save(self, folder: Path) -> None:
        for name, values in vars(self).items():
            np.save(folder / f"{name}.npy", values, allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> "TrackSample":
        return cls(*(np.load(folder / f"{part.name}.npy", mmap_mode="r") for part in fields(cls)))


def read_episodes(paths: Iterable[Path]) -> Iterator[pd.DataFrame]:
    """`EPISODES` files in parts, so that memory does not grow with them."""
    yield EPISODES.empty()[_EPISODE_COLUMNS]
    for path in paths:
        with pq.ParquetFile(path) as file:
            for rows in file.iter_batches(500_000, None, _EPISODE_COLUMNS):
                yield rows.to_pandas()


def choose_episodes(
    parts: Iterable[pd.DataFrame], traffic: TrafficField, as_of: date, reach_km: float
) -> pd.DataFrame:
    """Some of the episodes, each with the episodes `per_year` that it stands for."""
    kept: list[pd.DataFrame] = []
    for part in parts:
        # What a ship is seen to do on the last day can depend on the day after.
        listed = part[(part.end < pd.Timestamp(as_of)) & (part.kind != "paper_stop")]
        listed = listed.reset_index(drop=True)
        heard = traffic.at(listed.lon, listed.lat)
        known = listed.assign(per_year=HOURS_PER_YEAR / heard.ais_observed_h)[heard.ais_covered]
        kept = [_thinned(pd.concat([*kept, known], ignore_index=True), reach_km)]
    return kept[0]


def _thinned(episodes: pd.DataFrame, reach_km: float) -> pd.DataFrame:
    # By a hash, so that the choice is blind, and is the same in whatever parts they come.
    luck = pd.util.hash_pandas_object(episodes[["mmsi", "start"]], index=False)
    episodes = episodes.iloc[np.lexsort([episodes.episode_id.to_numpy(), luck.to_numpy()])]
    cell_deg = reach_km / _CELLS_PER_REACH / KM_PER_DEGREE
    row = episodes.lat // cell_deg
    column = episodes.lon * np.cos(np.radians((row + 0.5) * cell_deg)) // cell_deg
    alike = episodes.groupby([row, column, episodes.kind]).per_year
    each = alike.transform("sum") / alike.transform("size").clip(upper=_EPISODES_PER_CELL)
    return episodes.assign(per_year=each)[alike.cumcount() < _EPISODES_PER_CELL]


def read_waypoints(path: Path, chosen: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `TOKENS` file that belong to these episodes."""
    wanted = [("episode_id", "in", chosen.episode_id.to_numpy())]
    return pq.read_table(path, filters=wanted).to_pandas() if len(chosen) else TOKENS.empty()


def sample_tracks(chosen: pd.DataFrame, waypoints: pd.DataFrame, watched: Array) -> TrackSample:
    episode = pd.Index(chosen.episode_id).get_indexer(waypoints.episode_id)
    order = np.argsort(episode, kind="stable")
    episode, waypoints = episode[order], waypoints.iloc[order]
    along = np.arange(len(episode)) - np.searchsorted(episode, episode)
    place = along % SEGMENT_WAYPOINTS
    segment, first = np.cumsum(place == 0) - 1, np.flatnonzero(place == 0)
    features = _waypoint_features(waypoints, along)
    laid = np.zeros((len(first), SEGMENT_WAYPOINTS, features.shape[1]), np.float16)
    elapsed_s = np.full(laid.shape[:2], np.nan, np.float32)
    laid[segment, place], elapsed_s[segment, place] = features, waypoints.elapsed_s
    lengths, of = np.bincount(segment), episode[first]
    share = lengths / np.bincount(episode)[of]
    return TrackSample(
        waypoints=laid,
        elapsed_s=elapsed_s,
        episode=of,
        ship_type=pd.Index(SHIP_TYPES).get_indexer(pd.Index(chosen.ship_type))[of],
        per_year=(chosen.per_year.to_numpy()[of] * share).astype(np.float32),
        middle=waypoints[["lon", "lat"]].to_numpy()[first + lengths // 2],
        watched=watched,
    )


def _waypoint_features(waypoints: pd.DataFrame, along: Indices) -> Array:
    """[waypoints, 8] Of order one: the step from the waypoint before, and how the ship moved."""

    def change(values: Array, least_along: int = 1) -> Array:
        return np.where(along >= least_along, values - np.roll(values, 1), 0)

    lon, lat = waypoints.lon.to_numpy(), waypoints.lat.to_numpy()
    east_m = wrap_lon(change(lon)) * np.cos(np.radians(lat)) * KM_PER_DEGREE * 1000
    north_m = change(lat) * KM_PER_DEGREE * 1000
    turn_rad = change(np.arctan2(east_m, north_m), least_along=2)
    # A ship that drags its anchor goes stern first.
    ahead = np.cos(np.radians(waypoints.heading_deg - waypoints.course_deg).to_numpy())
    return np.column_stack(
        [
            np.arcsinh(east_m / _STEP_M) / 3,
            np.arcsinh(north_m / _STEP_M) / 3,
            np.log1p(change(waypoints.elapsed_s.to_numpy()) / 60) - 1,
            np.arcsinh(waypoints.speed_kn) - 1.5,
            np.sin(turn_rad),
            np.abs(wrap_lon(np.degrees(turn_rad))) / 90,
            np.nan_to_num(ahead),
            np.isnan(ahead),
        ]
    )
