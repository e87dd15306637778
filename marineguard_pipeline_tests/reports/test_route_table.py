import pandas as pd

from marineguard_pipeline.reports.route_table import distinct_routes


def test_a_line_is_listed_once_and_the_alternatives_share_a_legend():
    length_km = {"recommended": 12, "safest": 12, "shortest": 9}
    length_km |= {"alternative_1": 10, "alternative_2": 11}
    routes = distinct_routes(pd.DataFrame(length_km.items(), columns=["route", "length_km"]))
    assert routes.route.tolist() == ["shortest", "alternative_1", "alternative_2", "recommended"]
    assert routes.legend.tolist() == ["Shortest", *["Alternatives"] * 2, "Recommended, safest"]
