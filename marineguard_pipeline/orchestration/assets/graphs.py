"""The graph that the register's model reads, and the one that models are trained on."""

import shutil
from functools import partial
from typing import TYPE_CHECKING, Any

from marineguard_pipeline.core.schemas.cables import OUTER_FOLDS
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.risk import PRIOR
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.graph.format import (
    ALL_BASINS,
    STARTING_CHECKPOINT,
    Fold,
    save_fold,
    save_graph,
)
from marineguard_pipeline.orchestration.assets import tokens
from marineguard_pipeline.orchestration.assets.hazards import TRAINING, surroundings_needs
from marineguard_pipeline.orchestration.step import (
    Check,
    Metadata,
    Need,
    Reader,
    Step,
    Work,
)

if TYPE_CHECKING:
    from marineguard_pipeline.cables.network import Network

TRAINING_GRAPH = f"{TRAINING}graph"
_LINKING = (
    *("tokenizer.enabled", "tokenizer.pixel_km", "tokenizer.track_km"),
    *("segments.spacing_km", "traffic.corridor_km"),
)


def steps(study: Study, folds: tuple[str, ...]) -> list[Step]:
    def graph_needs(era: str) -> tuple[Need | str, ...]:
        return (
            *surroundings_needs(study, era),
            segment_features(era),
            f"{era}prior",
            *tokens.inputs(study),
        )

    return [
        Step(
            "graph",
            "hazards",
            "The typed graph as of now, which the register's model reads.",
            _graph,
            package="graph",
            needs=graph_needs(""),
            settings=("graph", "method", "simulated", *_LINKING),
        ),
        Step(
            TRAINING_GRAPH,
            "training",
            "The typed graph as of the start of the fault window, with each fold's masks and "
            "labels. A GPU node can train from this folder alone.",
            partial(_training_graph, folds),
            package="graph",
            needs=(
                *graph_needs(TRAINING),
                "labels",
                "outer_folds",
                *tokens.starting_checkpoint(study),
            ),
            settings=("graph", "folds", "method", "seed", "simulated", *_LINKING),
            values={"folds": folds},
            checks=(Check("enough_faults", "There are faults enough to train on.", _too_few),),
        ),
    ]


def fold_summary(work: Reader, fold: str) -> dict[str, Any]:
    """`located_faults` to learn from, and the `obstacle` to training, if any."""
    return read_json(work.folder(TRAINING_GRAPH) / "folds" / fold / "summary.json")


def segment_features(era: str) -> Need:
    return Need(f"{era}features", only=(FEATURES.name,))


def _save_graph(work: Work, network: "Network", era: str) -> Metadata:
    from marineguard_pipeline.graph.build import build_graph
    from marineguard_pipeline.orchestration.surroundings import along_cables

    features, prior = work.read(FEATURES, f"{era}features"), work.read(PRIOR, f"{era}prior")
    graph = build_graph(network, features, prior, along_cables(work, bool(era)), work.study)
    save_graph(tokens.with_inputs(work, graph, network.segments), work.out)
    return {f"{kind}_nodes": len(nodes.features) for kind, nodes in graph.nodes.items()} | {
        f"{relation}_edges": len(edges.source) for relation, edges in graph.edges.items()
    }


def _graph(work: Work) -> Metadata:
    from marineguard_pipeline.cables.network import Network

    return _save_graph(work, Network.load(work.folder("cables")), "")


def _training_graph(folds: tuple[str, ...], work: Work) -> Metadata:
    from marineguard_pipeline.cables.folds import split
    from marineguard_pipeline.cables.labels import Labels
    from marineguard_pipeline.cables.network import Network
    from marineguard_pipeline.cables.outer_folds import development_subset

    study = work.study
    network, labels = Network.load(work.folder("cables")), Labels.load(work.folder("labels"))
    prior = work.read(PRIOR, f"{TRAINING}prior").faults_per_year.to_numpy()
    outer = work.read(OUTER_FOLDS, "outer_folds").fold
    exposure = labels.segments.exposure_km_years.to_numpy()
    for name in (*folds, ALL_BASINS):
        counted = exposure > 0
        if study.folds.development_subset and name != ALL_BASINS:
            counted = development_subset(outer, labels.segments, study.seed)
        parts = split(network.segments, labels, prior, (outer == name).to_numpy(), counted, study)
        save_fold(
            Fold(parts.train, parts.validation, parts.test, parts.faults, exposure), work.out, name
        )
        summary = {"located_faults": parts.located_faults, "obstacle": parts.obstacle(study.folds)}
        if name != ALL_BASINS and not parts.test.any():
            summary["obstacle"] = "no cable is in service there"
        write_json(summary, work.out / "folds" / name / "summary.json")
    for asset in tokens.starting_checkpoint(study):
        shutil.copy(work.folder(asset) / STARTING_CHECKPOINT, work.out)
    return _save_graph(work, network, TRAINING)


def _too_few(work: Work) -> str | None:
    obstacle = read_json(work.out / "folds" / ALL_BASINS / "summary.json")["obstacle"]
    return obstacle and f"Nothing is trained: {obstacle}. The faults update the prior's level."
