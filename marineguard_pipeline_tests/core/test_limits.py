import gzip
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import openpyxl
import pandas as pd
import pytest
import shapely

from marineguard_pipeline.core import limits
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.core.text import read_text
from marineguard_pipeline.reports.export import write_table
from marineguard_pipeline.sources.outlines import read_outline
from marineguard_pipeline.sources.vectors import read_vectors
from marineguard_pipeline_tests.sources.tables import TABLES
from marineguard_pipeline_tests.studies import SHELF_CABLE, network_of, write_lines


def past(limit):
    return pytest.raises(InputError, match=re.escape(f"limit of {limit.most:,} {limit.of}"))


@pytest.fixture
def lower(monkeypatch):
    def lower(name, most):
        monkeypatch.setattr(limits, name, replace(getattr(limits, name), most=most))
        return getattr(limits, name)

    return lower


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text()
    declared = [found for found in vars(limits).values() if isinstance(found, limits.Limit)]
    assert re.findall(r"(?m)^\| ([\d,]+) \| (.*) \|$", page) == [
        (f"{limit.most:,}", limit.of) for limit in declared
    ]


@pytest.mark.parametrize(
    ("kind", "name"),
    {
        "faults": "FAULTS",
        "route": "ROUTE_ROWS",
        "kp": "KP_RANGES",
        "scenarios": "SCENARIOS",
        "evidence": "EVIDENCE",
        "attributes": "ATTRIBUTES",
        "points": "PLACES",
        "earthquakes": "PLACES",
        "sediment": "PLACES",
    }.items(),
)
def test_the_rows_of_each_table(tmp_path, lower, kind, name):
    table, path = TABLES[kind], tmp_path / "t.csv"
    path.write_text(table.clean + ",,\n" * 9, encoding="utf-8")
    rows = table.clean.count("\n") - 1
    lower(name, rows)
    assert len(table.read(path))
    with past(lower(name, rows - 1)):
        table.read(path)


def test_reading_stops_soon_after_the_limit(tmp_path):
    rows = "2021,A\n" * 2 * limits.FAULTS.most
    (tmp_path / "f.csv").write_text(f"date,cable\n{rows}a,row,that,is,never,reached")
    with past(limits.FAULTS):
        TABLES["faults"].read(tmp_path / "f.csv")


def test_text_is_measured_before_it_is_read_and_as_it_expands(tmp_path):
    with (tmp_path / "t.csv").open("wb") as hollow:
        hollow.truncate((limits.TEXT_MB.most + 1) * limits.MB)
    with past(limits.TEXT_MB):
        read_text(tmp_path / "t.csv")
    (tmp_path / "s.toml.gz").write_bytes(gzip.compress(b" " * limits.MB) * 500)
    with past(limits.STUDY_MB):
        load_study(tmp_path / "s.toml.gz")


@pytest.mark.parametrize(
    ("name", "limit", "read"),
    [
        ("t.xlsx", limits.WORKBOOK_MB, TABLES["faults"].read),
        ("t.csv.zip", limits.TEXT_MB, read_text),
        ("t.kmz", limits.VECTOR_MB, read_vectors),
        ("t.zip", limits.VECTOR_MB, read_vectors),
    ],
)
def test_an_archive_is_measured_by_its_directory(tmp_path, name, limit, read):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("part", "")
        archive.getinfo("part").file_size = (limit.most + 1) * limits.MB
    with past(limit):
        read(tmp_path / name)


def test_a_far_cell_counts_if_it_is_filled_and_not_if_it_is_only_formatted(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["lat", "lon"])
    book.active.append([1, 2])
    book.active["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert len(TABLES["points"].read(tmp_path / "t.xlsx")) == 1
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with past(limits.CELLS):
        TABLES["points"].read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(("name", "most"), [("FEATURES", 1), ("VERTICES", 5), ("OUTLINE_KM", 999)])
def test_vector_files(tmp_path, lower, name, most):
    path = write_lines(tmp_path / "l.geojson", ({}, SHELF_CABLE), ({}, SHELF_CABLE))
    with past(lower(name, most)):
        read_outline([path])


def test_lines_are_measured_before_they_are_cut_up(tmp_path):
    line = shapely.LineString([(0, 0), (1e15, 0)])
    gpd.GeoSeries([line], crs=32631).to_file(tmp_path / "l.gpkg")
    with past(limits.VERTICES):
        read_vectors(tmp_path / "l.gpkg")
    with past(limits.CABLE_KM):
        network_of(("a", [(170 * (n % 2), n / 100) for n in range(400)]))


@pytest.mark.parametrize(
    ("toml", "limit"),
    [
        ('[sources.ais]\npath = "s.toml"\nmonths = "1021-01..2021-12"', limits.MONTHS),
        ("".join(f'[layers.a{n}]\npath = "s.toml"\n' for n in range(101)), limits.LAYERS),
        (
            "".join(f'[[corridors]]\nname = "{n}"\nfrom = "1,2"\nto = "3,4"\n' for n in range(201)),
            limits.CORRIDORS,
        ),
        ("[network]\nwidth = 25600", limits.NETWORK_WIDTH),
        ("[network]\nlayers = 30", limits.NETWORK_LAYERS),
        ("[network]\ndraws = 50000", limits.NETWORK_DRAWS),
        ("[network]\nepochs = 100000", limits.NETWORK_EPOCHS),
        ("[network]\nmembers = 500", limits.NETWORK_MEMBERS),
        ("[tokenizer]\npretrain_steps = 2000000", limits.PRETRAIN_STEPS),
    ],
    ids=lambda value: getattr(value, "of", ""),
)
def test_a_study(tmp_path, toml, limit):
    sources = '[sources.cables]\npath = "s.toml"\n[sources.bathymetry]\npath = "s.toml"\n'
    (tmp_path / "s.toml").write_text(sources + toml)
    with past(limit):
        load_study(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("cells", "limit"), [(range(2**20), limits.XLSX_ROWS), (["x" * 2**15], limits.XLSX_TEXT)]
)
def test_what_a_workbook_cannot_hold_leaves_the_old_file(tmp_path, cells, limit):
    (tmp_path / "t.xlsx").write_text("old")
    with past(limit):
        write_table(pd.DataFrame({"a": cells}), tmp_path / "t.xlsx")
    assert (tmp_path / "t.xlsx").read_text() == "old"
