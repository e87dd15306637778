import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from PIL import ImageColor

from marineguard_pipeline import api
from marineguard_pipeline.core.figures import figure
from marineguard_pipeline.reports import palette
from marineguard_pipeline_tests.reports.browsing import (
    colour_at,
    on_screen,
    open_page,
    packed_data,
)
from marineguard_pipeline_tests.studies import SHELF_CABLE, StudyOnDisk, write_grid, write_lines

HOSTILE = "</script><img src=x onerror=alert(1)>"


def report_of(study):
    return study.store / "results" / "report.html"


def test_the_first_screen_says_what_the_results_say(built_world, page):
    trouble = open_page(page, report_of(built_world))
    total = built_world.result("risk.csv").faults_per_year.sum()
    worst = built_world.result("inspection.csv").iloc[0]
    scores = built_world.result("metrics.csv").query("metric == 'auc_mean'").set_index("model")
    for text in (
        "Simulated data.",
        f"{figure(total)} faults a year",
        "The 90% interval is",
        worst.reasons,
        "What data was missing",
        "Data as of 2024-12-31",
        f"{scores.value['chosen']:.3f}",
    ):
        box = page.get_by_text(text).first.bounding_box()
        assert box["y"] + box["height"] < 900, text
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500)")
    assert {"Map", "Evidence", "Data"} <= set(page.locator(".bar a").all_inner_texts())

    page.locator("a[data-from]").nth(1).click()
    assert built_world.result("inspection.csv").cable[1] in page.inner_text("#strip h3")
    for layer in ("Uncertainty", "Cause", "Coverage"):
        page.locator(".tabs label", has_text=layer).click()
    assert "What is known of ships" in page.inner_text("[data-layer]:visible")
    for overlay in page.locator("[name=overlay]").all():
        overlay.check()
    assert page.pdf().startswith(b"%PDF")
    assert trouble == []


def test_an_assessment_says_what_the_report_says_of_the_model(built_world, tmp_path):
    branches = gpd.read_parquet(built_world.store / "assets/cables/branches.parquet")
    route = write_lines(tmp_path / "route.geojson", ({}, list(branches.geometry[0].coords)))
    built_world.assess(route, tmp_path / "risk.html")
    verdict = re.search(r"<strong>[^<]*ranked segments.*?;", report_of(built_world).read_text())
    assert verdict.group() in (tmp_path / "risk.html").read_text()


def test_the_map_holds_the_registers_own_rates_and_places(built_world):
    cables, risk = packed_data(report_of(built_world))["cables"], built_world.result("risk.csv")
    for key, column in {"rate": "", "low": "_p05", "high": "_p95"}.items():
        per_1000km = 1000 * risk[f"faults_per_year{column}"] / risk.length_km
        found = 10 ** (np.array(cables[key]) / cables["stepsPerDecade"])
        np.testing.assert_allclose(found, per_1000km, rtol=0.003)
    lines = cables["lines"]
    starts = np.cumsum([0, *lines["counts"][:-1]])
    lon, lat = (np.cumsum(lines[axis])[starts] * lines["unit"] for axis in ("lon", "lat"))
    assert np.abs(lat - risk.lat).max() < risk.length_km.max() / 200
    assert np.abs((lon - risk.lon + 180) % 360 - 180).max() < risk.length_km.max() / 50


def test_the_page_is_written_again_to_the_byte_with_no_figure_drawn(world):
    drawn = {path.stem for path in world.store.glob("results/figures/*.png")}
    assert drawn >= {"risk_map", "folds", "comparisons", "calibration"}
    before = report_of(world).read_bytes()
    report_of(world).unlink()
    assert world.run() == {"report", "manifest"}
    assert report_of(world).read_bytes() == before


def test_a_refresh_leaves_what_the_page_says_of_the_models_training(world):
    def said():
        return re.findall(
            r"The test is \d+ located|last trained on.*", report_of(world).read_text()
        )

    before, faults = said(), world.folder / "faults.csv"
    faults.write_text("".join(faults.read_text().splitlines(keepends=True)[:-10]))
    built = {b.label for b in api.run(world.file, store=world.store, keep_model=True).built}
    assert "report" in built
    assert not built & {"evidence_figures", "trained_on", "risk_map"}
    assert len(before) == 2
    assert said() == before


def test_a_study_without_faults_says_that_it_is_untested_and_then_what_changed(shelf):
    text = report_of(shelf).read_text()
    assert "These rates are untested here" in text
    assert "Simulated" not in text
    assert "first register" in text
    write_lines(shelf.folder / "cables.geojson", ({"name": "<b>B</b>"}, SHELF_CABLE))
    shelf.run()
    changes = report_of(shelf).read_text().split("What changed")[1].split("</table>")[0]
    assert "&lt;b&gt;B&lt;/b&gt;" in changes
    assert "Gone" in changes


