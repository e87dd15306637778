"""Ships of a few legs, written as NOAA writes them, and the pipeline run on them."""

from dataclasses import dataclass, replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Geod

from benchmarks._ais_product import files_to_episodes
from marineguard_pipeline.core.schemas.traffic import CROSSINGS, TOKENS
from marineguard_pipeline.core.study.traffic import TrafficSettings
from marineguard_pipeline.traffic.stretches import stretches
from marineguard_pipeline.traffic.summary import traffic_grid

GEOD = Geod(ellps="WGS84")
CABLE = [(-70.0, 39.0), (-70.0, 41.0)]


class Ship:
    """Reports once a minute, from where it begins."""

    def __init__(
        self, lon=-70.01, lat=40.0, time="2021-01-10", mmsi=366000001, type=70, length=150
    ):
        self.lon, self.lat, self.time = lon, lat, pd.Timestamp(time)
        self.static = {"MMSI": mmsi, "VesselType": type, "Length": length, "Draft": 8.0}
        self.fixes = []

    def _report(self, lon, lat, sog, cog, heading):
        moving = {"LAT": round(lat, 6), "LON": round(lon, 6), "SOG": sog, "COG": cog}
        when = {"BaseDateTime": self.time.isoformat()}
        self.fixes.append(when | moving | {"Heading": round(heading) % 360} | self.static)
        self.time += pd.Timedelta(minutes=1)

    def sail(self, minutes, knots, course=90, heading=None, heard=True):
        for _ in range(minutes):
            self._report(self.lon, self.lat, knots, course, course if heading is None else heading)
            self.shift(knots * 1852 / 60, course)
        if not heard:
            del self.fixes[-minutes:]
        return self

    def shift(self, metres, course=90):
        self.lon, self.lat, _ = GEOD.fwd(self.lon, self.lat, course, metres)
        return self

    def moor(self, minutes):
        return self.sail(minutes, 0)

    def anchor(self, minutes, radius_m=100, swing_deg=40, period_minutes=80):
        lon, lat, _ = GEOD.fwd(self.lon, self.lat, 0, radius_m)
        for minute in range(minutes):
            angle = swing_deg * np.sin(2 * np.pi * minute / period_minutes)
            self.lon, self.lat, _ = GEOD.fwd(lon, lat, 180 + angle, radius_m)
            self._report(self.lon, self.lat, 0.1, 0, angle)
        return self

    @property
    def rows(self):
        return pd.DataFrame(self.fixes).assign(VesselName=f"SHIP {self.static['MMSI'] % 1000}")


def rows_of(*ships):
    return pd.concat([getattr(ship, "rows", ship) for ship in ships], ignore_index=True)


@dataclass
class Result:
    episodes: pd.DataFrame
    tokens: pd.DataFrame
    crossings: pd.DataFrame
    grid: pd.DataFrame
    audit: pd.DataFrame

    def kinds(self):
        return self.episodes.kind[self.episodes.kind != "paper_stop"].tolist()

    def by_ship(self):
        """Numbered by ship and time, and not by the month in which each episode ended."""
        ordered = self.episodes.sort_values(["mmsi", "start", "kind"], ignore_index=True)
        ids = pd.Series(ordered.index, ordered.episode_id)
        tokens = self.tokens.assign(episode_id=self.tokens.episode_id.map(ids))
        return replace(
            self,
            episodes=ordered.assign(episode_id=ordered.index),
            tokens=tokens.sort_values("episode_id", kind="stable", ignore_index=True),
        )

    def of(self, kind):
        return self.episodes[self.episodes.kind == kind]


def process(folder: Path, *ships, cable=CABLE, months="2021-01..2021-02", **settings) -> Result:
    folder.mkdir(exist_ok=True)
    rows_of(*ships).to_csv(folder / "ais.csv", index=False)
    lines = gpd.GeoDataFrame({"branch_id": [0]}, geometry=[shapely.LineString(cable)], crs=4326)
    out, chosen = folder / "out", TrafficSettings(**settings)
    audit = files_to_episodes([folder / "ais.csv"], months, lines, out, chosen).audit
    spans = stretches(sorted(out.glob("????-??")))
    crossings = [CROSSINGS.read(s.folder) for s in spans if CROSSINGS.path(s.folder).exists()]
    return Result(
        pd.read_parquet(out / "episodes.parquet"),
        TOKENS.read(out),
        pd.concat([CROSSINGS.empty(), *crossings], ignore_index=True),
        traffic_grid(spans, chosen),
        audit.set_index("month"),
    )
