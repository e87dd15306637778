"""A corridor's routes, with each line listed once."""

import pandas as pd

from marineguard_pipeline.reports.palette import ROUTE_COLOURS, SKY
from marineguard_pipeline.reports.words import sentence


def distinct_routes(routes: pd.DataFrame) -> pd.DataFrame:
    """Shortest first, with all its `names`, the first of them as `route`, and a `colour`.

    `legend` is its entry in a legend, which the alternatives share.
    """
    by_line = routes.groupby("length_km").route
    names = by_line.transform(", ".join).str.replace("_", " ")
    return (
        pd.DataFrame(routes)
        .assign(
            names=names,
            legend=names.map(sentence).mask(names.str.startswith("alternative"), "Alternatives"),
            colour=by_line.transform(lambda names: _colour(set(names))),
        )
        .drop_duplicates("length_km")
        .sort_values("length_km")
    )


def _colour(names: set[str]) -> str:
    return next((colour for name, colour in ROUTE_COLOURS.items() if name in names), SKY)
