"""AIS and earthquakes as assets of a study that keeps itself up to date."""

import json
import shutil
from datetime import date

import pandas as pd
import pytest

from marineguard_pipeline import api
from marineguard_pipeline.core.cache import cache_folder
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.months import last_day, month_before, month_of
from marineguard_pipeline.sources.ais import ingest
from marineguard_pipeline.sources.ais.archive import rows_in
from marineguard_pipeline_tests.direct import build_directly
from marineguard_pipeline_tests.stand_ins.ais import Noaa, crossings
from marineguard_pipeline_tests.stand_ins.usgs import Usgs

NEW = month_before(month_of(date.today()))
OLD = month_before(NEW)
SECRET = "hunter2"


@pytest.fixture
def noaa():
    with Noaa() as server:
        yield server


@pytest.fixture
def usgs():
    with Usgs() as server:
        yield server


def add_ais(study, url, months):
    study.add(f'[sources.ais]\nservice = "noaa"\nurl = "{url}"\nmonths = "{months}"')


def as_of(study):
    return date.fromisoformat(json.loads((study.store / "assets/as_of/as_of.json").read_text()))


def test_a_new_month_comes_in_only_once_it_is_whole(shelf, noaa, usgs):
    shelf.edit("as_of = 2024-12-31\n", "")
    shelf.add(f'[sources.earthquakes]\nservice = "usgs"\nurl = "{usgs.url}"\nfrom = "{OLD}"')
    add_ais(shelf, noaa.url, f"{OLD}..")
    usgs.add([f"{OLD}-05", f"{NEW}-05"])
    noaa.publish(OLD)
    # Real files hold a few rows of later days.
    noaa.publish_day(last_day(OLD), pd.concat([crossings(last_day(OLD)), crossings(f"{NEW}-02")]))
    wanted, quakes = ("ais_month", "earthquakes"), "assets/earthquakes/earthquakes.parquet"
    shelf.run(*wanted)
    assert (as_of(shelf), len(pd.read_parquet(shelf.store / quakes))) == (last_day(OLD), 1)

    noaa.publish(NEW, days=range(1, 16))
    noaa.requests.clear()
    assert shelf.run(*wanted) == {f"ais_download[{NEW}]"}
    assert (as_of(shelf), noaa.downloaded) == (last_day(OLD), [])

    noaa.publish(NEW)
    shutil.rmtree(cache_folder())
    assert f"ais_download[{OLD}]" not in shelf.run(*wanted)
    assert len(noaa.downloaded) == last_day(NEW).day
    assert not any(OLD in request.path for request in noaa.requests)
    assert (as_of(shelf), len(pd.read_parquet(shelf.store / quakes))) == (last_day(NEW), 2)
    assert rows_in(shelf.store / "assets/ais_files", OLD) == 60 * last_day(OLD).day

    noaa.requests.clear(), usgs.requests.clear()
    assert shelf.run(*wanted) == set()
    api.status(shelf.file, store=shelf.store)
    assert noaa.requests == usgs.requests == []


def test_an_emptied_cache_costs_a_download_only_of_what_must_be_read_again(shelf, noaa):
    add_ais(shelf, noaa.url, "2024-01")
    noaa.publish("2024-01", days=set(range(1, 32)) - {9})
    (built,) = api.run(shelf.file, store=shelf.store, select=["downloads"]).built
    assert "no AIS for 2024-01-09" in built.warnings[0]
    shutil.rmtree(cache_folder())
    shelf.run("ais_files")
    assert rows_in(shelf.store / "assets/ais_files", "2024-01") == 60 * 30
    assert not list(cache_folder().rglob("*.zip"))

    shutil.rmtree(cache_folder())
    noaa.requests.clear()
    shelf.add("wait_days = 31")
    assert shelf.run("ais_files") == {"ais_download[2024-01]", "ais_files"}
    assert noaa.downloaded == []


def test_an_outage_fails_the_step_and_a_wrong_address_is_bad_input(shelf, noaa, capfd):
    add_ais(shelf, noaa.url.replace("//", f"//me:{SECRET}@") + f"?sig={SECRET}", "2024-01")
    noaa.down = True
    with pytest.raises(api.StepError, match="503") as outage:
        shelf.run("ais_files")
    noaa.down = False
    with pytest.raises(api.InputError, match=r"sources\.ais\.url") as wrong:
        shelf.run("ais_files")
    noaa.publish("2024-01")
    shelf.run()
    assert shelf.result("risk.csv").faults_per_year.sum() > 0
    assert all(SECRET in r.query and "Authorization" in r.headers for r in noaa.requests)
    assert SECRET not in f"{outage.value}{wrong.value}{capfd.readouterr()}"
    # Dagster's events, the receipts, the manifest and the report are all in the store.
    for folder in (shelf.store, cache_folder()):
        for file in folder.rglob("*"):
            assert not file.is_file() or SECRET.encode() not in file.read_bytes(), file


