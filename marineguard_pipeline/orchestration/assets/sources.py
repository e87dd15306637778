"""The publishers' files, read into Parquet and Zarr."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import BRANCHES, CABLE_LINES, FAULTS, STATIONS
from marineguard_pipeline.core.schemas.sources import EARTHQUAKES, OCEAN_CELLS, OUTLINE, SEDIMENT
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.months import last_day, last_month, month_before
from marineguard_pipeline.core.study.services import download_asset
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import downloads
from marineguard_pipeline.orchestration.step import Check, Metadata, Need, Step, Work
from marineguard_pipeline.sources.files import DELIVERED

if TYPE_CHECKING:
    from marineguard_pipeline.core.arrays import Array

MAPS = {
    "tectonic_faults": "Traces of active faults and plate boundaries",
    "anchorages": "Anchorages",
    "shipping_lanes": "Shipping lanes",
    "landings": "Landing points",
}
# Where stations lie follows from the branches alone, so a new spacing reads no raster again.
_ROUTES = Need("cables", only=(BRANCHES.name,))
# Of the busiest month. AIS files hold a few rows dated long after the rest.
_STRAY_SHARE = 0.001


def steps(study: Study) -> list[Step]:
    cables, bathymetry = "sources.cables", ("sources.bathymetry",)
    always = [
        _as_of_step(study),
        _step(
            "cable_lines",
            "The cable routes on WGS 84, with each cable's years of service.",
            _cable_lines,
            needs=downloads.needs(study, "cables"),
            settings=tuple(
                f"{cables}.{key}" for key in ("path", "layer", "id_column", "attributes", "kind")
            ),
            tables=(CABLE_LINES,),
        ),
        _step(
            "relief",
            "All the bathymetry on a 0.1° lattice, finest source first: coasts and runout paths.",
            _relief,
            needs=downloads.needs(study, "bathymetry"),
            settings=bathymetry,
        ),
        _step(
            "bathymetry",
            "Each bathymetry grid at its own resolution, in windows along the cables.",
            _bathymetry,
            needs=(_ROUTES, *downloads.needs(study, "bathymetry")),
            settings=bathymetry,
        ),
    ]
    optional = [
        _step(
            "faults",
            "Reported cable faults, and the window that they cover.",
            _faults,
            needs=("as_of",),
            tables=(FAULTS,),
        ),
        _step(
            "earthquakes",
            "The catalogue, each event once. Refresh it monthly.",
            _earthquakes,
            needs=("as_of",),
            tables=(EARTHQUAKES,),
        ),
        _step(
            "sediment",
            "The class of the topmost seabed sample at each place.",
            _sediment,
            needs=("as_of",),
            tables=(SEDIMENT,),
        ),
        _step(
            "ocean",
            "Near-bed current, temperature and salinity around the cables: means and spreads of "
            "the months up to as_of. Refresh it monthly.",
            _ocean,
            needs=("as_of", "relief", _ROUTES),
            tables=(OCEAN_CELLS,),
        ),
        _step(
            "fishing_effort",
            "Fishing effort along the cables, relative to an ordinary ground.",
            _fishing_effort,
            needs=(_ROUTES,),
        ),
        *(
            _step(
                name,
                f"{what}, as points at most 1 km apart.",
                partial(_map, name),
                tables=(OUTLINE,),
                checks=(
                    Check("positions_valid", "No row has an impossible position.", _set_aside),
                ),
            )
            for name, what in MAPS.items()
        ),
    ]
    layers = _step(
        "layers",
        "The study's further rasters and vector files.",
        _layers,
        needs=("as_of", _ROUTES),
        settings=("layers",),
    )
    given = [
        replace(step, needs=(*step.needs, *downloads.needs(study, step.name)))
        for step in optional
        if getattr(study.sources, step.name)
    ]
    return downloads.steps(study) + always + given + ([layers] if study.layers else [])


def _step(name: str, description: str, build: Callable[[Work], Metadata], **declared: Any) -> Step:
    declared.setdefault("settings", (f"sources.{name}",))
    return Step(name, "sources", description, build, "sources", **declared)


def _as_of_step(study: Study) -> Step:
    ais = study.sources.ais
    follows_ais = not study.as_of and ais is not None and ais.month_range.last is None
    latest = study.as_of or last_day(last_month())

    def build(work: Work) -> Metadata:
        day = last_day(_newest_ais_month(work)) if follows_ais else latest
        write_json(day, work.out / "as_of.json")
        return {"as_of": str(day)}

    return _step(
        "as_of",
        "The last day that any feature knows of: the study's own, else the end of the newest "
        "month of open-ended AIS, else the end of last month.",
        build,
        needs=("ais_files",) if follows_ais else (),
        settings=(),
        values={"as_of": latest},
    )


def _newest_ais_month(work: Work) -> str:
    from marineguard_pipeline.sources.ais.archive import rows_in

    ais, archive = work.study.sources.ais, work.folder("ais_files")
    assert ais
    rows = {month: rows_in(archive, month) for month in ais.month_range.keys(None)}
    heard = [month for month in rows if rows[month] > _STRAY_SHARE * max(rows.values())]
    if not (heard or ais.service):
        raise InputError("No AIS file has a row in sources.ais.months. Set as_of, or add files.")
    return heard[-1] if heard else month_before(ais.month_range.first)


def _routes(work: Work) -> tuple["Array", "Array"]:
    stations = work.read(STATIONS, "cables")
    return stations.lon.to_numpy(), stations.lat.to_numpy()


def _paths(work: Work) -> list[Path]:
    return work.local(getattr(work.study.sources, work.asset).path)


def _cable_lines(work: Work) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.sources.cable_lines import read_cable_lines
    from marineguard_pipeline.sources.route import read_route
    from marineguard_pipeline.sources.sheet import is_table

    source = work.study.sources.cables
    paths = work.local(source.path)
    found = [read_route(path, source).lines for path in paths if is_table(path)]
    if drawn := [path for path in paths if not is_table(path)]:
        found.insert(0, read_cable_lines(drawn, work.local(source.attributes), source))
    lines = pd.concat(found)
    CABLE_LINES.write(lines, work.out)
    return {"cables": lines.cable.nunique(), "planned": lines.cable[lines.is_planned].nunique()}


def _relief(work: Work) -> Metadata:
    from marineguard_pipeline.sources.download.bathymetry import DETAIL
    from marineguard_pipeline.sources.relief import read_relief

    source = work.study.sources.bathymetry
    # The download's overview is this same grid, already thinned.
    detail = work.folder(download_asset("bathymetry")) / DELIVERED / DETAIL
    relief = read_relief([path for path in work.local(source.path) if path != detail], source)
    relief.save(work.out)
    return {"sea_nodes": relief.sea.sum()}


def _bathymetry(work: Work) -> Metadata:
    from marineguard_pipeline.sources.rasters import open_elevation
    from marineguard_pipeline.sources.windows import save_windows

    grids = [open_elevation(path, work.study.sources.bathymetry) for path in _paths(work)]
    return {
        "cells_kept": save_windows(grids, *_routes(work), work.out),
        "finest_cell_km": min(grid.cell_km for grid in grids),
    }


def _faults(work: Work) -> Metadata:
    from marineguard_pipeline.sources.faults import read_faults

    assert work.study.sources.faults
    faults, window = read_faults(_paths(work), work.study.sources.faults, work.as_of)
    FAULTS.write(faults, work.out)
    window.save(work.out)
    return {"window": f"{window.start} to {window.end}", "located": faults.lat.notna().sum()}


def _earthquakes(work: Work) -> Metadata:
    from marineguard_pipeline.sources.earthquakes import read_earthquakes

    assert work.study.sources.earthquakes
    events = read_earthquakes(_paths(work), work.as_of)
    write_json([work.study.sources.earthquakes.start, work.as_of], work.out / "span.json")
    EARTHQUAKES.write(events, work.out)
    return {"first": str(events.time.min()), "last": str(events.time.max())}


def _sediment(work: Work) -> Metadata:
    from marineguard_pipeline.sources.sediment import read_sediment

    SEDIMENT.write(read_sediment(_paths(work), work.as_of), work.out)
    return {}


def _ocean(work: Work) -> Metadata:
    from marineguard_pipeline.sources.ocean import read_ocean
    from marineguard_pipeline.sources.relief import load_relief

    cells = read_ocean(_paths(work), *_routes(work), work.as_of, load_relief(work.folder("relief")))
    OCEAN_CELLS.write(cells, work.out)
    return {"cells_with_current": cells.current_m_s.notna().sum()}


def _fishing_effort(work: Work) -> Metadata:
    from marineguard_pipeline.sources.rasters import open_effort, typical_effort
    from marineguard_pipeline.sources.windows import save_windows

    source = work.study.sources.fishing_effort
    assert source
    typical = typical_effort(_paths(work), source)
    write_json(typical, work.out / "typical.json")
    grids = [open_effort(path, source, typical) for path in _paths(work)]
    return {"typical": typical, "cells_kept": save_windows(grids, *_routes(work), work.out)}


def _map(name: str, work: Work) -> Metadata:
    from marineguard_pipeline.sources.outlines import read_outline

    outline, set_aside = read_outline(_paths(work), getattr(work.study.sources, name).layer)
    outline.save(work.out)
    write_json(set_aside, work.out / "set_aside.json")
    return {"areas": len(outline.areas), "rows_set_aside": len(set_aside)}


def _set_aside(work: Work) -> str | None:
    rows = read_json(work.out / "set_aside.json")
    return (
        f"Set aside for an impossible position: {', '.join(rows[:5])}{', ...' * (len(rows) > 5)}."
        if rows
        else None
    )


def _layers(work: Work) -> Metadata:
    from marineguard_pipeline.sources.outlines import read_outline
    from marineguard_pipeline.sources.rasters import is_raster, open_grid
    from marineguard_pipeline.sources.windows import save_windows

    known = {n: s for n, s in work.study.layers.items() if not s.dated or s.dated <= work.as_of}
    for name, source in known.items():
        paths, folder = work.local(source.path), work.out / name
        folder.mkdir()
        if is_raster(paths[0]):
            save_windows(
                [open_grid(path, source.variable) for path in paths], *_routes(work), folder
            )
        else:
            read_outline(paths, source.layer)[0].save(folder)
    write_json(list(known), work.out / "layers.json")
    return {"layers": ", ".join(known)}
