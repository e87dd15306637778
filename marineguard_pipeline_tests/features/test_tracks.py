from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.schemas.traffic import EPISODES, TOKENS
from marineguard_pipeline.features.tracks import TrackSample, choose_episodes, sample_tracks
from marineguard_pipeline.graph.tracks import link_tracks
from marineguard_pipeline_tests.neural.tokenizer.seas import STUDY, voyages


def heard_for(hours):
    def at(lon, lat):
        return pd.DataFrame({"ais_covered": np.asarray(lon) < 1, "ais_observed_h": hours})

    return SimpleNamespace(at=at)


def episodes(count, kind="transit", lon=0.01, end="2021-06-01"):
    listed = pd.DataFrame({"mmsi": np.arange(count), "kind": kind, "lon": lon, "lat": 0.01})
    return listed.assign(start=pd.Timestamp("2021-01-01"), end=pd.Timestamp(end))


def test_a_few_episodes_stand_for_a_years_worth_and_a_rare_kind_is_kept():
    left_out = episodes(9, lon=5), episodes(9, end="2021-12-31 12:00"), episodes(9, "paper_stop")
    listed = pd.concat([episodes(1000), episodes(1, "dragging"), *left_out])
    listed["episode_id"] = range(len(listed))
    chosen = choose_episodes([listed], heard_for(8766 / 2), date(2021, 12, 31), 15)
    assert len(chosen) < 10
    assert chosen.groupby("kind").per_year.sum().to_dict() == {"transit": 2000, "dragging": 2}
    shuffled = choose_episodes(
        [listed[600:], listed[:600]], heard_for(8766 / 2), date(2021, 12, 31), 15
    )
    assert (shuffled[["mmsi", "per_year"]].to_numpy() == chosen[["mmsi", "per_year"]]).all(
        axis=None
    )


def test_waypoints_say_nothing_of_where_they_are_even_across_the_antimeridian():
    here, there = (voyages(np.array([lon]), np.zeros(1), np.ones(1)) for lon in (20.0, 180.0))
    np.testing.assert_allclose(here.waypoints, there.waypoints, atol=2e-3)
    assert np.isfinite(here.elapsed_s).sum(1).tolist() == [32, 16]


def test_quiet_water_has_no_tracks_and_unwatched_water_has_unknown_ones():
    sample = voyages(np.zeros(3), np.zeros(3), np.zeros(3))
    sample = TrackSample(**vars(sample) | {"watched": np.array([[0, 0], [1.0, 0]])})
    tracks = link_tracks(sample, np.array([0, 1, 0.03]), np.zeros(3), STUDY)
    assert tracks.heard.tolist() == [True, True, False]
    assert (tracks.near >= 0).sum(1).tolist() == [6, 0, 0]
    assert tracks.near_per_year.tolist() == pytest.approx([30, 0, 0])


def test_no_episodes_are_an_empty_sample(tmp_path):
    chosen = choose_episodes([EPISODES.empty()], heard_for(1), date(2021, 1, 1), 15)
    sample_tracks(chosen, TOKENS.empty(), np.zeros((0, 2))).save(tmp_path)
    tracks = link_tracks(TrackSample.load(tmp_path), np.zeros(2), np.zeros(2), STUDY)
    assert not tracks.heard.any()
    assert len(tracks.waypoints) == 0
