"""NOAA's and the Danish Maritime Authority's file servers, with made-up ships."""

import io
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from marineguard_pipeline.core.study.months import first_day, last_day
from marineguard_pipeline_tests.stand_ins.server import StandIn

_OLD_HEADER = (
    "MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status,Length,"
    "Width,Draft,Cargo,TransceiverClass"
)
_NEW_HEADER = (
    "mmsi,base_date_time,longitude,latitude,sog,cog,heading,vessel_name,imo,call_sign,vessel_type,"
    "status,length,width,draft,cargo,transceiver"
)
_DANISH_HEADER = (
    "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,Navigational status,ROT,SOG,COG,Heading,"
    "IMO,Callsign,Name,Ship type,Cargo type,Width,Length,Type of position fixing device,Draught,"
    "Destination,ETA,Data source type"
)


def crossings(day, ships=1, lon=-29.5, lat=40.09):
    """Cargo ships that steam north for an hour each, by default over the test shelf's cable."""
    ship, minute = np.divmod(np.arange(ships * 60), 60)
    return pd.DataFrame(
        {
            "mmsi": 366_000_001 + ship,
            "time": pd.Timestamp(day) + pd.to_timedelta(60 + ship % 22 * 60 + minute, "min"),
            "lon": (lon + 0.002 * ship).round(5),
            "lat": (lat + (minute - 30) / 300).round(5),
            "sog": 12.0,
        }
    )


def days_of(month):
    return pd.date_range(first_day(month), last_day(month)).date.tolist()


def zipped(**members):
    """The same members give the same bytes."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.csv"), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _noaa_csv(rows, old):
    lines = [
        f"{r.mmsi},{r.time:%Y-%m-%dT%H:%M:%S},{r.lat if old else r.lon},{r.lon if old else r.lat},"
        f"{r.sog},0.0,0,MADE UP,,,70,0,180,30,9.5,70,A"
        for r in rows.itertuples()
    ]
    return "\n".join([_OLD_HEADER if old else _NEW_HEADER, *lines, ""])


def _danish_csv(rows):
    lines = [
        f"{r.time:%d/%m/%Y %H:%M:%S},Class A,{r.mmsi},{r.lat},{r.lon},Under way using engine,0.0,"
        f"{r.sog},0.0,0,Unknown,,MADE UP,Cargo,,30,180,GPS,9.5,,,AIS"
        for r in rows.itertuples()
    ]
    return "\n".join([_DANISH_HEADER, *lines, ""])


class Noaa(StandIn):
    """All three of NOAA's hosts in one: `[sources.ais] service = "noaa"` and `url = <its url>`."""

    def publish(self, month, days=None, rows=crossings, layout=None):
        """Those days of the month (numbers from 1), else all. `rows(day)` gives the reports."""
        for day in days_of(month):
            if days is None or day.day in days:
                self.publish_day(day, rows(day), layout)

    def publish_day(self, day, rows, layout=None):
        layout = layout or ("zst" if day >= date(2025, 1, 1) else "zip")
        if layout == "zip":
            name = f"AIS_{day:%Y_%m_%d}"
            self.files[f"/{day.year}/{name}.zip"] = zipped(**{name: _noaa_csv(rows, old=True)})
        elif layout == "zst":
            packed = pa.compress(_noaa_csv(rows, old=False).encode(), "zstd", asbytes=True)
            self.files[f"/csv{day.year}/ais-{day}.csv.zst"] = packed
        else:
            table = pd.read_csv(io.StringIO(_noaa_csv(rows, old=False)), parse_dates=[1])
            points = shapely.points(table.pop("longitude"), table.pop("latitude"))
            table["geometry"] = shapely.to_wkb(points)
            self.files[f"/ais{day.year}/ais-{day}.parquet"] = table.to_parquet()

    def publish_zones(self, month, zones):
        for zone in zones:
            rows = pd.concat([crossings(day, lon=6 * zone - 183) for day in days_of(month)])
            name = f"AIS_{month.replace('-', '_')}_Zone{zone:02}"
            member = {f"AIS_ASCII_by_UTM_Month/{name}": _noaa_csv(rows, old=True)}
            self.files[f"/{month[:4]}/{name}.zip"] = zipped(**member)


class Danish(StandIn):
    def publish(self, month, at_root=()):
        """One file a month up to 2024-02, then one a day; the days `at_root` are the newest."""
        texts = {day: {f"aisdk-{day}": _danish_csv(crossings(day))} for day in days_of(month)}
        if month <= "2024-02":
            members = {name: text for one in texts.values() for name, text in one.items()}
            self.files[f"/{month[:4]}/aisdk-{month}.zip"] = zipped(**members)
            return
        for day, member in texts.items():
            folder = "" if day.day in at_root else f"/{day.year}"
            self.files[f"{folder}/aisdk-{day}.zip"] = zipped(**member)
