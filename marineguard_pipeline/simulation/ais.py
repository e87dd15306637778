"""Voyages as a shore receiver hears them: NOAA's daily CSV files, and the true episodes."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from marineguard_pipeline.core.arrays import Array, ranges
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.simulation.chart import to_lon_lat
from marineguard_pipeline.simulation.fleet import Fleet
from marineguard_pipeline.simulation.legs import KM_S_PER_KNOT, Leg, columns, motion
from marineguard_pipeline.simulation.noaa import FIX, NoaaWriter
from marineguard_pipeline.simulation.ports import Port
from marineguard_pipeline.simulation.scale import AIS_FROM, Scale, stream
from marineguard_pipeline.simulation.voyages import TRADES, Skipper

DAY_S = 86_400
GPS_ERROR_KM = 0.0014
LABEL = {"simulated": "true"}


def ais_files(scale: Scale) -> list[str]:
    return [f"ais/AIS_{day:%Y_%m_%d}.csv" for day in scale.days.tolist()]


def write_ais(
    folder: Path, episodes_path: Path, ports: list[Port], mix: list[float], scale: Scale, seed: int
) -> None:
    """Exactly the scale's number of rows, a day at a time, so that memory stays flat."""
    random, rng = Random(f"{seed} voyages"), stream(seed, "fixes")
    fleet = Fleet(random)
    skippers = [Skipper(number, port, fleet, random) for number, port in enumerate(ports)]
    origins = np.array([(port.chart.lon, port.chart.lat) for port in ports])
    writer, waiting, episodes = NoaaWriter(fleet.ships, rng), np.empty(0, FIX), []
    days = _daily_legs(skippers, mix, scale, random)
    for day, name in enumerate(track(ais_files(scale), "Simulating AIS")):
        if planned := next(days):
            legs = columns(planned)
            waiting = np.concatenate([waiting, _fixes(legs, origins, rng)])
            episodes.append(_episodes(legs, origins, fleet))
        today = waiting["time_s"] < (day + 1) * DAY_S
        due = np.flatnonzero(today)
        due = due[np.argsort(waiting["time_s"][due], kind="stable")]
        writer.write(folder / name, scale.days[day], waiting[due])
        waiting = waiting[~today]
    pq.write_table(pa.concat_tables(episodes).replace_schema_metadata(LABEL), episodes_path)


def _daily_legs(
    skippers: list[Skipper], mix: list[float], scale: Scale, random: Random
) -> Iterator[list[Leg]]:
    """The legs of the voyages that begin on each day, cut off where the record ends."""
    days, rows = len(scale.days), 0
    busyness = [skipper.port.busyness for skipper in skippers]
    for day in range(days):
        legs = []
        while rows < scale.ais_rows * (day + 1) // days:
            skipper, trade = random.choices(skippers, busyness)[0], random.choices(TRADES, mix)[0]
            for leg in skipper.voyage(trade, (day + random.random()) * DAY_S):
                room = min(
                    scale.ais_rows - rows, int((days * DAY_S - leg.start_s) / leg.fix_every_s)
                )
                if room <= 0:
                    break
                legs.append(leg._replace(fixes=room) if leg.fixes > room else leg)
                rows += legs[-1].fixes
        yield legs


def _bearing_deg(direction: np.ndarray) -> Array:
    return np.degrees(np.arctan2(direction.real, direction.imag)) % 360


def _fixes(legs: dict[str, np.ndarray], origins: Array, rng: np.random.Generator) -> np.ndarray:
    counts = legs["fixes"]
    leg = {name: np.repeat(v, counts) for name, v in legs.items() if v.dtype.kind != "U"}
    size = counts.sum()
    number = ranges(0, counts)
    time_s = np.floor(
        leg["start_s"] + (number + rng.uniform(0.42, 0.58, size)) * leg["fix_every_s"]
    )
    at, velocity, bow = motion(leg, (time_s - leg["start_s"]) / leg["duration_s"])
    at_error, speed_error = rng.standard_normal((2, 2 * size), np.float32).view(np.complex64)
    velocity_kn = velocity / KM_S_PER_KNOT + 0.04 * speed_error
    fixes = np.empty(size, FIX)
    fixes["time_s"], fixes["ship"], fixes["status"] = time_s, leg["ship"], leg["status"]
    fixes["lon"], fixes["lat"] = to_lon_lat(origins[leg["port"]], at + GPS_ERROR_KM * at_error)
    fixes["sog_kn"], fixes["cog_deg"] = abs(velocity_kn), _bearing_deg(velocity_kn)
    fixes["heading_deg"] = _bearing_deg(bow)
    return fixes


def _episodes(legs: dict[str, np.ndarray], origins: Array, fleet: Fleet) -> pa.Table:
    """Each run of legs of one kind, placed where the ship was halfway through it."""
    ship, kind, start_s = legs["ship"], legs["kind"], legs["start_s"]
    heard_s = np.where(kind == "gap", legs["duration_s"], legs["fixes"] * legs["fix_every_s"])
    end_s = start_s + heard_s
    first = np.flatnonzero(np.r_[True, (ship[1:] != ship[:-1]) | (kind[1:] != kind[:-1])])
    last = np.r_[first[1:], len(ship)] - 1
    clock_s = np.r_[0, heard_s.cumsum()]
    halfway_s = (clock_s[first] + clock_s[last + 1]) / 2
    middle = np.searchsorted(clock_s, halfway_s) - 1
    leg = {name: values[middle] for name, values in legs.items()}
    at = motion(leg, (halfway_s - clock_s[middle]) / leg["duration_s"])[0]
    lon, lat = to_lon_lat(origins[leg["port"]], at)
    details = np.split(legs["detail"], first[1:])

    def timestamps(seconds: Array) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(np.datetime64(AIS_FROM, "us") + seconds.astype("timedelta64[s]"))

    return pa.table(
        {
            "mmsi": [fleet.ships[number].mmsi for number in ship[first]],
            "kind": kind[first],
            "start": timestamps(start_s[first]),
            "end": timestamps(end_s[last]),
            "lon": lon,
            "lat": lat,
            "detail": [", ".join(sorted(set(run.tolist()) - {""})) for run in details],
            "vessel_type": [fleet.ships[number].ais_type for number in ship[first]],
        }
    )
