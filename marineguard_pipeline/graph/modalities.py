"""What the tokenizer reads: raster tiles, ships' tracks, and the tokens near each cable node.

This module needs numpy alone: it is what a bare GPU node reads.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from marineguard_pipeline.core.arrays import Array, Indices, Mask

RASTER_FIELDS = ("elevation_m", "temperature_c", "current_m_s", "salinity_psu")
PATCH_PIXELS, PATCHES_ACROSS = 8, 4
TILE_PIXELS, TILE_PATCHES = PATCH_PIXELS * PATCHES_ACROSS, PATCHES_ACROSS**2


@dataclass(frozen=True)
class Modality:
    """Items that an encoder turns into tokens, and where those tokens lie."""

    near: Indices
    """[cable nodes, most] The tokens within reach of each node, and then -1."""
    near_km: Array
    """[cable nodes, most] How far away each is; 0 where there is none."""
    reach_km: float


@dataclass(frozen=True)
class Tiles(Modality):
    """Squares of a lattice that is fixed to the globe. Each has a token for each of its patches,
    row by row, and `reach_km` is the side of a patch."""

    pixels: Array
    """[tiles, RASTER_FIELDS, TILE_PIXELS, TILE_PIXELS], float16. NaN is unknown."""


@dataclass(frozen=True)
class Tracks(Modality):
    """Episodes, each cut into consecutive segments of waypoints. Each segment is one token."""

    waypoints: Array
    """[segments, waypoints, features], float16."""
    elapsed_s: Array
    """[segments, waypoints] Since the episode began. NaN past its last waypoint."""
    episode: Indices
    """[segments] Never decreasing."""
    ship_type: Indices
    """[segments] A place in `SHIP_TYPES`."""
    per_year: Array
    """[segments] The episodes a year that each stands for."""
    near_per_year: Array
    """[cable nodes] The same, summed over all within reach."""
    heard: Mask
    """[cable nodes] Whether tracks were recorded there. Elsewhere they are unknown, not absent."""


Kind = TypeVar("Kind", bound=Modality)


def save_modality(modality: Modality, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in vars(modality).items():
        np.save(folder / f"{name}.npy", values, allow_pickle=False)


def load_modality(kind: type[Kind], folder: Path) -> Kind | None:
    """The arrays are mapped, so they cost nothing to a model that does not read them."""
    if not folder.is_dir():
        return None
    stored: dict[str, Any] = {
        part.name: np.load(folder / f"{part.name}.npy", mmap_mode="r") for part in fields(kind)
    }
    stored["reach_km"] = float(stored["reach_km"])
    return kind(**stored)
