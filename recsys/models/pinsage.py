from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.dense import Linear, unit_rows
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.graph.walks import important_neighbours
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Hops, Layers, Switch


class PinSAGE(EmbeddingModel):
    """PinSAGE (Ying et al., 2018) for users and items alike. a_vx are the shares of v's walks.

    h_v starts as e_v + F unit(f_v), where f_v are the node's features, if its side has any.
    m_v = Σ_x a_vx ReLU(A h_x + b)      h_v ← unit(ReLU(W [h_v ; m_v] + b′))      z_v = W₂ ReLU(W₁ h_v + b″)
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        neighbours: Annotated[Count, "the most visited nodes that each node pools"],
        walks: Annotated[Count, "random walks from each node"],
        hops: Annotated[Hops, "the length of a walk"],
        use_features: Annotated[Switch, "whether to use the features of items and users"] = True,
    ) -> None:
        super().__init__(graph, dim, activations=8 * layers)
        self.importance = important_neighbours(graph.adjacency(), neighbours, walks, hops)
        self.messages = nn.ModuleList(Linear(dim, dim) for _ in range(layers))
        self.updates = nn.ModuleList(Linear(2 * dim, dim) for _ in range(layers))
        self.output = nn.Sequential(Linear(dim, dim), nn.ReLU(), Linear(dim, dim, bias=False))
        for name, weight in self.named_parameters():
            if name.endswith("bias"):  # they would swamp the small embeddings, and make all nodes alike at the start
                nn.init.zeros_(weight)
            elif name != "table.weight":
                nn.init.orthogonal_(weight, gain=2**0.5)
        sides = {"users": graph.user_features, "items": graph.item_features} if use_features else {}
        self.from_features = nn.ModuleDict(
            {f"of_{side}": Linear(f.shape[1], dim, bias=False) for side, f in sides.items() if f is not None}
        )
        for side, features in sides.items():
            self.register_buffer(
                f"features_of_{side}", None if features is None else unit_rows(features), persistent=False
            )
        for projection in self.from_features.parameters():
            nn.init.normal_(projection, std=0.1)  # so that a node's features weigh as much as its id at the start

    def _inputs(self) -> Tensor:
        if not self.from_features:
            return self.table.weight
        rows = dict(zip(("of_users", "of_items"), self.table.weight.tensor_split([self.graph.n_users]), strict=True))
        for side, projection in self.from_features.items():
            rows[side] = rows[side] + projection(self.get_buffer(f"features_{side}"))
        return torch.cat(list(rows.values()))

    def encode(self, nodes: Tensor) -> Tensor:
        h = self._inputs()
        for layer, (message, update) in enumerate(zip(self.messages, self.updates, strict=True), start=1):
            pooled = self.importance @ message(h).relu_()
            if layer == len(self.messages):  # no later layer needs the other rows
                h, pooled = take(h, nodes), take(pooled, nodes)
            h = F.normalize(update(torch.cat([h, pooled], dim=1)).relu_())
        return self.output(take(h, nodes))
