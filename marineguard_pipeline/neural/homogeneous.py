"""The trunks of the paper's baselines that know no types: PyG's GCN, GAT and GraphSAGE layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from marineguard_pipeline.core.study.network import NetworkSettings
from marineguard_pipeline.neural.dense import linear
from marineguard_pipeline.neural.hgt import Folded
from marineguard_pipeline.neural.pieces import Piece


class HomogeneousTrunk(nn.Module):
    """As in the HGT, each type has its own first embedding, and only cable nodes are updated."""

    def __init__(self, input_widths: dict[str, int], settings: NetworkSettings) -> None:
        super().__init__()
        width, heads = settings.width, settings.heads
        self._layer_type = settings.layer_type
        self.embeddings = nn.ParameterDict(
            [(kind, nn.Linear(size, width).weight) for kind, size in input_widths.items()]
        )
        layer = {
            "gcn": lambda: GCNConv(width, width, normalize=False),
            "gat": lambda: GATConv(width, width // heads, heads, add_self_loops=False),
            "graphsage": lambda: SAGEConv(width, width),
        }[settings.layer_type]
        self.layers = nn.ModuleList(layer() for _ in range(settings.layers))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(settings.layers))

    def fold(self, dtype: torch.dtype) -> list[Folded]:
        """The embeddings of the cables' inputs and of a context, in the precision to run in."""
        cable = self.embeddings["cable"]
        others = [weight for kind, weight in self.embeddings.items() if kind != "cable"]
        context = torch.cat([cable[:, :0], *others], dim=1)  # There may be no other type.
        return [{"cable": cable.to(dtype), "context": context.to(dtype)}]

    def unfolded(self) -> list[nn.Parameter]:
        return [*self.layers.parameters(), *self.norms.parameters()]

    def forward(self, piece: Piece, folded: list[Folded]) -> Tensor:
        """[piece.nodes, width]"""
        dtype, device = folded[0]["cable"].dtype, piece.cables.device
        state = linear(piece.cables.to(dtype), folded[0]["cable"])
        context = linear(piece.context.to(dtype), folded[0]["context"])
        edges = torch.stack([piece.links.source, piece.links.target])
        if self._layer_type != "graphsage":  # Which has a weight of its own for the node itself.
            edges = torch.cat([edges, torch.arange(len(state), device=device).expand(2, -1)], 1)
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            for layer, norm in zip(self.layers, self.norms, strict=True):
                heard = self._convolve(layer, torch.cat([state, context]), state, edges)
                state = functional.relu(norm(heard)).to(dtype)
        return state.index_select(0, piece.rows)

    def _convolve(self, layer: nn.Module, nodes: Tensor, cables: Tensor, edges: Tensor) -> Tensor:
        if self._layer_type == "graphsage":
            return layer((nodes, cables), edges)
        if self._layer_type == "gat":
            return layer(nodes, edges)[: len(cables)]
        # The paper's GCN takes the mean, which needs no degree from outside the piece.
        share = 1 / torch.bincount(edges[1])[edges[1]]
        return layer(nodes, edges, share.to(nodes.dtype))[: len(cables)]
