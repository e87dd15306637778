"""Every kind of table gives one result, however it was saved."""

import csv
import gzip
import io
import re
import unicodedata
from datetime import datetime
from functools import cache

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.sources.position_list import read_position_list
from marineguard_pipeline_tests.sources.tables import TABLES

DAY_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d", "%d-%b-%y"]
# Thousands, and the decimal mark.
MARKS = [("", "."), ("", ","), (",", "."), (".", ","), ("\u00a0", ",")]
KEYWORDS = {"armour", "soil", "flow_type", "cause", "kind", "is_planned", "source", "id"}

habits = st.fixed_dictionaries(
    {
        "suffix": st.sampled_from([".csv", ".csv", ".CSV", ".csv.gz", ".xlsx", ".xlsx"]),
        "separator": st.sampled_from(",;\t|"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "marks": st.sampled_from(MARKS),
        "day": st.sampled_from(DAY_FORMS),
        "case": st.sampled_from([str, str.upper, lambda text: text.replace("_", " ").title()]),
        "title": st.sampled_from([[], [["Example, issue 2"], []], [["Saved", "1 May"], ["", ""]]]),
        "padding": st.sampled_from(["", " "]),
        **dict.fromkeys(("empty_rows", "reversed", "typed_cells"), st.booleans()),
    }
)


def spelled(cell, column, how, kind):
    native = how["typed_cells"] and how["suffix"] == ".xlsx"
    if re.match(r"\d{4}-", cell):
        moment = datetime.fromisoformat(cell)
        return moment if native else moment.strftime(how["day"]) + cell[10:]
    if re.fullmatch(r"-?[\d.]+", cell):
        number = float(cell) if "." in cell else int(cell)
        written = f"{number:,}".translate({44: how["marks"][0], 46: how["marks"][1]})
        cell = number if native else cell if "year" in column else written
    elif column in KEYWORDS and kind != "earthquakes":
        cell = how["case"](cell)
    elif how["encoding"] == "utf-8":
        cell = unicodedata.normalize("NFD", cell)
    return f"{how['padding']}{cell}{how['padding']}" if isinstance(cell, str) else cell


def saved(kind, how, folder):
    header, *body = csv.reader(TABLES[kind].clean.splitlines())
    rows = [[how["case"](title) + how["padding"] for title in header]]
    for row in body:
        rows.append([spelled(*cell, how, kind) for cell in zip(row, header, strict=True)])
        rows += [[], [""] * len(header)] * how["empty_rows"]
    rows = how["title"] + [row[:: -1 if how["reversed"] else 1] for row in rows]
    path = folder / f"{kind}{how['suffix']}"
    if how["suffix"] == ".xlsx":
        return workbook(path, cover=[["About this file"]], table=rows)
    dialect = {"delimiter": how["separator"], "lineterminator": how["line_end"]}
    csv.writer(text := io.StringIO(), quoting=how["quoting"], **dialect).writerows(rows)
    data = text.getvalue().encode(how["encoding"])
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@cache
def clean(kind, folder):
    (folder / "clean.csv").write_text(TABLES[kind].clean, encoding="utf-8")
    return TABLES[kind].read(folder / "clean.csv")


@pytest.mark.parametrize("kind", TABLES)
@settings(max_examples=25)
@given(how=habits)
def test_the_result_is_that_of_the_clean_file(tmp_path_factory, kind, how):
    folder = tmp_path_factory.getbasetemp()
    assert len(clean(kind, folder)) > 1
    pd.testing.assert_frame_equal(TABLES[kind].read(saved(kind, how, folder)), clean(kind, folder))


@pytest.fixture
def ends_km(tmp_path):
    """Of a KP table, from its text or from its rows in a workbook."""

    def read(table):
        if isinstance(table, str):
            (path := tmp_path / "kp.csv").write_text(table)
        else:
            path = workbook(tmp_path / "kp.xlsx", kp=[["from", "to", "burial"], *table])
        return TABLES["kp"].read(path).to_kp_km.tolist()

    return read


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("from,to,burial\n0,1.234,1", [1.234]),
        ('from,to,burial\n0,"1,234",0.5', [1234]),
        ("from;to;burial\n0;1,234;1", [1.234]),
        ("from;to;burial\n0;1.234;0,5", [1234]),
        ("from;to;burial\n0.000;1.234;1", [1.234]),
        ("from;to;burial\n0;1.234;0,5\n2;2.5;1", [1.234, 2.5]),
        ([[0, 1.234, "0,5"]], [1.234]),
        ([[0, "1.234", "0,5"]], [1234]),
    ],
)
def test_other_numbers_settle_one_that_reads_two_ways(ends_km, table, expected):
    assert ends_km(table) == expected


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('from,to,burial\n0,"1,234",1', "line 2: in to_kp_km, the comma in '1,234' could be"),
        ("from;to;burial\n0;1.234;1", "line 2: .* write 1234 or 1.2340"),
        ("from;to;burial\n0,5;1,234;0.5", "line 2: .* could be a decimal mark"),
        ([[0, "1,234", 0.5]], "line 2: .* could be a decimal mark"),
        ([[0, 1, "#DIV/0!"]], "line 2: burial_m '#div/0!' is not a number"),
        ('from,to,burial,note\n0,1,1,"a\n1,2,1,b', "line 2: a quote is not closed"),
        ('from,to,burial,note\n0,1,1,"a\n1,2,1,"b"', "line 2: a quote is not closed"),
        ('from,to,burial,note\n0,1,1,"a\nb"\n1,x,1,', "line 4: to_kp_km 'x' is not a number"),
        ("from,to,burial,Burial\n0,1,1,2", "line 1: two columns are called 'burial'"),
    ],
)
def test_what_is_ambiguous_or_broken_names_its_cause(ends_km, table, cause):
    with pytest.raises(InputError, match=rf"kp\.\w+, {cause}"):
        ends_km(table)


def test_no_sheet_is_passed_over_in_silence(tmp_path):
    rows = [["date", "lat", "lon"], ["2021-04-03", 1, 2], ["2021-04-04", 1, 3]]
    path = workbook(tmp_path / "w.xlsx", first=rows, second=rows)
    with pytest.raises(InputError, match="the sheets 'first' and 'second' each hold"):
        TABLES["faults"].read(path)
    assert "sheet 'first', and not from 'second'" in read_position_list(path).warnings[0]
    assert len(TABLES["faults"].read(workbook(path, first=rows, hidden=rows[:2]))) == 2
