from typing import Annotated

import torch
from torch import Tensor, nn

from recsys.graph.dense import Linear, dropout, tanh
from recsys.graph.kernels import widened
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of
from recsys.losses.batch import Batch
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Layers, Share


class SiReN(EmbeddingModel):
    """SiReN (Seo et al., 2022), as in its authors' code, where dislikes act through the loss and the sampler alone.

    Z⁺ = Prop(A⁺, E)      Z⁻ = MLP(F), for a second table F      t(z) = qᵀ tanh(W z + b)
    z = α z⁺ + (1 − α) z⁻,  with (α, 1 − α) = softmax(t(z⁺), t(z⁻))
    """

    signed = needs_dislikes = True

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        dropout: Annotated[Share, "the rate of dropout in the MLP and the attention"],
        l2_negatives: Annotated[
            Count | None, "how many negatives the L2 term counts for each edge; null: those drawn"
        ] = None,
    ) -> None:
        super().__init__(graph, dim, activations=20)
        self.likes, self.layers, self.dropout = graph.adjacency("likes"), layers, dropout
        self.l2_negatives = l2_negatives
        self.negative_table = nn.Embedding(graph.n_nodes, dim)
        self.first, self.second = Linear(dim, dim), Linear(dim, dim)
        self.attention, self.query = Linear(dim, dim), Linear(dim, 1, bias=False)
        for layer in (self.table, self.negative_table, self.first, self.second):
            nn.init.xavier_normal_(layer.weight)

    def _drop(self, x: Tensor) -> Tensor:
        return dropout(x, self.dropout, self.training)

    def encode(self, nodes: Tensor) -> Tensor:
        positive = self.likes.propagate(self.table.weight, self.layers, nodes)
        negative = self._drop(self.second(self._drop(self.first(rows_of(self.negative_table, nodes)).relu_())).relu_())
        of_positive, of_negative = (self.query(self._drop(tanh(self.attention(z)))) for z in (positive, negative))
        return torch.lerp(widened(negative), positive, widened(of_positive - of_negative).sigmoid())

    def penalty(self, batch: Batch) -> Tensor:
        return batch.half_mean_square(batch.z, self.l2_negatives or batch.n_negatives)
