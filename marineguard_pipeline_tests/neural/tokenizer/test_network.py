"""The tokenizer inside the network."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.graph.format import save_fold, save_graph
from marineguard_pipeline.neural.__main__ import main
from marineguard_pipeline.neural.checkpoint import load_ensemble, save_ensemble
from marineguard_pipeline.neural.ensemble import train_ensemble
from marineguard_pipeline.neural.inference import ensemble_draws
from marineguard_pipeline.neural.tokenizer.alignment import GeodesicAttention
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
from marineguard_pipeline.neural.tokenizer.pretraining import fit_encoders
from marineguard_pipeline_tests.neural.tokenizer import seas

SMALL = NetworkSettings(
    width=16, heads=2, epochs=25, patience=0, draws=4, members=1, learning_rate=0.01
)
BRIEF = replace(SMALL, epochs=3, batch_nodes=500)


def tokenize(graph=None, **changes):
    own, fold = seas.graph_and_fold()
    encoders, _ = fit_encoders(graph or own, fold, replace(seas.SETTINGS, **changes), seed=0)
    return Tokenized.of(encoders, graph or own)


pretrained = cache(tokenize)


def fitted(marked, tokenized, settings=SMALL):
    graph = seas.graph_and_fold()[0]
    return train_ensemble(graph, seas.with_faults_in(marked), settings, 0, tokenized=tokenized)


def held_out_auc(ensemble, marked):
    graph, fold = seas.graph_and_fold()
    return roc_auc_score(marked[fold.test], ensemble_draws(ensemble, graph, fold.test).mean(0))


@pytest.mark.parametrize("marked", [seas.ROUGH, seas.WEAVING], ids=["texture", "track shape"])
def test_a_planted_signal_is_found_with_the_tokenizer_and_lost_without(marked):
    assert held_out_auc(fitted(marked, pretrained()), marked) > 0.9
    assert held_out_auc(fitted(marked, None), marked) < 0.65


def test_a_folds_encoders_are_trained_and_not_only_standardised():
    """The planted signals cannot show this: encoders of random weights carry them too."""
    untrained = tokenize(pretrain_steps=0).encoders
    for name, encoder in pretrained().encoders.of.items():
        pairs = zip(encoder.parameters(), untrained.of[name].parameters(), strict=True)
        assert not any(after.equal(before) for after, before in pairs)


def test_attention_is_the_papers_softmax_over_distance_with_a_token_for_each_ship():
    attention, table = GeodesicAttention(3, reach_km=6), torch.eye(3)
    log_ships = torch.tensor([[1.0, 3.0, 0.0]]).log()
    ours = attention(table, torch.tensor([[0, 1, 2]]), torch.tensor([[1.0, 4.0, 0.0]]), log_ships)
    each = np.exp(-np.array([1, 4, 4, 4]) / attention.bandwidth_km.item())
    np.testing.assert_allclose(ours[0].detach(), [each[0], each[1:].sum(), 0] / each.sum(), 1e-6)


def test_modality_dropout_keeps_the_level_where_no_ship_is_heard():
    graph, fold = seas.graph_and_fold()
    faults = seas.with_faults_in(seas.WEAVING).faults[fold.train].mean()

    def miss(chance):
        ensemble = fitted(seas.WEAVING, pretrained(modality_dropout=chance))
        rates = np.exp(ensemble_draws(ensemble, replace(graph, tracks=None), fold.test).mean(0))
        return np.abs(np.log(rates / faults)).mean()

    assert miss(0.2) < miss(0.0)


@pytest.mark.parametrize("finetune", [False, True])
def test_a_seed_gives_the_same_predictions_and_so_does_the_saved_model(finetune, tmp_path):
    graph = seas.graph_and_fold()[0]
    first, second = (
        fitted(seas.ROUGH, tokenize(pretrain_steps=3, finetune=finetune), BRIEF) for _ in range(2)
    )
    save_ensemble(second, tmp_path)
    draws = ensemble_draws(first, graph)
    np.testing.assert_array_equal(ensemble_draws(load_ensemble(tmp_path), graph), draws)
    some = np.arange(graph.cable_count) % 7 == 0
    np.testing.assert_allclose(ensemble_draws(first, graph, some), draws[:, some], atol=1e-4)
    alignment = first.members[0].network.alignment
    assert all(attention.widening != 0 for attention in alignment.attention.values())
    if finetune:
        for name, encoder in first.encoders.of.items():
            pairs = zip(encoder.parameters(), alignment.encoders.of[name].parameters(), strict=True)
            assert not any(before.equal(after) for before, after in pairs)


def test_the_basin_held_out_does_not_reach_the_encoders():
    graph, fold = seas.graph_and_fold()
    pixels, waypoints = graph.tiles.pixels.copy(), graph.tracks.waypoints.copy()
    tiles, tracks = (source.near[fold.test] for source in (graph.tiles, graph.tracks))
    pixels[tiles[tiles >= 0] // 16] += 500
    waypoints[tracks[tracks >= 0]] *= -1
    other = replace(
        graph,
        tiles=replace(graph.tiles, pixels=pixels),
        tracks=replace(graph.tracks, waypoints=waypoints),
    )
    before, after = (tokenize(each, pretrain_steps=3) for each in (graph, other))
    torch.testing.assert_close(
        after.encoders.state_dict(), before.encoders.state_dict(), rtol=0, atol=0, equal_nan=True
    )
    assert not any(before.tables[name].equal(after.tables[name]) for name in before.tables)


def test_a_graph_with_other_patches_is_refused():
    graph = seas.graph_and_fold()[0]
    with pytest.raises(InputError, match="Train it again"):
        pretrained().encoders.encode(replace(graph, tiles=replace(graph.tiles, reach_km=3)))


def test_a_graph_folder_alone_is_enough_to_pretrain_and_train(tmp_path, capsys):
    graph, fold = seas.graph_and_fold()
    save_graph(graph, tmp_path)
    save_fold(fold, tmp_path, "all")
    keys = "epochs=1", "members=1", "width=16", "tokenizer.pretrain_steps=2"
    assert main([str(tmp_path), "-o", str(tmp_path / "out"), *(f"--set={k}" for k in keys)]) == 0
    assert "tracks for 2 steps" in capsys.readouterr().out
    assert set(load_ensemble(tmp_path / "out").encoders.of) == {"tiles", "tracks"}
