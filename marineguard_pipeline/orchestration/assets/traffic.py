"""AIS: each month's tracks labelled, and the months joined."""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas.cables import BRANCHES, STATIONS
from marineguard_pipeline.core.schemas.traffic import (
    AUDIT,
    CROSSINGS,
    EPISODES,
    MONTH_AUDIT,
    SEGMENT_TRAFFIC,
    TOKENS,
    TRAFFIC_GRID,
)
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.orchestration.assets import ais_files
from marineguard_pipeline.orchestration.staleness import code_version
from marineguard_pipeline.orchestration.step import Metadata, Need, Partitions, Step, Work
from marineguard_pipeline.sources.files import sha256_of

if TYPE_CHECKING:
    from marineguard_pipeline.traffic.corridor import Corridor
    from marineguard_pipeline.traffic.deep_water import DeepWater
    from marineguard_pipeline.traffic.stretches import Stretch

_MONTH_SETTINGS = ("vessel_types", "anchoring_rule", "use_status", "gap_minutes")


def steps(study: Study) -> list[Step]:
    if not study.sources.ais:
        return []
    return [
        *ais_files.steps(study),
        Step(
            "cable_corridor",
            "traffic",
            "The cables in pieces of at most 1 km, indexed by grid cell, and the water that is "
            "too deep to anchor in.",
            _corridor,
            package="traffic",
            needs=(Need("cables", only=(BRANCHES.name,)), "relief"),
            settings=("traffic.corridor_km",),
        ),
        Step(
            "ais_month",
            "traffic",
            "A month's tracks, cleaned and labelled: the corridor's fixes, cable crossings, sums "
            "for all waters, and the audit. Its last day is provisional until the next month "
            "labels it again.",
            _month,
            package="traffic",
            needs=(Need("ais_files", only=("{partition}/",)), "cable_corridor"),
            settings=tuple(f"traffic.{key}" for key in _MONTH_SETTINGS),
            partitions=Partitions("month", tuple(ais_files.months_of(study))),
            tables=(MONTH_AUDIT,),
        ),
        Step(
            "traffic_grid",
            "traffic",
            "Traffic and coverage in all waters, over all the study's months.",
            _grid,
            package="traffic",
            needs=(Need("ais_month", only=("areas", "settled/cells", "provisional/cells")),),
            settings=("traffic",),
            tables=(TRAFFIC_GRID,),
        ),
        Step(
            "episodes",
            "traffic",
            "What ships did over the cables: results/episodes.parquet with their tokens, "
            "results/segment_traffic.parquet, and the audit in results/ais_audit.csv.",
            _episodes,
            package="reports",
            needs=("ais_month", "traffic_grid", Need("cables", only=(STATIONS.name,))),
            settings=("traffic.gap_minutes", "simulated"),
            tables=(EPISODES, TOKENS, SEGMENT_TRAFFIC, AUDIT),
        ),
    ]


def _corridor(work: Work) -> Metadata:
    from marineguard_pipeline.sources.relief import load_relief
    from marineguard_pipeline.traffic.corridor import Corridor
    from marineguard_pipeline.traffic.deep_water import DeepWater

    corridor = Corridor.around(work.read(BRANCHES, "cables"), work.study.traffic.corridor_km)
    corridor.save(work.out)
    DeepWater.of(load_relief(work.folder("relief")).elevation_m).save(work.out)
    return {"pieces": len(corridor.pieces)}


@lru_cache(maxsize=1)
def _waters(folder: Path, version: str) -> tuple["Corridor", "DeepWater"]:
    """Loaded once for all the months that a process builds."""
    from marineguard_pipeline.traffic.corridor import Corridor
    from marineguard_pipeline.traffic.deep_water import DeepWater

    return Corridor.load(folder), DeepWater.load(folder)


def _month(work: Work) -> Metadata:
    from marineguard_pipeline.traffic.month import build_month

    archive, version = work.folder("ais_files"), sha256_of(_digests(work, "cable_corridor", None))
    corridor, deep = _waters(work.folder("cable_corridor"), version)
    audit = build_month(archive, work.key, corridor, deep, work.study.traffic, work.out)
    return {name: value for name, value in audit.items() if name != "month"}


def _folders(work: Work) -> list[Path]:
    return [work.folder("ais_month", month) for month in ais_files.months_of(work.study)]


def _stretches(work: Work, *also: object) -> list["Stretch"]:
    """Their keys stand for the months, this step's code, and what it `also` depends on."""
    from marineguard_pipeline.traffic.stretches import stretches

    code = next(code_version(step) for step in steps(work.study) if step.name == work.asset)
    # The audit holds timings, so it differs at each build.
    versions = {
        folder: sha256_of([code, also, _digests(work, "ais_month", folder.name, MONTH_AUDIT.name)])
        for folder in _folders(work)
    }
    return stretches(list(versions), versions)


def _digests(work: Work, asset: str, partition: str | None, but: str = "/") -> dict[str, str]:
    receipt = work.store.receipt(asset, partition)
    assert receipt
    return {name: digest for name, digest in receipt.outputs.items() if not name.startswith(but)}


def _grid(work: Work) -> Metadata:
    from marineguard_pipeline.traffic.stretches import Builds
    from marineguard_pipeline.traffic.summary import traffic_grid

    grid = traffic_grid(_stretches(work), work.study.traffic, Builds(work.out, work.previous))
    TRAFFIC_GRID.write(grid, work.out)
    areas = grid[grid["level"] == "area"]
    return {
        "cells": len(grid) - len(areas),
        "areas_heard": len(areas),
        "areas_covered": areas["covered"].sum(),
    }


def _episodes(work: Work) -> Metadata:
    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.traffic.exposure import CROSSED_BY, crossing_counts, segment_traffic
    from marineguard_pipeline.traffic.field import TrafficField
    from marineguard_pipeline.traffic.joining import audit_of, join_episodes, publish_episodes
    from marineguard_pipeline.traffic.stretches import Builds, running_sum

    study, stations = work.study, work.read(STATIONS, "cables")
    cut = _digests(work, "cables", None)[f"{STATIONS.name}.parquet"]
    spans, builds = (
        _stretches(work, cut, study.traffic.gap_minutes),
        Builds(work.out, work.previous),
    )
    counts, joined = join_episodes(spans, stations, study.traffic, builds)
    publish_episodes(spans, work.out, EPISODES.path(work.results), study.simulated)
    audit = audit_of(_folders(work), counts)
    AUDIT.write(audit, work.out)
    write_table(audit, work.results / f"{AUDIT.name}.csv", simulated=study.simulated)
    file = f"{CROSSINGS.name}.parquet"
    crossed = running_sum(spans, file, CROSSED_BY, builds, partial(crossing_counts, stations))
    field = TrafficField(work.read(TRAFFIC_GRID, "traffic_grid"))
    segments = segment_traffic(stations, field, crossed)
    write_table(segments, SEGMENT_TRAFFIC.path(work.results), simulated=study.simulated)
    return {
        "episodes": audit.filter(like="_episodes").to_numpy().sum(),
        "stretches_joined": joined,
        "segments_covered": (segments["ais_coverage"] > 0).sum(),
        "audit": audit[audit["rows_read"] > 0],
    }
