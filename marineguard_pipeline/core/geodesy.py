"""Distances and positions on the Earth. Every function takes the short way round 180°.

Lengths along a cable are geodesics on WGS 84. Searches for what is near use a sphere, which is
within 0.6% of that and lets a k-d tree do the work.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Geod

from marineguard_pipeline.core.arrays import Array

WGS84 = Geod(ellps="WGS84")
EARTH_RADIUS_KM = 6371.0088
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


def wrap_lon(lon: ArrayLike) -> Array:
    """Longitudes, or differences between them, in [-180, 180). Those in range stay bit for bit."""
    degrees = np.asarray(lon, dtype=float)
    return degrees - 360 * np.floor((degrees + 180) / 360)


def to_xyz_km(lon: ArrayLike, lat: ArrayLike) -> Array:
    """Earth-centred coordinates on the sphere, [..., 3]."""
    lam, phi = np.radians(np.asarray(lon, dtype=float)), np.radians(np.asarray(lat, dtype=float))
    parallel_km = EARTH_RADIUS_KM * np.cos(phi)
    return np.stack(
        [parallel_km * np.cos(lam), parallel_km * np.sin(lam), EARTH_RADIUS_KM * np.sin(phi)], -1
    )


def to_lon_lat(xyz: Array) -> tuple[Array, Array]:
    """The inverse of `to_xyz_km`, for vectors of any length."""
    x, y, z = np.moveaxis(xyz, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def chord_km(surface_km: ArrayLike) -> Array:
    half_angle = np.minimum(np.asarray(surface_km) / (2 * EARTH_RADIUS_KM), np.pi / 2)
    return 2 * EARTH_RADIUS_KM * np.sin(half_angle)


def arc_km(straight_km: ArrayLike) -> Array:
    half_chord = np.minimum(np.asarray(straight_km) / (2 * EARTH_RADIUS_KM), 1)
    return 2 * EARTH_RADIUS_KM * np.arcsin(half_chord)


def distance_km(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> Array:
    """Great-circle distance."""
    return arc_km(np.linalg.norm(to_xyz_km(lon1, lat1) - to_xyz_km(lon2, lat2), axis=-1))


@dataclass(frozen=True)
class Polyline:
    """Vertices joined by geodesics, addressed by kilometre point."""

    lon: Array
    lat: Array
    kp_km: Array
    azimuth_deg: Array
    """Of each leg, where it starts."""

    @classmethod
    def through(cls, lon: ArrayLike, lat: ArrayLike) -> "Polyline":
        lon, lat = wrap_lon(lon), np.asarray(lat, dtype=float)
        azimuth_deg, _, leg_m = WGS84.inv(lon[:-1], lat[:-1], lon[1:], lat[1:])
        return cls(lon, lat, np.concatenate([[0], np.cumsum(leg_m) / 1000]), azimuth_deg)

    @property
    def length_km(self) -> float:
        return float(self.kp_km[-1])

    def at(self, kp_km: Array) -> tuple[Array, Array, Array]:
        """Longitude, latitude and heading in degrees at each kilometre point."""
        leg = np.clip(np.searchsorted(self.kp_km, kp_km, "right") - 1, 0, len(self.lon) - 2)
        lon, lat, heading_deg = WGS84.fwd(
            self.lon[leg],
            self.lat[leg],
            self.azimuth_deg[leg],
            (kp_km - self.kp_km[leg]) * 1000,
            return_back_azimuth=False,
        )
        return wrap_lon(lon), np.asarray(lat), np.asarray(heading_deg)

    def points(self, longest_km: float) -> tuple[Array, Array]:
        """Longitudes and latitudes from end to end, at equal steps no longer than that."""
        return self.at(self.cuts_km(longest_km))[:2]

    def cuts_km(self, longest_km: float) -> Array:
        """Kilometre points that cut the line into the fewest equal pieces no longer than that."""
        pieces = max(1, int(np.ceil(self.length_km / longest_km - 1e-9)))
        return np.linspace(0, self.length_km, pieces + 1)
