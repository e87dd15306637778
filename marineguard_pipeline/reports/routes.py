"""A corridor's plan as a file. A workbook and a page hold all of it; other formats, the routes."""

from collections.abc import Mapping
from pathlib import Path

import geopandas as gpd
import pandas as pd

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.routing import RECOMMENDED
from marineguard_pipeline.reports.atlas import Atlas
from marineguard_pipeline.reports.export import SUFFIXES, check_output, write_table, write_workbook
from marineguard_pipeline.reports.overview import main_gap
from marineguard_pipeline.reports.page import write_page
from marineguard_pipeline.reports.route_atlas import route_atlas
from marineguard_pipeline.reports.route_positions import position_list
from marineguard_pipeline.reports.route_table import distinct_routes
from marineguard_pipeline.routing.plan import Plan

_LISTED_ROWS = 60


def check_outputs(output: Path | None, rpl: Path | None) -> None:
    """Refuses, before any work, files that could not be written, or one file for both."""
    taken = []
    for path, suffixes in ((output, (*SUFFIXES, ".html")), (rpl, (".csv", ".xlsx"))):
        if path:
            check_output(path, suffixes)
            if path.resolve() in taken:
                raise InputError(f"{path} is given twice, and would be overwritten. Rename one.")
            taken.append(path.resolve())


def write_plan(plan: Plan, path: Path | None, lists: Mapping[str, Path] = {}) -> None:
    """`lists` names routes to write as Route Position Lists, each with its file."""
    simulated = plan.sea.study.simulated
    for name, file in lists.items():
        write_table(_positions(plan, name), file, simulated=simulated)
    if path and path.suffix.lower() == ".html":
        write_route_page(plan, path)
    elif path and path.suffix.lower() == ".xlsx":
        # `assess` reads the first sheet that has positions.
        names = dict.fromkeys([RECOMMENDED, *plan.scored])
        sheets = {"routes": plan.routes} | {name: _positions(plan, name) for name in names}
        sheets["audit"] = plan.audit
        if plan.screening is not None:
            sheets["screening"] = plan.screening
        write_workbook(sheets, path, simulated=simulated)
    elif path:
        write_routes(plan.routes, path, simulated)


def write_routes(routes: gpd.GeoDataFrame, path: Path, simulated: bool) -> None:
    if path.suffix.lower() in (".kml", ".geojson", ".gpkg"):
        # Map viewers label a line by its `name`, and so does `assess`.
        routes = routes.assign(name=routes.corridor + ": " + routes.route)
    write_table(routes, path, simulated=simulated)


def _positions(plan: Plan, name: str) -> pd.DataFrame:
    return position_list(plan.scored[name], plan.audit[plan.audit.route == name])


def write_route_page(plan: Plan, path: Path) -> tuple[Atlas, dict[str, bytes]]:
    """Returns the page's map, and its figures as PNG."""
    from marineguard_pipeline.reports.charts import png_of
    from marineguard_pipeline.reports.route_charts import front_chart, profile_chart

    study, atlas = plan.sea.study, route_atlas(plan)
    charts = {"front": front_chart(plan), "profile": profile_chart(plan)}
    figures = {name: png_of(chart, study.simulated) for name, chart in charts.items()}
    audit = plan.audit[plan.audit.route == RECOMMENDED]
    breaches_first = audit.sort_values("breach", ascending=False, kind="stable")
    write_page(
        "routes.html",
        path,
        title=f"Routes: {plan.corridor.name}",
        simulated=study.simulated,
        plan=plan,
        distinct=distinct_routes(plan.routes),
        audit=breaches_first[:_LISTED_ROWS].sort_index(),
        findings=len(audit),
        main_gap=main_gap(plan.scored[RECOMMENDED].segments),
        atlas=atlas,
        figures=figures,
    )
    return atlas, figures
