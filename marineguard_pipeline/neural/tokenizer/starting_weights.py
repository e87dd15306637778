"""Starts the raster encoder from a ViT that was trained on photographs."""

import math
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from marineguard_pipeline.core.errors import InputError
from marineguard_pipeline.graph.modalities import PATCH_PIXELS, PATCHES_ACROSS
from marineguard_pipeline.neural.tokenizer.raster import CHANNELS, RasterEncoder


def start_from(encoder: RasterEncoder, checkpoint: Path) -> None:
    own = encoder.state_dict()
    try:
        given = safetensors.torch.load_file(checkpoint)
        if any(name.endswith(".gamma") for name in given):
            raise ValueError("its blocks have layer scales")
        copied = [name for name in own if name.startswith(("blocks.", "norm.", "cls_token"))]
        adapted = {
            "patch_embed.weight": _kernel(given["patch_embed.proj.weight"].float()),
            "patch_embed.bias": given["patch_embed.proj.bias"],
            "pos_embed": _places(given["pos_embed"].float()),
        }
        encoder.load_state_dict(own | {name: given[name] for name in copied} | adapted)
    except (OSError, ValueError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{checkpoint} is not a ViT-S in timm's layout: {' '.join(cause.split())}. Set "
            "tokenizer.checkpoint to one that is, such as timm/vit_small_patch16_224.dino."
        ) from None


def _kernel(kernel: Tensor) -> Tensor:
    """Answers a patch as the original would a grey, enlarged picture of its channels' mean."""
    gain = (kernel.shape[-1] / PATCH_PIXELS) ** 2 / CHANNELS
    grey = functional.adaptive_avg_pool2d(kernel.sum(1, keepdim=True), PATCH_PIXELS)
    return (gain * grey).expand(-1, CHANNELS, -1, -1).flatten(1)


def _places(places: Tensor) -> Tensor:
    side = math.isqrt(places.shape[1] - 1)
    square = places[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    resized = functional.interpolate(square, PATCHES_ACROSS, mode="bicubic", antialias=True)
    return torch.cat([places[:, :1], resized.flatten(2).mT], dim=1)
