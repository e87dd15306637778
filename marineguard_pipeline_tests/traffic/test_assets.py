"""The traffic assets and the incident search, through the public functions and the command."""

import gzip
import json
import subprocess
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from marineguard_pipeline import api
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.sources.ais import ingest
from marineguard_pipeline_tests.direct import build_directly
from marineguard_pipeline_tests.traffic.ships import CABLE, Ship, rows_of

STUDY = """
name = "ships"
{top}
[sources.cables]
path = "cable.geojson"
[sources.bathymetry]
path = "depth.nc"
[sources.ais]
path = "ais/*"
months = "2021-01..2021-03"
"""
FAULT, WHEN = "40.0,-70.0", "2021-01-10 01:00"


def write_study(folder, top="as_of = 2021-03-15", **files):
    (folder / "ais").mkdir(exist_ok=True)
    line = {"type": "LineString", "coordinates": CABLE}
    feature = {"type": "Feature", "properties": {"name": "A"}, "geometry": line}
    (folder / "cable.geojson").write_text(json.dumps(feature))
    if not (folder / "depth.nc").exists():
        axes = {"lat": np.arange(38, 42, 0.1), "lon": np.arange(-72, -68, 0.1)}
        xr.DataArray(np.full((40, 40), -50.0), axes, name="elevation").to_netcdf(
            folder / "depth.nc"
        )
    for name, rows in files.items():
        text = rows.to_csv(index=False).encode()
        (folder / "ais" / f"{name}.csv.gz").write_bytes(gzip.compress(text, mtime=0))
    (folder / "study.toml").write_text(STUDY.format(top=top))
    return folder / "study.toml"


def build(study):
    report = api.run(study, store=study.parent / "store", select="traffic")
    return {built.label: built.warnings for built in report.built}


def stay(day, minutes=300):
    return Ship(-70.05, time=day).sail(10, 10).anchor(minutes).rows


def episodes(study):
    return pd.read_parquet(study.parent / "store/results/episodes.parquet")


def test_a_change_rebuilds_only_its_months_and_a_damaged_file_loses_nothing(tmp_path, monkeypatch):
    study = write_study(tmp_path, a=rows_of(stay("2021-02-10"), stay("2021-01-10")))
    assert "1 of 3 months have no rows" in build(study)["ais_files"][0]
    assert build(study) == {}

    scanned, scan_file = [], ingest.scan_file
    monkeypatch.setattr(ingest, "scan_file", lambda *a: scanned.append(a[0].name) or scan_file(*a))
    built = build(write_study(tmp_path, b=stay("2021-03-10", 40)))
    assert scanned == ["b.csv.gz"]
    assert [label for label in built if "month" in label] == ["ais_month[2021-03]"]
    assert "2021-03 has 32% of the usual rows" in built["ais_files"][0]
    good = episodes(study)
    assert (good.kind == "anchored").sum() == 3

    build(write_study(tmp_path, c=rows_of(stay("2021-03-16"), stay("2021-04-01"))))
    assert episodes(study).equals(good)

    damaged = tmp_path / "ais/b.csv.gz"
    damaged.write_bytes(damaged.read_bytes()[:-40])
    with pytest.raises(api.InputError, match=r"b\.csv\.gz: it is truncated"):
        build(study)
    assert episodes(study).equals(good)
    assert list((tmp_path / "store/assets/ais_month/2021-03").glob("settled/fixes-*"))
    states = {s.label: s.state for s in api.status(study, store=tmp_path / "store")}
    assert states["ais_month[2021-02]"] == "fresh"


def test_a_new_month_redoes_no_old_one_and_gives_what_a_first_build_does(tmp_path):
    ship = Ship(-70.05, time="2021-01-30 22:00").sail(10, 10).anchor(1700).sail(30, 10)
    rows = rows_of(stay("2021-01-10"), ship, Ship(time="2021-02-28 23:00", mmsi=2).anchor(200))
    months = dict(iter(rows.groupby("m" + rows.BaseDateTime.str[5:7])))
    store, first = tmp_path / "store", tmp_path / "first"
    for name, month in months.items():
        kept = {part.stat().st_ino for part in store.glob("assets/episodes/*/00000.parquet")}
        built = build_directly(write_study(tmp_path, **{name: month}), "traffic")
        if kept:
            assert [label for label in built if "month" in label] == [f"ais_month[2021-{name[1:]}]"]
            assert {p.stat().st_ino for p in store.glob("assets/episodes/*/00000.parquet")} == kept
    stays = episodes(tmp_path / "study.toml").query("kind == 'anchored'")
    assert stays.fixes.tolist() == [300, 1700, 200]

    first.mkdir()
    build_directly(write_study(first, **months), "traffic")
    for asset in ("traffic_grid", "episodes"):
        ours, theirs = (Store(s).receipt(asset).outputs for s in (store, first / "store"))
        assert ours.keys() == theirs.keys()
        assert [name for name in ours if ours[name] != theirs[name] and "audit" not in name] == []


