"""The study's `[tokenizer]` section. A plain dataclass, so that a bare GPU node can read it."""

import math
from dataclasses import dataclass
from typing import Literal

_PIXELS_PER_SEGMENT, _COARSEST_PIXEL_KM = 4, 10.0


@dataclass(frozen=True)
class TokenizerSettings:
    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}  # noqa: RUF012

    enabled: bool = True
    """Whether the network also reads raster patches and ships' tracks."""
    size: Literal["auto", "compact", "small"] = "auto"
    """Of the encoders. `small` is ViT-S; `auto` is that with a checkpoint, and otherwise
    `compact`, on any device."""
    checkpoint: str | None = None
    """ViT-S weights for the raster encoder to start from, in timm's layout: the path of a
    `.safetensors` file, or a Hugging Face name such as `"timm/vit_small_patch16_224.dino"`."""
    pretrain_steps: int = 200
    """The most steps for which each encoder learns without labels, in each fold."""
    finetune: bool = False
    """Train the encoders further with the network, on the faults."""
    modality_dropout: float = 0.2
    """The chance that a training step hides a branch's tracks; and, apart, its patches."""
    count_token: bool = True
    """Tell the network how many episodes a year the tracks near a segment stand for."""
    pixel_km: float | None = None
    """The side of a raster pixel; a patch is 8 × 8 of them. Without it: a quarter of
    `segments.spacing_km`, and at most 10 km."""
    track_km: float = 15.0
    """How far from a segment's middle a piece of track may lie and still be attended to."""

    def __post_init__(self) -> None:
        self._require("size", self.size in ("auto", "compact", "small"), "auto, compact or small")
        fits = not self.checkpoint or self.size != "compact"
        self._require("size", fits, "small or auto to start from a checkpoint")
        self._require("pretrain_steps", 0 <= self.pretrain_steps < math.inf, "0 or more")
        self._require("modality_dropout", 0 <= self.modality_dropout < 1, "0 or more, and under 1")
        sized = self.pixel_km is None or 0.001 <= self.pixel_km <= 25
        self._require("pixel_km", sized, "from 0.001 to 25")
        self._require("track_km", 0.5 <= self.track_km <= 200, "from 0.5 to 200")

    def pixel_for(self, spacing_km: float) -> float:
        """The side of a pixel in km, for segments of this length."""
        return self.pixel_km or min(spacing_km / _PIXELS_PER_SEGMENT, _COARSEST_PIXEL_KM)

    def _require(self, name: str, holds: bool, remedy: str) -> None:
        if not holds:
            raise ValueError(f"{name} is {getattr(self, name)!r}, and must be {remedy}")


PAPER_TOKENIZER: dict[str, object] = {
    "size": "small",
    "modality_dropout": 0.0,
    "count_token": False,
}
"""The defaults that `method = "paper"` changes."""
