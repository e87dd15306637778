"""Layouts and spellings that could be misread in silence."""

from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import shapely

from marineguard_pipeline.core.dates import parse_days
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.positions import parse_degrees, parse_position
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.reports.export import write_table
from marineguard_pipeline.sources.vectors import read_vectors
from marineguard_pipeline_tests.sources.tables import TABLES

SPLIT = "Latitude,,,Longitude,,"


@pytest.fixture
def read(tmp_path):
    def read(kind, text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return TABLES[kind].read(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize("kind", ["route", "faults"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        (SPLIT, "50,30,S,0,15,W"),
        (SPLIT, "50,S,30,0,W,15"),
        (SPLIT, "50.00,30.00,South,0.00,15.00,West"),
        ("Lat,Minute,N or S,Lon,Minute,E/O", "50,30,S,0,15,O"),
        ("Lat,Hemisphere (N/S),Lon,Hemisphere (E/W)", "50.5,S,0.25,W"),
        ("Lat deg,Lat min,Lon deg,Lon min", "-50,-30,0,-15"),
        ("Latitude,,,,Longitude,,,", "50,°,30,S,0,°,15,W"),
        ("Lat (°S),Lon (°W)", "50.5,0.25"),
        ("Lat (radians),Lon (radians),Lat,Lon", "-0.88,-0.004,-50.5,-0.25"),
    ],
)
def test_positions_in_several_columns(read, kind, header, row):
    found = read(kind, f"date,{header}\n" + f"2021,{row}\n" * 2)
    assert found[["lat", "lon"]].to_numpy().tolist() == [[-50.5, -0.25]] * 2


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("route", f"{SPLIT}\n50,30,S,3,15,W\n50,40,,3,25,W", "3: the latitude has no hemisphere"),
        ("route", f"{SPLIT}\n50,30,S,3,15,W\n,40,S,,25,W", "3: the latitude lacks its degrees"),
        ("route", f"{SPLIT}\n50,30,N,3,15,O", "2: the O in .* east in German"),
        ("route", "Lat,Min,Lon,Min\n50,3,-1,15\n50,3,0,45", "3: the longitude could be on either"),
        ("route", "No,,Latitude,,,Longitude,\n1,50,30.5,N,3,15.5,W", "1: it is not clear which"),
        ("route", "Start lat,Start lon,End lat,End lon\n5,3,6,3", "1: 'Start lat' and 'End lat'"),
        ("route", "lat,lon\n50,3\n0,0\n51,3", "3: the position 0, 0"),
        ("faults", "date,cable,position\n2021,A,50N 3W", "1: the column 'position' looks like"),
        ("faults", "date,cable\n2201-01-01,A", "2: no cable failed in the year 2201"),
        ("faults", 'date;cable\n2021;A\n2020;"\n2019;"\n', "3: .*ditto"),
        ("kp", "from,to,DOB (cm),soil\n0,1,150,sand", "1: the column 'DOB .cm.' looks like"),
    ],
)
def test_what_reads_two_ways_is_refused(read, kind, text, cause):
    with pytest.raises(InputError, match=rf"t\.csv, line {cause}"):
        read(kind, text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Burial (ft)\n50,3,5\n51,3,", [1.524]),
        ("Burial (cm)\n50,3,1.5m\n51,3,", [1.5]),
        ("Burial length (km),Burial,Burial depth\n50,3,11,Yes,60 cm\n51,3,,,\n,,,,99", [0.6]),
        ("Cable type\n50,3,DA\n51,3,\n52,3,DA/LW\n53,3,Lightweight armoured\n54,3,", [2, 2, 0, 1]),
    ],
)
def test_burial_and_armour_of_a_route(read, text, values):
    np.testing.assert_allclose(read("route", f"Lat,Lon,{text}").value.dropna(), values)


def test_headers_of_two_rows_and_cells_in_words(read):
    typed = "KP,,Burial,\nFrom,To,Depth (m),Soil\nKP 0,1+500,No burial,sand with gravel\n"
    assert read("kp", typed).equals(read("kp", "from,to,burial,soil\n0,1.5,0,sand"))
    clean = TABLES["scenarios"].clean
    header = "Flow type,Velocity,Density,Diameter,Yield stress\n,m s-1,kg/m3,mm,Pa\n"
    assert read("scenarios", header + clean.split("\n", 1)[1]).equals(read("scenarios", clean))


@pytest.mark.parametrize(
    ("title", "day"),
    [
        ("date", "3. 4. 2021"),
        ("date", "3 avr. 2021"),
        ("date", "03.04.2021 14:30 Uhr"),
        ("date", "Sat 03/04/2021;A\nFri 23/04/2021"),
        ("Date (dd/mm/yyyy)", "03/04/2021"),
    ],
)
def test_the_third_of_april(read, title, day):
    assert read("faults", f"{title};cable\n{day};A").date[0].date() == date(2021, 4, 3)


@pytest.mark.parametrize("text", ["201104", "12-14 March 2020", "23/04/201"])
def test_no_number_of_a_date_is_passed_over(text):
    with pytest.raises(ValueError, match="not one clear date"):
        parse_days(text)


def test_marks_of_an_angle():
    for text in ("54°30'.6N", "54°30’36”N", "54N30.6", "54 deg 30.6 min North"):
        assert parse_degrees(text, "latitude") == pytest.approx(54.51)
    for text in ("40,5; -14", "40,5 -14", "40.5 -14"):
        assert parse_position(text) == (40.5, -14)


def test_a_study_typed_in_a_word_processor(tmp_path):
    path = tmp_path / "s.toml"
    sources = "".join(
        f"[sources.{name}]\npath = „s.toml“\n"
        for name in ("cables", "bathymetry", "shipping lanes")
    )
    path.write_text(f"name = 2024\n{sources}", encoding="utf-8")
    assert load_study(path).name == "2024"
    path.write_text(f"{sources}spacing_km = 2", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 7: .*belongs under \[segments\]"):
        load_study(path)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".kml"])
def test_a_path_with_an_exclamation_mark(tmp_path, suffix):
    line = shapely.LineString([(1, 2), (3, 4)])
    path = tmp_path / "my world!" / f"a;b{suffix}"
    write_table(gpd.GeoDataFrame({"cable": ["Côte"]}, geometry=[line], crs=4326), path)
    found = read_vectors(path)
    assert (found.cable.tolist(), found.geometry.tolist()) == (["Côte"], [line])
