"""AIS: each month's tracks labelled, and the months joined."""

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
from marineguard_pipeline.orchestration.step import Metadata, Need, Partitions, Step, Work

_MONTH_SETTINGS = ("vessel_types", "anchoring_rule", "use_status", "gap_minutes")


def steps(study: Study) -> list[Step]:
    if not study.sources.ais:
        return []
    months = tuple(study.sources.ais.month_range.keys(study.as_of))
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
            "for all waters, and the audit. It also reads the day before and the day after.",
            _month,
            package="traffic",
            needs=(
                Need("ais_files", only=("{partition}/", "{before}/last-", "{after}/first-")),
                "cable_corridor",
            ),
            settings=tuple(f"traffic.{key}" for key in _MONTH_SETTINGS),
            partitions=Partitions("month", months),
            tables=(MONTH_AUDIT,),
        ),
        Step(
            "traffic_grid",
            "traffic",
            "Traffic and coverage in all waters, over all the study's months.",
            _grid,
            package="traffic",
            needs=(Need("ais_month", only=("cells", "areas")),),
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


def _months(work: Work) -> list[str]:
    assert work.study.sources.ais
    return work.study.sources.ais.month_range.keys(work.study.as_of)


def _corridor(work: Work) -> Metadata:
    from marineguard_pipeline.sources.relief import load_relief
    from marineguard_pipeline.traffic.corridor import Corridor
    from marineguard_pipeline.traffic.deep_water import DeepWater

    corridor = Corridor.around(work.read(BRANCHES, "cables"), work.study.traffic.corridor_km)
    corridor.save(work.out)
    DeepWater.of(load_relief(work.folder("relief")).elevation_m).save(work.out)
    return {"pieces": len(corridor.pieces)}


def _month(work: Work) -> Metadata:
    from marineguard_pipeline.traffic.corridor import Corridor
    from marineguard_pipeline.traffic.deep_water import DeepWater
    from marineguard_pipeline.traffic.month import build_month

    archive, folder = work.folder("ais_files"), work.folder("cable_corridor")
    corridor, deep = Corridor.load(folder), DeepWater.load(folder)
    audit = build_month(archive, work.key, corridor, deep, work.study.traffic, work.out)
    return audit.drop(columns="month").to_dict("records")[0]


def _grid(work: Work) -> Metadata:
    from marineguard_pipeline.traffic.summary import traffic_grid

    months = [work.folder("ais_month", month) for month in _months(work)]
    grid = traffic_grid(months, work.study.traffic)
    TRAFFIC_GRID.write(grid, work.out)
    areas = grid[grid["level"] == "area"]
    return {
        "cells": len(grid) - len(areas),
        "areas_heard": len(areas),
        "areas_covered": areas["covered"].sum(),
    }


def _episodes(work: Work) -> Metadata:
    from marineguard_pipeline.reports.export import write_table
    from marineguard_pipeline.traffic.episodes import write_episodes
    from marineguard_pipeline.traffic.exposure import segment_traffic
    from marineguard_pipeline.traffic.field import TrafficField

    study, stations = work.study, work.read(STATIONS, "cables")
    months = [work.folder("ais_month", month) for month in _months(work)]
    paths = EPISODES.path(work.results), TOKENS.path(work.out)
    audit = write_episodes(months, stations, study.traffic, *paths, study.simulated)
    AUDIT.write(audit, work.out)
    write_table(audit, work.results / f"{AUDIT.name}.csv", simulated=study.simulated)
    crossings = (CROSSINGS.read(month) for month in months if CROSSINGS.path(month).is_file())
    field = TrafficField(work.read(TRAFFIC_GRID, "traffic_grid"))
    segments = segment_traffic(stations, field, crossings)
    write_table(segments, SEGMENT_TRAFFIC.path(work.results), simulated=study.simulated)
    return {
        "episodes": audit.filter(like="_episodes").to_numpy().sum(),
        "segments_covered": (segments["ais_coverage"] > 0).sum(),
        "audit": audit[audit["rows_read"] > 0],
    }
