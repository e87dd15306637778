"""A small clean sample of each table that users bring, and what the product makes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import pandas as pd

from marineguard_pipeline.core.study.severity import EvidenceSource
from marineguard_pipeline.core.study.sources import CableSource, FaultSource
from marineguard_pipeline.sources.cable_lines import read_cable_lines
from marineguard_pipeline.sources.earthquakes import read_earthquakes
from marineguard_pipeline.sources.faults import read_faults
from marineguard_pipeline.sources.kp_ranges import read_kp_ranges
from marineguard_pipeline.sources.outlines import read_outline
from marineguard_pipeline.sources.position_list import read_position_list
from marineguard_pipeline.sources.sediment import read_sediment
from marineguard_pipeline.sources.severity import read_evidence, read_scenarios
from marineguard_pipeline_tests.studies import SHELF_CABLE, write_lines

AS_OF = date(2021, 12, 31)


@dataclass(frozen=True)
class Table:
    clean: str
    read: Callable
    """From a path to a DataFrame, without what names the file or its lines."""


def _faults(path):
    faults, _ = read_faults([path], FaultSource(path=str(path)), AS_OF)
    return faults.drop(columns=["file", "line", "event"])


def _route(path):
    listed = read_position_list(path)
    points = pd.DataFrame({"lon": listed.route.lon, "lat": listed.route.lat})
    return pd.concat([points, _ranges(listed.ranges)]).assign(warnings=len(listed.warnings))


def _ranges(ranges):
    return pd.DataFrame(ranges).drop(columns="where", errors="ignore")


def _evidence(path):
    source = EvidenceSource(path=str(path))
    return read_evidence(path, source, simulated=False).drop(columns="line")


def _attributes(path):
    cables = [({"id": name}, SHELF_CABLE) for name in ("a1", "b2", "c3")]
    lines = write_lines(path.with_name("cables.geojson"), *cables)
    source = CableSource(path=str(lines), id_column="id")
    return pd.DataFrame(read_cable_lines([lines], [path], source).drop(columns="geometry"))


TABLES = {
    "faults": Table(
        "date,cable,lat,lon,position_error_km,cause\n"
        "2021-04-03,Côte,40.5,-74.25,2.5,anchor\n"
        "2021-04-23,North Link,,,,fishing\n"
        "2019-11-15,Côte,41.125,-70.5,12,\n"
        "2022-01-17,North Link,41,-71,1,anchor\n",
        _faults,
    ),
    "route": Table(
        "latitude,longitude,kp,burial_m,armour\n"
        "50.5,-0.25,0,1.5,double\n50.5,-0.15,7.094,0,none\n50.4,-0.15,18.218,,\n",
        _route,
    ),
    "kp": Table(
        "from_kp,to_kp,burial_m,armour,soil\n"
        "0,12.5,2,double,sand\n12.5,1080.25,0.6,single,soft clay\n1080.25,2500,,none,mud\n",
        lambda path: _ranges(read_kp_ranges(path)),
    ),
    "scenarios": Table(
        "flow_type,velocity_m_s,density_kg_m3,diameter_mm,yield_stress_pa\n"
        "debris flow,5.5,1500,150,1200\nmud flow,0.75,1350.5,35,50\n"
        "turbidity current,4,1100,35,\n",
        read_scenarios,
    ),
    "evidence": Table(
        "source,flow_type,velocity_m_s,density_kg_m3,diameter_mm,yield_stress_pa,peak_drag_n_per_m\n"
        + "".join(f"flume {n},debris flow,{n}.5,1{n}00,25,{n}0,{n}250.5\n" for n in range(1, 7)),
        _evidence,
    ),
    "attributes": Table(
        "id,name,rfs_year,retired_year,is_planned,kind\n"
        "a1,Côte,2001,2020,false,telecom\nb2,North Link,2019,,false,power\nc3,Far,,,true,\n",
        _attributes,
    ),
    "points": Table(
        "name,lat,lon\nSète,43.395,3.7\nBude,50.83,-4.55\nChikura,34.95,139.96\n",
        lambda path: read_outline([path])[0].points,
    ),
    "earthquakes": Table(
        "time,latitude,longitude,depth,mag,id\n"
        "2011-03-11 05:46:24,38.25,142.5,29,9.1,a\n2006-12-26 12:26:21,21.8,120.5,10.5,7.1,b\n"
        "2022-01-15 04:14:45,-20.5,-175.4,0,5.8,c\n",
        lambda path: read_earthquakes([path], AS_OF),
    ),
    "sediment": Table(
        "Latitude,Longitude,Gravel,Sand,Mud,Clay,ObsvnDate\n"
        "44.5,-124.25,0,90.5,9.5,0,1967-11-23\n44.75,-124.5,0,10,90,80,2005-02-03\n"
        "45,-125,50,50,0,0,2022-01-17\n",
        lambda path: read_sediment([path], AS_OF),
    ),
}
