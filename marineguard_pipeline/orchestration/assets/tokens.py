"""What the tokenizer reads, and the encoders that each fold fits to it."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.cables import SEGMENTS, STATIONS
from marineguard_pipeline.core.schemas.traffic import JOINED, TOKENS, TRAFFIC_GRID
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.graph.format import STARTING_CHECKPOINT, TILES, Fold, Graph
from marineguard_pipeline.graph.modalities import Tiles, load_modality, save_modality
from marineguard_pipeline.orchestration.step import Metadata, Need, Reader, Step, Work
from marineguard_pipeline.sources.files import sha256_of_file

if TYPE_CHECKING:
    import pandas as pd

CHECKPOINT = "raster_checkpoint"
_HUB_FILE = "model.safetensors"


def steps(study: Study) -> list[Step]:
    """None of these is fitted to anything, so they serve every fold and every model."""
    declared = [
        Step(
            "patches",
            "hazards",
            "Tiles of depth, temperature, current and salinity around the cables, for the raster "
            "encoder.",
            _patches,
            package="graph",
            needs=(
                *("as_of", "relief", Need("cables", only=(SEGMENTS.name,))),
                # Its files are read anew, but once it is built they have been downloaded.
                *(["ocean"] if study.sources.ocean else []),
            ),
            settings=(
                *("sources.bathymetry", "sources.ocean"),
                *("tokenizer.pixel_km", "segments.spacing_km"),
            ),
        ),
        Step(
            "tracks",
            "traffic",
            "A weighted sample of the episodes at each place, for the trajectory encoder.",
            _tracks,
            package="features",
            needs=(
                *("as_of", "traffic_grid", Need("episodes", only=(JOINED, TOKENS.name))),
                Need("cables", only=(STATIONS.name,)),
            ),
            settings=("tokenizer.track_km",),
        ),
        Step(
            CHECKPOINT,
            "training",
            "The ViT-S weights that the raster encoder starts from.",
            _checkpoint,
            package="sources",
            settings=("tokenizer.checkpoint",),
            values={"checkpoint_file": _checkpoint_digest(study)},
        ),
    ]
    wanted = (*inputs(study), *starting_checkpoint(study))
    return [step for step in declared if step.name in wanted]


def inputs(study: Study) -> tuple[str, ...]:
    """The assets that a graph's tokens are made from."""
    if not study.uses_tokenizer:
        return ()
    return ("patches", "tracks") if study.sources.ais else ("patches",)


def starting_checkpoint(study: Study) -> tuple[str, ...]:
    return (CHECKPOINT,) if study.uses_tokenizer and study.tokenizer.checkpoint else ()


def with_inputs(work: Reader, graph: Graph, segments: "pd.DataFrame") -> Graph:
    """The graph of the study's own segments, with its stored tiles and tracks."""
    from marineguard_pipeline.graph.tracks import link_tracks
    from marineguard_pipeline.orchestration.surroundings import track_sample

    if not work.study.uses_tokenizer:
        return graph
    sample, lon, lat = track_sample(work), segments.lon.to_numpy(), segments.lat.to_numpy()
    return replace(
        graph,
        tiles=load_modality(Tiles, work.folder("patches") / TILES),
        tracks=link_tracks(sample, lon, lat, work.study) if sample else None,
    )


def fit_tokens(work: Work, graph: Graph, fold: Fold, graph_folder: Path) -> Metadata:
    import pandas as pd

    from marineguard_pipeline.neural.checkpoint import save_tokenized
    from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
    from marineguard_pipeline.neural.tokenizer.pretraining import fit_encoders

    study = work.study
    checkpoint = graph_folder / STARTING_CHECKPOINT if starting_checkpoint(study) else None
    encoders, pretraining = fit_encoders(
        graph, fold, study.tokenizer, study.seed, study.network.precision, checkpoint
    )
    save_tokenized(Tokenized.of(encoders, graph), work.out)
    return {"size": encoders.design.settings.size, "pretraining": pd.DataFrame(pretraining)}


def _patches(work: Work) -> Metadata:
    import numpy as np

    from marineguard_pipeline.graph.patches import cut_tiles
    from marineguard_pipeline.orchestration.surroundings import whole_rasters
    from marineguard_pipeline.sources.relief import load_relief

    study, segments = work.study, work.read(SEGMENTS, "cables")
    pixel_km = study.tokenizer.pixel_for(study.segments.spacing_km)
    rasters = whole_rasters(work, load_relief(work.folder("relief")))
    tiles = cut_tiles(rasters, segments.lon.to_numpy(), segments.lat.to_numpy(), pixel_km)
    save_modality(tiles, work.out / TILES)
    known_pct = 100 * np.isfinite(tiles.pixels).mean()
    return {"tiles": len(tiles.pixels), "pixel_km": pixel_km, "known_pct": known_pct.round(1)}


def _tracks(work: Work) -> Metadata:
    from marineguard_pipeline.features import tracks
    from marineguard_pipeline.traffic.field import TrafficField
    from marineguard_pipeline.traffic.joining import episode_files

    waypoints_file = TOKENS.path(work.folder("episodes"))
    episodes = tracks.read_episodes(episode_files(work.folder("episodes")))
    traffic = TrafficField(work.read(TRAFFIC_GRID, "traffic_grid"))
    chosen = tracks.choose_episodes(episodes, traffic, work.as_of, work.study.tokenizer.track_km)
    waypoints = tracks.read_waypoints(waypoints_file, chosen)
    stations = work.read(STATIONS, "cables")[["lon", "lat"]]
    watched = stations[traffic.at(stations.lon, stations.lat).ais_covered].to_numpy()
    tracks.sample_tracks(chosen, waypoints, watched).save(work.out)
    return {"episodes": len(chosen), "waypoints": len(waypoints)}


def _checkpoint_file(study: Study) -> Path | None:
    """None for a name on the hub."""
    named = study.tokenizer.checkpoint or ""
    path = study.folder / Path(named.replace("\\", "/")).expanduser()
    return path if named.lower().endswith(".safetensors") or path.is_file() else None


def _checkpoint_digest(study: Study) -> str | None:
    path = _checkpoint_file(study)
    return sha256_of_file(path)[:12] if path and path.is_file() else None


def _checkpoint(work: Work) -> Metadata:
    assert work.study.tokenizer.checkpoint
    path = _checkpoint_file(work.study) or _from_hub(work.study.tokenizer.checkpoint)
    if not path.is_file():
        raise InputError(
            f"tokenizer.checkpoint: no file at {path}. Correct the path; it is relative to the "
            "study file."
        )
    shutil.copyfile(path, work.out / STARTING_CHECKPOINT)
    return {"megabytes": round(path.stat().st_size / 1e6)}


def _from_hub(name: str) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise InputError(
            f"tokenizer.checkpoint names {name} on Hugging Face, which needs an extra: "
            "pip install 'marineguard[pretrained]'."
        ) from None
    try:
        return Path(hf_hub_download(name, _HUB_FILE))
    except (OSError, ValueError) as error:
        raise InputError(
            f"tokenizer.checkpoint: cannot get {_HUB_FILE} of {name} from Hugging Face "
            f"({str(error).splitlines()[0]}). Check the name, or give a .safetensors file."
        ) from None
