"""Episodes and their tokens, from labelled fixes."""

import numpy as np
import pandas as pd

from marineguard_pipeline.core.arrays import Indices, Mask
from marineguard_pipeline.core.schemas.traffic import KINDS
from marineguard_pipeline.sources.ais.archive import Reports, in_order
from marineguard_pipeline.traffic.activity import UNDER_WAY_KN, Doing
from marineguard_pipeline.traffic.paper_rule import SPEED_KN, paper_stops
from marineguard_pipeline.traffic.tracks import (
    JUMP,
    KNOT_M_S,
    Tracks,
    before_each,
    runs,
    ship_columns,
    spread,
)

MAX_TOKENS = 128
_TRANSIT_M = 200.0


def find_episodes(
    fixes: Reports, live_minutes: Indices, gap_minutes: float, end_s: int
) -> tuple[pd.DataFrame, pd.DataFrame, Reports]:
    """The episodes that are over by `end_s`, their tokens, and the fixes of those that are not.

    Fixes come and go in order of ship and time.
    """
    tracks, fate = Tracks.assemble(fixes, gap_minutes)
    whole = (tracks.leg_s > 0) & (tracks.leg_s == tracks.reports["leg_s"])
    going = _still_going(tracks, whole, end_s)
    # A fix whose only leg ends later is alone for now, which makes it look like a jump.
    lone = (fate == JUMP) & (fixes["time_s"] + fixes["leg_s"] >= end_s)
    carried = {name: np.append(tracks.reports[name][going], fixes[name][lone]) for name in fixes}
    first, last, kind = _spans(tracks, whole & ~going, live_minutes)
    middle, fix_count = (first + last) // 2, last + 1 - first
    metres = before_each(np.rint(tracks.leg_m * 100)) / 100
    tenths = np.append(0, np.cumsum(tracks.reports["sog"], dtype=np.int64))
    episodes = pd.DataFrame(
        {
            "episode_id": np.arange(len(first)),
            "mmsi": tracks.reports["mmsi"][first],
            "kind": pd.array(KINDS, "str")[kind],
            "start": tracks.time_s[first].astype("M8[s]"),
            "end": tracks.time_s[last].astype("M8[s]"),
            "lon": tracks.lon[middle],
            "lat": tracks.lat[middle],
            **ship_columns(tracks, middle),
            "fixes": fix_count,
            "distance_km": np.round((metres[last] - metres[first]) / 1000, 5),
            "speed_kn": (tenths[last + 1] - tenths[first]) / fix_count / 10,
        }
    )
    taken = np.minimum(fix_count, MAX_TOKENS)
    of = np.repeat(np.arange(len(first)), taken)
    step = ((fix_count - 1) / (taken - 1))[of]
    rows = first[of] + np.rint(spread(np.zeros_like(taken), taken) * step).astype(np.int64)
    tokens = {
        "episode_id": of,
        "elapsed_s": tracks.time_s[rows] - tracks.time_s[first][of],
        "lon": tracks.lon[rows],
        "lat": tracks.lat[rows],
        "speed_kn": tracks.speed_kn[rows],
        "course_deg": tracks.reported("cog", rows),
        "heading_deg": tracks.reported("heading", rows),
    }
    return episodes, pd.DataFrame(tokens, copy=False), in_order(carried)


def _still_going(tracks: Tracks, whole: Mask, end_s: int) -> Mask:
    """Of each track that goes on after `end_s`, the fixes from the last that no episode spans."""
    doing = tracks.reports["doing"]
    label = np.where(doing == Doing.MOORED, np.int8(Doing.ANCHORED), doing)
    slow = _may_stop_by_paper(tracks) & (tracks.speed_kn < SPEED_KN)
    follows_on = (label == np.roll(label, 1)) | (slow & np.roll(slow, 1))
    breaks = np.flatnonzero(~(follows_on & np.roll(whole & tracks.linked, 1)))
    last = np.flatnonzero(tracks.time_s + tracks.reports["leg_s"] >= end_s)
    going = np.zeros(len(tracks), bool)
    going[spread(breaks[np.searchsorted(breaks, last, "right") - 1], last + 1)] = True
    return going


def _may_stop_by_paper(tracks: Tracks) -> Mask:
    return tracks.of_paper_type & (tracks.reports["inside"] > 0)


def _spans(tracks: Tracks, whole: Mask, live_minutes: Indices) -> tuple[Indices, Indices, Indices]:
    """First fix, last fix and kind, in order of ship and time."""
    time_s = tracks.time_s
    doing = np.where(whole, tracks.reports["doing"], np.int8(Doing.NOTHING))
    spans: list[tuple[Indices, Indices, Indices | int]] = [
        (*runs(doing == kind), kind) for kind in (Doing.DRAGGING, Doing.TRAWLING, Doing.SLOWDOWN)
    ]

    # Each day of a stop was judged on its own; the whole is what it was for most of the time.
    first, last = runs((doing == Doing.ANCHORED) | (doing == Doing.MOORED))
    anchored_s = before_each(tracks.leg_s * (doing == Doing.ANCHORED))
    mostly = 2 * (anchored_s[last] - anchored_s[first]) > time_s[last] - time_s[first]
    spans.append((first, last, np.where(mostly, Doing.ANCHORED, Doing.MOORED)))

    first, last = runs(doing == Doing.TRANSIT)
    metres = before_each(tracks.leg_m)
    least_m = np.maximum(_TRANSIT_M, UNDER_WAY_KN * KNOT_M_S * (time_s[last] - time_s[first]))
    sailed = metres[last] - metres[first] >= least_m
    spans.append((first[sailed], last[sailed], Doing.TRANSIT))

    # A ship has not gone dark if nobody was listening.
    first = np.flatnonzero(doing == Doing.GAP)
    lost, back = (np.searchsorted(live_minutes, time_s[fix] // 60) for fix in (first, first + 1))
    first = first[(back - lost) * 60 >= tracks.leg_s[first] / 2]
    spans.append((first, first + 1, Doing.GAP))

    eligible = _may_stop_by_paper(tracks)
    spans.append((*paper_stops(tracks, eligible, whole & tracks.linked), KINDS.index("paper_stop")))
    first, last, kind = np.hstack([np.broadcast_arrays(*span) for span in spans]).astype(np.int64)
    order = np.lexsort((kind, time_s[first], tracks.reports["mmsi"][first]))
    return first[order], last[order], kind[order]
