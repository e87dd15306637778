"""Small studies on disk, and the pieces to make them."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import xarray as xr

from marineguard_pipeline import api
from marineguard_pipeline.cables.network import lay_out
from marineguard_pipeline.core.schemas.cables import CABLE_LINES
from marineguard_pipeline.sources.relief import SHAPE, Relief

SHELF_CABLE = [(-30.1, 40.0), (-28.0, 40.3), (-24.0, 40.0)]
OPEN_SEA = Relief(np.broadcast_to(np.float32(-4000), SHAPE), np.broadcast_to(True, SHAPE))


@dataclass(frozen=True)
class StudyOnDisk:
    folder: Path

    @property
    def file(self):
        return self.folder / "study.toml"

    @property
    def store(self):
        return self.folder / "store"

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder)
        return StudyOnDisk(folder)

    def edit(self, old, new):
        text = self.file.read_text()
        assert old in text
        self.file.write_text(text.replace(old, new))

    def add(self, toml):
        self.file.write_text(f"{self.file.read_text()}\n{toml}\n")

    def run(self, *select):
        """The labels of what was built."""
        return {built.label for built in api.run(self.file, store=self.store, select=select).built}

    def assess(self, route, *output, **options):
        return api.assess(self.file, route, *output, store=self.store, **options)

    def result(self, name):
        read = pd.read_csv if name.endswith(".csv") else pd.read_parquet
        return read(self.store / "results" / name)


def marineguard(*arguments, **options):
    """The installed command, as a user runs it."""
    command = [Path(sys.executable).with_name("marineguard"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1500, **options)


def write_grid(path, lon, lat, value, name="elevation", **attrs):
    """A netCDF grid of `value(lon, lat)`."""
    values = np.broadcast_to(value(*np.meshgrid(lon, lat)), (len(lat), len(lon))).astype("f4")
    xr.Dataset({name: (("lat", "lon"), values, attrs)}, {"lat": lat, "lon": lon}).to_netcdf(path)
    return path


def write_lines(path, *lines):
    """GeoJSON of `(properties, coordinates)` pairs."""
    features = [
        {
            "type": "Feature",
            "properties": about,
            "geometry": {"type": "LineString", "coordinates": xy},
        }
        for about, xy in lines
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def network_of(*parts, spacing_km=25, relief=OPEN_SEA, **attributes):
    """From `(cable, coordinates)` pairs. Each keyword maps cables to the value of an attribute."""
    cables = pd.Series([cable for cable, _ in parts])
    columns = {"cable": cables, "kind": "telecom", "is_planned": False}
    columns |= {name: cables.map(values) for name, values in attributes.items()}
    lines = gpd.GeoDataFrame(
        columns, geometry=[shapely.LineString(xy) for _, xy in parts], crs=4326
    )
    lines = CABLE_LINES.conform(lines.reindex(columns=CABLE_LINES.names))
    return lay_out(lines, relief, spacing_km, 1, "cables")[0]


def shelf_elevation_m(lon, lat):
    """Land west of 30°W, a shelf to 28°W, a slope to 27°W, and an abyssal plain."""
    return np.interp(lon, [-36, -30, -29.9, -28, -27, -18], [500, 0, -20, -150, -4500, -4500])


def build_shelf(folder):
    axes = np.linspace(-36, -18, 361), np.linspace(36, 44, 161)
    write_grid(folder / "bathymetry.nc", *axes, shelf_elevation_m)
    write_lines(folder / "cables.geojson", ({"name": "=1+1"}, SHELF_CABLE))
    study = StudyOnDisk(folder)
    study.file.write_text(
        'name = "shelf"\nas_of = 2024-12-31\n[segments]\nspacing_km = 10\n'
        '[sources.cables]\npath = "cables.geojson"\n[sources.bathymetry]\npath = "bathymetry.nc"\n'
    )
    study.run()
    return study


def add_ais_months(shelf, first, last):
    """A file for each month, in which one ship crosses the shelf's cable."""
    from marineguard_pipeline_tests.traffic.ships import Ship

    months = [str(month) for month in pd.period_range(first, last, freq="M")]
    (shelf.folder / "ais").mkdir()
    for month in months:
        ship = Ship(-29.5, 40.05, f"{month}-10").sail(30, 12, course=0)
        ship.rows.to_csv(shelf.folder / "ais" / f"{month}.csv", index=False)
    shelf.add(f'[sources.ais]\npath = "ais/*"\nmonths = "{first}..{last}"')
    return months


def build_tiny_world(folder):
    from marineguard_pipeline.simulation.world import TINY, write_world

    write_world(folder, TINY, seed=1)
    study = StudyOnDisk(folder)
    study.add(
        "[folds]\nmin_faults = 10\ntemporal = false\n[evaluation]\nresamples = 250\n"
        "[network]\nwidth = 32\nheads = 4\nepochs = 8\npatience = 0\nmembers = 1\n"
        '[tokenizer]\nsize = "compact"\npretrain_steps = 4'
    )
    study.run()
    return study


def readable_results(folder):
    """Each table and page of a results folder, read to its end, without clock times."""
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".gpkg": gpd.read_file}
    timed = ["read_s", "process_s", "peak_memory_mb"]
    found = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        if path.suffix in read:
            found[name] = read[path.suffix](path).drop(columns=timed, errors="ignore")
            if path.name == "table_2_ais_audit.csv":
                found[name] = found[name][~found[name].item.str.endswith((", MB", ", s"))]
        elif path.suffix == ".json":
            found[name] = sorted(json.loads(path.read_text()))
        else:
            endings = {".html": b"</html>", ".png": b"IEND\xaeB`\x82"}
            assert path.read_bytes().rstrip().endswith(endings.get(path.suffix, b"")), name
            found[name] = None
    return found


def assert_same_results(folder, expected_folder):
    found, expected = readable_results(folder), readable_results(expected_folder)
    assert list(found) == list(expected)
    for name, content in expected.items():
        if isinstance(content, pd.DataFrame):
            pd.testing.assert_frame_equal(found[name], content, check_exact=True, obj=name)
        else:
            assert found[name] == content
