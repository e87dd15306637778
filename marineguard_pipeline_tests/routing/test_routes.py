"""From a built store, as users ask: the assets, the command and the files."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from marineguard_pipeline import api
from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.risk import CAUSE_RATES, PRIOR
from marineguard_pipeline.evaluation.calibration import Calibration
from marineguard_pipeline.graph.format import load_graph
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.route_query import open_sea
from marineguard_pipeline.orchestration.surroundings import along_cables
from marineguard_pipeline.routing.learned import Learned
from marineguard_pipeline_tests.studies import marineguard

# Along the shelf, with deep water a little to the east.
ENDS = "37.5N 28.2W", "42.5,-28.2"
CORRIDORS = f"""
[[corridors]]
name = "<b>A</b>"
from = "{ENDS[0]}"
to = "{ENDS[1]}"
spacing_km = 4

[[corridors]]
name = "=Landfall"
from = [39, -30.1]
to = [39.5, -26]
spacing_km = 5
"""


def route(study, *output, ends=ENDS, **options):
    return api.route(study.file, *ends, *output, store=study.store, **{"spacing_km": 4} | options)


@pytest.fixture(scope="module")
def planned(built_shelf, tmp_path_factory):
    study = built_shelf.copy_to(tmp_path_factory.mktemp("routes") / "shelf")
    study.add(CORRIDORS)
    study.run()
    return study


def test_the_recommended_route_is_the_safest_within_the_budget(planned):
    routes = planned.result("routes.csv")
    assert set(routes.corridor) == {"<b>A</b>", "'=Landfall"}
    for _, own in routes.set_index("route").groupby("corridor"):
        assert own.length_km["shortest"] == own.length_km.min()
        assert own.faults_per_year["recommended"] == own.faults_per_year[own.detour_pct <= 3].min()
        assert own.detour_pct.max() <= 10
        assert own.whole_life_gbp["cheapest"] == own.whole_life_gbp.min()
    own = routes[routes.corridor == "<b>A</b>"].set_index("route")
    assert own.risk_cut_pct["recommended"] > 25
    assert 0.75 < own.chance_beats_shortest["recommended"] < 0.99
    assert own.shared_faults_per_year["diverse"] < 0.7 * own.shared_faults_per_year["recommended"]


@pytest.mark.parametrize("file", ["recommended.csv", "routes.xlsx"])
def test_assess_reads_a_position_list_back_to_the_same_faults(planned, file):
    found = planned.assess(planned.store / "results/routes/b_a_b" / file)
    stated = planned.result("routes.csv").iloc[1]
    assert (stated.route, found.warnings) == ("recommended", [])
    assert found.register.total.length_km == pytest.approx(stated.length_km, abs=0.01)
    assert found.register.total.faults_per_year == pytest.approx(stated.faults_per_year, rel=1e-3)


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "kml"])
def test_map_files_hold_each_route_under_its_name(planned, suffix):
    lines = gpd.read_file(planned.store / f"results/routes.{suffix}").rename(columns=str.lower)
    assert lines["name"][0] == "<b>A</b>: shortest"
    length_km = lines.to_crs(32626).length / 1000
    np.testing.assert_allclose(length_km, planned.result("routes.csv").length_km, rtol=2e-3)


def test_the_page_shows_the_map_and_keeps_names_as_text(planned, page):
    page.goto((planned.store / "results/routes/b_a_b/routes.html").as_uri())
    assert page.inner_text("h1") == "Routes: <b>A</b>"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert "=1+1" in page.inner_text("table >> nth=1")
    page.wait_for_selector("body[data-ready]")
    assert "recommended" in page.inner_text("#strip h3").lower()
    page.goto((planned.store / "results/report.html").as_uri())
    assert page.get_by_role("heading", name="<b>A</b>").is_visible()
    figures = {path.name for path in planned.store.glob("results/routes/b_a_b/*.png")}
    assert figures == {"map.png", "front.png", "profile.png"}


def test_a_changed_corridor_rebuilds_alone_and_a_removed_one_is_withdrawn(planned, tmp_path):
    study = planned.copy_to(tmp_path / "shelf")
    study.edit('"=Landfall"', '"Other"')
    assert {name for name in study.run() if name.startswith("route")} == {"route_other", "routes"}
    assert not list(study.store.glob("results/routes/landfall/*"))


def test_the_command_heeds_exclusions_and_writes_a_position_list(built_shelf, tmp_path):
    zone = shapely.box(-28.3, 39, -27.9, 39.5)
    gpd.GeoDataFrame(geometry=[zone], crs=4326).to_crs(3857).to_file(tmp_path / "zone.gpkg")
    done = marineguard(
        *("route", built_shelf.file, "--store", built_shelf.store, "--spacing-km", 4),
        *("--from", ENDS[0], "--to", ENDS[1], "--exclude", tmp_path / "zone.gpkg"),
        *("-o", tmp_path / "routes.geojson", "--rpl", tmp_path / "list.csv"),
    )
    assert done.returncode == 0, done.stderr
    assert not gpd.read_file(tmp_path / "routes.geojson").intersects(zone).any()
    assert pd.read_csv(tmp_path / "list.csv").Latitude[0] == "37 30.0000 N"


def test_a_diverse_route_keeps_away_from_a_named_cable(built_shelf):
    plan = route(built_shelf, ends=("40,-29.9", "40.3,-28"), diverse_from="=1+1", spacing_km=1.5)
    shared = plan.routes.set_index("route").shared_faults_per_year
    assert shared["diverse"] < 0.4 * shared["shortest"]


def test_the_search_rates_a_cable_as_the_trained_models_do(built_world):
    reader = open_ledger(*api.open_study(built_world.file, built_world.store)).reader
    sea, network = open_sea(reader), Network.load(reader.folder("cables"))
    points = network.segments[["lon", "lat", "heading_deg"]].assign(block=network.segments.index)
    prior = reader.read(PRIOR, "prior")
    rates = prior[CAUSE_RATES].div(network.segments.length_km, axis=0).to_numpy()
    # The fit of a line that changes no score.
    model = replace(sea.model, name="poisson", calibrations={"poisson": Calibration([1], [0])})
    features, around = reader.read(FEATURES, "features"), along_cables(reader)
    alone = Learned(model, 1).factors(points, features, rates, around, sea.study)
    on_cables = model.factors(
        pd.Series(rates.sum(axis=1)), lambda: load_graph(reader.folder("graph"))
    )
    assert np.corrcoef(np.log(alone), np.log(on_cables[0]))[0, 1] > 0.9
    assert np.median(alone / on_cables) == pytest.approx(1, abs=0.05)


def test_with_no_detour_the_recommended_route_is_the_shortest_itself(built_world, tmp_path):
    cable = Network.load(built_world.store / "assets/cables").branches.geometry[0]
    ends = map(tuple, shapely.get_coordinates(cable)[[0, -1], ::-1].tolist())
    plan = route(built_world, ends=ends, detour_pct=0, spacing_km=10, rpl=tmp_path / "list.csv")
    assert plan.scored["recommended"] is plan.scored["shortest"]
    # A learned model's draws are the same for `assess`.
    total = built_world.assess(tmp_path / "list.csv").register.total
    assert total.model != "prior"
    assert total.faults_per_year == pytest.approx(plan.scored["shortest"].faults_per_year, rel=1e-3)


def test_the_papers_method_screens_the_cables_own_nodes(shelf):
    shelf.edit('name = "shelf"', 'name = "shelf"\nmethod = "paper"')
    shelf.add('[[corridors]]\nname = "Along"\nfrom = "40,-30"\nto = "40,-24"')
    shelf.run("routes")
    routes, table = shelf.result("routes.csv"), shelf.result("screening.csv")
    assert list(routes.route) == ["shortest", "recommended"]
    np.testing.assert_allclose(table.length_km[table.threshold == 0.5], routes.length_km)
    gpd.GeoSeries([shapely.box(-27, 39, -26, 41)], crs=4326).to_file(shelf.folder / "zone.gpkg")
    with pytest.raises(InputError, match="meets the exclusion feature 1 in zone"):
        route(shelf, ends=("40,-30", "40,-24"), exclude=shelf.folder / "zone.gpkg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ends": ("40,-33", "40,-25")}, r"the start \(40, -33\) is 2\d\d km inland"),
        (
            {"ends": ("40,-25", "40,-10")},
            r"the end \(40, -10\) lies outside the study's bathymetry",
        ),
        ({"ends": ("40,-25", "40,-25")}, "the ends are 0.0 km apart"),
        ({"ends": ("-125,40", "40,-25")}, "from: .* swapped"),
        ({"diverse_from": "1+1"}, r"no cable '1\+1'. Did you mean =1\+1"),
        ({"detour_pct": -1}, "detour_pct"),
        ({"exclude": ["nowhere.gpkg"]}, "no file at"),
        ({"rpl": "list.kml"}, "cannot write this format"),
    ],
)
def test_bad_input_is_refused_with_its_cause(built_shelf, options, message):
    with pytest.raises(InputError, match=message):
        route(built_shelf, **options)
