"""The answer does not depend on the device, or on how much of the graph it takes at once."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from marineguard_pipeline.neural import pieces, training
from marineguard_pipeline.neural.hardware import Workers
from marineguard_pipeline.neural.inference import score_draws
from marineguard_pipeline.neural.tokenizer import pretraining
from marineguard_pipeline.neural.tokenizer.encoders import Design, Encoders, Tokenized
from marineguard_pipeline_tests.neural.conftest import TINY
from marineguard_pipeline_tests.neural.tokenizer import seas

LAYER_TYPES = ["hgt", "gcn", "gat", "graphsage"]
EXACT = replace(TINY, precision="fp32", epochs=2)


def scores(planted, settings):
    found = score_draws(training.train(planted.graph, planted.fold, settings, 0), planted.graph)
    assert (found - planted.graph.log_prior_rate).std() > 0.005, "it has not left the prior"
    return found


@pytest.mark.parametrize("layer_type", LAYER_TYPES)
@pytest.mark.parametrize("batch_nodes", [0, 600])
def test_chunks_do_not_change_the_answer(planted, monkeypatch, layer_type, batch_nodes):
    settings = replace(EXACT, layer_type=layer_type, batch_nodes=batch_nodes)
    whole = scores(planted, settings)
    sizes, cut = [], pieces.Cutter.cut
    monkeypatch.setattr(pieces.Cutter, "cut", lambda *a: sizes.append(len(a[1])) or cut(*a))
    monkeypatch.setattr(training, "_MOST_KEPT_NODES", 0)
    np.testing.assert_allclose(scores(planted, replace(settings, chunk_nodes=90)), whole, atol=1e-4)
    assert max(sizes) <= 90


def test_only_a_few_chunks_are_in_hand_at_once():
    taken = []
    with Workers(torch.device("cpu")) as workers:
        workers.count = 2
        for done in workers.map(abs, (taken.append(item) or item for item in range(50))):
            assert done < len(taken) <= done + 5
    assert done == 49


def test_the_gpus_attention_trains_to_the_same_answer_on_a_cpu(planted, monkeypatch):
    expected = scores(planted, EXACT)
    monkeypatch.setattr(pieces, "fuses_attention", lambda _: True)
    np.testing.assert_allclose(scores(planted, EXACT), expected, atol=1e-4)


class OneDevice(TorchDispatchMode):
    """The meta device lets some operations mix it with the CPU, where CUDA would not."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = filter(torch.is_tensor, tree_leaves((args, kwargs)))
        assert len({tensor.device for tensor in tensors if tensor.ndim}) <= 1, operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_step_on_another_device_leaves_no_tensor_on_the_cpu(planted, precision):
    meta, settings = torch.device("meta"), replace(TINY, precision=precision, layers=2)
    with Workers(meta) as workers:
        trainer = training._Trainer(planted.graph, planted.fold, settings, 0, meta, workers)
        with OneDevice():
            trainer._backpropagate(0)
    gradients = [weight.grad for weight in trainer._network.parameters()]
    assert {(gradient.device, gradient.dtype) for gradient in gradients} == {(meta, torch.float32)}


def test_nor_do_the_encoders_in_pretraining_or_in_finetuning():
    meta, (graph, fold) = torch.device("meta"), seas.graph_and_fold()
    sources = {"tiles": graph.tiles, "tracks": graph.tracks}
    reach_km = {name: source.reach_km for name, source in sources.items()}
    encoders = Encoders(Design(replace(seas.SETTINGS, finetune=True), reach_km))
    with Workers(meta) as workers:
        settings, tokenized = replace(TINY, precision="bf16"), Tokenized(encoders.to(meta), {})
        trainer = training._Trainer(graph, fold, settings, 0, meta, workers, tokenized)
        tasks = {name: encoder.task().to(meta) for name, encoder in encoders.of.items()}
        with OneDevice():
            trainer._backpropagate(0)
            for name, encoder in encoders.of.items():
                batch = sources[name], np.arange(32), torch.bfloat16, np.random.default_rng(0)
                encoder.task_loss(tasks[name], *batch).backward()
    weights = [*trainer._network.parameters(), *encoders.parameters()]
    assert {(weight.grad.device, weight.grad.dtype) for weight in weights} == {
        (meta, torch.float32)
    }


def test_the_default_encoders_are_the_same_on_any_device(monkeypatch):
    def design(device):
        monkeypatch.setattr(pretraining, "best_device", lambda: torch.device(device))
        settings = replace(seas.SETTINGS, size="auto", pretrain_steps=0)
        return pretraining.fit_encoders(*seas.graph_and_fold(), settings, 0, "fp32")[0].design

    assert design("meta") == design("cpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("layer_type", LAYER_TYPES)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.1)])
def test_cuda_agrees_with_the_cpu(planted, monkeypatch, layer_type, precision, tolerance):
    settings = replace(EXACT, width=64, layer_type=layer_type)
    trained = training.train(planted.graph, planted.fold, replace(settings, precision=precision), 0)
    assert trained.network.draw_masks.is_cuda
    on_cuda = score_draws(trained, planted.graph)
    trained.network.cpu()
    np.testing.assert_allclose(score_draws(trained, planted.graph), on_cuda, atol=1e-3)
    monkeypatch.setattr(training, "best_device", lambda: torch.device("cpu"))
    assert np.abs(scores(planted, settings) - on_cuda).mean() < tolerance
