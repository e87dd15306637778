"""The encoders and the models that are trained on the graph."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from marineguard_pipeline.core.schemas.evaluation import (
    ABLATIONS,
    GRAPH_BASELINES,
    NETWORK,
    VARIANTS,
    WITHOUT_TOKENIZER,
)
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.study.study import Study
from marineguard_pipeline.graph.format import (
    ALL_BASINS,
    STARTING_CHECKPOINT,
    TILES,
    TRACKS,
    Fold,
    load_fold,
    load_graph,
)
from marineguard_pipeline.orchestration.assets import graphs, tokens
from marineguard_pipeline.orchestration.assets.graphs import (
    TRAINING_GRAPH,
    fold_summary,
    segment_features,
)
from marineguard_pipeline.orchestration.assets.hazards import TRAINING
from marineguard_pipeline.orchestration.step import (
    Metadata,
    Need,
    Partitions,
    Step,
    Work,
)

if TYPE_CHECKING:
    from marineguard_pipeline.core.arrays import Array

ON_ALL_BASINS = ("network", "baselines")
ENCODED = "tokens"
"""The asset with a fold's encoders, and their tokens of the training graph."""
SAVED = "model"
"""The subfolder with what can score a new graph."""
OOD_SCORES = "ood_scores.npy"
_SCORES = "scores"
_MODALITIES = (f"{TILES}/", f"{TRACKS}/")


def variants(study: Study) -> list[str]:
    """The graph baselines and the ablations that the study switches on."""
    wanted = study.evaluation
    ablations = (name for name in ABLATIONS if study.uses_tokenizer or name != WITHOUT_TOKENIZER)
    return [
        *(GRAPH_BASELINES if wanted.graph_baselines else ()),
        *(ablations if wanted.ablations else ()),
    ]


def by_basin(study: Study) -> list[str]:
    """The assets that train with a basin held out."""
    return [f"{name}_by_basin" for name in (*ON_ALL_BASINS, *variants(study))]


def steps(study: Study, folds: tuple[str, ...]) -> list[Step]:
    if not study.sources.faults:
        return []

    trainers: dict[str, tuple[str, Callable[[Work], Metadata]]] = {
        "network": ("MarineGuard-GNN", partial(_network, NETWORK)),
        "baselines": (
            "LightGBM, Poisson regression, the forest, single features and the OOD score",
            _baselines,
        ),
        **{n: (f"The network {n.replace('_', ' ')}", partial(_network, n)) for n in ABLATIONS},
        **{n: (f"The graph baseline {n}", partial(_network, n)) for n in GRAPH_BASELINES},
    }
    models = []
    for asset in (*by_basin(study), *ON_ALL_BASINS):
        name, held_out = asset.removesuffix("_by_basin"), asset.endswith("_by_basin")
        what, build = trainers[name]
        fold = _fold_files(held_out)
        where = "with the partition held out" if held_out else "on all basins"
        tabular = name == "baselines"
        reads_tokens = not tabular and _reads_tokens(study, name)
        models.append(
            Step(
                asset,
                "training",
                f"{what}, trained {where}.",
                build,
                package="evaluation" if tabular else "neural",
                needs=(
                    Need(
                        TRAINING_GRAPH,
                        only=("graph.json", "arrays/", fold, *_MODALITIES * reads_tokens),
                    ),
                    *([Need(_encoded(held_out))] * reads_tokens),
                    *([segment_features(TRAINING)] * tabular),
                ),
                settings=("method" if tabular else "network", "seed"),
                partitions=Partitions("basin", folds) if held_out else None,
            )
        )
    encoders = [_encoder_step(folds), _encoder_step(None)] if study.uses_tokenizer else []
    return [*tokens.steps(study), *graphs.steps(study, folds), *encoders, *models]


def _encoder_step(folds: tuple[str, ...] | None) -> Step:
    held_out = folds is not None
    masks = (_fold_files(held_out) + part for part in ("train", "validation", "test", "summary"))
    return Step(
        _encoded(held_out),
        "training",
        "The raster and trajectory encoders, fitted without labels "
        f"{'with the partition held out' if held_out else 'on all basins'}, and their tokens.",
        _encode,
        package="neural",
        needs=(Need(TRAINING_GRAPH, only=(*_MODALITIES, STARTING_CHECKPOINT, *masks)),),
        settings=("tokenizer", "network.precision", "seed"),
        partitions=None if folds is None else Partitions("basin", folds),
    )


