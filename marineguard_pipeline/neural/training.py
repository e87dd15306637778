"""Trains the network on one fold: AdamW along a cosine, stopped early on the validation blocks."""

import copy
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from marineguard_pipeline.core.arrays import Indices
from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.core.progress import track
from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.graph.format import Fold, Graph
from marineguard_pipeline.neural.hardware import DTYPES, Workers, best_device, choose_precision
from marineguard_pipeline.neural.losses import Objective
from marineguard_pipeline.neural.model import Network, TrainedNetwork
from marineguard_pipeline.neural.pieces import Cutter, Piece
from marineguard_pipeline.neural.resume import Snapshot
from marineguard_pipeline.neural.sampling import RunSampler
from marineguard_pipeline.neural.scaling import fit_scaling
from marineguard_pipeline.neural.tokenizer.alignment import Reading
from marineguard_pipeline.neural.tokenizer.encoders import Tokenized

_MOST_STEPS_PER_EPOCH = 8
"""Every step sees many of the faults, so a larger graph needs no longer between validations."""
_MASKS_PER_STEP = 128
"""Nodes pick their dropout masks from this many: a fresh one each costs as much as a layer."""
_MOST_KEPT_NODES = 200_000
"""Pieces that each epoch needs again are kept up to this size, and beyond it cut anew."""


def train(
    graph: Graph,
    fold: Fold,
    settings: NetworkSettings,
    seed: int,
    snapshot: Path | None = None,
    tokenized: Tokenized | None = None,
) -> TrainedNetwork:
    """The same seed gives the same bits, on one kind of CPU with one number of threads.

    That holds too when it resumes from the file `snapshot`, which must be of these same inputs.
    """
    if not fold.train.any():
        raise InputError("The fold has no segment to train on. Add cables that are in service.")
    device = best_device()
    with Workers(device) as workers:
        return _Trainer(graph, fold, settings, seed, device, workers, tokenized).fit(snapshot)


@dataclass(frozen=True)
class _Best:
    epoch: int
    loss: float
    weights: dict[str, Tensor]


