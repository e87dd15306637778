"""The typed graph and its folds, and the folder of arrays and JSON that holds them.

This module needs numpy alone: it is what a bare GPU node reads.
"""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from marineguard_pipeline.core.arrays import Array, Indices, Mask
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.graph.modalities import Tiles, Tracks, load_modality, save_modality

FORMAT_VERSION = 1
NODE_TYPES = ("cable", "vessel", "ocean", "seismic")
RELATIONS = {"adjacent": "cable", "crosses": "vessel", "forces": "ocean", "perturbs": "seismic"}
"""Each relation and the type of its source nodes. Every edge ends at a cable node."""

ALL_BASINS = "all"
"""The fold that holds nothing out; its model gives the register."""
TILES, TRACKS = "tiles", "tracks"
"""The subfolders with what the tokenizer reads."""
STARTING_CHECKPOINT = "raster_checkpoint.safetensors"


@dataclass(frozen=True)
class Nodes:
    names: tuple[str, ...]
    features: Array
    """[nodes, features], float32. Skew is already taken out, scale is not. NaN is unknown."""


@dataclass(frozen=True)
class Edges:
    source: Indices
    target: Indices
    weight: Array
    """Physical coupling, in (0, 1]."""


@dataclass(frozen=True)
class Graph:
    """Cable nodes stand in route order: consecutive nodes of one branch are mostly adjacent."""

    nodes: dict[str, Nodes]
    edges: dict[str, Edges]
    branch: Indices
    """[cable nodes] The branch of each, never decreasing."""
    log_prior_rate: Array
    """[cable nodes] Log faults per km-year that the network corrects; zero with no prior."""
    instability: Array
    """[cable nodes] The target of the physics term, in [0, 1] (Eq. 12)."""
    simulated: bool
    tiles: Tiles | None = None
    tracks: Tracks | None = None

    @property
    def cable_count(self) -> int:
        return len(self.branch)


@dataclass(frozen=True)
class Fold:
    """What one model may learn from. Each array has a value for every cable node."""

    train: Mask
    validation: Mask
    """Inner spatial blocks, for stopping and calibration."""
    test: Mask
    """The basin held out. Nothing here says where its faults are."""
    faults: Array
    """Fault mass; or 0 and 1, for the paper's labels."""
    exposure_km_years: Array
    """Above zero wherever `train` or `validation` is set."""


_CABLE_ARRAYS = ("branch", "log_prior_rate", "instability")


def save_graph(graph: Graph, folder: Path) -> None:
    arrays = {name: getattr(graph, name) for name in _CABLE_ARRAYS}
    arrays |= {f"{kind}.features": nodes.features for kind, nodes in graph.nodes.items()}
    for relation, edges in graph.edges.items():
        arrays |= {f"{relation}.{part}": values for part, values in vars(edges).items()}
    _save_arrays(arrays, folder / "arrays")
    for name, modality in ((TILES, graph.tiles), (TRACKS, graph.tracks)):
        if modality:
            save_modality(modality, folder / name)
    header = {
        "format_version": FORMAT_VERSION,
        "simulated": graph.simulated,
        "features": {kind: nodes.names for kind, nodes in graph.nodes.items()},
        "relations": RELATIONS,
    }
    (folder / "graph.json").write_text(json.dumps(header, indent=1))


def load_graph(folder: Path) -> Graph:
    if not (folder / "graph.json").is_file():
        raise InputError(f"{folder} is not a graph folder: it has no graph.json.")
    header = json.loads((folder / "graph.json").read_text())
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has graph format {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade MarineGuard."
        )

    def array(name: str) -> np.ndarray:
        return np.load(folder / "arrays" / f"{name}.npy")

    return Graph(
        nodes={
            kind: Nodes(tuple(names), array(f"{kind}.features"))
            for kind, names in header["features"].items()
        },
        edges={
            relation: Edges(*(array(f"{relation}.{part.name}") for part in fields(Edges)))
            for relation in RELATIONS
        },
        simulated=header["simulated"],
        tiles=load_modality(Tiles, folder / TILES),
        tracks=load_modality(Tracks, folder / TRACKS),
        **{name: array(name) for name in _CABLE_ARRAYS},
    )


def save_fold(fold: Fold, folder: Path, name: str) -> None:
    _save_arrays(vars(fold), folder / "folds" / name)


def load_fold(folder: Path, name: str) -> Fold:
    if not (folder / "folds" / name).is_dir():
        known = ", ".join(sorted(path.name for path in folder.glob("folds/*"))) or "none"
        raise InputError(f"{folder} has no fold {name!r}. Its folds: {known}.")
    return Fold(*(np.load(folder / "folds" / name / f"{part.name}.npy") for part in fields(Fold)))


def _save_arrays(arrays: dict[str, np.ndarray], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values, allow_pickle=False)
