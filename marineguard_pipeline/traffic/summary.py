"""The gridded summary of all waters: sums for a month, and the months added up."""

import numpy as np
import pandas as pd
from numba import njit

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.schemas.traffic import (
    CELL_SUMS,
    SHIP_CLASSES,
    SHIP_TYPES,
    TRAFFIC_GRID,
)
from marineguard_pipeline.core.study.traffic import TrafficSettings
from marineguard_pipeline.sources.ais.scan import DAY_S
from marineguard_pipeline.traffic.activity import STAY_S, UNDER_WAY_KN, Doing, anchor_drops
from marineguard_pipeline.traffic.cells import AREAS, CELLS
from marineguard_pipeline.traffic.paper_rule import paper_stops
from marineguard_pipeline.traffic.stops import DAY_MARGIN_S
from marineguard_pipeline.traffic.stretches import Builds, Stretch, added, running_sum
from marineguard_pipeline.traffic.tracks import KNOT_M_S, Tracks

SUMS = [column.name for column in CELL_SUMS]
_SUMMED = [
    *("anchored_h", "trawling_h", "under_way_h", "draught_known_h", "draught_m_h"),
    *(f"sailed_{name}_km" for name in SHIP_CLASSES),
    *(f"{name}_h" for name in SHIP_TYPES),
]
_ANCHORED, _TRAWLING, _UNDER_WAY, _DRAUGHT_KNOWN, _DRAUGHT, _BY_CLASS = range(6)
_BY_TYPE = _BY_CLASS + len(SHIP_CLASSES)
# The assumed stay at anchor counts for as much as this many that were seen to begin.
_ASSUMED_STAYS = 5


def cell_sums(
    tracks: Tracks, doing: Indices, counted: Mask, late: Mask, settings: TrafficSettings
) -> pd.DataFrame:
    """Over the legs that begin at a counted fix, by twice the cell, plus 1 for the `late` ones.

    `anchorings` are those seen to begin.
    """
    by_paper = settings.anchoring_rule == "paper"
    drops = _paper_drops(tracks) if by_paper else anchor_drops(tracks, doing)
    drops = drops[counted[drops]]
    legs = np.flatnonzero(counted & tracks.linked & (doing != Doing.MOORED))
    leg, share, lon, lat = _pieces(tracks.lon, tracks.lat, legs, 0.5 / CELLS.per_degree)
    cell = np.append(CELLS.index(lon, lat), CELLS.index(tracks.lon[drops], tracks.lat[drops]))
    row, cells = pd.factorize(2 * cell + late[np.append(leg, drops)])
    sums = np.zeros((len(cells), len(_SUMMED)))
    ships = tracks.reported("draught"), tracks.ship_class(slice(None)), tracks.ship_type
    _add_pieces(row, leg, share, doing, tracks.leg_s, tracks.leg_m, *ships, sums)
    table = pd.DataFrame(sums, pd.Index(cells, name="cell"), _SUMMED, copy=False)
    return table.assign(anchorings=np.bincount(row[len(leg) :], minlength=len(cells)) * 1.0)


@njit(cache=True, nogil=True)
def _pieces(
    lon: Array, lat: Array, legs: Indices, longest_deg: float
) -> tuple[Indices, Array, Array, Array]:
    """Legs cut into short pieces: each one's leg, its share of the leg, and its middle."""
    east, counts = np.empty(len(legs)), np.empty(len(legs), np.int64)
    for i, leg in enumerate(legs):
        east[i] = lon[leg + 1] - lon[leg]
        east[i] -= 360 * np.rint(east[i] / 360)
        counts[i] = int(max(abs(east[i]), abs(lat[leg + 1] - lat[leg])) * (1 / longest_deg)) + 1
    total, piece = counts.sum(), 0
    of, share, x, y = np.empty(total, np.int64), np.empty(total), np.empty(total), np.empty(total)
    for i, leg in enumerate(legs):
        for step in range(counts[i]):
            of[piece], share[piece] = leg, 1 / counts[i]
            along = (step + 0.5) * share[piece]
            x[piece] = lon[leg] + along * east[i]
            y[piece] = lat[leg] + along * (lat[leg + 1] - lat[leg])
            piece += 1
    return of, share, x, y


@njit(cache=True, nogil=True)
def _add_pieces(
    row: Indices,
    legs: Indices,
    share: Array,
    doing: Indices,
    leg_s: Indices,
    leg_m: Array,
    draught_m: Array,
    ship_class: Indices,
    ship_type: Indices,
    sums: Array,
) -> None:
    for i, leg in enumerate(legs):
        cell, hours, kind = row[i], share[i] * leg_s[leg] / 3600, doing[leg]
        if kind == Doing.ANCHORED or kind == Doing.DRAGGING:
            sums[cell, _ANCHORED] += hours
        elif kind == Doing.TRAWLING:
            sums[cell, _TRAWLING] += hours
        elif leg_m[leg] >= UNDER_WAY_KN * KNOT_M_S * leg_s[leg]:
            sums[cell, _UNDER_WAY] += hours
            sums[cell, _BY_CLASS + ship_class[leg]] += share[i] * leg_m[leg] / 1000
        if draught_m[leg] > 0:
            sums[cell, _DRAUGHT_KNOWN] += hours
            sums[cell, _DRAUGHT] += hours * draught_m[leg]
        sums[cell, _BY_TYPE + ship_type[leg]] += hours


def _paper_drops(tracks: Tracks) -> Indices:
    day = tracks.time_s // DAY_S
    drops = [np.empty(0, np.int64)]
    for number in np.unique(day):
        around = abs(tracks.time_s - (number + 0.5) * DAY_S) <= DAY_S / 2 + DAY_MARGIN_S
        first, _ = paper_stops(tracks, around, tracks.linked)
        drops.append(first[day[first] == number])
    return np.concatenate(drops)


def traffic_grid(
    spans: list[Stretch], settings: TrafficSettings, builds: Builds | None = None
) -> pd.DataFrame:
    """`TRAFFIC_GRID`, from what `build_month` wrote."""
    months = dict.fromkeys(span.folder.parent for span in spans)
    areas = (pd.read_parquet(month / "areas.parquet") for month in months)
    heard = added(areas, ["heard_h", "observed_h"])
    sums = running_sum(spans, "cells.parquet", SUMS, builds)
    heard["covered"] = np.round(heard["heard_h"] * 60) >= settings.covered_minutes
    lon, lat = CELLS.centre(sums.index.to_numpy())
    sums = sums.assign(level="cell", lon=lon, lat=lat, area=AREAS.index(lon, lat))
    sums = sums.join(heard, on="area", how="inner")
    if settings.anchoring_rule == "at_anchor":
        sums["anchorings"] = sums["anchored_h"] / _mean_stay_h(sums, settings.typical_stay_h)
    lon, lat = AREAS.centre(heard.index.to_numpy())
    heard = heard.assign(level="area", lon=lon, lat=lat, **dict.fromkeys(SUMS, 0.0))
    return TRAFFIC_GRID.conform(pd.concat([heard, sums]))


def _mean_stay_h(cells: pd.DataFrame, assumed_h: float) -> float:
    """By Little's law. A sample shorter than a stay sees few beginnings, but it sees the hours."""
    # A stay that begins near the end of a sample is too short to be counted.
    watched_h = (
        cells["anchored_h"] * (1 - STAY_S / 3600 / cells["observed_h"]).clip(lower=0)
    ).sum()
    return (watched_h + _ASSUMED_STAYS * assumed_h) / (cells["anchorings"].sum() + _ASSUMED_STAYS)
