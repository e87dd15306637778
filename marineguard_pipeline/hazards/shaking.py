"""What an earthquake catalogue says about any place."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import ndtr

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.nearby import Extent, Places
from marineguard_pipeline.hazards import ground_motion

RECURRENCE_MAGNITUDE, _RECURRENCE_KM = 4.0, 100.0
# In an aftershock zone, each point has thousands of events in range.
_POINTS_AT_ONCE = 4096
# Fewer events do not show when a record starts and ends. It is taken to run from the first of them
# to the cut, and for this long at least.
_DENSE_EVENTS, _SPARSE_YEARS = 200, 10


class Catalogue:
    def __init__(self, events: pd.DataFrame, before: date, start: date | None = None) -> None:
        days = events.time.to_numpy().astype("datetime64[D]")
        self.events = events[
            (days < np.datetime64(before)) & (days >= np.datetime64(start or date.min))
        ]
        self.years = _years_of_record(self.events.time, before, start)
        self._extent = Extent.around(self.events.lon, self.events.lat)

    def covers(self, lon: Array, lat: Array) -> Mask:
        return self._extent.holds(lon, lat, ground_motion.MAX_DISTANCE_KM)

    def at_least(self, magnitude: float) -> pd.DataFrame:
        return self.events[self.events.magnitude >= magnitude].reset_index(drop=True)

    def quakes_per_decade(self, lon: Array, lat: Array) -> Array:
        felt = self.at_least(RECURRENCE_MAGNITUDE)
        return Places(felt.lon, felt.lat).count(lon, lat, _RECURRENCE_KM) * 10 / self.years

    def shaking(
        self, lon: Array, lat: Array, vs30_m_s: Array, limit_g: Array
    ) -> tuple[Array, Array]:
        """The strongest median PGA on record, and how many times a year PGA passes `limit_g`."""
        strongest_g, passes = np.zeros(len(lon)), np.zeros(len(lon))
        strong = self.at_least(ground_motion.MIN_MAGNITUDE)
        for point, _, pga_g in motions(strong, lon, lat, vs30_m_s, ground_motion.MAX_DISTANCE_KM):
            np.maximum.at(strongest_g, point, pga_g)
            np.add.at(
                passes, point, ndtr(np.log(pga_g / limit_g[point]) / ground_motion.LOG_SCATTER)
            )
        return strongest_g, passes / self.years


def _years_of_record(times: pd.Series, before: date, start: date | None) -> float:
    if start:
        days = float((before - start).days)
    elif len(times) >= _DENSE_EVENTS:
        # Not first to last: one historic event would thin out all the modern ones.
        days = (times.quantile(0.99) - times.quantile(0.01)) / pd.Timedelta(days=0.98)
    else:
        first = times.min().date() if len(times) else before
        days = max((before - first).days, _SPARSE_YEARS * 365.25)
    return max(days / 365.25, 1 / 12)


def motions(
    events: pd.DataFrame, lon: Array, lat: Array, vs30_m_s: Array, within_km: float
) -> Iterator[tuple[Indices, Indices, Array]]:
    """Point, event and median PGA of each pair in range; all of a point's pairs come together.

    The epicentre stands for the rupture, and greater earthquakes shake as the model's greatest.
    """
    epicentres = Places(events.lon, events.lat)
    magnitude = np.minimum(events.magnitude.to_numpy(), ground_motion.MAX_MAGNITUDE)
    for start in range(0, len(lon), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        point, event, away_km = epicentres.pairs(lon[part], lat[part], within_km)
        point = point + start
        yield point, event, ground_motion.pga_g(magnitude[event], away_km, vs30_m_s[point])
