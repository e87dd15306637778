import io
from functools import partial

import geopandas as gpd
import openpyxl
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from marineguard_pipeline.core.schemas.cables import NOT_ASSESSED
from marineguard_pipeline.core.schemas.checks import inspect_table
from marineguard_pipeline.core.study.traffic import AisSource
from marineguard_pipeline.reports.export import write_table
from marineguard_pipeline.sources.ais.archive import ALL_SHIPS, Month
from marineguard_pipeline.sources.ais.ingest import ingest
from marineguard_pipeline.sources.severity import read_scenarios

NAMES = ["=1+1", "<b>A</b>", "@x", 'a "b", c', "'=x", "{=A1}", "<r>&</r>", "a]]>\nb", "-5"]
TABLE = gpd.GeoDataFrame(
    {"cable": NAMES, "lon": -1.5}, geometry=[shapely.Point(0, 0)] * len(NAMES), crs=4326
)


def test_csv(tmp_path):
    write_table(TABLE, tmp_path / "t.csv", simulated=True)
    written = pd.read_csv(tmp_path / "t.csv")
    assert written.cable.tolist() == ["'=1+1", NAMES[1], "'@x", NAMES[3], "''=x", *NAMES[5:]]
    assert (written.lon[0], written.simulated[0]) == (-1.5, True)


def test_xlsx(tmp_path):
    write_table(TABLE, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]


@pytest.mark.parametrize("suffix", ["kml", "geojson", "gpkg"])
def test_maps(tmp_path, suffix):
    write_table(TABLE, tmp_path / f"t.{suffix}")
    assert gpd.read_file(tmp_path / f"t.{suffix}").cable.tolist() == NAMES


def test_the_other_kinds_of_cell(tmp_path):
    table = pd.DataFrame(
        {
            "rate": [1 / 3, float("nan")],
            "burial_m": [2.0, -0.0],
            "count": pd.array([7, None], "Int64"),
            "flag": [True, False],
            "time": pd.to_datetime(["2021-04-03 10:20:30", None]).as_unit("us"),
            "kind": pd.Categorical(["a", None]),
        }
    )
    for name, read in {
        "t.csv": pd.read_csv,
        "t.xlsx": partial(pd.read_excel, engine="openpyxl"),
    }.items():
        write_table(table, tmp_path / name)
        back = read(tmp_path / name, parse_dates=["time"]).astype(table.dtypes)
        pd.testing.assert_frame_equal(back, table)
    assert pd.read_csv(tmp_path / "t.csv").burial_m.dtype == float


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=4))
def test_csv_holds_what_pandas_would_write_however_the_rows_were_joined(tmp_path_factory, cuts):
    whole = pd.DataFrame(
        {
            "text": ["a", None, 'b,"c"\n', "é"],
            "blank": pd.Series([None] * 4, dtype="str"),
            "single": pd.Series([2, 0.1, None, 1e-9], dtype="float32"),
            "double": [1e20, float("inf"), -3, None],
            "flag": pd.array([True, None, False, True], "boolean"),
        }
    )
    table = pd.concat([whole[first:last] for first, last in cuts])
    write_table(table, path := tmp_path_factory.getbasetemp() / "joined.csv")
    assert b"\0" not in path.read_bytes()
    pd.testing.assert_frame_equal(
        pd.read_csv(path), pd.read_csv(io.StringIO(table.to_csv(index=False))), check_dtype=False
    )


awkward = st.text("=+-@'\",;<>&{}é\n 1", max_size=6).map(lambda text: f"{text}z".strip())


@given(title=awkward, cell=awkward, suffix=st.sampled_from(["csv", "xlsx"]))
def test_our_own_table_reads_back_to_the_same_text(tmp_path_factory, title, cell, suffix):
    path = tmp_path_factory.getbasetemp() / f"back.{suffix}"
    flow = {"flow_type": "turbidity", "velocity_m_s": 1, "density_kg_m3": 1100, "diameter_mm": 35}
    write_table(pd.DataFrame({title: [cell, "-2.5"], "geometry": "round"} | flow), path)
    back = read_scenarios(path)
    assert back[title].tolist() == [cell, "-2.5"]
    assert back.geometry.tolist() == ["round"] * 2
    if suffix == "csv":
        raw = pd.read_csv(path, header=None, dtype=str)[0]
        assert not raw[:2].str.match("[=+@-]").any()


def test_names_of_files_and_columns_stay_text_in_sql(tmp_path):
    folder = tmp_path / 'O\'Brien "[1]"; a=b'
    folder.mkdir()
    file, title = folder / "it's*.csv", "ship's); --"
    file.write_text(f"{title},time,lon,lat\n366999123,13 o'clock 2021-01-13,-70,40\n")
    settings = {"columns": {"mmsi": title}, "time_format": "%H o'clock %Y-%m-%d"}
    ingest({file: ""}, AisSource(path=str(file), months="2021-01", **settings), None, folder)
    (reports,) = Month.open(folder, "2021-01").read(ALL_SHIPS, 10**9)
    assert reports["mmsi"].tolist() == [366999123]
    rows = {"cable": NAMES, "branch": 1, "length_km": 1.0, "lon": 0.0, "lat": 0.0}
    write_table(NOT_ASSESSED.conform(pd.DataFrame(rows).assign(reason="inland")), file)
    assert inspect_table(NOT_ASSESSED, file) == (len(NAMES), [])
