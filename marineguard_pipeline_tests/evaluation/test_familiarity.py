from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks._planted_graph import planted_graph
from marineguard_pipeline.evaluation.familiarity import FamiliarGround


@pytest.fixture(scope="module")
def planted():
    return planted_graph(12_000, 100)


@pytest.fixture(scope="module")
def familiar(planted):
    return FamiliarGround.fit(planted.graph, planted.fold, 0)


def shifted(graph, kind, rows, columns, deviations):
    features = graph.nodes[kind].features.copy()
    features[rows, columns] += deviations
    return replace(graph, nodes=graph.nodes | {kind: replace(graph.nodes[kind], features=features)})


def test_familiar_ground_is_not_flagged(planted, familiar):
    scores = familiar.ood_scores(planted.graph)
    assert (scores[planted.fold.test] > 1).mean() < 0.03
    assert (scores[planted.fold.train] > 1).mean() < 0.005


@pytest.mark.parametrize(
    ("kind", "columns", "deviations"),
    [("cable", slice(1), 12), ("cable", slice(12), 3), ("ocean", slice(None), 4)],
)
def test_shifted_ground_is_flagged(planted, familiar, kind, columns, deviations):
    test = planted.fold.test
    before, after = (
        familiar.ood_scores(graph)[test]
        for graph in (planted.graph, shifted(planted.graph, kind, slice(None), columns, deviations))
    )
    assert (after > 1).mean() > 0.8
    assert roc_auc_score(np.repeat([0, 1], test.sum()), np.r_[before, after]) > 0.99


def test_rare_ground_is_familiar_only_if_it_was_trained_on(planted):
    fold, random = planted.fold, np.random.default_rng(0)
    seen, unseen = (np.flatnonzero(part)[::300][:10] for part in (fold.train, fold.test))
    rows = np.r_[seen, unseen]
    graph = shifted(planted.graph, "cable", rows, slice(20), random.normal(0, 5, (20, 20)))
    scores = FamiliarGround.fit(graph, fold, 0).ood_scores(graph)
    assert scores[seen].max() < 1 < scores[unseen].min()


def test_it_is_fitted_without_the_basin_held_out_and_reloads(planted, familiar, tmp_path):
    graph = shifted(planted.graph, "cable", planted.fold.test, slice(None), 9)
    FamiliarGround.fit(graph, planted.fold, 0).save(tmp_path)
    assert np.array_equal(
        FamiliarGround.load(tmp_path).ood_scores(graph), familiar.ood_scores(graph)
    )
