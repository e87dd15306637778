from itertools import combinations, pairwise

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

from marineguard_pipeline.core.study.sources import BathymetrySource
from marineguard_pipeline.reports import palette
from marineguard_pipeline.reports.backdrop import Extent, Seabed
from marineguard_pipeline.sources.rasters import open_elevation
from marineguard_pipeline.sources.relief import LATS, LONS, Relief
from marineguard_pipeline_tests.studies import write_grid

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}


@given(st.floats(-180, 180), st.lists(st.floats(0, 170), min_size=1, max_size=6))
def test_an_extent_goes_the_short_way_round(west, offsets):
    lon = (west + np.array(offsets) + 180) % 360 - 180
    extent = Extent.around(lon, np.zeros(len(lon)))
    assert extent.east - extent.west == pytest.approx(np.ptp(offsets), abs=1e-6)
    assert extent.widened(0, km=1).holds(lon, 0).all()


def test_an_island_on_180_has_one_coast_and_a_lake_none():
    from_middle = np.hypot(*np.meshgrid(np.abs(LONS) - 180, LATS - 10))
    elevation_m = np.where(from_middle < 0.5, -20, 1000 * (3 - from_middle).clip(-4))
    relief = Relief(elevation_m, from_middle > 3)
    backdrop = Seabed(lambda: relief, list).backdrop(Extent(140, 220, -20, 40))
    (coast,) = backdrop.coasts
    assert shapely.Polygon(coast).area == pytest.approx(np.pi * 3**2, rel=0.02)
    assert coast.centroid.coords[0] == pytest.approx((180, 10), abs=0.02)


def test_a_small_map_is_as_fine_as_its_grid_and_draws_no_coast_from_a_few_cells(tmp_path):
    def backdrop(nodes):
        axes = np.linspace(3, 5, nodes), np.linspace(51, 53, nodes)
        file = write_grid(tmp_path / f"{nodes}.nc", *axes, lambda lon, lat: 100 * (lon - 4.03))
        grid = open_elevation(file, BathymetrySource(path=str(file)))
        return Seabed(pytest.fail, lambda: [grid]).backdrop(Extent(3.8, 4.2, 51.8, 52.2))

    (coast,) = backdrop(401).coasts
    assert coast.bounds[0] == pytest.approx(4.03, abs=0.003)
    assert len(backdrop(21).coasts) == 0


def seen(colours, vision):
    linear = (np.array([ImageColor.getrgb(colour) for colour in colours]) / 255) ** 2.2
    return (linear @ np.transpose(vision)).clip(0, 1)


@pytest.mark.parametrize("vision", [np.eye(3), *VISION.values()], ids=["usual", *VISION])
def test_colour_blind_readers_can_order_the_ramps_and_tell_the_causes_apart(vision):
    for ramp in (palette.RISK_RAMP, palette.DOUBT_RAMP, palette.NOVELTY_RAMP):
        lightness = np.cbrt(seen(ramp, vision) @ [0.2126, 0.7152, 0.0722])
        assert min(lighter - darker for lighter, darker in pairwise(lightness)) > 0.05
    causes = seen(palette.CAUSE_COLOURS.values(), vision) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in combinations(causes, 2)) > 0.15
