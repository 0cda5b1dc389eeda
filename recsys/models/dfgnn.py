from typing import Annotated

import torch
from torch import Tensor, nn

from recsys.graph.dense import Linear, unit_rows
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of, take
from recsys.losses.batch import Batch
from recsys.losses.softmax import summed_log_sum_exp
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Layers, Positive, Weight


class DFGNN(EmbeddingModel):
    """DFGNN (Wu et al., 2024), as in its authors' code: a low-pass filter on the likes, a high-pass on the dislikes.

    X_{l+1} = Linear_l([S(A⁺ + I) X_l ; (I − S⁻) X_l])      Z = X_L
    loss = BCE over the likes + w · mean(−y cos(e_u, e_i)/τ + log Σ_j exp(cos(e_u, e_j)/τ)),  y = ±1, j of the batch
           + λ · Reg(Z)
    """

    signed = needs_dislikes = True

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        contrast_weight: Annotated[Weight, "w: the weight of the signed contrast"],
        temperature: Annotated[Positive, "τ of the contrast"],
        contrast_items: Annotated[Count, "the most items of a batch that j runs over"],
    ) -> None:
        super().__init__(graph, dim, activations=5 * layers)
        self.likes, self.dislikes = graph.adjacency("likes").with_loops(), graph.adjacency("dislikes")
        self.mixers = nn.ModuleList(Linear(2 * dim, dim) for _ in range(layers))
        for weight in self.parameters():
            if weight.dim() == 2:
                nn.init.xavier_uniform_(weight)
        self.contrast_weight, self.temperature, self.contrast_items = contrast_weight, temperature, contrast_items
        self.like_weight = 1 / (1 - graph.dislike_share)  # which makes a mean over all edges one over the likes

    def encode(self, nodes: Tensor) -> Tensor:
        x: Tensor = self.table.weight
        for layer, mixer in enumerate(self.mixers, start=1):
            filtered = torch.cat([self.likes @ x, x - self.dislikes @ x], dim=1)
            x = mixer(take(filtered, nodes) if layer == len(self.mixers) else filtered)
        return take(x, nodes)

    def ranking_weights(self, batch: Batch) -> Tensor:
        return batch.liked * self.like_weight

    def penalty(self, batch: Batch) -> Tensor:
        return batch.half_mean_square(batch.z)  # The layers would undo an L2 on the table.

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        table = batch.with_embeddings(unit_rows(rows_of(self.table, batch.nodes)))
        cosines = torch.linalg.vecdot(table.users, table.items)
        users, counts = batch.rows[:, 0].unique(return_counts=True)
        items = table.z.index_select(0, batch.some_rows(self.contrast_items)[:, 1])
        spread = summed_log_sum_exp(table.z.index_select(0, users) / self.temperature, items, counts / len(batch))
        agreement = torch.where(batch.liked, cosines, -cosines).mean() / self.temperature
        return {"contrast": self.contrast_weight * (spread - agreement)}
