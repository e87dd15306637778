"""The assets and the command, on studies of severity alone."""

from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

from marineguard_pipeline import api
from marineguard_pipeline.cli.main import app
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.store import Store
from marineguard_pipeline.core.study.load import load_study
from marineguard_pipeline.orchestration.pipeline import steps_of
from marineguard_pipeline.simulation.severity import write_severity
from marineguard_pipeline.simulation.world import TINY, write_world
from marineguard_pipeline_tests.severity.conftest import cases

CAUTION = "Low does not mean safe"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MARINEGUARD_STORE", str(tmp_path / "store"))
    write_severity(tmp_path, 3)
    cases(name=["=1+1", "<b>A</b>"], velocity_m_s=[5, 1]).to_csv("cases.csv", index=False)
    (tmp_path / "law.toml").write_text("[severity]\n")
    return tmp_path


def test_the_whole_group_builds_and_every_output_carries_its_labels(folder, few_trees):
    results = api.run("severity.toml").results / "severity"
    assert {path.name[:2] for path in results.glob("c*.png")} == {f"c{n}" for n in range(1, 10)}
    tables = {path.stem: pd.read_csv(path) for path in results.glob("*.csv")}
    for name, table in tables.items():
        assert table.note.str.contains(CAUTION).all(), name
        assert table.simulated.all(), name
    sizes = {"c2_candidates": 48, "c4_sensitivity": 9, "c5_missing_data": 5, "c9_scenarios": 8}
    assert {name: len(tables[name]) for name in sizes} == sizes
    splits = tables["c6_splits"].groupby("split").factor_of_two.mean()
    assert splits["random"] > splits["grouped"]
    assert tables["c7_importances"].importance.sum() == pytest.approx(2)
    upper = tables["c9_scenarios"].iloc[-1]
    assert "velocity_m_s" in upper.outside_p5_p95
    assert pd.isna(upper.outside_min_max)
    page = (results.parent / "report.html").read_text()
    assert CAUTION in page
    assert "Simulated data" in page
    assert api.run("severity.toml").built == []


def test_without_evidence_the_command_gives_the_law_and_builds_nothing(folder):
    shown = CliRunner().invoke(app, ["severity", "law.toml", "cases.csv", "-o", "out.csv"])
    assert "drag 4,010 N/m" in shown.output
    assert "No evidence table" in shown.output
    assert CAUTION in shown.output
    assert pd.read_csv("out.csv").name[0] == "'=1+1"
    assert not (folder / "store").exists()


def test_the_command_fits_what_is_stale_and_agrees_with_the_asset(folder):
    study = folder / "own.toml"
    study.write_text(
        "simulated = true\n[severity]\nevidence = 'severity-evidence.csv'\n"
        "scenarios = 'cases.csv'\npaper_cases = false\n"
    )
    found = api.severity(study, "cases.csv", "out.csv")
    assert found.category.notna().all()
    published = api.run(study).results / "severity" / "scenarios.csv"
    assert published.read_text() == (folder / "out.csv").read_text()
    api.severity(study, "cases.csv", "out.html")
    assert "&lt;b&gt;A" in (folder / "out.html").read_text()


def test_plain_newtons_get_the_papers_ranks_and_say_so(folder, few_trees):
    evidence = pd.read_csv("severity-evidence.csv").drop(columns="test_length_m")
    evidence.to_csv("severity-evidence.csv", index=False)
    found = api.severity("severity.toml", "cases.csv")
    assert found["index"][0] > found["index"][1]
    assert found.lift_n_per_m.isna().all()
    assert found.drag_n_per_m.equals(api.severity("law.toml", "cases.csv").drag_n_per_m)
    assert "paper's method, on forces in N, as too few sources give a test length" in found.note[0]


@pytest.mark.parametrize("dropped", [[], ["test_length_m"]])
def test_evidence_without_lift_gives_drag_and_says_why_there_is_no_index(
    folder, few_trees, dropped
):
    evidence = pd.read_csv("severity-evidence.csv").drop(columns=dropped)
    evidence.to_csv("severity-evidence.csv", index=False)
    whole = api.severity("severity.toml", "cases.csv")
    evidence.drop(columns="peak_lift_n").to_csv("severity-evidence.csv", index=False)
    results = api.run("severity.toml").results / "severity"
    found = api.severity("severity.toml", "cases.csv")
    pd.testing.assert_frame_equal(found.filter(like="drag"), whole.filter(like="drag"))
    assert found[["lift_n_per_m", "lift_rank", "index", "category"]].isna().all(axis=None)
    assert found.escalate.notna().all()
    assert "no lift, index or category" in (results.parent / "report.html").read_text()
    assert pd.read_csv(results / "c9_scenarios.csv").empty
    shown = CliRunner().invoke(app, ["severity", "severity.toml", "cases.csv"])
    assert "Fewer than 5 sources give peak lift" in " ".join(shown.output.split())


@pytest.mark.parametrize("output", ["cases.csv", "severity-evidence.csv"])
def test_an_input_is_never_overwritten(folder, output):
    with pytest.raises(InputError, match="is an input"):
        api.severity("severity.toml", "cases.csv", output)


@pytest.mark.parametrize(("method", "built"), [("corrected", False), ("paper", True)])
def test_beside_the_fault_pipeline_the_cases_wait_to_be_asked_for(folder, method, built):
    (folder / "both.toml").write_text(
        f"method = '{method}'\nsources.cables.path = 'cases.csv'\n"
        "sources.bathymetry.path = 'cases.csv'\nseverity.evidence = 'severity-evidence.csv'\n"
    )
    steps = steps_of(load_study(folder / "both.toml"), Store(folder / "store"))
    assert "severity_crossings" in steps
    assert ("severity_c2_models" in steps) == built


def test_the_join_lists_ranges_where_the_fault_pipeline_has_runout(folder):
    world = write_world(folder / "world", replace(TINY, months=1, ais_rows=2_000), 1).parent
    (world / "join.toml").write_text(
        "simulated = true\nsegments.spacing_km = 25\nsources.cables.path = 'cable-geo.json'\n"
        "sources.bathymetry.path = 'bathymetry.nc'\n[severity]\ntelecom_diameter_mm = 150\n"
    )
    results = api.run(world / "join.toml").results / "severity"
    ranges, loads = (pd.read_csv(results / f"{n}.csv") for n in ("kp_ranges", "segment_loads"))
    reached_km = loads.drop_duplicates("segment_id").length_km.sum()
    assert 0 < reached_km < 400 * 25
    assert (ranges.to_kp_km - ranges.from_kp_km).sum() == pytest.approx(reached_km, abs=0.5)
    assert ranges.drag_n_per_m.max() == pytest.approx(3594, abs=2)
    assert ranges.note.str.contains(CAUTION).all()
    assert "debris flow at 5 m/s, 1500 kg/m³" in (results.parent / "report.html").read_text()
