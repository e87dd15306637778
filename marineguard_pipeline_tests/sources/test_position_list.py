import csv

import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.sources.kp_ranges import read_kp_ranges
from marineguard_pipeline.sources.position_list import read_position_list

# 50°30'N 0°15'W, then 6' east, then 6' south: 7.094 km and 11.124 km.
RPL = """\
ROUTE POSITION LIST
System:,Example 1,,,Issue:,2
Latitude and longitude are on WGS 84

Pos,Event,Latitude,,,Longitude,,,Depth,Bearing,Route distance (km),,Slack,Cable distance (km),,\
Cable type,Burial
No.,,Deg,Min,N/S,Deg,Min,E/W,(m),(°T),Between,Cumulative,%,Between,Cumulative,,(m)
1,BMH,50,30.000,N,0,15.000,W,0,,,0.000,,,0.000,,
,,,,,,,,,90.0,7.094,,3,7.307,,DA,1.5
2,AC,50,30.000,N,0,09.000,W,40,,,7.094,,,7.307,,
,,,,,,,,,180.0,11.124,,3,11.458,,LW,Surface
3,End,50,24.000,N,0,09.000,W,60,,,18.218,,,18.765,,
,Total,,,,,,,,,18.218,,,18.765,,,
"""
LAYOUTS = {
    "two header rows": RPL,
    "semicolons": RPL.replace(",", ";").replace(".", ","),
    "one cell an angle": "Latitude,Longitude,KP,Burial (cm),Armour\n"
    "50° 30.0' N,000° 15.0' W,0,150,double\n"
    "50° 30.0' N,000° 09.0' W,7.094,0,none\n50° 24.0' N,000° 09.0' W,18.218,,\n",
    "values of the leg before": "lon_deg,lon_min,lon_hem,lat_deg,lat_min,lat_hem,"
    "distance_nm,burial_m,cable_type\n"
    "0,15,W,50,30,N,0,,\n0,9,W,50,30,N,3.83,1.5,DA\n0,9,W,50,24,N,6.006,0,LW\n",
}


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "rpl.csv").write_text(text)
        return tmp_path / "rpl.csv"

    return write


def check(listed):
    np.testing.assert_allclose(
        [listed.route.lon, listed.route.lat], [[-0.25, -0.15, -0.15], [50.5, 50.5, 50.4]]
    )
    ranges = [(r.name, round(r.from_kp_km, 2), r.value) for r in listed.ranges]
    assert ranges == [
        ("burial_m", 0, 1.5),
        ("burial_m", 7.09, 0),
        ("armour", 0, 2),
        ("armour", 7.09, 0),
    ]
    assert listed.warnings == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_a_route_position_list(write, layout):
    check(read_position_list(write(LAYOUTS[layout])))


def test_as_a_workbook_with_numbers_in_its_cells(tmp_path):
    cells = pd.DataFrame(dict(enumerate(row)) for row in csv.reader(RPL.splitlines()))
    numbers = cells.apply(pd.to_numeric, errors="coerce")
    cells.astype(object).mask(numbers.notna(), numbers).to_excel(
        tmp_path / "rpl.xlsx", header=False, index=False
    )
    check(read_position_list(tmp_path / "rpl.xlsx"))


def test_decimal_columns_side_by_side_are_two_angles(write):
    route = read_position_list(write("lat_deg,lon_deg,depth\n50.5,-0.25,3\n51,1,4\n")).route
    assert (route.lat.tolist(), route.lon.tolist()) == ([50.5, 51], [-0.25, 1])


@pytest.mark.parametrize(
    ("right", "wrong"), [("180.0,11.124", "180.0,12.124"), ("60,,,18.218", "60,,,19.218")]
)
def test_a_stated_distance_that_disagrees_is_flagged(write, right, wrong):
    (warning,) = read_position_list(write(RPL.replace(right, wrong))).warnings
    assert "lines 9 to 11: the stated distance of 12.124 km" in warning
    assert "11.124 km apart" in warning


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon\n50,1\n", "a single point"),
        ("lat,lon\n139,35\n140,36\n", "line 2.*swapped"),
        ("lat,lon\n1 W,50 N\n2 W,50 N\n", "line 2.*swapped"),
        ("lat,lon\n50,1\n51,\n", "line 3.*half a position"),
        ("50,1\n51,2\n", "no latitude and longitude columns"),
    ],
)
def test_bad_lists(write, text, message):
    with pytest.raises(InputError, match=rf"rpl\.csv.*{message}"):
        read_position_list(write(text))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,2,1,sand", "does not run forward"),
        ("0,2,-1,sand", "outside 0 to 20"),
        ("0,2,1,peat", "'peat' is not known"),
    ],
)
def test_bad_kp_ranges(write, row, message):
    with pytest.raises(InputError, match=rf"rpl\.csv, line 2.*{message}"):
        read_kp_ranges(write(f"KP from,KP to,Burial (m),Soil\n{row}\n"))


