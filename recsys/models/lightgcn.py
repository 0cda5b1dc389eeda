from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Layers


class LightGCN(EmbeddingModel):
    """LightGCN (He et al., 2020): Z = (E + SE + … + SᴸE) / (L + 1), with S = D^-½ A D^-½."""

    def __init__(self, graph: SignedGraph, dim: Dim, layers: Layers) -> None:
        super().__init__(graph, dim)
        self.adjacency, self.layers = graph.adjacency(), layers

    def encode(self, nodes: Tensor) -> Tensor:
        return self.adjacency.propagate(self.table.weight, self.layers, nodes)
