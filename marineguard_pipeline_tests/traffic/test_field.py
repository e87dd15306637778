import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.traffic import TRAFFIC_GRID
from marineguard_pipeline.traffic.exposure import crossing_counts, segment_traffic
from marineguard_pipeline.traffic.field import HOURS_PER_YEAR, TrafficField
from marineguard_pipeline_tests.traffic.ships import Ship, process

START = pd.Timestamp("2021-01-10")


def _lane(hours, every_h=1):
    """Eastward along 40.0125°N, the middle of a row of cells."""
    return [
        Ship(-70.2, 40.0125, START + pd.Timedelta(hours=hour), mmsi=hour + 1).sail(61, 15)
        for hour in range(0, hours, every_h)
    ]


def _observed_h(result, lon=-70.1, lat=40.1):
    return TrafficField(result.grid).at([lon], [lat]).ais_observed_h[0]


def test_with_no_ais_everything_is_unknown():
    field = TrafficField(TRAFFIC_GRID.empty())
    here = field.at([1.0], [2.0]).iloc[0]
    assert (here.ais_observed_h, here.ais_covered) == (0, False)
    assert here[2:].isna().all()
    assert field.vessel_nodes().empty


def test_a_lane_gives_its_rates_to_its_cells_and_its_segment(tmp_path):
    result = process(tmp_path, *_lane(48))
    field = TrafficField(result.grid)
    lane, quiet, unheard = field.at([-70.01, -70.01, -60], [40.01, 40.3, 40]).itertuples()
    # A ship an hour, spread over a cell that is 2.78 km across.
    assert lane.transits_per_km_year == pytest.approx(HOURS_PER_YEAR / 2.78 * 2 / np.pi, rel=0.1)
    assert lane.crossings_medium_per_km_year == lane.transits_per_km_year
    assert (lane.draught_m, lane.speed_kn) == pytest.approx((8, 15), rel=0.01)
    assert quiet.transits_per_km_year == 0
    assert np.isnan(unheard.transits_per_km_year)
    assert set(field.vessel_nodes().cargo_share) == {1}

    kp_km = np.arange(222) + 0.5
    stations = pd.DataFrame({"segment_id": kp_km.astype(int) // 37, "kp_km": kp_km}).assign(
        branch_id=0, length_km=1.0, lon=-70.0, lat=39 + kp_km / 111.03
    )
    segments = segment_traffic(stations, field, crossing_counts(stations, result.crossings))
    assert segments.crossings_cargo_per_year[3] == pytest.approx(HOURS_PER_YEAR, rel=0.01)
    assert segments.crossings_per_year[4] == 0
    assert np.isnan(segments.crossings_per_year[0])


def test_the_silence_between_ships_in_quiet_water_is_observed(tmp_path):
    elsewhere = Ship(-60, mmsi=999).moor(48 * 60)
    result = process(tmp_path, elsewhere, *_lane(48, every_h=12))
    assert _observed_h(result) == 48
    assert result.grid.query("level == 'area' and lon == -70.25").heard_h.item() < 3


def test_a_receiver_that_is_off_observes_nothing(tmp_path):
    elsewhere = Ship(-60, mmsi=999).moor(72 * 60)
    assert _observed_h(process(tmp_path, elsewhere, *_lane(36))) == pytest.approx(36, abs=0.6)


def test_stray_rows_add_no_observed_time_and_a_few_minutes_are_no_coverage(tmp_path):
    fleet = [Ship(mmsi=number).moor(25) for number in range(1, 120)]
    strays = [
        Ship(mmsi=hour, time=START + pd.Timedelta(hours=hour)).moor(1) for hour in range(1, 20)
    ]
    result = process(tmp_path, *fleet, *strays, Ship(-60.1, mmsi=500).sail(5, 10))
    assert _observed_h(result) == pytest.approx(25 / 60)
    assert not TrafficField(result.grid).at([-60.1], [40.0]).ais_covered[0]


@pytest.mark.parametrize("minutes", [25, 24 * 60])
def test_anchoring_is_a_rate_of_stays_begun_even_in_a_short_sample(tmp_path, minutes):
    # Six ships lie at anchor at any time, each for 6 h: one stay begins an hour.
    rows = pd.concat(
        Ship(time=START + pd.Timedelta(hours=hour, minutes=-30), mmsi=100 + hour)
        .sail(5, 8)
        .anchor(360)
        .rows
        for hour in range(-6, 26)
    )
    time = pd.to_datetime(rows.BaseDateTime)
    sample = rows[(time >= START) & (time < START + pd.Timedelta(minutes=minutes))]
    result = process(tmp_path, sample, Ship(mmsi=9).moor(minutes), typical_stay_h=6)
    assert result.grid.anchorings.sum() / _observed_h(result) == pytest.approx(1, abs=0.1)


def test_the_papers_method_counts_berths_and_leaves_out_other_types(tmp_path):
    ships = Ship().moor(60), Ship(mmsi=2, type=60).sail(60, 3)
    ours = TrafficField(process(tmp_path / "a", *ships).grid).vessel_nodes()
    paper = process(tmp_path / "b", *ships, vessel_types="paper", anchoring_rule="paper").grid
    assert ours.anchoring_per_km2_year.sum() == 0 < ours.transits_per_km_year.sum()
    assert (paper.anchorings.sum(), paper.under_way_h.sum()) == (1, 0)
