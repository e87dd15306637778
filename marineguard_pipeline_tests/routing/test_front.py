import numpy as np
import pandas as pd
import pytest

from marineguard_pipeline.core.geodesy import Polyline
from marineguard_pipeline.core.study.routing import RouteRules, RoutingSettings
from marineguard_pipeline.routing.audit import Auditor
from marineguard_pipeline.routing.field import Field, Sampling
from marineguard_pipeline.routing.front import candidates, shortest_line
from marineguard_pipeline.routing.passage import length_costs
from marineguard_pipeline.routing.steering import near_cables, too_steep
from marineguard_pipeline_tests.routing.seas import along, deep, limits_of, router_of
from marineguard_pipeline_tests.studies import network_of


def plain_costs(router):
    return length_costs(router.passage.frame, router.passage.water)


def cables_of(*parts):
    network = network_of(*parts)
    return network.stations.join(network.branches.cable, on="branch_id")


def audit_of(line, cables, **ground):
    stations = network_of(("route", np.column_stack([line.lon, line.lat]))).stations
    flat = dict.fromkeys(["slope_deg", "slope_along_deg", "slope_across_deg"], 0.0)
    stations = stations.assign(**flat | {"depth_m": 3000.0, "can_be_buried": False} | ground)
    return Auditor(cables, RoutingSettings()).audit(line, stations)


def test_the_front_goes_round_a_bank_within_the_budget():
    def rate(lon, lat):
        return 1e-5 + 1e-3 * np.exp(-((lon / 0.3) ** 8) - (lat / 0.14) ** 8)

    router = router_of(limits_of(deep), spacing_km=1)
    sampling, shortest = Sampling.of(router.passage), shortest_line(router)
    rates = rate(sampling.points.lon, sampling.points.lat).to_numpy()[:, None]
    field = Field(router.passage, sampling, rates, plain_costs(router))
    budget_km = 1.03 * shortest.length_km
    lines = [
        x for x in candidates(router, field, shortest, budget_km, 0) if x.length_km <= budget_km
    ]
    assert min(rate(*along(line)).mean() for line in lines) == pytest.approx(1e-5, rel=0.1)


def test_a_flat_crossing_is_found_and_then_steered_square():
    cables = cables_of(("old", [(-1.5, -0.4), (1.5, 0.4)]))
    router = router_of(limits_of(deep), spacing_km=1)
    before = audit_of(shortest_line(router), cables).set_index("rule")
    assert before.value["crossing"] == pytest.approx(np.degrees(np.arctan(0.4 / 1.5)), abs=0.2)
    assert before.from_kp_km["crossing"] == pytest.approx(111.3, abs=0.1)
    assert before.breach.all()
    # Within three depths, 9 km, on either side.
    run_km = before.to_kp_km["parallel"] - before.from_kp_km["parallel"]
    assert run_km == pytest.approx(18 / np.sin(np.radians(before.value["crossing"])), abs=1.5)

    frame = router.passage.frame
    flat, chance = near_cables(frame, np.full(frame.shape, 3000.0), cables, RouteRules(), 1)
    costs = plain_costs(router)._replace(breaches=flat, surcharge=chance.astype("f4"))
    after = audit_of(router.route(costs, 0.2), cables)
    assert (list(after.rule), list(after.breach)) == (["crossing"], [False])


def test_crossings_are_found_across_180_and_only_where_lines_meet():
    cables = cables_of(("met", [(180, 59), (180, 61)]), ("missed", [(179.5, 60.1), (179.5, 61)]))
    found = audit_of(Polyline.through([179, -179], [60, 60]), cables)
    assert list(found.cable) == ["met"]
    assert found.value.item() == pytest.approx(90, abs=0.1)


def test_turns_slopes_and_land_are_audited():
    found = audit_of(
        Polyline.through([0, 1, 1], [0, 0, 1]),
        cables_of(("far", [(50, 0), (51, 0)])),
        depth_m=lambda at: 50.0 * ~((at.kp_km < 3) | at.kp_km.between(150, 155)),
        can_be_buried=lambda at: at.kp_km < 100,
        slope_across_deg=lambda at: 8.0 * (at.kp_km.between(20, 30) | (at.kp_km > 180)),
    )
    expected = [("land", 0, 3, False), ("slope_across", 20, 8, True), ("turn", 111, 90, True)]
    rows = found[["rule", "from_kp_km", "value", "breach"]].round()
    assert list(rows.itertuples(index=False)) == [*expected, ("land", 150, 5, True)]


def test_a_slope_may_be_ploughed_down_and_not_along_its_contours():
    # Ten degrees, falling to the north-east; the corridor runs north, so its left is west.
    fall = 111_195 * np.tan(np.radians(10)) / np.sqrt(2)
    limits = limits_of(lambda lon, lat: -2e5 - fall * (lon + lat))
    frame = router_of(limits, (-0.1, 0), (0.1, 0)).passage.frame
    middle = np.zeros(frame.shape, bool)
    middle[frame.cell(0, 0)] = True
    bits = int(too_steep(frame, middle, limits.elevation, RouteRules())[middle].item())
    steep = pd.Series([bool(bits >> sector & 1) for sector in range(32)])
    assert (steep[8], steep[24]) == (True, False)
    assert 180 * (~steep).mean() == pytest.approx(2 * 36.6, abs=6)
