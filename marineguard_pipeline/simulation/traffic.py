"""The long-run traffic off each port, measured on a sample of its voyages."""

from dataclasses import dataclass
from random import Random

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.optimize import nnls

from marineguard_pipeline.core.arrays import Array, ranges
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.simulation.chart import HEARD_KM
from marineguard_pipeline.simulation.fleet import Fleet
from marineguard_pipeline.simulation.legs import columns, motion
from marineguard_pipeline.simulation.ports import CORRIDOR_KM, Port
from marineguard_pipeline.simulation.voyages import TRADES, Skipper, Trade

SAMPLED_VOYAGES = {"working": 200, "local": 60, "harbour": 30}
MAP_KM = HEARD_KM + 10
BLUR_KM = 2
NEAR_SHARE = 3_684_912 / 28_742_816
ELIGIBLE_SHARE = 1_126_438 / 3_684_912
"""The paper's shares: of rows, those near a cable; and of these, those of its vessel types."""


@dataclass(frozen=True)
class Sample:
    """Points along voyages, each standing for so many hours and AIS rows of the mean voyage."""

    at: np.ndarray
    hours: Array
    rows: Array
    kind: np.ndarray
    ais_type: np.ndarray
    length_m: Array


def sample_voyages(port: Port, trade: Trade, seed: int) -> Sample:
    random = Random(f"{seed} {trade} off {port.chart}")
    fleet, count = Fleet(random), SAMPLED_VOYAGES[trade]
    skipper = Skipper(0, port, fleet, random)
    legs = columns([leg for _ in range(count) for leg in skipper.voyage(trade, 0)])
    points = 1 + (abs(legs["run"]) / BLUR_KM).astype(int)
    leg = {name: np.repeat(values, points) for name, values in legs.items()}
    share = np.repeat(1 / points, points)
    done = (ranges(0, points) + 0.5) * share
    return Sample(
        at=motion(leg, done)[0],
        hours=leg["duration_s"] / 3600 * share / count,
        rows=leg["fixes"] * share / count,
        kind=leg["kind"],
        ais_type=np.array([ship.ais_type for ship in fleet.ships])[leg["ship"]],
        length_m=np.array([ship.length_m for ship in fleet.ships])[leg["ship"]],
    )


def trade_mix(ports: list[Port], cables: Places, seed: int) -> list[float]:
    """The share of voyages in each trade that comes nearest to the paper's shares of rows."""
    rows = np.zeros((3, len(TRADES)))
    for port in ports:
        for column, trade in enumerate(TRADES):
            sample = sample_voyages(port, trade, seed)
            near = cables.nearest(*port.chart.lon_lat(sample.at), CORRIDOR_KM)[1] >= 0
            eligible = np.isin(sample.ais_type, [30, 33, *range(70, 90)])
            for row, kept in enumerate([np.ones_like(near), near, near & eligible]):
                rows[row, column] += port.busyness * np.sum(sample.rows * kept)
    wanted = np.array([1, NEAR_SHARE, NEAR_SHARE * ELIGIBLE_SHARE])
    voyages = nnls(rows / wanted[:, None], np.ones(3))[0]
    voyages = np.maximum(voyages, 0.03 * voyages.sum())
    return list(voyages / voyages.sum())


class PortTraffic:
    """Hours per km² of working ships' anchors and trawls, for each voyage of an average port."""

    def __init__(self, port: Port, seed: int) -> None:
        self.chart = port.chart
        sample = sample_voyages(port, "working", seed)
        # An anchor may also be let go under way; a longer ship carries a heavier one.
        anchor_down = np.select(
            [np.isin(sample.kind, ["anchored", "dragging"]), sample.kind == "moored"], [1, 0], 0.4
        )
        edges = np.arange(-MAP_KM - 0.5, MAP_KM + 1)
        self._maps = [
            gaussian_filter(
                np.histogram2d(
                    sample.at.real, sample.at.imag, [edges, edges], weights=sample.hours * weight
                )[0]
                * port.busyness,
                BLUR_KM,
            )
            for weight in (anchor_down * sample.length_m / 150, sample.kind == "trawling")
        ]

    def at(self, lon: Array, lat: Array) -> Array:
        """Anchor hours and trawl hours, [2, points]."""
        at = self.chart.locate(lon, lat)
        cell = [at.real + MAP_KM, at.imag + MAP_KM]
        return np.array([map_coordinates(hours, cell, order=1) for hours in self._maps])
