import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.geodesy import distance_km
from marineguard_pipeline.core.study.routing import RoutingSettings
from marineguard_pipeline.routing.exclusions import read_exclusions
from marineguard_pipeline.routing.front import shortest_line
from marineguard_pipeline.routing.passage import check_size
from marineguard_pipeline.routing.turns import turns_deg
from marineguard_pipeline_tests.routing.seas import (
    GLOBE,
    along,
    corridor_of,
    deep,
    island,
    limits_of,
    router_of,
)

GEOD = Geod(ellps="WGS84")
ENDS_APART_KM = GEOD.inv(-1, 0, 1, 0)[2] / 1000


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ((40, -74), (51, -5)),
        ((35, 140), (45, -124)),
        ((-17, 179.9), (-16.8, -179.8)),
        ((80, 10), (80, -170)),
        ((-70, 30), (-5, 30)),
        ((10, 10), (10.01, 10.01)),
        ((-33, 151), (40, -74)),
    ],
)
def test_the_open_sea_gives_the_geodesic(start, end):
    line = shortest_line(router_of(limits_of(deep, axes=GLOBE), start, end))
    assert line.length_km == pytest.approx(GEOD.inv(*start[::-1], *end[::-1])[2] / 1000, rel=1e-4)
    assert (line.lat[0], line.lon[0], line.lat[-1], line.lon[-1]) == (*start, *end)
    assert np.abs(turns_deg(line)).max() < 0.1


def test_the_way_round_an_island_is_two_tangents_and_an_arc():
    line = shortest_line(router_of(limits_of(island(0, 0, 40)), spacing_km=0.8))
    half_km = ENDS_APART_KM / 2
    exact_km = 2 * np.sqrt(half_km**2 - 40**2) + 2 * 40 * np.arcsin(40 / half_km)
    assert exact_km < line.length_km < 1.006 * exact_km
    assert np.abs(turns_deg(line)).max() <= 25


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_no_leg_touches_an_islet_or_an_exclusion_smaller_than_a_cell(seed):
    rng = np.random.default_rng(seed)
    dry = rng.random((301, 401)) < 0.015
    dry[:, :155] = dry[:, 245:] = False
    corners = rng.uniform([-0.7, -0.15], [0.7, 0.15], (5, 2))
    slivers = {
        f"zone {n}": shapely.box(x, y, x + 0.002, y + 0.1) for n, (x, y) in enumerate(corners)
    }
    limits = limits_of(lambda lon, lat: np.where(dry, 5, -50), slivers)
    lon, lat = along(shortest_line(router_of(limits, spacing_km=4)))
    assert not dry[np.rint((lat + 3) * 50).astype(int), np.rint((lon + 4) * 50).astype(int)].any()
    assert not limits.exclusions.intersects(shapely.linestrings(lon, lat)).any()


def test_an_exclusion_drawn_across_180_is_kept_off(tmp_path):
    zone = shapely.Polygon([(179.5, -0.5), (-179.5, -0.5), (-179.5, 0.4), (179.5, 0.4)])
    gpd.GeoDataFrame(geometry=[zone], crs=4326).to_file(tmp_path / "zone.geojson")
    limits = limits_of(deep, read_exclusions([tmp_path / "zone.geojson"]), GLOBE)
    lon, lat = along(shortest_line(router_of(limits, (0, 178), (0, -178))))
    assert 0.4 < lat[np.abs(lon) > 179.5].min() < 0.5


@pytest.mark.parametrize(("crs", "pole"), [(3413, 90), (3031, -90)])
def test_an_exclusion_round_a_pole_holds_all_within_it_but_its_hole(tmp_path, crs, pole):
    zone = shapely.Point(0, 0).buffer(5e5).difference(shapely.Point(0, 0).buffer(1e5))
    gpd.GeoDataFrame(geometry=[zone], crs=crs).to_file(tmp_path / "zone.gpkg")
    limits = limits_of(deep, read_exclusions([tmp_path / "zone.gpkg"]), GLOBE)
    x, y = np.random.default_rng(0).uniform(-7e5, 7e5, (2, 500))
    points = gpd.GeoSeries.from_xy(x, y, crs=crs).to_crs(4326)
    assert (points.y / pole > 0.8).all()
    barred = limits.exclusion_near(points.x.to_numpy(), points.y.to_numpy(), 1e-3) >= 0
    np.testing.assert_array_equal(barred, shapely.contains_xy(zone, x, y))


def test_an_exclusion_that_could_go_either_way_round_is_refused(tmp_path):
    gpd.GeoSeries([shapely.box(-100, 10, 100, 12)], crs=4326).to_file(tmp_path / "band.gpkg")
    with pytest.raises(InputError, match=r"feature 1 in band\.gpkg .* spans 200°"):
        read_exclusions([tmp_path / "band.gpkg"])


def test_the_grid_widens_to_go_round_a_long_cape_in_gentle_turns():
    limits = limits_of(lambda lon, lat: np.where((abs(lon) < 0.05) & (lat < 1.5), 20, -20))
    line = shortest_line(router_of(limits, spacing_km=3))
    assert line.length_km == pytest.approx(2 * distance_km(-1, 0, 0, 1.5), rel=0.03)
    assert np.abs(turns_deg(line)).max() <= 25


def test_a_landing_on_land_reaches_the_sea_and_not_the_nearer_pond():
    def coast(lon, lat):
        return np.where((lon < -0.81) & (distance_km(lon, lat, -1.05, 0) > 5), 20, -20)

    line = shortest_line(router_of(limits_of(coast), (0, -0.98), spacing_km=1))
    assert (line.lon[0], line.length_km) == (-0.98, pytest.approx(0.99 * ENDS_APART_KM, rel=1e-3))


RING = shapely.Point(1, 0).buffer(0.5).difference(shapely.Point(1, 0).buffer(0.4))


def moat(value):
    return lambda lon, lat: np.where(abs(np.hypot(lon - 1, lat) - 0.45) < 0.06, value, -3000)


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (limits_of(moat(10)), "land"),
        (limits_of(moat(np.nan)), "water that the bathymetry does not cover"),
        (limits_of(moat(-100), steepest_deg=10), "ground steeper than 10°"),
        (
            limits_of(deep, {"Far": shapely.box(3, 2, 4, 3), "Reserve": RING}),
            "the exclusion Reserve",
        ),
    ],
)
def test_no_passage_says_which_end_and_what_blocks_it(limits, cause):
    with pytest.raises(InputError, match=rf"no passage. The end \(0, 1\) is cut off by {cause}\."):
        router_of(limits, spacing_km=3)


def test_too_fine_a_grid_is_refused_with_a_spacing_that_fits():
    ends = (40, -74), (51, -5)
    with pytest.raises(InputError, match="the limit is 6,000,000") as refusal:
        check_size(corridor_of(*ends, spacing_km=0.1), RoutingSettings())
    fitting_km = float(str(refusal.value).split()[-2])
    check_size(corridor_of(*ends, spacing_km=fitting_km), RoutingSettings())
    with pytest.raises(InputError):
        check_size(corridor_of(*ends, spacing_km=0.8 * fitting_km), RoutingSettings())
