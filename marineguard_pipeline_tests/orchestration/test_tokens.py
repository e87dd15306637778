"""The tokenizer's assets, through the whole pipeline."""

import shutil

import numpy as np
import pytest
import torch

from marineguard_pipeline import api
from marineguard_pipeline.cables.network import Network
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.schemas.features import FEATURES
from marineguard_pipeline.core.schemas.risk import PRIOR
from marineguard_pipeline.graph.build import build_graph
from marineguard_pipeline.graph.format import load_graph
from marineguard_pipeline.neural.checkpoint import load_ensemble
from marineguard_pipeline.neural.tokenizer.alignment import Reading
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
from marineguard_pipeline.orchestration.pipeline import open_ledger
from marineguard_pipeline.orchestration.surroundings import along_cables, along_route


def ledger_of(study):
    return open_ledger(*api.open_study(study.file, study.store))


def test_a_cable_given_as_a_new_route_gets_the_registers_tokens_without_any_training_asset(world):
    ledger = ledger_of(world)
    reader = ledger.reader
    for step in ledger.steps.values():
        if step.group == "training":
            shutil.rmtree(reader.folder(step.name))
    ensemble = load_ensemble(reader.folder("risk_model") / "checkpoint")
    stored, whole = load_graph(reader.folder("graph")), Network.load(reader.folder("cables"))
    own = (
        whole.segments.branch_id == whole.segments.branch_id[stored.tracks.heard].iloc[0]
    ).to_numpy()
    segments = whole.segments[own].reset_index(drop=True)
    stations = whole.stations[whole.stations.branch_id == segments.branch_id[0]]
    stations = stations.assign(segment_id=stations.segment_id - segments.segment_id[0])
    around = along_route(reader, along_cables(reader), whole.branches, stations)
    tables = [
        reader.read(*each)[own].reset_index(drop=True)
        for each in ((FEATURES, "features"), (PRIOR, "prior"))
    ]
    route = build_graph(Network(whole.branches, segments, stations), *tables, around, reader.study)

    def tokens(graph, nodes):
        reading = Reading.of(Tokenized.of(ensemble.encoders, graph), graph)
        return ensemble.members[0].network.alignment(reading, nodes, torch.float32).detach()

    assert set(ensemble.encoders.of) == {"tiles", "tracks"}
    assert len(route.tracks.episode) < len(stored.tracks.episode)
    assert len(route.tiles.pixels) < len(stored.tiles.pixels)
    np.testing.assert_allclose(
        tokens(route, np.arange(own.sum())), tokens(stored, np.flatnonzero(own)), atol=1e-4
    )


def test_new_settings_for_the_network_reuse_the_tokens(world):
    world.edit("epochs = 8", "epochs = 2")
    assert world.run("network") == {"network"}
    world.edit("pretrain_steps = 4", "pretrain_steps = 2")
    assert world.run("network") == {"tokens", "network"}


def test_the_ablation_is_the_network_of_a_study_without_the_tokenizer(world):
    def scores(asset, model):
        return np.load(world.store / "assets" / asset / "pacific" / "scores" / f"{model}.npy")

    with_tokens = scores("network_by_basin", "marineguard")
    world.edit("[evaluation]", "[evaluation]\nablations = true")
    world.run("without_tokenizer_by_basin")
    ablated = scores("without_tokenizer_by_basin", "without_tokenizer")
    world.edit("[tokenizer]", "[tokenizer]\nenabled = false")
    world.run("network_by_basin")
    assert not {"patches", "tracks", "tokens"} & set(ledger_of(world).steps)
    np.testing.assert_array_equal(scores("network_by_basin", "marineguard"), ablated)
    assert (ablated != with_tokens).any()


def test_a_checkpoint_goes_into_the_graph_folder_and_a_missing_one_is_named(world):
    world.edit('size = "compact"', 'checkpoint = "vit.safetensors"')
    with pytest.raises(InputError, match=r"no file at .*vit\.safetensors"):
        world.run("raster_checkpoint")
    for content in (b"one", b"another"):
        (world.folder / "vit.safetensors").write_bytes(content)
        world.run("training_graph")
        kept = world.store / "assets" / "training_graph" / "raster_checkpoint.safetensors"
        assert kept.read_bytes() == content
    with pytest.raises(InputError, match="not a ViT-S"):
        world.run("tokens")


def test_tracks_do_not_rest_on_the_published_episodes(world):
    folder = world.store / "assets" / "tracks"
    before = {path.name: path.read_bytes() for path in folder.glob("*.npy")}
    assert len(np.load(folder / "episode.npy"))
    world.result("episodes.parquet").head(1).to_parquet(world.store / "results/episodes.parquet")
    shutil.rmtree(folder)
    assert world.run("tracks") == {"tracks"}
    assert {path.name: path.read_bytes() for path in folder.glob("*.npy")} == before
