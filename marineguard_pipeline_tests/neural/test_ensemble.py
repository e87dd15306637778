from dataclasses import replace

import numpy as np
import pytest

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.neural.checkpoint import load_ensemble, save_ensemble
from marineguard_pipeline.neural.ensemble import train_ensemble
from marineguard_pipeline.neural.inference import ensemble_draws, score_draws
from marineguard_pipeline_tests.neural.conftest import TINY


@pytest.fixture(scope="module")
def ensemble(planted):
    return train_ensemble(planted.graph, planted.fold, replace(TINY, members=3), seed=1)


def test_every_member_gives_all_its_draws_and_any_stride_meets_them_all(planted, trained, ensemble):
    own = [score_draws(member, planted.graph) for member in ensemble.members]
    assert np.array_equal(own[0], score_draws(trained, planted.graph))
    member_of = {draw.tobytes(): number for number, draws in enumerate(own) for draw in draws}
    dealt = [member_of.pop(draw.tobytes()) for draw in ensemble_draws(ensemble, planted.graph)]
    assert not member_of
    assert len(dealt) == 3 * TINY.draws
    # The blend takes every third draw.
    assert np.bincount(dealt[::3]).tolist() == [TINY.draws // 3] * 3
    assert np.std([draws.mean(0) for draws in own], axis=0).mean() > 0.01


def test_a_seed_gives_the_same_predictions_and_shares_no_member_with_the_next(planted, ensemble):
    graph, settings = planted.graph, ensemble.members[0].settings
    again, other = (train_ensemble(graph, planted.fold, settings, seed) for seed in (1, 2))
    assert np.array_equal(ensemble_draws(again, graph), ensemble_draws(ensemble, graph))
    assert len({member.seed for member in (*ensemble.members, *other.members)}) == 6


def test_a_saved_ensemble_predicts_the_same_and_is_refused_if_not_whole(
    planted, ensemble, tmp_path
):
    save_ensemble(ensemble, tmp_path)
    found = ensemble_draws(load_ensemble(tmp_path), planted.graph)
    assert np.array_equal(found, ensemble_draws(ensemble, planted.graph))
    (tmp_path / "member_2" / "network.safetensors").unlink()
    with pytest.raises(InputError, match="member_2 holds no whole network"):
        load_ensemble(tmp_path)


def test_the_search_is_judged_on_the_inner_blocks_alone(planted, tmp_path):
    graph, fold = planted.graph, planted.fold
    fold = replace(fold, faults=np.where(fold.test, np.nan, fold.faults))
    found = train_ensemble(graph, fold, replace(TINY, search=True, members=2), 0)
    assert len({(each.learning_rate, each.physics_weight) for each in found.searched}) == 9
    best, *others = sorted(found.searched, key=lambda each: each.validation_loss)
    assert found.members[0].validation_loss == best.validation_loss < others[0].validation_loss
    assert [(m.settings.learning_rate, m.settings.physics_weight) for m in found.members] == [
        (best.learning_rate, best.physics_weight)
    ] * 2
    save_ensemble(found, tmp_path)
    assert load_ensemble(tmp_path).searched == found.searched


def test_the_search_does_not_give_physics_back_to_its_ablation(planted):
    settings = replace(TINY, search=True, members=1, epochs=1, physics_weight=0)
    found = train_ensemble(planted.graph, planted.fold, settings, 0)
    assert [each.physics_weight for each in found.searched] == [0, 0, 0]
