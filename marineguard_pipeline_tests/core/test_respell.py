"""A study file gives one study, however it was typed."""

import re

import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.load import load_study

CLEAN = r"""name = "Côte"
as_of = 2024-12-31
[segments]
spacing_km = 2.5
[sources.cables]
path = "data/new/b.json"
kind = "power"
[sources.bathymetry]
path = ["data/new/b.json"]
[sources.faults]
path = "data/new/b.json"
complete = true
[layers.Wrecks]
path = "data/new/b.json"
[risk]
telecom_repair_gbp = 1500000
burial_options_m = [0, 1.5]
[network]
precision = "fp32"
[[corridors]]
name = "North # 1"
from = "40°30'00\"N 74W"
to = "50.83,-4.55"
[[corridors]]
name = "South"
from = "1,2"
to = "3,4"
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data" / "new").mkdir(parents=True)
    (tmp_path / "data" / "new" / "b.json").touch()

    def load(text):
        (tmp_path / "study.toml").write_bytes(text.encode())
        return load_study(tmp_path / "study.toml")

    return load


@pytest.mark.parametrize(
    ("pattern", "typed"),
    [
        (r"\A", "\ufeff"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  # note \\ \n\n\t"),
        (" = ", "\u00a0=  "),
        (r"(?m)^\w+", lambda key: key[0].upper()),
        (r"(?m)^\w+", lambda key: key[0].replace("_", " ").title()),
        (r"(?m)^\w+", lambda key: key[0].replace("_", "-")),
        (r"\[sources.cables\]", "[ Sources.Cables ]"),
        (r'corridors]]\nname = "S', 'CORRIDORS]]\nname = "S'),
        ('"power"|"fp32"', lambda word: word[0].upper().replace('"', '" ', 1)),
        ('"power"', "power"),
        ("true", "True"),
        ("ô", "o\u0302"),
        *(("2024-12-31", day) for day in ("31/12/2024", "31.12.2024 # end", "31 Dec 2024")),
        *((r"2\.5", number) for number in ('"2,5"', "2,5", '" 2.5"')),
        *(("1500000", number) for number in ("1,500,000", '"1.500.000"', "1 500 000")),
        (r"1\.5]", '"1,5"]'),
        ("/", r"\\"),
        ("/", r"\\\\"),
        ('= "data/new/b.json"', r"= .\\data\\new\\b.json"),
    ],
)
def test_the_study_is_that_of_the_clean_file(load, pattern, typed):
    text = re.sub(pattern, typed, CLEAN)
    assert text != CLEAN
    assert load(text) == load(CLEAN)


def test_users_own_names_keep_their_case(load):
    study = load(CLEAN)
    assert (list(study.layers), study.corridors[0].name) == (["Wrecks"], "North # 1")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("2.5", '"1,234"', "line 4: segments.spacing_km: the comma in '1,234' could be"),
        ("2.5", "2.5 km", "line 4: segments.spacing_km: .* valid number"),
        ("2024-12-31", "03/04/2021", "line 2: as_of: .* day/month or month/day"),
        ("kind =", "kinds =", "line 7: sources.cables.kinds: unknown key"),
        ("kind =", "Path =", "line 7: sources.cables.path: this is given twice"),
        ('to = "3,4"', 'to = "3"', "line 27: corridors.1.to: '3' is not a position"),
        ('to = "3,4"', "", "line 24: corridors.1.to: this is required"),
        ('"South"', '"South', r"\(at line 25\).* straight quotes"),
        ('name = "Côte"', "My study", r"\(at line 1\).* key = value"),
    ],
)
def test_what_cannot_be_read_names_the_line_and_the_cause(load, right, wrong, message):
    with pytest.raises(InputError, match=rf"(?s)study\.toml.*{message}"):
        load(CLEAN.replace(right, wrong))