def _fold_files(held_out: bool) -> str:
    return f"folds/{'{partition}' if held_out else ALL_BASINS}/"


def _encoded(held_out: bool) -> str:
    return f"{ENCODED}_by_basin" if held_out else ENCODED


def _reads_tokens(study: Study, model: str) -> bool:
    return study.uses_tokenizer and model != WITHOUT_TOKENIZER


def load_scores(folders: list[Path]) -> dict[str, "Array"]:
    """[draws, segments] for each model. There are none where a fold had too few faults."""
    import numpy as np

    return {
        path.stem: np.load(path) for f in folders for path in sorted(f.glob(f"{_SCORES}/*.npy"))
    }


def _save_scores(work: Work, scores: dict[str, "Array"], fold: Fold) -> Metadata:
    import numpy as np

    (work.out / _SCORES).mkdir()
    for model, values in scores.items():
        np.save(work.out / _SCORES / f"{model}.npy", values)
    return {
        "training_faults": fold.faults[fold.train].sum().round(1),
        "validation_faults": fold.faults[fold.validation].sum().round(1),
    }


def _encode(work: Work) -> Metadata:
    name, folder = work.partition or ALL_BASINS, work.folder(TRAINING_GRAPH)
    if obstacle := fold_summary(work, name)["obstacle"]:
        return {"not_trained": obstacle}
    return tokens.fit_tokens(work, load_graph(folder), load_fold(folder, name), folder)


def _network(model: str, work: Work) -> Metadata:
    name, folder = work.partition or ALL_BASINS, work.folder(TRAINING_GRAPH)
    if obstacle := fold_summary(work, name)["obstacle"]:
        return {"not_trained": obstacle}
    import pandas as pd

    from marineguard_pipeline.neural.checkpoint import load_tokenized, save_ensemble
    from marineguard_pipeline.neural.ensemble import train_ensemble
    from marineguard_pipeline.neural.inference import ensemble_draws

    graph, fold = load_graph(folder), load_fold(folder, name)
    settings = replace(work.study.network, **VARIANTS.get(model, {}))
    encoded = work.folder(_encoded(work.partition is not None), work.partition)
    tokenized = load_tokenized(encoded) if _reads_tokens(work.study, model) else None
    ensemble = train_ensemble(graph, fold, settings, work.study.seed, work.scratch, tokenized)
    if model == NETWORK:  # Of a variant, only the scores are ever read.
        save_ensemble(ensemble, work.out / SAVED / "checkpoint")
    members = pd.DataFrame(map(vars, ensemble.members))
    facts = {"members": members[["epochs", "best_epoch", "validation_loss", "precision"]]}
    if ensemble.searched:
        facts["searched"] = pd.DataFrame(ensemble.searched)
    return facts | _save_scores(
        work, {model: ensemble_draws(ensemble, graph, tokenized=tokenized)}, fold
    )


def _baselines(work: Work) -> Metadata:
    name, folder = work.partition or ALL_BASINS, work.folder(TRAINING_GRAPH)
    if obstacle := fold_summary(work, name)["obstacle"]:
        return {"not_trained": obstacle}
    import numpy as np

    from marineguard_pipeline.evaluation.familiarity import FamiliarGround
    from marineguard_pipeline.evaluation.forest import forest_scores
    from marineguard_pipeline.evaluation.single_features import single_feature_scores
    from marineguard_pipeline.evaluation.tabular import train_tabular

    graph, fold, study = load_graph(folder), load_fold(folder, name), work.study
    scores = {
        **train_tabular(graph, fold, study.seed, work.out / SAVED),
        "random_forest": forest_scores(graph, fold, study.seed, study.follows_paper),
        **single_feature_scores(work.read(FEATURES, f"{TRAINING}features")),
    }
    familiar = FamiliarGround.fit(graph, fold, study.seed)
    familiar.save(work.out / SAVED)
    np.save(work.out / OOD_SCORES, familiar.ood_scores(graph))
    return _save_scores(work, scores, fold)