class _Trainer:
    def __init__(
        self,
        graph: Graph,
        fold: Fold,
        settings: NetworkSettings,
        seed: int,
        device: torch.device,
        workers: Workers,
        tokenized: Tokenized | None = None,
    ) -> None:
        self._graph, self._fold, self._settings, self._seed = graph, fold, settings, seed
        self._workers = workers
        self._precision = choose_precision(settings.precision, device)
        self._scaling = fit_scaling(graph, fold.train)
        self._tokenizer = tokenized.encoders.design if tokenized else None
        self._reading = Reading.of(tokenized, graph) if tokenized else None
        self._network = Network(self._scaling, settings, seed, self._tokenizer).to(device)
        if tokenized and (alignment := self._network.alignment) and alignment.encoders:
            alignment.encoders.load_state_dict(tokenized.encoders.state_dict())
        self._objective = Objective(graph, fold, settings)
        self._cutter = Cutter(graph, self._scaling, settings, device, self._reading)
        self._random = np.random.default_rng(seed)
        self._generator = torch.Generator().manual_seed(int(self._random.integers(2**62)))
        self._kept: dict[str, list[Piece]] = {}
        nodes = np.flatnonzero(fold.train)
        self._nodes: Indices = nodes
        self._sampler, self._steps = None, 1
        if 0 < settings.batch_nodes < len(nodes):
            # The gradient comes from the faults seen, and from where faults are expected.
            interest = self._objective.labels[nodes]
            if settings.correct_prior:
                interest = interest + self._objective.expected_labels()[nodes]
            self._sampler = RunSampler(
                nodes, graph.branch[nodes], interest, settings.run_nodes, settings.batch_nodes
            )
            self._steps = min(-(-len(nodes) // settings.batch_nodes), _MOST_STEPS_PER_EPOCH)

    def fit(self, snapshot: Path | None) -> TrainedNetwork:
        settings, network = self._settings, self._network
        optimizer = torch.optim.AdamW(
            network.parameters(), weight_decay=settings.weight_decay, fused=True
        )
        stops_early = settings.patience > 0 and bool(self._fold.validation.any())
        if snapshot and (saved := Snapshot.load(snapshot)):
            epoch, best = self._restore(saved, optimizer)
        else:
            epoch, best = 0, self._as_best(0, self._validate())
        to_run = range(epoch + 1, settings.epochs + 1 if self._has_evidence() else 0)
        saved_at = time.monotonic()
        for epoch in track(to_run, "Training the network"):
            self._run_epoch(epoch, optimizer)
            if stops_early and (loss := self._validate()) < best.loss:
                best = self._as_best(epoch, loss)
            elif stops_early and epoch - best.epoch >= settings.patience:
                break
            if snapshot and time.monotonic() - saved_at >= settings.snapshot_s:
                self._snapshot(epoch, best, optimizer).save(snapshot)
                saved_at = time.monotonic()
        if stops_early:
            network.load_state_dict(best.weights)
        else:
            best = self._as_best(epoch, self._validate())
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise InputError("Training diverged. Lower [network] learning_rate.")
        return TrainedNetwork(
            network,
            settings,
            self._scaling,
            self._tokenizer,
            self._seed,
            log_level=self._objective.log_level,
            epochs=epoch,
            best_epoch=best.epoch,
            validation_loss=best.loss,
            precision=self._precision,
            simulated=self._graph.simulated,
        )

    def _run_epoch(self, epoch: int, optimizer: torch.optim.Optimizer) -> None:
        settings = self._settings
        for step in range((epoch - 1) * self._steps, epoch * self._steps):
            angle = math.pi * step / (settings.epochs * self._steps)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 + math.cos(angle)) / 2
            self._backpropagate(step)
            optimizer.step()
            optimizer.zero_grad()

    def _as_best(self, epoch: int, loss: float) -> _Best:
        return _Best(epoch, loss, copy.deepcopy(self._network.state_dict()))

    def _snapshot(self, epoch: int, best: _Best, optimizer: torch.optim.Optimizer) -> Snapshot:
        """All that the epochs to come depend on, the state of each random generator included."""
        moments = optimizer.state_dict()["state"]
        tensors = {
            "weights": self._network.state_dict(),
            "best": best.weights,
            "generator": {"state": self._generator.get_state()},
            **{str(parameter): state for parameter, state in moments.items()},
        }
        random = self._random.bit_generator.state
        return Snapshot(
            tensors, {"epoch": epoch, "best": (best.epoch, best.loss), "random": random}
        )

    def _restore(self, saved: Snapshot, optimizer: torch.optim.Optimizer) -> tuple[int, _Best]:
        tensors, facts = saved.tensors, saved.facts
        self._network.load_state_dict(tensors["weights"])
        moments = {int(group): state for group, state in tensors.items() if group.isdigit()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        self._generator.set_state(tensors["generator"]["state"])
        self._random.bit_generator.state = facts["random"]
        best_epoch, best_loss = facts["best"]
        return facts["epoch"], _Best(best_epoch, best_loss, tensors["best"])

    def _has_evidence(self) -> bool:
        """With no fault to learn from, or none to stop by, a prior is the best that can be said."""
        labels = self._objective.labels
        can_stop = labels[self._fold.validation].any() or not self._settings.patience
        return not self._settings.correct_prior or bool(labels[self._fold.train].any() and can_stop)

    def _pieces(self, nodes: Indices) -> Iterator[Piece]:
        return map(self._cutter.cut, self._cutter.split(nodes, self._workers.count))

    def _whole(self, part: str) -> Iterable[Piece]:
        """The pieces of the fold's `train` or `validation`."""
        if part not in self._kept:
            nodes = np.flatnonzero(getattr(self._fold, part))
            if len(nodes) > _MOST_KEPT_NODES:
                return self._pieces(nodes)
            self._kept[part] = list(self._pieces(nodes))
        return self._kept[part]

    def _backpropagate(self, step: int) -> None:
        if self._sampler:
            nodes, weights = self._sampler.sample(self._random)
            pieces: Iterable[Piece] = self._pieces(nodes)
        else:
            nodes, weights = self._nodes, np.full(len(self._nodes), 1 / len(self._nodes))
            pieces = self._whole("train")
        head, dtype = self._network.head, DTYPES[self._precision]
        # Drawn here, since the workers run in no fixed order.
        masks = head.masks(_MASKS_PER_STEP, self._generator).to(dtype)
        picks = torch.from_numpy(self._random.integers(len(masks), size=len(nodes)))
        if self._tokenizer and self._reading:
            # From a stream of its own, so that the batches are those of a network with no tokens.
            random = np.random.default_rng([self._seed, step])
            reading = self._reading.with_dropout(self._tokenizer.settings.modality_dropout, random)
            pieces = (replace(piece, reading=reading) for piece in pieces)

        def loss(state: Tensor, piece: Piece) -> Tensor:
            places = np.searchsorted(nodes, piece.nodes)
            output = head(state * masks.index_select(0, picks[places].to(state.device)))
            each = self._objective.total(output, piece.nodes)
            return each @ torch.from_numpy(weights[places]).to(each)

        self._network.backpropagate(pieces, loss, dtype, self._workers)

    @torch.no_grad()
    def _validate(self) -> float:
        """Mean focal loss on the validation blocks, without dropout."""
        network = self._network
        folded = network.trunk.fold(DTYPES[self._precision])

        def loss(piece: Piece) -> Tensor:
            return self._objective.focal(network.head(network.embed(piece, folded)), piece.nodes)

        losses = list(self._workers.map(loss, self._whole("validation")))
        return float(torch.cat(losses).double().mean()) if losses else 0.0
