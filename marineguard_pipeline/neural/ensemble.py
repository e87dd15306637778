"""Networks that differ only in their seeds, after a search for their settings if one is wanted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.graph.format import Fold, Graph
from marineguard_pipeline.neural.checkpoint import load_network, save_network
from marineguard_pipeline.neural.model import Candidate, Ensemble, TrainedNetwork
from marineguard_pipeline.neural.resume import fingerprint
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized
from marineguard_pipeline.neural.training import train

LEARNING_RATES, PHYSICS_WEIGHTS = (1e-4, 3e-4, 1e-3), (1e-3, 1e-2, 1e-1)
"""The paper's search."""


def train_ensemble(
    graph: Graph,
    fold: Fold,
    settings: NetworkSettings,
    seed: int,
    scratch: Path | None = None,
    tokenized: Tokenized | None = None,
) -> Ensemble:
    """Progress is kept in `scratch`, and taken up by a later call with the very same inputs."""
    encoders = tokenized.encoders if tokenized else None
    fitted = encoders and (
        encoders.design,
        [w.cpu().numpy() for w in encoders.state_dict().values()],
    )
    data = fingerprint((graph, fold, fitted)) if scratch else None

    def member(settings: NetworkSettings, seed: int) -> TrainedNetwork:
        if scratch is None:
            return train(graph, fold, settings, seed, tokenized=tokenized)
        folder = scratch / fingerprint((data, settings, seed))
        with suppress(InputError):
            return load_network(folder)
        snapshot = folder / "snapshot.safetensors"
        trained = train(graph, fold, settings, seed, snapshot, tokenized)
        save_network(trained, folder)
        snapshot.unlink(missing_ok=True)
        return trained

    tried = [member(candidate, seed) for candidate in _candidates(settings)]
    first = min(tried, key=lambda trained: trained.validation_loss)
    others = (member(first.settings, _seed(seed, number)) for number in range(1, settings.members))
    searched = (
        Candidate(each.settings.learning_rate, each.settings.physics_weight, each.validation_loss)
        for each in tried
    )
    return Ensemble((first, *others), tuple(searched) if settings.search else (), encoders)


def _candidates(settings: NetworkSettings) -> Iterator[NetworkSettings]:
    """A network without the physics term stays without it."""
    rates = LEARNING_RATES if settings.search else (settings.learning_rate,)
    weighs_physics = settings.search and settings.physics_weight
    weights = PHYSICS_WEIGHTS if weighs_physics else (settings.physics_weight,)
    for rate, weight in product(rates, weights):
        yield replace(settings, learning_rate=rate, physics_weight=weight)


def _seed(seed: int, member: int) -> int:
    """Not `seed + member`: the ensembles of neighbouring seeds would then share members."""
    return int(np.random.default_rng([seed, member]).integers(2**53))
