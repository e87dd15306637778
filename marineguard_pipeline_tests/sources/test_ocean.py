from dataclasses import replace
from datetime import date

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from marineguard_pipeline.core.geodesy import KM_PER_DEGREE
from marineguard_pipeline.sources import ocean
from marineguard_pipeline.sources.ocean import read_ocean
from marineguard_pipeline_tests.studies import OPEN_SEA, write_grid

LATER = date(2030, 1, 1)


def cell_at(paths, lon, lat, as_of=LATER):
    cells = read_ocean(paths, np.array([lon]), np.array([lat]), as_of, OPEN_SEA)
    return cells.loc[np.hypot(cells.lon - lon, cells.lat - lat).idxmin()]


def test_levitus_is_read_at_its_deepest_valid_level(reference_data):
    path = reference_data / "ocean" / "levitus_climatology.cdf"
    column = xr.open_dataset(path).TEMP.sel(XAXLEVITR=329.5, YAXLEVITR=45.5).dropna("ZAXLEVITR")
    cell = cell_at([path], -30.5, 45.5)
    assert cell.temperature_c == pytest.approx(float(column[-1]))
    assert np.isnan(cell.current_m_s)


def test_packed_glorys_gives_means_and_spreads(reference_data):
    path = reference_data / "ocean" / "GLORYS_NA_2012.nc"
    column = xr.open_dataset(path).isel(latitude=8, longitude=3).dropna("depth").isel(depth=-1)
    cell = cell_at([path], float(column.longitude), float(column.latitude))
    speed = np.hypot(column.uo, column.vo)
    assert cell.current_m_s == pytest.approx(float(speed.mean()))
    assert cell.current_sd_m_s == pytest.approx(float(speed.std(ddof=1)))


def test_one_file_for_each_variable(reference_data):
    cell = cell_at(sorted(reference_data.glob("ocean/glo12_50levels_point_*")), 0, 0)
    assert cell[["current_m_s", "temperature_c", "salinity_psu"]].notna().all()
    assert cell.temperature_c < 3


def test_months_after_as_of_are_left_out_and_the_gradient_is_per_true_km(tmp_path):
    lon, lat = np.arange(5.0), np.arange(58.0, 63)
    east = np.array([1, 3, 100])[:, None, None] * np.broadcast_to(lon, (5, 5))
    dims, time = ("time", "lat", "lon"), pd.to_datetime(["2021-01-15", "2021-02-15", "2021-03-15"])
    fields = xr.Dataset(
        {"uo": (dims, east), "vo": (dims, 0 * east)}, {"time": time, "lat": lat, "lon": lon}
    )
    fields.to_netcdf(tmp_path / "o.nc")
    cell = cell_at([tmp_path / "o.nc"], 2, 60, as_of=date(2021, 2, 28))
    assert cell.current_m_s == pytest.approx(4)
    assert cell.current_gradient_m_s_km == pytest.approx(2 / (KM_PER_DEGREE / 2))


def test_a_file_that_stops_near_the_surface_says_nothing_of_a_deep_bed(reference_data):
    path = reference_data / "ocean" / "glo12_northsea_toolbox.nc"
    middle = np.array([3.0]), np.array([54.0])
    ten_metres = replace(OPEN_SEA, elevation_m=OPEN_SEA.elevation_m / 400)
    assert read_ocean([path], *middle, LATER, OPEN_SEA).empty
    assert read_ocean([path], *middle, LATER, ten_metres).current_m_s.gt(0).any()


def test_many_months_share_one_budget_of_netcdfs_cache(tmp_path, monkeypatch):
    axes = np.arange(3.0), np.arange(3.0)
    paths = [write_grid(tmp_path / f"{n}.nc", *axes, lambda x, y: 35, "so") for n in range(8)]
    usual, granted, open_cf = netCDF4.get_chunk_cache(), [], ocean.open_cf

    def watched(path):
        data = open_cf(path)
        with netCDF4.Dataset(path) as file:
            granted.append(file["so"].get_var_chunk_cache()[0])
        return data

    monkeypatch.setattr(ocean, "open_cf", watched)
    cells = read_ocean(paths, np.ones(1), np.ones(1), date(2021, 1, 1), OPEN_SEA)
    assert set(cells.salinity_psu) == {35}
    assert 0 < 4 * sum(granted) <= 2**29
    assert netCDF4.get_chunk_cache() == usual
