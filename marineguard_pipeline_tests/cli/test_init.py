"""Each template, with its addresses pointed at the stand-ins."""

import re
import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from marineguard_pipeline import api
from marineguard_pipeline.cli.main import app
from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
from marineguard_pipeline_tests.stand_ins.maps import Maps
from marineguard_pipeline_tests.stand_ins.opendap import Thredds
from marineguard_pipeline_tests.stand_ins.usgs import Usgs
from marineguard_pipeline_tests.studies import StudyOnDisk, shelf_elevation_m, write_lines


def one_sea_m(lon, lat):
    return np.where((abs(lon + 27) < 9) & (abs(lat - 40) < 4), shelf_elevation_m(lon, lat), 100)


@pytest.fixture
def services():
    servers = [Maps(), Usgs(), Thredds(one_sea_m, "gebco"), Thredds(one_sea_m, "etopo")]
    with ExitStack() as stack:
        yield list(map(stack.enter_context, servers))


def pointed(folder, services):
    maps, usgs, gebco, etopo = services
    usgs.add(["2005-05-05", "2015-05-05"], magnitude=7)
    urls = maps.urls | {"usgs": usgs.url, "gebco": gebco.grid_url, "etopo": etopo.grid_url}
    study = StudyOnDisk(folder)
    text = study.file.read_text()
    study.file.write_text(
        re.sub(r'(?m)^service = "(\w+)"', lambda m: f'{m[0]}\nurl = "{urls[m[1]]}"', text)
    )
    return study


def test_the_world_runs_to_a_register_with_no_file_and_no_account(tmp_path, services):
    done = CliRunner().invoke(app, ["init", str(tmp_path / 'my "world"'), "--template", "World"])
    assert "marineguard run" in done.output
    study = pointed(tmp_path / 'my "world"', services)
    study.run("register")
    risk = study.result("risk.csv")
    assert risk.groupby("cable").faults_per_year.sum()[["laid", "no/details"]].min() > 0
    lines = pd.read_parquet(study.store / "assets/cable_lines/cable_lines.parquet")
    known = lines.set_index("cable")
    assert (known.rfs_year["laid"], known.is_planned.tolist()) == (2011, [False, True, False])


def test_a_position_list_runs_to_a_register_that_is_then_usable_offline(tmp_path, services):
    route = tmp_path / "rpl é [1].csv"
    route.write_text("lat,lon\n40,-29.8\n40.1,-28\n40,-27\n")
    study = pointed(api.init(tmp_path / "study", "route", route=route).parent, services)
    study.run("register")
    risk = study.result("risk.csv")
    np.testing.assert_allclose(risk.depth_m, -shelf_elevation_m(risk.lon, risk.lat), atol=2)

    shutil.rmtree(cache_folder())
    asked = sum(len(server.requests) for server in services)
    assert study.run("register") == set()
    api.status(study.file, store=study.store)
    variant = write_lines(tmp_path / "variant.geojson", ({}, [(-29.8, 40.6), (-27, 40.6)]))
    study.assess(variant, tmp_path / "variant.csv")
    rated = pd.read_csv(tmp_path / "variant.csv")
    np.testing.assert_allclose(rated.depth_m, -shelf_elevation_m(rated.lon, rated.lat), atol=2)
    assert sum(len(server.requests) for server in services) == asked


@pytest.mark.parametrize("template", ["world", "route"])
def test_what_a_template_leaves_commented_out_loads_too(tmp_path, template):
    study = api.init(tmp_path, template)
    (tmp_path / "survey").mkdir()
    for name in ("route.geojson", "faults.csv", "survey/a.tif"):
        (tmp_path / name).touch()
    study.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", study.read_text()).replace("as_of =", "#"))
    loaded = load_study(study)
    assert (loaded.sources.ocean.service, len(loaded.corridors)) == ("copernicus", 1)


def test_nothing_is_overwritten_and_a_wrong_request_writes_nothing(tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    for folder, template, route, cause in (
        (tmp_path, "world", None, "already there"),
        (tmp_path / "study.toml", "world", None, "Cannot write"),
        (tmp_path / "new", "planet", None, "Choose world or route"),
        (tmp_path / "new", "route", tmp_path / "gone.kml", "no such file"),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.init(folder, template, route=route)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