def test_a_backfill_downloads_only_its_months_beside_the_studys_own_files(shelf, noaa):
    add_ais(shelf, noaa.url, "2024-01..2024-03")
    shelf.add('path = "own.csv"')
    crossings("2024-03-05").to_csv(shelf.folder / "own.csv", index=False)
    noaa.publish("2024-01"), noaa.publish("2024-02")
    api.backfill(shelf.file, months="2024-02", parallel=1, store=shelf.store)
    assert all("2024_02" in request.path for request in noaa.requests)
    rows = [rows_in(shelf.store / "assets/ais_files", f"2024-0{month}") for month in (1, 2, 3)]
    assert rows == [0, 60 * 29, 60]


def test_a_service_that_moves_costs_no_old_month_and_no_download(shelf, noaa):
    shelf.edit("2024-12-31", "2024-02-03")
    add_ais(shelf, noaa.url, "2024-01..2024-02")
    # The end of January is done without only because February is there.
    noaa.publish("2024-01", days=[1, 2]), noaa.publish("2024-02", days=[1, 2, 3])
    build_directly(shelf.file, "ais_files")
    shutil.rmtree(cache_folder())
    with Noaa() as moved:
        moved.publish("2024-02", days=[2])
        moved.publish("2024-02", days=[3], rows=lambda day: crossings(day, 5))
        shelf.edit(noaa.url, moved.url)
        build_directly(shelf.file, "ais_files")
    assert moved.downloaded == ["/2024/AIS_2024_02_03.zip"]
    rows = [rows_in(shelf.store / "assets/ais_files", f"2024-0{month}") for month in (1, 2)]
    assert rows == [60 * 2, 60 * (2 + 5)]


def test_a_gap_that_was_passed_over_is_still_filled_in(shelf, noaa):
    late = month_before(OLD)
    shelf.edit("2024-12-31", f"{OLD}-01")
    add_ais(shelf, noaa.url, f"{late}..{OLD}")
    noaa.publish(late, days=[1]), noaa.publish(OLD, days=[1])
    shelf.run("ais_files")
    assert rows_in(shelf.store / "assets/ais_files", late) == 60
    noaa.publish(late, days=[2])
    assert shelf.run("ais_files") == {f"ais_download[{late}]", "ais_files"}
    assert rows_in(shelf.store / "assets/ais_files", late) == 120


def test_a_month_that_is_long_overdue_warns_that_the_service_may_have_moved(shelf, noaa):
    add_ais(shelf, noaa.url, "2024-01")
    build_directly(shelf.file, "downloads")
    (warning,) = Store(shelf.store).receipt("ais_download", "2024-01").warnings
    assert "set sources.ais.url" in warning


def test_a_stray_row_in_the_studys_own_files_does_not_move_as_of(shelf):
    shelf.edit("as_of = 2024-12-31\n", "")
    shelf.add('[sources.ais]\npath = "own.csv"\nmonths = "2024-01.."')
    rows = pd.concat([crossings("2024-01-05", 20), crossings("2025-06-01").head(1)])
    rows.to_csv(shelf.folder / "own.csv", index=False)
    build_directly(shelf.file, "as_of")
    assert as_of(shelf) == date(2024, 1, 31)


def test_reading_carries_on_after_the_files_that_it_had_finished(shelf, monkeypatch):
    shelf.add('[sources.ais]\npath = "*.csv"\nmonths = "2024-01"\n[traffic]\nmemory_limit_mb = 256')
    for day in ("2024-01-01", "2024-01-02"):
        crossings(day).to_csv(shelf.folder / f"{day}.csv", index=False)
    read, scan_file = [], ingest.scan_file

    def dying_once(path, *rest):
        read.append(path.stem[-2:])
        scan = scan_file(path, *rest)
        if read == ["01", "02"]:
            raise MemoryError
        return scan

    monkeypatch.setattr(ingest, "scan_file", dying_once)
    with pytest.raises(MemoryError):
        build_directly(shelf.file, "ais_files")
    build_directly(shelf.file, "ais_files")
    assert (read, rows_in(shelf.store / "assets/ais_files", "2024-01")) == (["01", "02", "02"], 120)
