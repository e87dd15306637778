"""A corridor's routes, with each line listed once."""

import pandas as pd

from marineguard_pipeline.reports.palette import ROUTE_COLOURS, SKY


def distinct_routes(routes: pd.DataFrame) -> pd.DataFrame:
    """Shortest first, with all its `names`, the first of them as `route`, and a `colour`."""
    routes = pd.DataFrame(routes)
    by_line = routes.groupby("length_km").route
    return (
        routes.assign(
            names=by_line.transform(", ".join).str.replace("_", " "),
            colour=by_line.transform(lambda names: _colour(set(names))),
        )
        .drop_duplicates("length_km")
        .sort_values("length_km")
    )


def _colour(names: set[str]) -> str:
    return next((colour for name, colour in ROUTE_COLOURS.items() if name in names), SKY)
