"""Inputs that have broken other programs, where they cut across packages."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pyproj import Geod

from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.sources.ais.archive import ALL_SHIPS, Month
from marineguard_pipeline.sources.ais.ingest import ingest
from marineguard_pipeline_tests.studies import StudyOnDisk, write_grid, write_lines

GEOD = Geod(ellps="WGS84")


def study_of(folder, bathymetry, *cables, more=""):
    write_lines(folder / "cables.geojson", *cables)
    study = StudyOnDisk(folder)
    study.file.write_text(
        'as_of = 2024-12-31\n[sources.cables]\npath = "cables.geojson"\nid_column = "id"\n'
        f"[sources.bathymetry]\npath = '{bathymetry}'\n{more}"
    )
    return study


def test_two_features_of_one_cable_that_meet_at_180(tmp_path):
    lon, lat = np.linspace(177, 183, 61), np.linspace(-3, 3, 61)
    grid = write_grid(tmp_path / "b.nc", lon, lat, lambda x, y: -1000 - 100 * (x - 180))
    parts = [(179, 0), (180, 0)], [(-180, 0), (-179, 0)]
    (tmp_path / "f.csv").write_text("date,lat,lon\n2021-04-03,0.01,-179.999\n")
    study = study_of(
        tmp_path,
        grid,
        *(({"id": "=1+1"}, part) for part in parts),
        more='[sources.faults]\npath = "f.csv"',
    )
    study.run("register")
    risk = gpd.read_parquet(study.store / "results" / "risk.parquet")
    assert set(zip(risk.cable, risk.branch, strict=True)) == {("=1+1", 1)}
    assert risk.length_km.sum() == pytest.approx(GEOD.inv(179, 0, -179, 0)[2] / 1000)
    np.testing.assert_allclose(risk.depth_m, 1000 + 100 * (risk.lon % 360 - 180), atol=1)
    assert np.ptp(risk.explode().bounds[["minx", "maxx"]], axis=1).max() < 1
    assert study.result("fault_matches.csv").distance_km.item() < 3


def test_an_unedited_gebco_subset_gives_depth(tmp_path, reference_data):
    (path,) = reference_data.glob("bathymetry/gebco_*.nc")
    study = study_of(tmp_path, path, ({"id": "a"}, [(-124.0, 48.27), (-123.2, 48.22)]))
    study.run("features")
    segments, features = (
        pd.read_parquet(study.store / "assets" / name)
        for name in ("cables/segments.parquet", "features/features.parquet")
    )
    with xr.open_dataset(path) as gebco:
        at = {axis: xr.DataArray(segments[axis]) for axis in ("lon", "lat")}
        elevation_m = gebco.elevation.astype(float).interp(at).to_numpy()
    assert elevation_m.max() < -30
    np.testing.assert_allclose(features.depth_m, -elevation_m, atol=1)


def test_a_few_bad_lines_in_a_million_and_an_mmsi_saved_as_a_float(tmp_path):
    good = "366999123.0,2021-01-13T10:00:00,-70,40\n" * 499_999
    bad = "3669991\n366999123,2021-01-13T10:00:00,-70,91\n"
    (file := tmp_path / "ais.csv").write_text(f"mmsi,time,lon,lat\n{good}{bad}{good}")
    (out := tmp_path / "out").mkdir()
    ingest({file: ""}, AisSource(path=str(file), months="2021-01"), None, out)
    month = Month.open(out, "2021-01")
    (reports,) = month.read(ALL_SHIPS, 10**9)
    assert dict(month.set_aside) == {"corrupt_line": 1, "bad_position": 1}
    assert (len(reports["mmsi"]), set(reports["mmsi"])) == (999_998, {366999123})
