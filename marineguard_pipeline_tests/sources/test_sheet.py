import gzip
from datetime import date, datetime

import pandas as pd
import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.sources import FaultSource
from marineguard_pipeline.sources.faults import read_faults

CLEAN = "date,cable,lat,lon,position_error_km\n2021-04-03,Côte,40.5,-74.25,2.5\n2021-04-23,B,,,\n"


def faults_in(path, as_of=date(2024, 12, 31)):
    return read_faults([path], FaultSource(path=str(path)), as_of)[0].drop(
        columns=["file", "line", "event"]
    )


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "faults.csv").write_bytes(text.encode(encoding))
        return faults_in(tmp_path / "faults.csv")

    return read


def test_a_clean_list(read):
    first, second = read(CLEAN).itertuples()
    assert (first.date, first.cable, first.lat, first.lon) == (
        datetime(2021, 4, 3),
        "Côte",
        40.5,
        -74.25,
    )
    assert (first.position_error_km, second.position_error_km) == (2.5, 10)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("lat,lon", "Latitude (WGS84),Lon_dd").replace("-74", "−74"), "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", " , ").replace("date", "DATE").replace("lat", "Latitude"), "utf-8"),
        ("Faults, to 2024\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"), "utf-8"),
        (CLEAN.replace("2021-04-03", "03/04/2021").replace("2021-04-23", "23/04/2021"), "utf-8"),
        (CLEAN.replace("40.5,-74.25", "40° 30' N,74° 15' W").replace("B,,", "B,n/a,-"), "utf-8"),
    ],
)
def test_a_list_as_people_save_it(read, text, encoding):
    pd.testing.assert_frame_equal(read(text, encoding), read(CLEAN))


def test_a_workbook_with_a_cover_sheet_and_a_title(read, tmp_path):
    expected = read(CLEAN)
    with pd.ExcelWriter(tmp_path / "faults.xlsx") as book:
        pd.DataFrame({"About": ["Our faults"]}).to_excel(book, sheet_name="cover")
        pd.read_csv(tmp_path / "faults.csv", parse_dates=["date"]).to_excel(book, startrow=3)
    pd.testing.assert_frame_equal(faults_in(tmp_path / "faults.xlsx"), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2021-04-03", "03/04/2021"), "line 2: '03/04/2021' could be day/month"),
        (CLEAN.replace("40.5,-74.25", "140.5,-74.25"), "line 2: latitude '140.5'.*swapped"),
        (CLEAN.replace("B,,", "B,4,"), "line 3: it has half a position"),
        (CLEAN.replace("2.5", "wide"), "line 2: position_error_km 'wide' is not a number"),
        (CLEAN.replace("Côte", "Côte, east"), "line 2: there are more cells"),
        (CLEAN.replace("date", "when"), "no column called date"),
        ('date,cable,position_error_km\n2021,A,"1,500"', "line 2: in position_error_km, the comma"),
        (CLEAN.replace("lat,lon", "Fault lat,Fault x"), "'Fault lat' looks like lat"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_names_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"faults\.csv.*{message}"):
        read(text)


def test_the_real_fault_list(reference_data):
    faults = faults_in(reference_data / "faults" / "reported_faults.csv")
    assert (len(faults), faults.lat.count()) == (283, 197)


def test_a_damaged_archive_is_named(tmp_path):
    (tmp_path / "faults.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match=r"faults\.csv\.gz cannot be read"):
        faults_in(tmp_path / "faults.csv.gz")
