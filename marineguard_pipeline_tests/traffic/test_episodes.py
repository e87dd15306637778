import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.traffic import EPISODES, TOKENS
from marineguard_pipeline_tests.traffic.ships import Ship, process, rows_of

ALONG = {"lon": -70.01, "lat": 39.1}


def test_a_berth_and_an_anchorage_are_told_apart_where_the_paper_takes_both(tmp_path):
    result = process(tmp_path, Ship().moor(60), Ship(mmsi=366000002).anchor(60))
    assert result.kinds() == ["moored", "anchored"]
    assert len(result.of("paper_stop")) == 2


def test_a_stop_is_found_from_positions_when_speed_is_not_available(tmp_path):
    result = process(tmp_path, Ship().moor(60).rows.assign(SOG=102.3))
    assert result.episodes.kind.tolist() == ["moored", "paper_stop"]
    assert result.episodes.speed_kn.tolist() == [0, 0]


@pytest.mark.parametrize("sog", [0, 102.3])
def test_two_stops_with_no_moving_fix_between_keep_all_their_fixes(tmp_path, sog):
    rows = Ship().moor(40).shift(600, 0).moor(50).rows.assign(SOG=sog)
    result = process(tmp_path, rows)
    assert result.of("moored").fixes.tolist() == result.of("paper_stop").fixes.tolist() == [40, 50]


@pytest.mark.parametrize(
    ("ship", "stops"),
    [
        (Ship().moor(31), 1),
        (Ship().moor(30), 0),
        (Ship().moor(60).rows.assign(SOG=0.4), 1),
        (Ship().moor(60).rows.assign(SOG=0.5), 0),
        (Ship().sail(31, 0.21, course=0), 1),
        (Ship().sail(31, 0.22, course=0), 0),
        (Ship(type=60).moor(60), 0),
        (Ship(lon=-70.058).moor(60), 1),
        (Ship(lon=-70.059).moor(60), 0),
    ],
)
def test_the_papers_rule_at_each_of_its_limits(tmp_path, ship, stops):
    assert len(process(tmp_path, ship).of("paper_stop")) == stops


def test_a_wide_swing_is_one_stay_and_no_drag(tmp_path):
    ship = Ship(length=300).anchor(600, radius_m=350, swing_deg=90, period_minutes=300)
    assert process(tmp_path, ship).kinds() == ["anchored"]


def test_going_astern_from_an_anchorage_is_dragging_and_going_ahead_is_not(tmp_path):
    def leaving(heading):
        return Ship().anchor(80).sail(45, 1.2, course=180, heading=heading).anchor(80)

    assert process(tmp_path / "a", leaving(0)).kinds() == ["anchored", "dragging", "anchored"]
    assert process(tmp_path / "b", leaving(180)).kinds() == ["anchored", "transit", "anchored"]


def test_only_a_fishing_vessel_trawls(tmp_path):
    def towing(code):
        return Ship(**ALONG, type=code, length=25).sail(40, 9, 0).sail(90, 3, 0).sail(40, 9, 0)

    assert process(tmp_path / "a", towing(1001)).kinds() == ["transit", "trawling", "transit"]
    assert process(tmp_path / "b", towing(52)).kinds() == ["transit"]


def test_a_slowdown_at_sea_is_found_and_a_slow_approach_is_not(tmp_path):
    def slowing():
        return Ship(**ALONG).sail(60, 12, 0).sail(60, 7, 0)

    assert "slowdown" in process(tmp_path / "a", slowing().sail(60, 12, 0)).kinds()
    assert "slowdown" not in process(tmp_path / "b", slowing().moor(60)).kinds()


def test_a_gap_needs_someone_listening_and_makes_no_crossing(tmp_path):
    dark = Ship(-70.3).sail(20, 10).sail(120, 10, heard=False).sail(20, 10)
    fleet = [Ship(-60, mmsi=number).moor(160).rows for number in range(1, 30)]
    heard = process(tmp_path / "a", dark, *fleet)
    assert heard.kinds() == ["gap"]
    assert heard.crossings.empty
    outage = [rows[rows.BaseDateTime.isin(dark.rows.BaseDateTime)] for rows in fleet]
    assert process(tmp_path / "b", dark, *outage).kinds() == []


def test_no_stop_and_no_rows_give_empty_results_with_their_columns(tmp_path):
    result = process(tmp_path / "a", Ship(-60).sail(30, 10))
    assert result.episodes.dtypes.equals(EPISODES.empty().dtypes)
    assert result.episodes.empty
    assert result.audit.loc["2021-02", ["rows_read", "live_h"]].tolist() == [0, 0]
    unheard = process(tmp_path / "b", Ship().moor(60), months="2021-05")
    assert unheard.grid.empty
    assert list(unheard.tokens) == TOKENS.names


