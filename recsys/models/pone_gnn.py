from collections.abc import Callable
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.adjacency import Adjacency
from recsys.graph.dense import inner_products
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import inverse_root, take
from recsys.losses.batch import Batch
from recsys.losses.disinterest import disinterest_bpr
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Layers, Switch, Weight


class PoneGNN(EmbeddingModel):
    """Pone-GNN (Liu et al., 2025), as in its authors' code. P stands for interest, and Q for dislike.

    G±_l(X) = S± X + (1 + ε_l) X / deg±      P = mean(E, G⁺E, G⁺G⁺E, …)      Q = mean(F, G⁻E, G⁺G⁻E, …)
    loss = SiReN's on P + λ · Reg(P),  and in some epochs its mirror on Q + λ · Reg(Q) + a · sp(cos_Q − cos_P)
    Items are ranked by ⟨p_u, p_i⟩, those with ⟨q_u, q_i⟩ > 0 last.
    """

    signed = needs_dislikes = needs_negatives = True
    ranking_settings = ("dislike_filter",)

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        dislike_every: Annotated[Count, "Q learns in the last of every so many epochs"],
        contrast_weight: Annotated[Weight, "a: the weight of the contrast between P and Q"],
        dislike_filter: Annotated[Switch, "whether the items that Q takes for disliked rank last"],
    ) -> None:
        super().__init__(graph, dim, activations=10 + 2 * layers)
        self.likes, self.dislikes = graph.adjacency("likes"), graph.adjacency("dislikes")
        self.dislike_table, self.epsilons = nn.Embedding(graph.n_nodes, dim), nn.Parameter(torch.zeros(layers))
        for table in (self.table, self.dislike_table):
            nn.init.xavier_normal_(table.weight)
        self.dislike_every, self.contrast_weight, self.dislike_filter = dislike_every, contrast_weight, dislike_filter

    def _layer_mean(self, own: Tensor, first: Adjacency, nodes: Tensor) -> Tensor:
        total, x = own, self.table.weight
        for layer, epsilon in enumerate(self.epsilons):
            edges = self.likes if layer else first
            x = torch.addcmul(edges @ x, x, (1 + epsilon) * inverse_root(edges.degrees).square()[:, None])
            total = total + x
        return take(total, nodes) / (len(self.epsilons) + 1)

    def encode(self, nodes: Tensor) -> Tensor:
        return self._layer_mean(self.table.weight, self.likes, nodes)

    def disinterest(self, nodes: Tensor) -> Tensor:
        return self._layer_mean(self.dislike_table.weight, self.dislikes, nodes)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        self._penalised = [batch.z]
        if (self.epoch + 1) % self.dislike_every:
            return {}
        mirrored = batch.with_embeddings(self.disinterest(batch.nodes))
        self._penalised.append(mirrored.z)
        contrast = F.softplus(mirrored.positive_cosines - batch.positive_cosines).mean()
        return {"disinterest": disinterest_bpr(mirrored), "contrast": self.contrast_weight * contrast}

    def penalty(self, batch: Batch) -> Tensor:
        return batch.half_mean_square(torch.cat(self._penalised, dim=1), batch.n_negatives)

    def vetoes(self) -> Callable[[Tensor], Tensor] | None:
        if not self.dislike_filter:
            return None
        q = self.disinterest(torch.arange(self.graph.n_nodes, device=self.epsilons.device))
        return lambda users: inner_products(q.index_select(0, users), q[self.graph.n_users :]) > 0
