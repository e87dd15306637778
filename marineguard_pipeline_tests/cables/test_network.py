import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from marineguard_pipeline.cables.basins import basin_of
from marineguard_pipeline.cables.geometry import segment_lines
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import WGS84
from marineguard_pipeline_tests.studies import network_of

routes = st.lists(st.tuples(st.floats(175, 185), st.floats(60, 70)), min_size=2, max_size=5)


@given(routes, st.floats(3, 300))
def test_segments_stations_and_drawn_lines_all_add_up_to_the_geodesic(route, spacing_km):
    length_km = WGS84.line_length(*np.transpose(route)) / 1000
    assume(length_km > 1)
    network = network_of(("a", route), spacing_km=spacing_km)
    segments = network.segments
    assert segments.length_km.sum() == pytest.approx(length_km)
    assert segments.length_km.max() <= spacing_km * (1 + 1e-8)
    np.testing.assert_allclose(segments.kp_km, segments.length_km.cumsum() - segments.length_km / 2)
    np.testing.assert_allclose(network.overlap_km.sum(axis=1), segments.length_km, atol=1e-6)
    np.testing.assert_allclose(
        network.overlap_km.sum(axis=0), network.stations.length_km, atol=1e-6
    )
    lines = segment_lines(network)
    np.testing.assert_allclose(
        [WGS84.geometry_length(line) / 1000 for line in lines], segments.length_km, rtol=1e-3
    )
    assert shapely.length(lines).max() < 50


def test_parts_that_meet_are_joined_whichever_way_they_run():
    parts = [(170, 0), (179.9999, 0)], [(-170, 0), (-179.9999, 0)], [(160, 0), (170, 0)]
    (branch,) = network_of(*(("a", part) for part in (*parts, parts[0]))).branches.itertuples()
    assert branch.length_km == pytest.approx(30 * 111.3195, rel=1e-5)
    assert branch.geometry.coords[0] == (160, 0)


def test_three_parts_at_a_junction_stay_branches_and_other_cables_stay_apart():
    parts = [(0, 0), (1, 0)], [(1, 0), (4, 0)], [(1, 0), (1, 2)]
    branches = network_of(*(("a", part) for part in parts), ("b", [(4, 0), (5, 0)])).branches
    assert branches[["cable", "branch"]].to_numpy().tolist() == [
        ["a", 1],
        ["a", 2],
        ["a", 3],
        ["b", 1],
    ]
    assert (branches.length_km / 111).round().tolist() == [3, 2, 1, 1]


def test_a_ring_is_one_branch():
    network = network_of(("a", [(0, 0), (1, 0), (1, 1)]), ("a", [(0, 0), (0, 1), (1, 1)]))
    assert network.branches.geometry.is_closed.tolist() == [True]


def test_too_many_segments_are_refused_with_a_spacing_that_fits():
    with pytest.raises(InputError, match=r"limit of 2,000,000 segments\. Set the spacing"):
        network_of(("a", [(0, 0), (170, 0)]), spacing_km=0.001)


def test_basins_agree_with_the_published_ocean_names(reference_data):
    cells, oceans = (
        pd.read_csv(reference_data / "human" / f"emlab_1deg_{n}.csv.gz") for n in ("grid", "oceans")
    )
    cells = cells.merge(oceans)
    cells["basin"] = basin_of(cells.lon.to_numpy() + 0.5, cells.lat.to_numpy() + 0.5)
    names = {
        "atlantic": "Atlantic|Baltic",
        "pacific": "Pacific|China",
        "indian": "Indian",
        "mediterranean": "Medit",
    }
    for basin, pattern in names.items():
        for ocean, named in cells[cells.ocean.str.contains(pattern)].groupby("ocean"):
            assert (named.basin == basin).mean() > 0.98, ocean


def test_places_where_basins_meet():
    places = {
        (-79.5, 8.8): "pacific",
        (-79.9, 9.5): "atlantic",
        (32.6, 29.7): "indian",
        (32.3, 31.4): "mediterranean",
        (-6.5, 36.3): "atlantic",
        (50, 27): "indian",
        (-94.5, 18.5): "atlantic",
        (-95, 15.8): "pacific",
    }
    assert basin_of(*np.array(list(places)).T).tolist() == list(places.values())
