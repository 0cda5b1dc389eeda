import torch.nn.functional as F
from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.losses.batch import Batch
from recsys.models.base import EmbeddingModel


class SoftSigns(EmbeddingModel):
    """LightGCN on a graph in which a dislike is a weak like, with a term that keeps disliked items' scores down."""

    signed = True  # without this, the graph would hold the likes alone

    def __init__(self, graph: SignedGraph, dim: int, layers: int, dislike_weight: float, restraint: float) -> None:
        super().__init__(graph, dim)
        self.adjacency = graph.adjacency(dislike_weight=dislike_weight)
        self.layers, self.restraint = layers, restraint

    def encode(self, nodes: Tensor) -> Tensor:
        return self.adjacency.propagate(self.table.weight, self.layers, nodes)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        too_high = F.softplus(batch.positive_scores[:, 0]) * ~batch.liked
        return {"restraint": self.restraint * too_high.mean()}
