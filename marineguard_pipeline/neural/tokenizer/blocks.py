"""The Transformer block that both encoders use. Its parts are named as timm names them."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.neural.dense import linear

NORM_EPSILON = 1e-6


@dataclass(frozen=True)
class Shape:
    width: int
    heads: int
    layers: int


class Dense(nn.Linear):
    """A linear layer that runs in the precision of its input, on the quickest path."""

    def forward(self, rows: Tensor) -> Tensor:
        flat = linear(rows.reshape(-1, self.in_features), self.weight, self.bias)
        return flat.view(*rows.shape[:-1], self.out_features)


class Norm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=NORM_EPSILON)

    def forward(self, rows: Tensor) -> Tensor:
        gain, shift = self.weight.to(rows.dtype), self.bias.to(rows.dtype)
        return functional.layer_norm(rows, self.normalized_shape, gain, shift, self.eps)


class Block(nn.Module):
    """Self-attention, then a perceptron, each after its norm; on [batch, tokens, width]."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.norm1, self.norm2 = Norm(width), Norm(width)
        self.attn = nn.ModuleDict({"qkv": Dense(width, 3 * width), "proj": Dense(width, width)})
        self.mlp = nn.ModuleDict({"fc1": Dense(width, 4 * width), "fc2": Dense(4 * width, width)})

    def forward(self, state: Tensor) -> Tensor:
        projected = self.project(state)
        # On a CPU, the bf16 kernel is several times slower than fp32 for so few tokens.
        projected = projected.float() if state.is_cpu else projected
        heard = functional.scaled_dot_product_attention(*projected)
        return self.update(state, heard.to(state.dtype))

    def project(self, state: Tensor) -> Tensor:
        """[3, batch, heads, tokens, head width] Queries, keys and values."""
        projected = self.attn["qkv"](self.norm1(state))
        return projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def update(self, state: Tensor, heard: Tensor) -> Tensor:
        state = state + self.attn["proj"](heard.transpose(1, 2).flatten(2))
        return state + self.mlp["fc2"](functional.gelu(self.mlp["fc1"](self.norm2(state))))