def test_tokens_span_each_episode_and_are_capped(tmp_path):
    result = process(tmp_path, Ship(type=60).moor(500), Ship(mmsi=366000002, type=60).moor(50))
    tokens = result.tokens.groupby("episode_id").elapsed_s
    assert tokens.size().tolist() == [128, 50]
    assert tokens.last().tolist() == [499 * 60, 49 * 60]
    assert result.audit.tokens.sum() == 178


def _fleet(start):
    return rows_of(
        Ship(time=start, mmsi=1).anchor(3 * 1440, 200, 80, 700),
        Ship(time=start, mmsi=2).moor(3 * 1440),
        *(
            Ship(**ALONG, time=start + pd.Timedelta(minutes=2850 - 100 * n), mmsi=10 + n, type=code)
            .sail(60, 12, 1)
            .sail(70, 4, 0)
            .sail(40, 12, 0, heard=False)
            .sail(30, 12, 0)
            .anchor(70)
            .sail(50, 1.2, 100, heading=280)
            for n, code in enumerate([70, 30, 70, 70])
        ),
    )


@pytest.mark.parametrize("rule", ["at_anchor", "paper"])
@pytest.mark.parametrize("day", [29, 30])
def test_results_do_not_depend_on_where_months_are_cut(tmp_path, rule, day):
    """The fleet is busiest at the start of January's last day, or at its end."""
    early, late = pd.Timestamp("2021-01-10"), pd.Timestamp(2021, 1, day)
    whole = process(tmp_path / "a", _fleet(early), anchoring_rule=rule).by_ship()
    cut = process(tmp_path / "b", _fleet(late), anchoring_rule=rule).by_ship()
    assert (cut.audit.rows_kept > 0).tolist() == [True, day == 30]
    assert whole.episodes.kind.nunique() == 8
    cut.episodes[["start", "end"]] -= late - early
    cut.crossings["time"] -= late - early
    pd.testing.assert_frame_equal(cut.episodes, whole.episodes)
    pd.testing.assert_frame_equal(cut.tokens, whole.tokens)
    pd.testing.assert_frame_equal(cut.grid, whole.grid)
    assert np.array_equal(np.sort(cut.crossings.time), np.sort(whole.crossings.time))


def test_results_do_not_depend_on_the_size_of_batches(tmp_path, monkeypatch):
    rows = _fleet(pd.Timestamp("2021-01-30"))
    whole = process(tmp_path / "a", rows)
    for name, value in {
        "sources.ais.blocks.BLOCK_BYTES": 300_000,
        "traffic.month._LOT_ROWS": 200,
        "traffic.month.ROWS_PER_MB": 1,
        "traffic.joining._ROWS_PER_MB": 1,
    }.items():
        monkeypatch.setattr(f"marineguard_pipeline.{name}", value)
    pieces = process(tmp_path / "b", rows)
    for table in ("episodes", "tokens", "grid"):
        pd.testing.assert_frame_equal(getattr(pieces, table), getattr(whole, table))


_ACTS = {
    "sail": lambda ship, minutes: ship.sail(minutes, 12, 1),
    "slow": lambda ship, minutes: ship.sail(minutes, 4, 180),
    "dark": lambda ship, minutes: ship.sail(minutes, 3, 180, heard=False),
    "drift": lambda ship, minutes: ship.sail(minutes, 0.4, 0, heading=200),
    "anchor": Ship.anchor,
    "moor": Ship.moor,
}


def test_no_cut_shows_in_ships_that_do_anything_around_it(tmp_path):
    """Some share an MMSI, and each is at another point of its day when the cuts come."""

    def fleet(midnight):
        random, ships = np.random.default_rng(0), []
        for n in range(120):
            start = midnight + pd.Timedelta(days=n % 2, minutes=-int(random.integers(200)))
            ship = Ship(lat=39.3 + n // 60, time=start, mmsi=1 + n % 100, type=[70, 30][n % 3 == 0])
            for act in random.choice(list(_ACTS), 6):
                _ACTS[act](ship, int(random.integers(1, 80)))
            ships.append(ship)
        # The feed must be seen to run all along, or the months judge its silences apart.
        return rows_of(*ships, Ship(-60, time=midnight - pd.Timedelta(days=1)).moor(3 * 1440))

    early, late = pd.Timestamp("2021-01-10"), pd.Timestamp("2021-01-31")
    whole = process(tmp_path / "a", fleet(early)).by_ship()
    cut = process(tmp_path / "b", fleet(late)).by_ship()
    cut.episodes[["start", "end"]] -= late - early
    pd.testing.assert_frame_equal(cut.episodes, whole.episodes)
    pd.testing.assert_frame_equal(cut.tokens, whole.tokens)
