"""Routes for each of the study's corridors, and the weak places of its cables."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.routing import CHOKEPOINTS, ROUTE_AUDIT, ROUTES, SCREENING
from marineguard_pipeline.core.study.routing import Corridor
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import tokens
from marineguard_pipeline.orchestration.assets.hazards import surroundings_needs
from marineguard_pipeline.orchestration.pictures import page_files, publish_png
from marineguard_pipeline.orchestration.step import Metadata, Need, Step, Work
from marineguard_pipeline.sources.files import sha256_of, sha256_of_file

_SETTINGS = (
    *("routing", "risk", "prior", "graph", "segments", "method", "seed", "simulated", "layers"),
    *("sources.bathymetry", "sources.ocean", "sources.fishing_effort"),
    *("sources.cables.kind", "sources.cables.accuracy_km"),
)
_SUMMARY = ["corridor", "route", "length_km", "faults_per_year", "detour_pct", "risk_cut_pct"]


def steps(study: Study) -> list[Step]:
    glue = {"query_code": sha256_of_file(Path(__file__).parents[1] / "route_query.py")[:12]}
    chokepoints = Step(
        "chokepoints",
        "routing",
        "Where one anchor drag or one runout would cut several cables, and the landings that it "
        "would isolate: results/chokepoints.csv and .gpkg.",
        _chokepoints,
        package="reports",
        needs=("as_of", "cables", "prior", "relief"),
        settings=(
            *("routing.drag_km", "routing.runout_km", "simulated"),
            *("sources.landings", "sources.cables.accuracy_km"),
        ),
        values=glue,
        tables=(CHOKEPOINTS,),
    )
    tables = (ROUTES, ROUTE_AUDIT, *([SCREENING] if study.follows_paper else []))
    corridors = [
        Step(
            f"route_{slug}",
            "routing",
            f"One corridor's routes, audit and position lists: results/routes/{slug}/.",
            partial(_corridor, corridor, slug),
            package="reports",
            needs=(
                *surroundings_needs(study, ""),
                *tokens.inputs(study),
                *("as_of", "prior", "risk_model", Need("register", only=("total",))),
                *(["graph"] if study.follows_paper and study.sources.faults else []),
            ),
            settings=_SETTINGS,
            values=glue | page_files() | {f"corridor.{key}": value for key, value in corridor},
            tables=tables,
        )
        for slug, corridor in by_slug(study).items()
    ]
    names = tuple(step.name for step in corridors)
    routes = Step(
        "routes",
        "routing",
        "All corridors' routes: results/routes.csv, .gpkg, .geojson, .kml and route_audit.csv.",
        partial(_routes, names),
        package="reports",
        needs=names,
        settings=("simulated",),
        values={"corridors": names},
        tables=tables,
    )
    return [chokepoints, *corridors, *([routes] if corridors else [])]


def by_slug(study: Study) -> dict[str, Corridor]:
    """Names fit for an asset and a folder."""
    for name, count in Counter(corridor.name for corridor in study.corridors).items():
        if count > 1:
            raise InputError(f"{count} corridors are called {name!r}. Give each its own name.")
    slugs = ["_".join(re.findall("[a-z0-9]+", c.name.lower())) for c in study.corridors]
    return {
        slug if slug and slugs.count(slug) == 1 else slug + sha256_of(corridor.name)[:6]: corridor
        for slug, corridor in zip(slugs, study.corridors, strict=True)
    }


def _corridor(corridor: Corridor, slug: str, work: Work) -> Metadata:
    from marineguard_pipeline.orchestration.route_query import plan
    from marineguard_pipeline.reports.charts import png_of
    from marineguard_pipeline.reports.map_figures import route_map
    from marineguard_pipeline.reports.routes import write_plan, write_route_page

    found, folder = plan(work, corridor), work.results / "routes" / slug
    found.routes.to_parquet(ROUTES.path(work.out), index=False)
    ROUTE_AUDIT.write(found.audit, work.out)
    if found.screening is not None:
        SCREENING.write(found.screening, work.out)
    write_plan(
        found, folder / "routes.xlsx", {name: folder / f"{name}.csv" for name in found.scored}
    )
    atlas, figures = write_route_page(found, folder / "routes.html")
    figures["map"] = png_of(route_map(atlas, corridor.name), work.study.simulated)
    shown = {name: publish_png(work, f"routes/{slug}", name, png) for name, png in figures.items()}
    return {"routes": found.routes[_SUMMARY].round(4), **shown}


def _routes(corridors: tuple[str, ...], work: Work) -> Metadata:
    import geopandas as gpd
    import pandas as pd

    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.reports.routes import write_routes

    simulated = work.study.simulated
    routes = pd.concat([gpd.read_parquet(ROUTES.path(work.folder(name))) for name in corridors])
    for suffix in ("csv", "gpkg", "geojson", "kml"):
        write_routes(routes, work.results / f"routes.{suffix}", simulated)
    for table in (ROUTE_AUDIT, SCREENING):
        if table.path(work.folder(corridors[0])).exists():
            rows = pd.concat([work.read(table, name) for name in corridors])
            write_table(rows, work.results / f"{table.name}.csv", simulated=simulated)
    return {"recommended": routes[routes.route == "recommended"][_SUMMARY].round(4)}


def _chokepoints(work: Work) -> Metadata:
    import geopandas as gpd

    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.core.schemas.risk import PRIOR
    from marineguard_pipeline.features.landings import shore_ends
    from marineguard_pipeline.orchestration.route_query import in_service
    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.routing.chokepoints import find_chokepoints
    from marineguard_pipeline.routing.landings import named_landings
    from marineguard_pipeline.sources.relief import load_relief

    study, network = work.study, Network.load(work.folder("cables"))
    listed, relief = study.sources.landings, load_relief(work.folder("relief"))
    landings = named_landings(
        work.local(listed.path if listed else None),
        listed.layer if listed else None,
        shore_ends(network.branches, relief, study.sources.cables.accuracy_km),
    )
    live, prior = in_service(work, network.branches), work.read(PRIOR, "prior")
    found = find_chokepoints(network, live, prior, landings, study.routing)
    CHOKEPOINTS.write(found, work.out)
    found = gpd.GeoDataFrame(found, geometry=gpd.points_from_xy(found.lon, found.lat), crs=4326)
    for suffix in ("csv", "gpkg"):
        write_table(found, work.results / f"chokepoints.{suffix}", simulated=study.simulated)
    return {"worst": found.drop(columns=["geometry", "cables", "isolated"]).head(10).round(3)}
