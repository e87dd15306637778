"""A grid on a globe that is turned to put a corridor on its equator.

So 180° and the poles are nowhere special, and cells near the corridor are close to square.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.arrays import Array, Indices
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.core.geodesy import EARTH_RADIUS_KM, distance_km, to_lon_lat, to_xyz_km
from marineguard_pipeline.core.study.routing import Corridor

MAX_CELLS = limits.ROUTING_CELLS.most
_NEAREST_ENDS_KM, _FARTHEST_ENDS_KM = 0.5, 19_900
# Beyond this, cells are too narrow to be of use.
_WIDEST_RAD = np.radians(75)


@dataclass(frozen=True)
class Frame:
    axes: Array
    """[3, 3] Unit vectors: to the corridor's middle, along it, and to the turned pole."""
    spacing_km: float
    shape: tuple[int, int]
    """Rows across the corridor and columns along it. The middle cell is the corridor's middle."""

    @classmethod
    def around(cls, corridor: Corridor, reach_km: float, spacing_km: float) -> "Frame":
        """Holds every route between the ends that is at most `reach_km` long."""
        sides_km = _sides_km(corridor, reach_km)
        if (cells := sides_km.prod() / spacing_km**2) > MAX_CELLS:
            fitting_km = 1.1 * spacing_for(corridor, reach_km, MAX_CELLS)
            raise InputError(
                f"{corridor.name}: a spacing of {spacing_km:g} km would make {cells:,.0f} cells; "
                f"the limit is {MAX_CELLS:,}. Set the spacing to {figure(fitting_km, 2)} km."
            )
        start, end = to_xyz_km(*end_points(corridor))
        axes = np.array([start + end, end - start, np.cross(start, end)])
        rows, columns = (2 * np.ceil(sides_km / spacing_km / 2).astype(int) + 1).tolist()
        return cls(axes / np.linalg.norm(axes, axis=1, keepdims=True), spacing_km, (rows, columns))

    @property
    def step_rad(self) -> float:
        return self.spacing_km / EARTH_RADIUS_KM

    @property
    def widths(self) -> Array:
        """[rows] The width of a cell over its height."""
        return np.cos((np.arange(self.shape[0]) - self.shape[0] // 2) * self.step_rad)

    def lon_lat(self, row: ArrayLike, column: ArrayLike) -> tuple[Array, Array]:
        along, across = (
            np.degrees((np.asarray(index) - size // 2) * self.step_rad)
            for index, size in ((column, self.shape[1]), (row, self.shape[0]))
        )
        return to_lon_lat(to_xyz_km(along, across) @ self.axes)

    def locate(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Array, Array]:
        """Fractional row and column, which may lie outside the grid."""
        along, across = np.radians(to_lon_lat(to_xyz_km(lon, lat) @ self.axes.T)) / self.step_rad
        return across + self.shape[0] // 2, along + self.shape[1] // 2

    def cell(self, lon: ArrayLike, lat: ArrayLike) -> tuple[Indices, Indices]:
        row, column = np.rint(self.locate(lon, lat)).astype(int)
        return np.clip(row, 0, self.shape[0] - 1), np.clip(column, 0, self.shape[1] - 1)


def end_points(corridor: Corridor) -> tuple[Array, Array]:
    """Longitudes and latitudes of the start and the end."""
    lat, lon = np.transpose([corridor.start, corridor.end])
    return lon, lat


def direct_km(corridor: Corridor) -> float:
    lon, lat = end_points(corridor)
    apart_km = float(distance_km(lon[0], lat[0], lon[1], lat[1]))
    if not _NEAREST_ENDS_KM <= apart_km <= _FARTHEST_ENDS_KM:
        raise InputError(
            f"{corridor.name}: the ends are {apart_km:,.1f} km apart. Give ends from "
            f"{_NEAREST_ENDS_KM} to {_FARTHEST_ENDS_KM:,} km apart."
        )
    return apart_km


def spacing_for(corridor: Corridor, reach_km: float, cells: float) -> float:
    return float(np.sqrt(_sides_km(corridor, reach_km).prod() / cells))


def _sides_km(corridor: Corridor, reach_km: float) -> Array:
    """Across and along the spherical ellipse whose foci are the ends."""
    major, focal = np.array([reach_km, direct_km(corridor)]) / 2 / EARTH_RADIUS_KM
    if major >= np.pi / 2:
        return 2 * EARTH_RADIUS_KM * np.array([_WIDEST_RAD, np.pi])
    minor = np.arccos(np.cos(major) / np.cos(focal))
    return 2 * EARTH_RADIUS_KM * np.array([min(minor, _WIDEST_RAD), major])