@pytest.fixture(scope="module")
def dateline(tmp_path_factory):
    """Two cables across 180°, with an island on that line, and a bank east of it."""
    study = StudyOnDisk(tmp_path_factory.mktemp("dateline"))

    def elevation_m(lon, lat):
        island = np.hypot(lon - 180, lat + 14) < 0.5
        return np.select([island, lon > 183], [300, -900], -5000)

    axes = np.linspace(170, 190, 201), np.linspace(-24, -10, 141)
    write_grid(study.folder / "bathymetry.nc", *axes, elevation_m)
    write_lines(
        study.folder / "cables.geojson",
        ({"name": "<b>A</b>"}, [(176, -16), (179, -16), (-179, -16), (-176, -16), (-175, -16)]),
        ({"name": HOSTILE}, [(177, -18), (-179, -18), (-178, -18)]),
    )
    study.file.write_text(
        "as_of = 2024-12-31\nsegments.spacing_km = 20\nsources.cables.path = 'cables.geojson'\n"
        "sources.bathymetry.path = 'bathymetry.nc'\n"
    )
    study.run()
    return study


def test_a_map_across_180_can_be_read_panned_zoomed_and_chosen_from(dateline, page):
    page.on("dialog", lambda dialog: pytest.fail("A cable's name ran as code."))
    trouble = open_page(page, report_of(dateline))
    assert page.evaluate("map.getBounds().getEast() - map.getBounds().getWest()") < 30
    page.evaluate("map.setView([-16, 180], map.getZoom() - 1, {animate: false})")
    for lon in (179.8, 180.2):
        assert colour_at(page, -14, lon) == ImageColor.getrgb(palette.LAND)
    page.evaluate("map.setView([-17, 181], map.getZoom() + 1, {animate: false})")

    page.mouse.click(*on_screen(page, -18, 181))
    assert page.inner_text("#strip h3") == f"Cable: {HOSTILE}"
    assert page.inner_text(".leaflet-tooltip:not(.origin)").startswith(f"{HOSTILE}\nKP 4")
    page.select_option("#cable", label="<b>A</b>")
    assert page.inner_text("#strip h3") == "Cable: <b>A</b>"
    assert page.locator("b, img[src=x]").count() == 0

    chart = page.locator("#panels .u-over").first
    chart.hover(position={"x": chart.bounding_box()["width"] - 3, "y": 50})
    last = dateline.result("risk.csv").query("cable == '<b>A</b>'").iloc[-1]
    assert f": {figure(last.faults_per_1000km_year, 1)[:3]}" in page.inner_text("#readout")
    assert f"900 m deep.\n{last.reasons}" in page.inner_text("#readout")

    zoom, lon = page.evaluate("[map.getZoom(), map.getCenter().lng]")
    x, y = on_screen(page, -15.5, lon)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 200, y, steps=3)
    page.mouse.up()
    assert page.evaluate("map.getCenter().lng") > lon + 0.5
    page.click(".leaflet-control-zoom-in")
    page.wait_for_function(f"map.getZoom() == {zoom + 1}")
    assert trouble == []


def test_unknown_is_never_coloured_as_low_risk(dateline):
    risk = dateline.result("risk.csv")
    layer = packed_data(report_of(dateline))["cables"]["layers"][0]
    colour = pd.Series(layer["colours"])[layer["classes"]].to_numpy()
    low, unheard_bank = risk.faults_per_1000km_year < 0.1, risk.depth_m < 1000
    assert set(colour[low & unheard_bank]) == {palette.UNKNOWN}
    assert set(colour[low & ~unheard_bank]) <= set(palette.RISK_RAMP[:2])


def test_an_assessment_is_the_same_kind_of_page_and_prints_whole(built_shelf, page, tmp_path):
    route = write_lines(tmp_path / "route.geojson", ({"name": "<b>A</b>"}, SHELF_CABLE))
    found = built_shelf.assess(route, tmp_path / "risk.html", target_years=30)
    trouble = open_page(page, tmp_path / "risk.html")
    assert page.get_by_role("heading", name="Cable: <b>A</b>").is_visible()
    assert page.get_by_text(found.plan.verdict).is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert not page.locator(".controls").first.is_visible()
    # The printable width of A4.
    for drawn in ("#map", "#panels canvas"):
        assert 600 < page.locator(drawn).first.bounding_box()["width"] < 703
    assert trouble == []


def test_a_phone_shows_each_ranges_reason_and_keeps_the_simulated_mark(built_world, page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_page(page, report_of(built_world))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for shown in (".why", ".bar mark"):
        box = page.locator(shown).first.bounding_box()
        assert box["x"] + box["width"] <= 390, shown


def test_what_the_costs_assume_is_stated(built_shelf):
    text = report_of(built_shelf).read_text()
    assert "20 days and £750,000 (telecom)" in text
    assert "Chance of a fault in 25 years" in text