@pytest.mark.parametrize(
    ("depth_m", "kinds"),
    [(50, {"anchored", "dragging"}), (np.nan, {"anchored", "dragging"}), (3000, set())],
)
def test_a_ship_that_lies_still_in_deep_water_is_not_at_anchor(tmp_path, depth_m, kinds):
    axes = {"lat": np.arange(38, 42, 0.1), "lon": np.arange(-72, -68, 0.1)}
    elevation = np.full((40, 40), -50.0)
    elevation[15:25, 15:25] = -depth_m
    xr.DataArray(elevation, axes, name="elevation").to_netcdf(tmp_path / "depth.nc")
    ship = Ship().anchor(80).sail(45, 1.2, course=180, heading=0).anchor(80)
    study = write_study(tmp_path, "as_of = 2021-01-31", a=ship.rows)
    build_directly(study, "traffic")
    assert set(episodes(study).kind) & {"anchored", "dragging", "moored"} == kinds


def test_the_method_rebuilds_the_months_and_reads_no_file_again(tmp_path):
    build_directly(write_study(tmp_path, a=stay("2021-01-10")), "traffic")
    study = write_study(tmp_path, 'as_of = 2021-03-15\nmethod = "paper"')
    built = build_directly(study, "traffic")
    assert {"ais_month[2021-01]", "traffic_grid"} <= set(built)
    assert "ais_files" not in built
    study.write_text(study.read_text() + '[traffic]\nvessel_types = "paper"\n')
    assert build_directly(study, "traffic") == []


def test_the_papers_method_and_the_simulated_label_reach_the_results(tmp_path):
    ships = rows_of(Ship().moor(60), Ship(mmsi=2, type=60).anchor(60))
    study = write_study(tmp_path, 'method = "paper"\nsimulated = true', a=ships)
    build_directly(study, "traffic")
    assert episodes(study).kind.tolist() == ["moored", "paper_stop"]
    assert episodes(study).simulated.all()
    audit = pd.read_csv(tmp_path / "store/results/ais_audit.csv").iloc[0]
    assert audit[["rows_in_corridor", "rows_of_paper_types", "simulated"]].tolist() == [
        120,
        60,
        True,
    ]


def passing(mmsi, lat=40.0, at=WHEN, knots=9.6):
    """Eastward, and over the cable at that time."""
    ship = Ship(-70.0, lat, pd.Timestamp(at) - pd.Timedelta(hours=1), mmsi)
    return ship.shift(knots * 1852, 270)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    ships = rows_of(
        # Its anchor reached the cable 90 s after it did, at a steady speed.
        passing(1, at="2021-01-10 00:58:30").sail(150, 9.6).rows.assign(VesselName="=1+1<b>"),
        passing(2, at="2021-01-10 01:20").sail(150, 9.6),
        passing(3).sail(15, 9.6).sail(90, 9.6, heard=False).sail(40, 9.6),
        passing(4, lat=40.07, knots=3).sail(150, 3),
        Ship(-70.001, mmsi=5).moor(200),
        passing(6, lat=40.3).sail(150, 9.6),
    )
    return write_study(tmp_path_factory.mktemp("scene"), a=ships)


def search(scene, output=None, at=FAULT, time=WHEN, **options):
    return api.incident(scene, at, time, output, store=scene.parent / "store", **options)


def test_ships_are_ranked_by_their_tracks_and_not_their_speed(scene):
    found = search(scene, at="40N 70W", time="2021-01-10T03:00+02:00").candidates
    assert found.mmsi.tolist() == [1, 2, 3, 4, 5]
    assert found.went_dark.tolist() == [False, False, True, False, False]
    assert found.miss[0] < 0.05
    assert (found.doing[0], found.speed_kn[0]) == ("transit", 9.6)


def test_tracks_and_pages_keep_a_name_as_text(scene, tmp_path):
    for suffix in ("gpkg", "kml", "csv", "html"):
        search(scene, tmp_path / f"ships.{suffix}")
    lines = gpd.read_file(tmp_path / "ships.gpkg")
    assert lines.mmsi.tolist() == [1, 2, 3, 3, 4, 5]
    assert set(lines.geom_type) == {"LineString"}
    assert pd.read_csv(tmp_path / "ships.csv").name[0] == "'=1+1<b>"
    page = (tmp_path / "ships.html").read_text()
    assert "=1+1&lt;b&gt;" in page
    assert "never culprits" in page


@pytest.mark.parametrize("suffix", ["geojson", "html", "xlsx"])
def test_heard_water_with_no_candidate_gives_an_empty_list(scene, tmp_path, suffix):
    found = search(scene, tmp_path / f"none.{suffix}", at=(40.18, -70.0), within_km=1, hours=0.2)
    assert found.candidates.empty
    assert (tmp_path / f"none.{suffix}").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "2021-06-01 12:00"}, "nothing is known"),
        ({"at": "-70,40"}, "nothing is known"),
        ({"time": "2021-01-10"}, "no time of day"),
        ({"time": "10/01/2021 01:00"}, "day/month"),
        ({"hours": 500}, "at most 72"),
        ({"output": "ships.doc"}, "cannot write"),
    ],
)
def test_bad_input_names_its_cause(scene, options, message):
    with pytest.raises(api.InputError, match=message):
        search(scene, **options)


def test_the_command_prints_the_candidates(scene):
    program = "from marineguard_pipeline.cli.main import main; main()"
    options = ["--at", FAULT, "--time", WHEN, "--store", str(scene.parent / "store")]
    command = [sys.executable, "-c", program, "incident", str(scene), *options]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "1. 1 =1+1<b> (cargo)" in printed
    assert "went dark" in printed
