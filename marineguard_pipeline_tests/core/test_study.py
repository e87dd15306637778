from datetime import date

import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.core.study.months import MonthRange

SOURCES = '[sources.cables]\npath = "c.json"\n[sources.bathymetry]\npath = "b*.nc"\n'


@pytest.fixture
def load(tmp_path):
    # Brackets in the study's own folder must not be taken for a glob.
    folder = tmp_path / "my [study]"
    folder.mkdir()
    for name in ("c.json", "b1.nc", "b2.nc", "f.csv"):
        (folder / name).touch()

    def load(top="", sections="", encoding="utf-8", newline="\n"):
        path = folder / "north.toml"
        path.write_text(f"{top}\n{SOURCES}{sections}", encoding=encoding, newline=newline)
        return load_study(path)

    return load


@pytest.mark.parametrize("name", ["world", "us-coast"])
def test_the_reference_studies_load(reference_data, name):
    study = load_study(reference_data.parent / "studies" / f"{name}.toml")
    assert (study.name, study.as_of) == (name, date(2024, 12, 31))
    assert len(study.sources.earthquakes.path) == 21


def test_paths_are_relative_to_the_file_and_the_name_is_the_files(load):
    study = load()
    assert study.name == "north"
    assert study.sources.bathymetry.path == tuple(str(study.folder / n) for n in ("b1.nc", "b2.nc"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows(load, encoding):
    assert load('name = "Côte"', encoding=encoding, newline="\r\n").name == "Côte"


@pytest.mark.parametrize(
    "written", ["2024-12-31", '"2024-12-31"', '"31/12/2024"', '"Dec 2024"', "2024"]
)
def test_spellings_of_as_of(load, written):
    assert load(f"as_of = {written}").as_of == date(2024, 12, 31)


FAULTS = '[sources.faults]\npath = "f.csv"\n'


@pytest.mark.parametrize(
    ("top", "sections", "message"),
    [
        ("asof = 2024-01-01", "", "asof: unknown key. Did you mean as_of?"),
        ("", "[segments]\nspacing = 5", "segments.spacing: unknown key. Did you mean spacing_km?"),
        ("", '[sources.fault]\npath = "f.csv"', "Did you mean faults?"),
        ("", "[network]\nepoch = 5", "network.epoch: unknown key. Did you mean epochs?"),
        ("", '[layers.a]\npath = "f.csv"\nvariabel = "z"', "Did you mean variable?"),
        ("", '[[corridors]]\nname = "a"\nform = "1,2"\nto = "1,3"', "Did you mean from?"),
        ("", '[sources.ocean]\npath = "gone.nc"', "gone.nc. Correct the path"),
        ("", f"{FAULTS}from = 2020-01-01\nto = 2019-01-01", "from (2020-01-01) is after to"),
        ("as_of = 2015-01-01", f"{FAULTS}from = 2020-01-01", "is after as_of (2015-01-01)"),
        ("", '[sources.ais]\npath = "f.csv"\nmonths = "2022-01..2021-01"', "earlier month first"),
        ('as_of = "03/04/2021"', "", "day/month or month/day"),
        ("", "[segments]\nspacing_km = 0", "segments.spacing_km"),
        ("", "[network]\nheads = 7", "a multiple of heads"),
        ('name = "../up"', "", "use only letters"),
        ("", '[layers.depth_m]\npath = "f.csv"', "built-in feature"),
        ("name north", "", "not valid TOML"),
    ],
)
def test_a_bad_study_names_the_file_the_cause_and_the_remedy(load, top, sections, message):
    with pytest.raises(InputError, match=r"north\.toml") as refusal:
        load(top, sections)
    assert message in str(refusal.value)


def test_each_required_source_is_named(tmp_path):
    (tmp_path / "s.toml").write_text('name = "s"')
    with pytest.raises(
        InputError, match=r"(?s)sources.cables: this is required.*sources.bathymetry"
    ):
        load_study(tmp_path / "s.toml")


def test_the_papers_method_changes_defaults_but_not_what_is_written(load):
    study = load('method = "Paper"', "[graph]\nocean_km = 20")
    assert (study.graph.vessel_km, study.graph.ocean_km) == (1, 20)
    assert not study.network.correct_prior


@pytest.mark.parametrize(
    "text", ["01/2021..2/2021", "Jan 2021 .. February 2021", "2021/1..02.2021"]
)
def test_spellings_of_months(text):
    assert MonthRange.parse(text) == MonthRange("2021-01", "2021-02")


@pytest.mark.parametrize("text", ["2021", "2021-13", "2021-01-15..", "..2021-01", "Jan..Mar", ""])
def test_what_is_no_range_of_months(text):
    with pytest.raises(ValueError, match="not a range of months"):
        MonthRange.parse(text)


def test_months_stop_at_as_of():
    assert MonthRange.parse("2020-11..").keys(date(2021, 1, 15)) == [
        "2020-11",
        "2020-12",
        "2021-01",
    ]
    assert MonthRange.parse("2020-11").keys(None) == ["2020-11"]
