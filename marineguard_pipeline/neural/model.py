"""The network: the HGT trunk and the dropout head (Eq. 15), and what training leaves of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.neural.dense import linear
from marineguard_pipeline.neural.hardware import Workers
from marineguard_pipeline.neural.hgt import Folded, Trunk
from marineguard_pipeline.neural.pieces import Piece
from marineguard_pipeline.neural.scaling import Scaling, input_width
from marineguard_pipeline.neural.tokenizer.alignment import Alignment
from marineguard_pipeline.neural.tokenizer.encoders import Design, Encoders

if TYPE_CHECKING:
    from marineguard_pipeline.neural.homogeneous import HomogeneousTrunk


class Head(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.hidden = nn.Linear(width, max(width // 2, 1))
        self.output = nn.Linear(self.hidden.out_features, 1)

    def masks(self, count: int, generator: torch.Generator) -> Tensor:
        """[count, width] Dropout masks with a mean of one."""
        kept = torch.rand(count, self.hidden.in_features, generator=generator) >= self.dropout
        return (kept / (1 - self.dropout)).to(self.hidden.weight)

    def forward(self, state: Tensor, shared_mask: Tensor | float = 1.0) -> Tensor:
        """[nodes] A mask that all nodes share is applied to the weights, which are far fewer."""
        hidden = linear(state, self.hidden.weight * shared_mask, self.hidden.bias).relu()
        return hidden.to(self.output.weight.dtype) @ self.output.weight[0] + self.output.bias


def _trunk(widths: dict[str, int], settings: NetworkSettings) -> "Trunk | HomogeneousTrunk":
    if settings.layer_type == "hgt":
        return Trunk(widths, settings.width, settings.heads, settings.layers)
    from marineguard_pipeline.neural.homogeneous import HomogeneousTrunk

    return HomogeneousTrunk(widths, settings)


class Network(nn.Module):
    draw_masks: Tensor
    """[draws, width] Saved with the weights, so that a draw means the same on any graph."""

    def __init__(
        self,
        scaling: Scaling,
        settings: NetworkSettings,
        seed: int,
        tokenizer: Design | None = None,
    ) -> None:
        super().__init__()
        widths = {kind: input_width(columns) for kind, columns in scaling.items()}
        with torch.random.fork_rng(devices=[]):
            generator = torch.default_generator.manual_seed(seed)
            self.alignment = Alignment(tokenizer) if tokenizer else None
            widths["cable"] += self.alignment.width if self.alignment else 0
            self.trunk = _trunk(widths, settings)
            self.head = Head(settings.width, settings.dropout)
            self.register_buffer("draw_masks", self.head.masks(settings.draws, generator))
        if settings.correct_prior:
            nn.init.zeros_(self.head.output.weight)
            nn.init.zeros_(self.head.output.bias)

    def embed(self, piece: Piece, folded: list[Folded]) -> Tensor:
        """[piece.nodes, width] What the head reads, in training, validation and prediction."""
        if self.alignment:
            assert piece.reading
            dtype = next(iter(folded[0].values())).dtype
            tokens = self.alignment(piece.reading, piece.members, dtype)
            tokens = functional.pad(tokens, (0, 0, 0, len(piece.cables) - len(tokens)))
            piece = replace(piece, cables=torch.cat([piece.cables, tokens], dim=1))
        return self.trunk(piece, folded)

    def backpropagate(
        self,
        pieces: Iterable[Piece],
        loss: Callable[[Tensor, Piece], Tensor],
        dtype: torch.dtype,
        workers: Workers,
    ) -> Tensor:
        """Adds the gradient of the pieces' summed loss to the parameters', and returns that sum.

        `loss` takes the trunk's embeddings of a piece. The folding is differentiated only once.
        """
        folded = self.trunk.fold(dtype)
        shared = [{name: w.detach().requires_grad_() for name, w in f.items()} for f in folded]
        others = (part for part in self.children() if part is not self.trunk)
        unfolded = [*self.trunk.unfolded(), *(w for part in others for w in part.parameters())]
        originals, copies = (
            [*(weight for layer in layers for weight in layer.values()), *unfolded]
            for layers in (folded, shared)
        )

        def differentiate(piece: Piece) -> list[Tensor]:
            value = loss(self.embed(piece, shared), piece)
            return [value.detach(), *torch.autograd.grad(value, copies, materialize_grads=True)]

        results = workers.map(differentiate, pieces)
        totals = [part.to(self.draw_masks.dtype, copy=True) for part in next(results)]
        for result in results:
            for total, part in zip(totals, result, strict=True):
                total += part
        torch.autograd.backward(originals, totals[1:])
        return totals[0]


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    settings: NetworkSettings
    scaling: Scaling
    tokenizer: Design | None
    seed: int
    log_level: float
    """Log of the training faults over those that the prior expects; part of every score."""
    epochs: int
    """Epochs run."""
    best_epoch: int
    """The epoch whose weights were kept. At 0 the prior stands uncorrected, and all draws agree."""
    validation_loss: float
    """Mean focal loss on the validation blocks at that epoch; 0 if there are none."""
    precision: str
    """`fp32` or `bf16`: the arithmetic of training."""
    simulated: bool


@dataclass(frozen=True)
class Candidate:
    learning_rate: float
    physics_weight: float
    validation_loss: float


@dataclass(frozen=True)
class Ensemble:
    members: tuple[TrainedNetwork, ...]
    searched: tuple[Candidate, ...]
    """What the search tried, if there was one. The members have the best of these."""
    encoders: Encoders | None = None
    """As pretrained. With `finetune`, each member has also its own."""
