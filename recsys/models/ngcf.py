from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.dense import Linear, dropout, unit_rows
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Layers, Share


class NGCF(EmbeddingModel):
    """NGCF (Wang et al., 2019), as in its authors' code. φ is LeakyReLU(0.2), and P = rownorm(A + I).

    M = P X      X′ = Dropout( φ(M W + b) + φ((M ⊙ X) V + c) )      Z = [E ; unit(X₁) ; … ; unit(X_L)]
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        message_dropout: Annotated[Share, "the rate of dropout on each layer's output"],
        node_dropout: Annotated[Share, "the share of the graph's entries that a step drops"],
    ) -> None:
        super().__init__(graph, dim, activations=8 * layers)
        self.neighbours = graph.adjacency().with_loops_by_row()
        self.message_dropout, self.node_dropout = message_dropout, node_dropout
        self.sums = nn.ModuleList(Linear(dim, dim) for _ in range(layers))
        self.products = nn.ModuleList(Linear(dim, dim) for _ in range(layers))
        for weight in self.parameters():
            if weight.dim() == 2:
                nn.init.xavier_uniform_(weight)

    def encode(self, nodes: Tensor) -> Tensor:
        x = self.table.weight
        blocks = [take(x, nodes)]
        thinned = (
            dropout(self.neighbours.values, self.node_dropout, True) if self.training and self.node_dropout else None
        )
        for layer, (of_sum, of_product) in enumerate(zip(self.sums, self.products, strict=True), start=1):
            message = self.neighbours @ x if thinned is None else self.neighbours.weighted(thinned, x)
            is_last = layer == len(self.sums)
            if is_last:  # no later layer needs the other rows
                message, x = take(message, nodes), take(x, nodes)
            x = F.leaky_relu_(of_sum(message), 0.2) + F.leaky_relu_(of_product(message * x), 0.2)
            x = dropout(x, self.message_dropout, self.training)
            blocks.append(unit_rows(x if is_last else take(x, nodes)))
        return torch.cat(blocks, dim=1)
