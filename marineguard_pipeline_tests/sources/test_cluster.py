import os
import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_task_stream

from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.sources import cluster
from marineguard_pipeline.sources.ocean import read_ocean
from marineguard_pipeline_tests import servers
from marineguard_pipeline_tests.studies import OPEN_SEA, shelf_elevation_m, write_grid


@pytest.fixture(scope="module")
def scheduler():
    with servers.dask_cluster(workers=2) as address:
        yield address


@pytest.fixture
def client(scheduler):
    with Client(scheduler, set_as_default=False) as client:
        yield client


def rough_shelf_m(lon, lat):
    return shelf_elevation_m(lon, lat) + 15 * np.sin(40 * lon) * np.cos(55 * lat)


def test_two_workers_share_the_rasters_and_change_no_result(shelf, scheduler, client, monkeypatch):
    fine = np.linspace(-31, -23, 6001), np.linspace(39.5, 40.8, 976)
    write_grid(shelf.folder / "fine.nc", *fine, rough_shelf_m)
    write_grid(shelf.folder / "effort.nc", *fine, lambda lon, lat: np.sin(3 * lon) + lat - 40)
    shelf.edit('"bathymetry.nc"', '["bathymetry.nc", "fine.nc"]')
    shelf.add('[sources.fishing_effort]\npath = "effort.nc"')
    embedded = shelf.copy_to(shelf.folder.with_name("embedded"))
    embedded.run("register")

    monkeypatch.setenv(cluster.SCHEDULER, scheduler)
    assert embedded.run("register") == set()
    with get_task_stream(client) as stream:
        assert {"relief", "bathymetry", "fishing_effort"} <= shelf.run("register")

    assert len({task["worker"] for task in stream.data}) == 2
    for asset in ("relief", "bathymetry", "fishing_effort", "features"):
        here, there = (stored(study.store / "assets" / asset) for study in (embedded, shelf))
        assert here
        assert here == there
    pd.testing.assert_frame_equal(
        shelf.result("risk.parquet"), embedded.result("risk.parquet"), check_exact=True
    )


def stored(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "receipt.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_ocean_tiles_are_read_there_too(tmp_path, scheduler, client, monkeypatch):
    axes = np.linspace(-30, 0, 301), np.linspace(40, 50, 101)
    path = write_grid(tmp_path / "ocean.nc", *axes, lambda lon, lat: lat / 10 - lon / 9, "thetao")
    query = [path], np.linspace(-29, -1, 50), np.full(50, 45.0), date(2024, 1, 1), OPEN_SEA
    embedded = read_ocean(*query)
    monkeypatch.setenv(cluster.SCHEDULER, scheduler)
    with get_task_stream(client) as stream:
        pd.testing.assert_frame_equal(read_ocean(*query), embedded, check_exact=True)
    assert len(embedded) > 50
    assert len(stream.data) == 3


def test_results_keep_their_order_across_batches(scheduler, monkeypatch):
    monkeypatch.setenv(cluster.SCHEDULER, scheduler)
    with cluster.readers_of([]) as readers:
        found = list(readers.map(lambda number: (number, os.getpid()), range(300)))
    assert [number for number, _ in found] == list(range(300))
    assert os.getpid() not in {pid for _, pid in found}


def test_a_file_that_workers_do_not_see_is_named(tmp_path, scheduler, monkeypatch):
    # The workers have another working directory, so this path is another file to them.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grid.nc").write_text("cells")
    monkeypatch.setenv(cluster.SCHEDULER, scheduler)
    with (
        pytest.raises(StepError, match=r"does not see grid\.nc"),
        cluster.readers_of([(tmp_path / "grid.nc").relative_to(tmp_path)]),
    ):
        pass


def test_a_scheduler_that_does_not_answer_stops_the_run_and_loses_nothing(shelf, monkeypatch):
    before = shelf.result("risk.parquet")
    shutil.rmtree(shelf.store / "assets" / "bathymetry")
    address = f"tcp://{servers.HOST}:{servers.free_ports(1)[0]}"
    monkeypatch.setenv(cluster.SCHEDULER, address)
    monkeypatch.setattr(cluster, "_PATIENCE_S", 0.5)
    with pytest.raises(StepError, match=f"No Dask scheduler answered at {address}"):
        shelf.run()
    pd.testing.assert_frame_equal(shelf.result("risk.parquet"), before)


def test_a_scheduler_with_no_workers_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_S", 2)
    with servers.dask_cluster(workers=0) as address:
        monkeypatch.setenv(cluster.SCHEDULER, address)
        with pytest.raises(StepError, match="has no workers"), cluster.readers_of([]):
            pass


@pytest.mark.parametrize("address", ["127.0.0.1", "http://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_mistyped_address_is_bad_input(address, monkeypatch):
    monkeypatch.setenv(cluster.SCHEDULER, address)
    with pytest.raises(InputError, match="Write tcp://HOST:PORT"), cluster.readers_of([]):
        pass
