import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from marineguard_pipeline.core.geodesy import distance_km
from marineguard_pipeline.core.schemas.sources import OCEAN_CELLS
from marineguard_pipeline.features.surroundings import Rasters
from marineguard_pipeline.graph.patches import cut_tiles
from marineguard_pipeline_tests.neural.tokenizer.seas import rasters_of

LON, LAT = np.arange(-179.5, 180), np.arange(-89.5, 90)
WAVY = rasters_of(900 * np.sin(np.radians(9 * LON)) + 20 * LAT[:, None], LON, LAT)


def patches_of(tiles, node):
    """[patches, channels, 8, 8], nearest first."""
    cut = tiles.pixels.reshape(-1, 4, 4, 8, 4, 8).transpose(0, 2, 4, 1, 3, 5).reshape(-1, 4, 8, 8)
    return cut[tiles.near[node][tiles.near[node] >= 0]]


@given(st.floats(-180, 179.99), st.floats(-89, 89), st.floats(-1, 1), st.floats(-1, 1))
def test_a_place_has_the_same_patches_whatever_else_is_asked_for(lon, lat, east, north):
    alone = cut_tiles(WAVY, np.array([lon]), np.array([lat]), 5)
    ring = np.array([0, east, 1, -1, 0, 0]), np.array([0, north, 0, 0, 1, -1])
    among = cut_tiles(WAVY, lon + ring[0], lat + ring[1], 5)
    assert alone.near[0, 0] >= 0
    np.testing.assert_array_equal(alone.near_km[0], among.near_km[0])
    assert {patch.tobytes() for patch in patches_of(alone, 0)} == {
        patch.tobytes() for patch in patches_of(among, 0)
    }


def test_a_patch_shows_the_ground_at_its_stated_distance_and_in_true_kilometres():
    lon, lat = np.arange(9, 11, 0.004), np.arange(59.5, 60.5, 0.002)
    cone_m = 10 * distance_km(*np.meshgrid(lon, lat), 10.0, 60.0)
    tiles = cut_tiles(rasters_of(cone_m, lon, lat), np.array([10.0]), np.array([60.0]), 0.5)
    found = patches_of(tiles, 0)[:, 0].astype(float)
    middle_km = found[:, 3:5, 3:5].mean((1, 2)) / 10
    np.testing.assert_allclose(middle_km, tiles.near_km[0, : len(found)], atol=0.15)
    np.testing.assert_allclose(np.median(np.hypot(*np.gradient(found, axis=(1, 2)))), 5, rtol=0.03)


def test_what_no_source_covers_is_unknown_and_cables_that_run_together_share_tiles():
    cell = pd.DataFrame({"lon": [0.0], "lat": 0.0, "cell_km": 50.0, "temperature_c": 4.0})
    rasters = Rasters(WAVY.elevation, lambda *_: cell.reindex(columns=OCEAN_CELLS.names))
    tiles = cut_tiles(rasters, np.array([0.1, 0.101, 30]), np.full(3, 0.1), 1)
    assert (patches_of(tiles, 0)[:, 1] == 4).all()
    assert np.isnan(patches_of(tiles, 0)[:, 2:]).all()
    assert np.isnan(patches_of(tiles, 2)[:, 1:]).all()
    assert tiles.near[0, 0] == tiles.near[1, 0]
