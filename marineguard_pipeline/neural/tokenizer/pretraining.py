"""Fits the encoders without labels, on what the training basins hear (Algorithm 1, line 4)."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from marineguard_pipeline.core.arrays import Indices, Mask
from marineguard_pipeline.core.study.tokenizer import TokenizerSettings
from marineguard_pipeline.graph.format import Fold, Graph
from marineguard_pipeline.graph.modalities import Modality, Tiles
from marineguard_pipeline.neural.hardware import DTYPES, Workers, best_device, choose_precision
from marineguard_pipeline.neural.tokenizer.encoders import (
    ENCODERS,
    Design,
    Encoder,
    Encoders,
    TileEncoder,
)
from marineguard_pipeline.neural.tokenizer.starting_weights import start_from

_LEARNING_RATES = {"compact": 3e-3, "small": 3e-4}
_HEAD_LEARNING_RATE = 3e-3
_WARM_UP_SHARE = 0.1
_MOST_PASSES = 25
"""A small study has little to learn from, and is done sooner."""
_SAMPLE_ITEMS = 384
"""Means and deviations are taken over this many tiles or episodes."""


@dataclass(frozen=True)
class Pretraining:
    modality: str
    items: int
    """The tiles or episodes that it learned from."""
    steps: int
    first_loss: float
    last_loss: float
    """Mean square errors: of the first step, and over the last tenth of the steps."""


def fit_encoders(
    graph: Graph,
    fold: Fold,
    settings: TokenizerSettings,
    seed: int,
    precision: str = "auto",
    checkpoint: Path | None = None,
) -> tuple[Encoders, list[Pretraining]]:
    """A modality of which the training basins have nothing gets no encoder."""
    device = best_device()
    if settings.size == "auto":
        # Not by the device: the folds and the register's model may each be built on another.
        settings = replace(settings, size="small" if checkpoint else "compact")
    sources = {name: source for name in ENCODERS if (source := getattr(graph, name))}
    items = {name: _own_items(ENCODERS[name], source, fold) for name, source in sources.items()}
    reach_km = {name: source.reach_km for name, source in sources.items() if len(items[name])}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        encoders = Encoders(Design(settings, reach_km))
        tasks = {name: encoder.task().to(device) for name, encoder in encoders.of.items()}
    encoders.to(device)
    # Compact products are too small for bf16 to repay its conversions.
    dtype = DTYPES["fp32" if settings.size == "compact" else choose_precision(precision, device)]

    def fit(name: str) -> Pretraining:
        encoder, source, random = encoders.of[name], sources[name], np.random.default_rng(seed)
        sample = np.sort(random.permutation(items[name])[:_SAMPLE_ITEMS])
        if isinstance(encoder, TileEncoder) and isinstance(source, Tiles):
            encoder.vit.fit_channels(source.pixels[sample])
            if checkpoint and settings.size == "small":
                start_from(encoder.vit, checkpoint)
        losses = learn(encoder, tasks[name], source, items[name], settings, dtype, random)
        encoder.standardise(source, encoder.tokens_of(source, sample))
        shown = losses or [math.nan]
        last = float(np.mean(shown[-math.ceil(len(shown) / 10) :]))
        return Pretraining(name, len(items[name]), len(losses), shown[0], last)

    with Workers(device) as workers:
        return encoders, list(workers.map(fit, reach_km))


def _own_items(encoder: type[Encoder[Any]], source: Modality, fold: Fold) -> Indices:
    """Those that a training basin hears, and the basin held out does not."""

    def heard_by(nodes: Mask) -> Indices:
        tokens = source.near[nodes]
        return encoder.item_of(source, tokens[tokens >= 0])

    return np.setdiff1d(heard_by(fold.train | fold.validation), heard_by(fold.test))


def learn(
    encoder: Encoder[Any],
    task: nn.Module,
    source: Modality,
    items: Indices,
    settings: TokenizerSettings,
    dtype: torch.dtype,
    random: np.random.Generator,
) -> list[float]:
    """The loss of each step."""
    batch = encoder.BATCH_TOKENS
    steps_a_pass = math.ceil(len(encoder.tokens_of(source, items)) / batch)
    steps = min(settings.pretrain_steps, _MOST_PASSES * steps_a_pass)
    own = set(encoder.parameters())
    head = [weight for weight in task.parameters() if weight not in own]
    groups: list[dict[str, Any]] = [
        {"params": encoder.parameters(), "peak": _LEARNING_RATES[settings.size]},
        {"params": head, "peak": _HEAD_LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.95), weight_decay=0.05, fused=True)
    losses = []
    for step in range(steps):
        warmth = min((step + 1) / (_WARM_UP_SHARE * steps), 1)
        decay = (1 + math.cos(math.pi * step / steps)) / 2
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * warmth * decay
        drawn = random.choice(items, min(batch, len(items)), replace=False)
        # Cut to one size, since each new size compiles its own kernels.
        tokens = encoder.tokens_of(source, drawn)[:batch]
        loss = encoder.task_loss(task, source, tokens, dtype, random)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
    return [float(loss) for loss in losses]
