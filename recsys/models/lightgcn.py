from typing import Annotated

from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Layers, Positive


class LightGCN(EmbeddingModel):
    """LightGCN (He et al., 2020): Z = (E + SE + … + SᴸE) / (L + 1), with S = D^-½ A D^-½."""

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        init_std: Annotated[Positive, "the standard deviation of the initial values"] = 0.1,
    ) -> None:
        super().__init__(graph, dim, init_std=init_std)
        self.adjacency, self.layers = graph.adjacency(), layers

    def encode(self, nodes: Tensor) -> Tensor:
        return self.adjacency.propagate(self.table.weight, self.layers, nodes)
