"""The USGS's event service: both ends of a window count, and `limit` cuts without a word."""

from urllib.parse import parse_qsl

import numpy as np
import pandas as pd

from marineguard_pipeline_tests.stand_ins.server import Answer, StandIn

LIMIT = 20_000


class Usgs(StandIn):
    """`[sources.earthquakes] service = "usgs"` and `url = <its url>`."""

    def __init__(self):
        super().__init__()
        self.events = _events([], 0, 0, 0, 0, "earthquake", 0)
        self.undercount = 0
        """How far `/count` falls behind `/query`, as it does while events are coming in."""

    def add(self, times, lon=-27.5, lat=40.2, magnitude=5.5, depth_km=10.0, kind="earthquake"):
        """One time or several; by default on the test shelf's slope."""
        new = _events(np.atleast_1d(times), lon, lat, magnitude, depth_km, kind, len(self.events))
        self.events = pd.concat([self.events, new], ignore_index=True)

    def answer(self, request):
        asked, events = dict(parse_qsl(request.query)), self.events
        if request.path not in ("/count", "/query"):
            return Answer(b"Error 404: Not Found", 404)
        found = events[
            events.time.between(pd.Timestamp(asked["starttime"]), pd.Timestamp(asked["endtime"]))
            & (events.mag >= float(asked.get("minmagnitude", -10)))
            & (events.depth <= float(asked.get("maxdepth", 1000)))
        ].sort_values("time", ascending=asked.get("orderby") == "time-asc")
        if request.path == "/count":
            return Answer(b"%d" % max(0, len(found) - self.undercount))
        if int(asked.get("limit", len(found))) > LIMIT or asked.get("format") != "csv":
            return Answer(b"Error 400: Bad Request", 400)
        found = found.head(int(asked.get("limit", LIMIT)))
        times = np.char.add(np.datetime_as_string(found.time.to_numpy(), "ms"), "Z")
        return Answer(found.assign(time=times).to_csv(index=False).encode())


def _events(times, lon, lat, magnitude, depth_km, kind, first_id):
    columns = {"time": pd.to_datetime(times).astype("M8[ms]"), "latitude": lat, "longitude": lon}
    columns |= {"depth": depth_km, "mag": magnitude, "magType": "mww", "net": "us"}
    columns |= {"id": [f"made{first_id + n:07}" for n in range(len(times))]}
    return pd.DataFrame(columns | {"place": "10 km N of Nowhere, At Sea", "type": kind})