ANGLES = "1,53,48.0,N,3,15.0,W\n2,54,3.0,N,4,30.0,W"
DECIMALS = "53.8,-3.25,45\n54.05,-4.5,50"


@pytest.mark.parametrize(
    "text",
    [
        f"Pos,Latitude,,,Longitude,,\n,DD,MM.mmm,N/S,DDD,MM.mmm,E/W\n{ANGLES}",
        f"Pos,Latitude,,,Longitude,,\n,°,',,°,',\n{ANGLES}",
        f"Pos,Latitude,,,Longitude,,\n,(WGS84),,,(WGS84),,\n{ANGLES}",
        f"Pos,Lat D,Lat M,Lat H,Lon D,Lon M,Lon H\n{ANGLES}",
        f"Pos,Lat,Min,N/S,Long,Min,E/W\n{ANGLES}",
        "N/S,Lat Deg,Lat Min,E/W,Lon Deg,Lon Min\nN,53,48,W,3,15\nN,54,3,W,4,30",
        "Lat D,Lat M,Lat S,Lon D,Lon M,Lon S\n53,48,0,-3,15,0\n54,2,60,-4,30,0",
        *(
            f"Latitude,Longitude,{other}\n{DECIMALS}"
            for other in ("Bearing (deg)", "Section", "Min depth")
        ),
        "Latitude (N),Longitude (W)\n53.8,3.25\n54.05,4.5",
        "X,Y,Latitude,Longitude\n5e5,6e6,53.8,−3.25\n6e5,6e6,54.05,−4.5",
        f"Start latitude,53 48 N,Start longitude,3 15 W\n\nLatitude,Longitude,Depth\n{DECIMALS}",
    ],
)
def test_headers_that_could_be_misread(write, text):
    route = read_position_list(write(text)).route
    np.testing.assert_allclose([route.lat, route.lon], [[53.8, 54.05], [-3.25, -4.5]])


def test_group_headings_above_and_loosely_written_burial_and_armour(write):
    listed = read_position_list(
        write(
            "Position,,Cable distance,Burial,,Cable\nLatitude,Longitude,Between,Y/N,Depth,Type\n"
            "50,1,99,Y,1.5m,DA-14\n50,1.1,99,N,,Mystery\n50,1.2,,,,"
        )
    )
    assert [(r.name, r.value) for r in listed.ranges] == [("burial_m", 1.5), ("armour", 2)]
    assert "1 of 2 legs, the first from line 4, give no burial depth" in listed.warnings[0]
    assert listed.warnings[1:] == [
        "rpl.csv: cable type 'Mystery' is not known, and counts as single armour."
    ]


def test_a_kp_table_in_words_and_a_column_that_would_be_lost(write):
    ranges = read_kp_ranges(
        write("From,To,Target burial (m),Soil\n0,1,surface,Silty sand\n1,2,1.5,Stiff clay")
    )
    assert [r.value for r in ranges] == [0, 1.5, 2, 2]
    with pytest.raises(InputError, match=r"'Burial \(cm\)' looks like burial_m"):
        read_kp_ranges(write("From,To,Burial (cm),Soil\n0,1,150,sand"))


@pytest.mark.parametrize(
    ("title", "cells"), [("KP", "0 11.1 22.2 0 11.1 22.2"), ("Segment", "S1 S1 S1 S2 S2 S2")]
)
def test_several_lines_in_one_list_are_not_joined(tmp_path, title, cells):
    def read(second_from):
        lats = [40, 40.1, 40.2, second_from, second_from + 0.1, second_from + 0.2]
        rows = [f"{lat},-30,{cell}" for lat, cell in zip(lats, cells.split(), strict=True)]
        (tmp_path / "list.csv").write_text("\n".join([f"lat,lon,{title}", *rows]))
        return read_position_list(tmp_path / "list.csv")

    assert read(second_from=40.2).route.kp_km[-1] == pytest.approx(44.4, abs=0.1)
    with pytest.raises(InputError, match=r"line 5.*another line starts here, 88\.8 km"):
        read(second_from=41)
