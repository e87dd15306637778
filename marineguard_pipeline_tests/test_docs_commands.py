"""Each command and Python example of the manual, as it is written, on the tiny simulated world."""

import os
import re
import shlex
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from unittest.mock import Mock

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from typer.testing import CliRunner

from marineguard_pipeline.cli.main import app
from marineguard_pipeline.reports.export import write_table
from marineguard_pipeline_tests.cli.test_init import one_sea_m, pointed
from marineguard_pipeline_tests.stand_ins.guard import loopback_only  # noqa: F401
from marineguard_pipeline_tests.stand_ins.maps import Maps
from marineguard_pipeline_tests.stand_ins.opendap import Thredds
from marineguard_pipeline_tests.stand_ins.usgs import Usgs
from marineguard_pipeline_tests.test_docs import PAGES, ROOT

COMMAND = re.compile(
    r"^(?:    )?((?:marineguard|python -m marineguard_pipeline)[ .].*)", re.MULTILINE
)
ROUTE = pd.DataFrame({"lat": [40, 40.1, 40], "lon": [-29.8, -28, -27]})


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def desk(built_world, tmp_path_factory):
    """A folder with the files that the manual speaks of."""
    study = built_world.copy_to(tmp_path_factory.mktemp("manual") / "desk")
    study.add("[severity]")
    study.run()
    line = gpd.GeoDataFrame(geometry=[shapely.LineString(ROUTE[["lon", "lat"]])], crs=4326)
    write_table(line, study.folder / "doc.kml", simulated=False)
    with zipfile.ZipFile(study.folder / "route.kmz", "w") as archive:
        archive.write(study.folder / "doc.kml", "doc.kml")
    ROUTE.to_excel(study.folder / "rpl.xlsx", index=False)
    (study.folder / "burial.csv").write_text("from_kp,to_kp,burial_m\n0,12.5,2\n")
    (scenarios,) = examples(ROOT / "docs" / "severity.md", "csv")
    (study.folder / "scenarios.csv").write_text(scenarios)
    (study.folder / "GRAPH_FOLDER").symlink_to(study.store / "assets" / "training_graph")
    return study


@pytest.fixture
def at_the_desk(desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    monkeypatch.setenv("MARINEGUARD_STORE", str(desk.store))
    return desk.folder


def run_downloading(study, monkeypatch):
    """The one change: the study's services are stand-ins."""
    monkeypatch.delenv("MARINEGUARD_STORE")
    services = [Maps(), Usgs(), Thredds(one_sea_m, "gebco"), Thredds(one_sea_m, "etopo")]
    with ExitStack() as stack:
        pointed(study.parent, list(map(stack.enter_context, services)))
        return CliRunner().invoke(app, ["run", str(study)], catch_exceptions=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMAND.search(page.read_text())], ids=lambda page: page.name
)
def test_the_commands_work(page, at_the_desk, monkeypatch):
    # `ui` hands its process over to Dagster, which test_dagster.py drives in a browser.
    served = []
    monkeypatch.setattr(os, "execve", lambda *call: served.append(call))
    monkeypatch.setattr("marineguard_pipeline.cli.ui.signal", Mock())
    for line in COMMAND.findall(page.read_text()):
        program, *words = shlex.split(line, comments=True)
        if program == "python":
            subprocess.run([sys.executable, *words], check=True)
        elif words[0] == "run" and "service =" in (at_the_desk / words[1]).read_text():
            assert run_downloading(at_the_desk / words[1], monkeypatch).exit_code == 0, line
        else:
            done = CliRunner().invoke(app, words, catch_exceptions=False)
            assert done.exit_code == 0, (line, done.output)
        if "-o" in words:
            assert (at_the_desk / words[words.index("-o") + 1]).exists(), line
        assert words[0] != "ui" or served


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name
)
def test_the_python_examples_work(page, at_the_desk):
    for example in examples(page, "python"):
        names = {}
        exec(example, names)
        assert len(names) > 2
