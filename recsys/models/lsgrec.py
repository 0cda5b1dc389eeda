from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of
from recsys.losses.batch import Batch
from recsys.losses.disinterest import disinterest_bpr
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Layers, Weight

STARS_SPAN = 4  # ratings are scaled to the span of one to five stars, for which the weights were published


class LSGRec(EmbeddingModel):
    """LSGRec (Liu et al., 2024), as in its authors' code. P stands for interest and ranks; Q stands for dislike.

    P = Prop(A⁺, E)      Q₁ = S⁻ E      Q_l = S⁺ Q_{l−1}      Q = mean(F, Q₁ … Q_L), for a second table F
    loss = SiReN's on P + its mirror on Q + a · (wᵀ[p_u ; p_i] + b − rating)² + b · ⟨p, q⟩² + λ · (Reg(P) + Reg(Q))
    """

    signed = needs_dislikes = needs_negatives = True

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        rating_weight: Annotated[Weight, "a: the weight of the predicted rating's squared error"],
        orthogonality_weight: Annotated[Weight, "b: the weight of the overlap of a node's two embeddings"],
    ) -> None:
        super().__init__(graph, dim, activations=12)
        self.likes, self.dislikes, self.layers = graph.adjacency("likes"), graph.adjacency("dislikes"), layers
        self.dislike_table, self.rating_head = nn.Embedding(graph.n_nodes, dim), nn.Linear(2 * dim, 1)
        for table in (self.table, self.dislike_table):
            nn.init.xavier_normal_(table.weight)
        self.rating_weight, self.orthogonality_weight = rating_weight, orthogonality_weight
        self.rating_scale = STARS_SPAN / (float(graph.values.max() - graph.values.min()) or 1)

    def encode(self, nodes: Tensor) -> Tensor:
        return self.likes.propagate(self.table.weight, self.layers, nodes)

    def disinterest(self, nodes: Tensor) -> Tensor:
        own = rows_of(self.dislike_table, nodes)
        if not self.layers:
            return own
        spread = self.likes.propagate(self.dislikes @ self.table.weight, self.layers - 1, nodes)
        return (own + self.layers * spread) / (self.layers + 1)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        self._disinterest = q = self.disinterest(batch.nodes)
        predicted = self.rating_head(torch.cat([batch.users, batch.items], dim=1))[:, 0]
        ratings = (batch.values - self.graph.like_threshold) * self.rating_scale
        overlaps = torch.linalg.vecdot(batch.z, q).square().index_select(0, batch.rows[:, :2].flatten())
        return {
            "disinterest": disinterest_bpr(batch.with_embeddings(q)),
            "rating": self.rating_weight * F.mse_loss(predicted.float(), ratings),
            "orthogonality": self.orthogonality_weight * overlaps.sum() / len(batch),
        }

    def penalty(self, batch: Batch) -> Tensor:
        return batch.half_mean_square(torch.cat([batch.z, self._disinterest], dim=1), batch.n_negatives)
