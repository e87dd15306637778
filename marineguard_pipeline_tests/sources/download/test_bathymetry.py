import netCDF4
import numpy as np
import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.nearby import Places
from marineguard_pipeline.core.study.routing import Corridor
from marineguard_pipeline.core.study.sources import BathymetrySource
from marineguard_pipeline.sources.download.area import Area
from marineguard_pipeline.sources.download.bathymetry import DETAIL, OVERVIEW, download_bathymetry
from marineguard_pipeline.sources.download.fetch import Fetcher
from marineguard_pipeline.sources.download.opendap import RemoteGrid
from marineguard_pipeline.sources.grid import sample_mosaic
from marineguard_pipeline.sources.rasters import open_elevation
from marineguard_pipeline_tests.stand_ins.opendap import Thredds
from marineguard_pipeline_tests.stand_ins.server import Answer, Cut


def seabed_m(lon, lat):
    return -4000 + 1000 * np.sin(np.radians(20 * lon)) + 30 * lat


@pytest.mark.parametrize("service", ["gebco", "etopo"])
def test_a_window_is_what_the_netcdf_library_reads_from_the_same_server(service):
    with Thredds(seabed_m, service) as server, Fetcher() as fetcher:
        grid = RemoteGrid.open(fetcher, server.grid_url)
        server.mishaps = [Answer(b"Error { code = 500; };"), Cut(300), 502]
        ours = grid.read((range(5000, 5050, 7), range(900, 990, 3)))
        with netCDF4.Dataset(server.grid_url) as reference:
            np.testing.assert_array_equal(grid.lon, reference["lon"][:])
            cells = reference[server.name][5000:5050, 900:990]
    np.testing.assert_array_equal(ours, cells[::7, ::3])


def test_every_cell_comes_only_where_the_study_needs_it(tmp_path):
    corridor = Corridor.model_validate({"name": "c", "from": "10,170", "to": "10,173"})
    area = Area(Places([179.9], [-20.5]), 50, [corridor], [(150.2, 5.2, 150.8, 5.8)])
    with Thredds(seabed_m) as server, Fetcher() as fetcher:
        source = BathymetrySource(service="gebco", url=server.grid_url, positive="down")
        cells = download_bathymetry(fetcher, source, area, tmp_path)
        assert cells < 70 * 240**2
        assert server.sent_bytes < 1.15 * 4 * (cells + 1800 * 3600)
    grids = [open_elevation(tmp_path / name, source) for name in (OVERVIEW, DETAIL)]
    # By the cable on both sides of 180°, off the corridor's line, in the box, and far from all.
    lon = np.array([179.9, -179.7, 171.5, 150.5, 160, -30])
    lat = np.array([-20.5, -20.5, 11.2, 5.5, 0, 60])
    found, grid = sample_mosaic(grids, lon, lat)
    assert grid.tolist() == [1, 1, 1, 1, 0, 0]
    np.testing.assert_allclose(found, seabed_m(lon, lat), atol=1)


def test_an_address_that_is_no_grid_is_bad_input():
    with Thredds(seabed_m) as server, Fetcher() as fetcher:
        server.mishaps = [Answer(b"Dataset { Float64 time[time = 3]; } other;")]
        for url in (server.grid_url, f"{server.url}/thredds/fileServer/grid.nc"):
            with pytest.raises(InputError, match="address"):
                RemoteGrid.open(fetcher, url)
