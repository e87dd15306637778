"""The study's `[network]` section. A plain dataclass, so that a bare GPU node can read it."""

import math
from dataclasses import dataclass
from typing import Literal, get_args


@dataclass(frozen=True)
class NetworkSettings:
    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    width: int = 256
    """Width of every node's embedding; a multiple of `heads`."""
    heads: int = 8
    """Attention heads."""
    layer_type: Literal["hgt", "gcn", "gat", "graphsage"] = "hgt"
    """The kind of layer. `evaluation.graph_baselines` sets the others beside the HGT."""
    layers: int = 3
    """Graph layers. A segment sees this many segments along the cable."""
    edge_bias: bool = True
    """Add the log of each edge's weight to its attention logits."""
    correct_prior: bool = True
    """Learn a correction to the physical prior's rate, with exposure as an offset. If false,
    learn a plain logit from nothing."""
    dropout: float = 0.3
    """Dropout rate of the head, in training and in prediction."""
    draws: int = 50
    """Dropout draws from each member, for each prediction."""
    members: int = 3
    """Networks in the ensemble, each from its own seed."""
    search: bool = False
    """First try the paper's three learning rates with its three physics weights, and keep the
    pair that does best on the validation blocks. A `physics_weight` of 0 stays 0."""
    epochs: int = 100
    """The most epochs to train for."""
    patience: int = 10
    """Stop after this many epochs with no gain on the validation blocks, and keep the best epoch.
    With 0, run every epoch and keep the last."""
    batch_nodes: int = 1024
    """About how many segments each step samples. With 0, an epoch is one step on all of them."""
    run_nodes: int = 16
    """Segments are sampled in runs of up to this many along a cable."""
    learning_rate: float = 2e-4
    """AdamW's first learning rate, which falls to zero along a cosine."""
    weight_decay: float = 1e-4
    """AdamW's weight decay."""
    focal_gamma: float = 2.0
    """How much the focal loss discounts easy segments; 0 gives cross-entropy."""
    focal_alpha: float = 0.75
    """The focal loss's weight on faults; their absence gets the rest."""
    physics_weight: float = 0.01
    """Weight of the slope-stability term in the loss."""
    physics_one_sided: bool = True
    """Penalise only unstable ground that scores low, not stable ground that scores high."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """Arithmetic of training. `auto` is bf16 where the processor has it. Prediction is in fp32."""
    chunk_nodes: int = 0
    """The most segments that one thread or GPU works on at once. Fewer need less memory and give
    the same result. With 0: 2,000 on a CPU and 32,768 on a GPU."""
    snapshot_s: float = 20.0
    """Seconds between the snapshots from which a killed training resumes; with 0, each epoch."""

    def __post_init__(self) -> None:
        for name in ("width", "heads", "layers", "draws", "members", "epochs", "run_nodes"):
            self._require(name, getattr(self, name) >= 1, "at least 1")
        for name in ("patience", "batch_nodes", "weight_decay", "physics_weight"):
            self._require(name, 0 <= getattr(self, name) < math.inf, "0 or more")
        for name in ("chunk_nodes", "snapshot_s"):
            self._require(name, getattr(self, name) >= 0, "0 or more")
        self._require("width", self.width % self.heads == 0, f"a multiple of heads ({self.heads})")
        self._require("dropout", 0 <= self.dropout < 1, "0 or more, and under 1")
        self._require("learning_rate", 0 < self.learning_rate <= 1, "above 0, and at most 1")
        self._require("focal_gamma", 0 <= self.focal_gamma <= 5, "from 0 to 5")
        self._require("focal_alpha", 0 < self.focal_alpha < 1, "above 0 and under 1")
        for name in ("layer_type", "precision"):
            choices = get_args(NetworkSettings.__annotations__[name])
            self._require(name, getattr(self, name) in choices, f"one of {', '.join(choices)}")

    def _require(self, name: str, holds: bool, remedy: str) -> None:
        if not holds:
            raise ValueError(f"{name} is {getattr(self, name)!r}, and must be {remedy}")


PAPER_NETWORK: dict[str, object] = {
    "edge_bias": False,
    "correct_prior": False,
    "physics_one_sided": False,
    "members": 1,
    "epochs": 100,
    "patience": 0,
    "batch_nodes": 0,
    "learning_rate": 3e-4,
    "weight_decay": 1e-4,
}
"""The defaults that `method = "paper"` changes."""
