from typing import Annotated, Literal

import torch
from torch import Tensor, nn

from recsys.graph.adjacency import Adjacency, propagate
from recsys.graph.signed import SignedGraph
from recsys.losses.batch import Batch
from recsys.losses.contrastive import info_nce
from recsys.models.lightgcn import LightGCN
from recsys.settings.kinds import Count, Dim, Layers, Positive, Share, Weight


class SGL(LightGCN):
    """SGL (Wu et al., 2021): LightGCN, plus agreement between its embeddings Z′ and Z″ on two thinned graphs.

    c(a) = −cos(z′_a, z″_a)/τ + log Σ_b exp(cos(z′_a, z″_b)/τ),  b over all users, or over all items
    loss = BPR + λ₁ · mean (c(u) + c(i)) + λ · Reg(E)
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        augmentation: Annotated[Literal["edge_drop", "node_drop", "random_walk"], "how the views are thinned"],
        drop_rate: Annotated[Share, "ρ: the share that a view drops"],
        contrast_weight: Annotated[Weight, "λ₁: the weight of the contrast"],
        temperature: Annotated[Positive, "τ of the contrast"],
        init: Annotated[Literal["normal", "xavier"], "the initial values of the table"] = "normal",
        contrast_edges: Annotated[Count | None, "the most edges of a batch that enter the contrast; null: all"] = None,
    ) -> None:
        super().__init__(graph, dim, layers)
        if init == "xavier":
            nn.init.xavier_uniform_(self.table.weight)
        self.augmentation, self.drop_rate = augmentation, drop_rate
        self.contrast_weight, self.temperature, self.contrast_edges = contrast_weight, temperature, contrast_edges
        self.views: list[list[Adjacency]] = []  # two of them, each with a graph for every layer

    def start_epoch(self, epoch: int) -> None:
        self.views = [self._draw_view(), self._draw_view()] if self.contrast_weight else []

    def _draw_view(self) -> list[Adjacency]:
        if self.augmentation == "random_walk":
            return [self.adjacency.without_edges(self.drop_rate) for _ in range(self.layers)]
        thin = self.adjacency.without_nodes if self.augmentation == "node_drop" else self.adjacency.without_edges
        return [thin(self.drop_rate)] * self.layers

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        if not self.views:
            return {}
        n_users, weight = self.graph.n_users, self.table.weight
        rows = batch.some_rows(self.contrast_edges)
        anchors, counts = batch.nodes[rows[:, :2]].unique(return_counts=True)
        first = propagate(self.views[0], weight, anchors)
        second = propagate(self.views[1], weight, torch.arange(len(weight), device=weight.device))
        is_user = anchors < n_users
        sides = zip((is_user, ~is_user), second.split([n_users, self.graph.n_items]), (0, n_users), strict=True)
        users, items = (
            info_nce(first[side], everyone, anchors[side] - start, counts[side] / len(rows), self.temperature)
            for side, everyone, start in sides
        )
        return {"contrast": self.contrast_weight * (users + items)}
