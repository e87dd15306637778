"""The real client, against a stand-in."""

import shutil
import traceback

import pandas as pd
import pytest
import xarray as xr

from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.sources.download.copernicus import CREDENTIALS, download_month
from marineguard_pipeline_tests.stand_ins.copernicus import DATASET, PASSWORD, USERNAME, Copernicus
from marineguard_pipeline_tests.studies import shelf_elevation_m

BOX = (-35, 35, -20, 45)


@pytest.fixture
def copernicus(monkeypatch):
    with Copernicus(shelf_elevation_m) as server:
        server.redirect(monkeypatch)
        server.publish("2024-01", "2024-01")
        yield server


def test_months_reach_the_study_as_they_are_published_and_leave_no_secret(shelf, copernicus, capfd):
    shelf.add('[sources.ocean]\nservice = "copernicus"\nmonths = "2024-01..2024-02"')
    shelf.run("ocean")
    assert shelf.run("ocean") == {"ocean_download[2024-02]"}
    copernicus.publish("2024-01", "2024-02")
    shutil.rmtree(cache_folder())
    assert shelf.run("ocean") == {"ocean_download[2024-02]", "ocean"}
    cells = pd.read_parquet(shelf.store / "assets/ocean/ocean_cells.parquet")
    assert cells[cells.lat == 40].set_index("lon").temperature_c[
        [-29.5, -28, -27.5, -25]
    ].tolist() == pytest.approx([1.015, 2.015, 3.015, 4.015])

    assert any(USERNAME in request.query for request in copernicus.requests)
    files = [file for top in (shelf.store, cache_folder()) for file in top.rglob("*")]
    written = b"".join(file.read_bytes() for file in files if file.is_file())
    for secret in (USERNAME, PASSWORD):
        assert secret.encode() not in written + str(capfd.readouterr()).encode()


def test_daily_means_make_a_month_only_when_all_are_there(copernicus, tmp_path):
    path = tmp_path / "month.nc"
    copernicus.publish("2024-01-30", "2024-02-02", "D")
    assert not download_month(DATASET, "2024-02", BOX, path)
    assert download_month(DATASET, "2024-01", BOX, path)
    with xr.open_dataset(path) as month:
        assert month.uo.sel(time="2024-01-31").max() == pytest.approx(4.01)


def test_a_dataset_that_is_being_updated_is_awaited(copernicus, tmp_path):
    copernicus.publish("2024-01", "2024-01", updating=True)
    assert not download_month(DATASET, "2024-01", BOX, tmp_path / "month.nc")


def test_wrong_settings_are_bad_input_and_nothing_is_prompted_for(
    copernicus, tmp_path, monkeypatch
):
    def refused(cause, dataset=DATASET, month="2024-01"):
        with pytest.raises(InputError, match=cause):
            download_month(dataset, month, BOX, tmp_path / "month.nc")

    refused("has no other", dataset="other")
    refused("starts in 2024-01", month="2023-12")
    monkeypatch.setenv(CREDENTIALS[1], "wrong")
    refused("refuses")
    monkeypatch.delenv(CREDENTIALS[1])
    copernicus.requests.clear()
    refused(f"Set {CREDENTIALS[0]}")
    assert copernicus.requests == []


def test_an_outage_is_a_failed_step_that_carries_nothing_of_the_clients(copernicus, tmp_path):
    chunks = [path for path in copernicus.files if "/uo/0." in path]
    for path in chunks:
        del copernicus.files[path]
    with pytest.raises(StepError, match="gives no uo"):
        download_month(DATASET, "2024-01", BOX, tmp_path / "month.nc")
    copernicus.down = True
    with pytest.raises(StepError, match="when the service is back") as outage:
        download_month(DATASET, "2024-01", BOX, tmp_path / "month.nc")
    assert outage.value.__context__ is None
    assert PASSWORD not in "".join(traceback.format_exception(outage.value))
