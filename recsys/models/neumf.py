from collections.abc import Callable
from itertools import pairwise
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.dense import Linear, dropout, inner_products
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Share, Widths

CHUNK_CELLS = 1 << 20


class NeuMF(EmbeddingModel):
    """Neural matrix factorisation (He et al., 2017). A row of the table is [p ; p′], for the two towers.

    h = MLP([p′_u ; q′_i])      s(u, i) = wᵀ[p_u ⊙ q_i ; h] + b
    """

    dot_product = False

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        hidden: Annotated[Widths, "the widths of the tower's layers"],
        dropout: Annotated[Share, "the rate of dropout in the tower"],
        product_dim: Annotated[Dim | None, "the width of p and q; null: dim"] = None,
    ) -> None:
        product_dim = product_dim or dim
        super().__init__(graph, product_dim + dim)
        nn.init.normal_(self.table.weight, std=0.01)
        self.widths, self.dropout = [product_dim, dim], dropout
        # The first layer is the sum of a user's part and an item's part, each worked out once for all its pairs.
        self.from_user, self.from_item = Linear(dim, hidden[0]), Linear(dim, hidden[0], bias=False)
        self.tower = nn.ModuleList(Linear(*widths) for widths in pairwise(hidden))
        self.product_weights = nn.Parameter(torch.ones(product_dim))
        self.output = Linear(hidden[-1], 1)

    def encode(self, nodes: Tensor) -> Tensor:
        return rows_of(self.table, nodes)

    def _from_first_layer(self, first: Tensor) -> Tensor:
        h = dropout(first.relu_(), self.dropout, self.training)
        for layer in self.tower:
            h = dropout(layer(h).relu_(), self.dropout, self.training)
        return F.linear(h, self.output.weight, self.output.bias).squeeze(-1)

    def score(self, users: Tensor, items: Tensor) -> Tensor:
        (p, p_mlp), (q, q_mlp) = users[:, None].split(self.widths, dim=2), items.split(self.widths, dim=2)
        product = torch.linalg.vecdot(p * self.product_weights, q)
        return product + self._from_first_layer(self.from_user(p_mlp) + self.from_item(q_mlp))

    def score_all(self, items: Tensor) -> Callable[[Tensor], Tensor]:
        q, q_mlp = items.split(self.widths, dim=1)
        q, item_parts = q * self.product_weights, self.from_item(q_mlp)
        item_step = max(1, CHUNK_CELLS // item_parts.shape[1])
        user_step = max(1, item_step // len(items))

        def score(users: Tensor) -> Tensor:
            p, p_mlp = users.split(self.widths, dim=1)
            scores, user_parts = inner_products(p, q).contiguous(), self.from_user(p_mlp)[:, None]
            for rows, some_users in zip(scores.split(user_step), user_parts.split(user_step), strict=True):
                for block, some_items in zip(rows.split(item_step, dim=1), item_parts.split(item_step), strict=True):
                    block += self._from_first_layer(some_users + some_items)
            return scores

        return score
