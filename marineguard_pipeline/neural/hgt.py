"""The Heterogeneous Graph Transformer (Eqs. 7 and 8), for graphs whose edges all end at cables.

It computes what PyG's `HGTConv` and a `LayerNorm` do, from the same parameters, with less work:

- Each node type sends along one relation, so the relation's matrices and its prior fold into
  that type's key and value projections.
- Only cable nodes receive, so no other type needs a query or an output.
- Other types keep their first embedding, a linear map of a few inputs, so their projections fold
  down to the width of those inputs. So do the cables' own, in the first layer.
- The gain and shift of a layer's norm fold into the next layer.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from marineguard_pipeline.neural.attention import attend
from marineguard_pipeline.neural.dense import linear
from marineguard_pipeline.neural.pieces import Piece

Folded = dict[str, Tensor]
"""A layer's weights after folding, by name. They change once a step, not once a piece."""


class Projection(nn.Module):
    """A node type's key or value projection, and then its relation's matrix for each head."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.node = nn.Linear(width, width)
        size = width // heads
        self.relation = nn.Parameter(torch.empty(heads, size, size).uniform_(-1, 1) / size**0.5)

    def relate(self, columns: Tensor, gain: Tensor | None) -> Tensor:
        """The relation applied to a weight or a bias, with a gain for each head."""
        relation = self.relation if gain is None else self.relation * gain[:, None, None]
        return (relation.mT @ columns.view(*relation.shape[:2], -1)).view_as(columns)


class Sender(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.key, self.value = Projection(width, heads), Projection(width, heads)
        self.prior = nn.Parameter(torch.ones(heads))


def _after_embedding(projection: nn.Linear, embedding: Tensor) -> Tensor:
    """One weight on the inputs. Their first column is all ones, so it takes the bias."""
    weight = projection.weight @ embedding
    weight[:, 0] += projection.bias
    return weight


def _after_norm(projection: nn.Linear, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    return projection.weight * norm.weight, projection.bias.addmv(projection.weight, norm.bias)


class Layer(nn.Module):
    def __init__(self, kinds: Iterable[str], width: int, heads: int) -> None:
        super().__init__()
        self.senders = nn.ModuleDict({kind: Sender(width, heads) for kind in kinds})
        self.query, self.output = nn.Linear(width, width), nn.Linear(width, width)
        self.skip = nn.Parameter(torch.ones(1))
        self.norm = nn.LayerNorm(width)
        self._root_head_width = math.sqrt(width // heads)

    def fold(self, embeddings: nn.ParameterDict, before: nn.LayerNorm | None) -> Folded:
        """`before` is the norm of the layer before, if there is one."""
        gate = self.skip.sigmoid()
        folded = {"output": gate * self.output.weight, "output bias": gate * self.output.bias}
        if before is None:
            folded["query"] = _after_embedding(self.query, embeddings["cable"])
            folded["skip"] = (1 - gate) * embeddings["cable"]
        else:
            folded["query"], folded["query bias"] = _after_norm(self.query, before)
            folded["skip"] = (1 - gate) * before.weight
            folded["output bias"] = folded["output bias"] + (1 - gate) * before.bias
        for role in ("key", "value"):
            context = [self.output.weight[:, :0]]  # There may be no other type.
            for kind, embedding in embeddings.items():
                sender = self.senders[kind]
                assert isinstance(sender, Sender)
                projection = sender.key if role == "key" else sender.value
                gain = sender.prior / self._root_head_width if role == "key" else None
                if kind != "cable":
                    weight = _after_embedding(projection.node, embedding)
                    context.append(projection.relate(weight, gain))
                elif before is None:
                    weight = _after_embedding(projection.node, embedding)
                    folded[role] = projection.relate(weight, gain)
                else:
                    weight, bias = _after_norm(projection.node, before)
                    folded[role] = projection.relate(weight, gain)
                    folded[f"{role} bias"] = projection.relate(bias, gain)
            folded[f"context {role}"] = torch.cat(context, dim=1)
        return folded

    def forward(self, state: Tensor, piece: Piece, folded: Folded) -> Tensor:
        """The next state, before this layer's gain and shift. The first state is the inputs."""

        def project(rows: Tensor, name: str) -> Tensor:
            return linear(rows, folded[name], folded.get(f"{name} bias"))

        context = piece.context.to(state.dtype)
        keys, values = (
            torch.cat([project(state, role), project(context, f"context {role}")])
            for role in ("key", "value")
        )
        heard = attend(project(state, "query"), keys, values, piece.links)
        update = project(functional.gelu(heard), "output")
        if folded["skip"].ndim == 1:
            update = torch.addcmul(update, state, folded["skip"])
        else:
            update = update + project(state, "skip")
        return functional.layer_norm(update, self.norm.normalized_shape, eps=self.norm.eps)


class Trunk(nn.Module):
    """The inputs of every node type to an embedding of each cable node."""

    def __init__(self, input_widths: dict[str, int], width: int, heads: int, layers: int) -> None:
        super().__init__()
        # Given as pairs, the types keep their order, which is that of the columns of a context.
        self.embeddings = nn.ParameterDict(
            [(kind, nn.Linear(size, width).weight) for kind, size in input_widths.items()]
        )
        self.layers = nn.ModuleList(Layer(input_widths, width, heads) for _ in range(layers))

    def fold(self, dtype: torch.dtype) -> list[Folded]:
        """The weights of each layer, and then the last norm's, in the precision to run in."""
        folded, norm = [], None
        for layer in self.layers:
            assert isinstance(layer, Layer)
            folded.append(layer.fold(self.embeddings, norm))
            norm = layer.norm
        assert norm is not None
        folded.append({"gain": norm.weight, "shift": norm.bias})
        return [{name: part.to(dtype) for name, part in each.items()} for each in folded]

    def unfolded(self) -> list[nn.Parameter]:
        """The parameters that `forward` uses as they are."""
        return []

    def forward(self, piece: Piece, folded: list[Folded]) -> Tensor:
        """[piece.nodes, width]"""
        *layers, last = folded
        state = piece.cables.to(last["gain"].dtype)
        for layer, weights in zip(self.layers, layers, strict=True):
            state = layer(state, piece, weights)
        return torch.addcmul(last["shift"], state.index_select(0, piece.rows), last["gain"])
