"""Each fold's models and held-out segments, gathered from the store."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from marineguard_pipeline.cables.labels import label_segments
from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.arrays import Array
from marineguard_pipeline.core.schemas.cables import FAULTS, LABELS, SEGMENTS
from marineguard_pipeline.core.schemas.evaluation import TEMPORAL
from marineguard_pipeline.core.schemas.risk import PRIOR
from marineguard_pipeline.evaluation.predictions import Trial
from marineguard_pipeline.graph.format import ALL_BASINS, load_fold
from marineguard_pipeline.orchestration.assets import graphs, models, temporal
from marineguard_pipeline.orchestration.step import Reader
from marineguard_pipeline.sources.faults import Window


def training_prior(work: Reader) -> pd.DataFrame:
    prior = work.read(PRIOR, "training_prior")
    return prior.assign(rate=prior.faults_per_year / work.read(SEGMENTS, "cables").length_km)


def spatial_trials(work: Reader, folds: tuple[str, ...]) -> Iterator[Trial]:
    prior, labels = training_prior(work), work.read(LABELS, "labels")
    for name in folds:
        fold = load_fold(work.folder(graphs.TRAINING_GRAPH), name)
        scores = models.load_scores(
            [work.folder(asset, name) for asset in models.by_basin(work.study)]
        )
        located = graphs.fold_summary(work, name)["located_faults"]
        ood = _ood_scores(work.folder("baselines_by_basin", name), len(prior))
        yield Trial(name, fold, scores, prior, located, labels[fold.test], ood)


def temporal_trial(work: Reader) -> Trial:
    study, then = work.study, temporal.back_then(work)
    first_day, faults = study.folds.temporal_from, work.read(FAULTS, "faults")
    # An event that began before the cut has been learnt from.
    new = faults[~faults.event.isin(then.read(FAULTS, "faults").event)].reset_index(drop=True)
    later = Window(first_day, Window.load(work.folder("faults")).end)
    network, accuracy_km = Network.load(work.folder("cables")), study.sources.cables.accuracy_km
    labels = label_segments(network, new, later, accuracy_km, study.follows_paper).segments
    return Trial(
        TEMPORAL,
        load_fold(then.folder(graphs.TRAINING_GRAPH), ALL_BASINS),
        models.load_scores([then.folder(asset) for asset in models.ON_ALL_BASINS]),
        training_prior(then),
        graphs.fold_summary(then, ALL_BASINS)["located_faults"],
        labels[labels.exposure_km_years > 0],
        _ood_scores(then.folder("baselines"), len(labels)),
    )


def _ood_scores(baselines: Path, segments: int) -> Array:
    path = baselines / models.OOD_SCORES
    return np.load(path) if path.exists() else np.full(segments, np.nan)
