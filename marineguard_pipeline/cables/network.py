"""A study's cables as branches, segments and stations."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array

from marineguard_pipeline.cables.basins import basin_of
from marineguard_pipeline.cables.branches import join_parts
from marineguard_pipeline.core import limits
from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.core.schemas.cables import BRANCHES, NOT_ASSESSED, SEGMENTS, STATIONS
from marineguard_pipeline.sources.relief import SHORE_KM, Relief

STATION_KM = 1.0


@dataclass(frozen=True)
class Network:
    branches: gpd.GeoDataFrame
    segments: pd.DataFrame
    stations: pd.DataFrame

    def save(self, folder: Path) -> None:
        BRANCHES.write(self.branches, folder)
        SEGMENTS.write(self.segments, folder)
        STATIONS.write(self.stations, folder)

    @classmethod
    def load(cls, folder: Path) -> "Network":
        return cls(BRANCHES.read(folder), SEGMENTS.read(folder), STATIONS.read(folder))

    def per_segment(self, column: str) -> pd.Series:
        """A column of the branches, with a row for each segment."""
        return self.branches[column].iloc[self.segments.branch_id].reset_index(drop=True)

    @cached_property
    def overlap_km(self) -> csr_array:
        """[segments, stations] The length that they share: it turns rates per km into totals."""
        starts_km = np.r_[0, np.cumsum(self.branches.length_km)]
        segment_km, station_km = (
            (starts_km[table.branch_id] + table.kp_km - table.length_km / 2).to_numpy()
            for table in (self.segments, self.stations)
        )
        cuts_km = np.unique(np.r_[segment_km, station_km, starts_km[-1]])
        middle_km, piece_km = (cuts_km[1:] + cuts_km[:-1]) / 2, np.diff(cuts_km)
        # Where two cuts should coincide, rounding leaves a sliver.
        real = piece_km > 1e-7
        segment, station = (
            np.searchsorted(begins, middle_km[real]) - 1 for begins in (segment_km, station_km)
        )
        shape = len(self.segments), len(self.stations)
        return csr_array((piece_km[real], (segment, station)), shape=shape)

    def mean_per_segment(self, at_stations: np.ndarray) -> Array:
        return (self.overlap_km @ at_stations.astype(float)) / self.overlap_km.sum(axis=1)


def respace(network: Network, spacing_km: float, file: str) -> Network:
    """The same branches and stations, in other segments."""
    _refuse_unworkable(network.branches.length_km.sum(), spacing_km, file)
    return _segmented(network.branches, network.stations, spacing_km)


def shore_reach_km(accuracy_km: float) -> float:
    """How far inland a line may be drawn and still be a shore end."""
    return SHORE_KM + 2 * accuracy_km


def route_of(line: shapely.LineString) -> Polyline:
    return Polyline.through(*shapely.get_coordinates(line).T)


def lay_out(
    lines: gpd.GeoDataFrame, relief: Relief, spacing_km: float, accuracy_km: float, file: str
) -> tuple[Network, pd.DataFrame]:
    """The network, and the branches left out of it because no part of them is at sea."""
    branches = join_parts(lines)
    _refuse_unworkable(branches.length_km.sum(), spacing_km, file)
    stations = _cut(branches, STATION_KM)
    sea_km = relief.sea_km(stations.lon.to_numpy(), stations.lat.to_numpy())
    at_sea = (
        pd.Series(sea_km).groupby(stations.branch_id).min() <= shore_reach_km(accuracy_km)
    ).to_numpy()
    if not at_sea.any():
        raise InputError(
            f"{file}: no line comes within {sea_km.min():,.0f} km of the sea. Are latitude and "
            "longitude swapped, or is a sign missing?"
        )
    first_station = stations.groupby("branch_id")[["lon", "lat"]].first()
    inland = branches.join(first_station)[~at_sea].assign(reason="inland")
    stations = stations[at_sea[stations.branch_id]]
    stations = stations.assign(branch_id=(np.cumsum(at_sea) - 1)[stations.branch_id])
    branches = BRANCHES.conform(branches[at_sea].assign(branch_id=np.arange(at_sea.sum())))
    return _segmented(branches, stations, spacing_km), NOT_ASSESSED.conform(inland)


def _segmented(branches: gpd.GeoDataFrame, stations: pd.DataFrame, spacing_km: float) -> Network:
    segments = _segments(branches, spacing_km)
    stations = stations.assign(segment_id=_holding_segment(segments, stations))
    return Network(branches, segments, STATIONS.conform(stations))


def _refuse_unworkable(length_km: float, spacing_km: float, file: str) -> None:
    if length_km < 1e-3:
        raise InputError(f"{file} holds a single point. A cable needs two positions or more.")
    limits.CABLE_KM.check(length_km, file)
    fitting_km = 1.1 * length_km / limits.SEGMENTS.most
    limits.SEGMENTS.check(length_km / spacing_km, file, f"Set the spacing to {fitting_km:.2g} km")


def _cut(branches: gpd.GeoDataFrame, longest_km: float) -> pd.DataFrame:
    pieces = []
    for branch_id, route in enumerate(map(route_of, branches.geometry)):
        cuts_km = route.cuts_km(longest_km)
        kp_km = (cuts_km[1:] + cuts_km[:-1]) / 2
        pieces.append([np.full(len(kp_km), branch_id), kp_km, np.diff(cuts_km), *route.at(kp_km)])
    names = ("branch_id", "kp_km", "length_km", "lon", "lat", "heading_deg")
    columns = map(np.concatenate, zip(*pieces, strict=True))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _segments(branches: gpd.GeoDataFrame, spacing_km: float) -> pd.DataFrame:
    segments = _cut(branches, spacing_km).join(branches[["cable", "branch"]], on="branch_id")
    basin = basin_of(segments.lon.to_numpy(), segments.lat.to_numpy())
    return SEGMENTS.conform(segments.assign(segment_id=segments.index, basin=basin))


def _holding_segment(segments: pd.DataFrame, stations: pd.DataFrame) -> Indices:
    first = segments.drop_duplicates("branch_id").iloc[stations.branch_id]
    along = stations.kp_km.to_numpy() // first.length_km.to_numpy()
    return first.segment_id.to_numpy() + along.astype(int)
