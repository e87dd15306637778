"""The change report: two registers side by side, as ranges of kilometre points."""

import numpy as np
import pandas as pd

from marineguard_pipeline.core.schemas.changes import CHANGES, DRIVER_RATES, DRIVERS
from marineguard_pipeline.risk.drivers import Edition, rows_among
from marineguard_pipeline.risk.ranges import kp_ranges, run_numbers, with_kp_ends

_LEAST_CHANGE = 0.01
# A network's single-precision scores differ by less than this from one processor to another.
_NOISE = 1e-5
_BRANCH = ["cable", "branch"]
_SUMMED = ["before_per_year", "after_per_year", *DRIVER_RATES]


def same_register(before: Edition, after: Edition) -> bool:
    row = rows_among(after.segments, before.segments)
    if len(row) != len(before.segments) or (row < 0).any():
        return False
    rates = after.segments.faults_per_year, before.segments.faults_per_year.iloc[row]
    return np.allclose(*rates, rtol=_NOISE, atol=0)


def change_report(before: Edition, after: Edition, drivers: pd.DataFrame) -> pd.DataFrame:
    """`CHANGES`. `drivers` has the parts of hazard and coverage for each of today's segments."""
    old = with_kp_ends(before.segments).rename(columns={"faults_per_year": "before_per_year"})
    new = with_kp_ends(after.segments).rename(columns={"faults_per_year": "after_per_year"})
    new = new.join(drivers)
    branches = _altered_branches(before, after, old, new)
    row = rows_among(after.segments, before.segments)
    new = new.assign(before_per_year=old.before_per_year.to_numpy()[row], route_per_year=0.0)
    kept = new[~pd.MultiIndex.from_frame(new[_BRANCH]).isin(branches.index)]
    rows = _described(pd.concat([_moved_ranges(kept), branches.reset_index()], ignore_index=True))
    largest_first = np.argsort(-rows.change_per_year.abs().to_numpy(), kind="stable")
    return CHANGES.conform(rows.iloc[largest_first])


def _moved_ranges(segments: pd.DataFrame) -> pd.DataFrame:
    segments = _described(segments)
    change = segments.change_per_year
    moved = segments[(change != 0) & (change.abs() >= _LEAST_CHANGE * segments.before_per_year)]
    moved = moved.assign(change=np.where(moved.change_per_year > 0, "rose", "fell"))
    run = run_numbers(moved, "change", "main_driver")
    sums = moved.groupby(run).agg(dict.fromkeys(_SUMMED, "sum") | {"change": "first"})
    return kp_ranges(moved, run).join(sums)


def _altered_branches(
    before: Edition, after: Edition, old: pd.DataFrame, new: pd.DataFrame
) -> pd.DataFrame:
    """A row for each branch whose segments are not the same ones in both registers."""
    was = old.groupby(_BRANCH).agg({"before_per_year": "sum", "to_kp_km": "max"})
    sums = dict.fromkeys(["after_per_year", "hazard_per_year", "coverage_per_year"], "sum")
    branches = new.groupby(_BRANCH).agg(sums | {"to_kp_km": "max"}).combine_first(was)
    fates = {
        "new": branches.before_per_year.isna(),
        "gone": branches.after_per_year.isna(),
        # Stations lie where they do whatever the spacing, so only another line moves them.
        "rerouted": branches.index.isin(_unmatched(before.stations, after.stations)),
        "recut": branches.index.isin(_unmatched(before.segments, after.segments)),
    }
    change = np.select(list(fates.values()), list(fates), "")
    branches = branches.fillna(0.0).assign(change=change, from_kp_km=0.0)[change != ""]
    routed = branches.change != "recut"
    branches.loc[routed, ["hazard_per_year", "coverage_per_year"]] = 0.0
    route = (branches.after_per_year - branches.before_per_year).where(routed, 0.0)
    return branches.assign(route_per_year=route)


def _unmatched(first: pd.DataFrame, second: pd.DataFrame) -> pd.MultiIndex:
    lone = [a.loc[rows_among(a, b) < 0, _BRANCH] for a, b in ((first, second), (second, first))]
    return pd.MultiIndex.from_frame(pd.concat(lone).drop_duplicates())


def _described(rows: pd.DataFrame) -> pd.DataFrame:
    change = rows.after_per_year - rows.before_per_year
    model = change - rows.hazard_per_year - rows.coverage_per_year - rows.route_per_year
    rows = rows.assign(
        change_per_year=change,
        change_pct=100 * change / rows.before_per_year.where(rows.before_per_year > 0),
        # What rounding leaves over is no part.
        model_per_year=model.where(model.abs() > 1e-12 * rows.after_per_year, 0.0),
    )
    largest = rows[DRIVER_RATES].abs().to_numpy()
    driver = np.take(list(DRIVERS), largest.argmax(axis=1))
    return rows.assign(main_driver=np.where(largest.any(axis=1), driver, "model"))
