from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.knowledge import Knowledge, Triples


def scoring_tower(hidden: list[int]) -> nn.Sequential:
    """All that follows a first linear layer of width hidden[0], down to one logit."""
    layers = (layer for widths in pairwise([*hidden, 1]) for layer in (nn.ReLU(inplace=True), nn.Linear(*widths)))
    return nn.Sequential(*layers, nn.Flatten(0))


class PurifiedGraph(nn.Module):
    """One graph's embeddings, its attribute purification layer, and the aggregator.

    z = σ(MLP(unit(e_h ‖ e_r ‖ e_t)) + logistic noise)      b = 1[z > μ]
    e_h ← Σ z b (e_t + e_r) / Σ b                           ē = e + Σ_layers unit(e)
    """

    def __init__(self, knowledge: Knowledge, dim: int, hidden: list[int], threshold: float, deletes: bool) -> None:
        super().__init__()
        self.n_items, self.threshold, self.deletes = knowledge.n_items, threshold, deletes
        self.entities = nn.Parameter(nn.init.xavier_uniform_(torch.empty(knowledge.n_entities, dim)))
        self.relations = nn.Parameter(nn.init.xavier_uniform_(torch.empty(knowledge.n_relations, dim)))
        self.first, self.tower = nn.Linear(3 * dim, hidden[0]), scoring_tower(hidden)

    def gate_parameters(self) -> list[nn.Parameter]:
        return [*self.first.parameters(), *self.tower.parameters()]

    def gates(self, triples: Triples) -> Tensor:
        if not self.deletes or not len(triples):
            return self.entities.new_ones(len(triples))
        # The first layer is a sum of three parts, each worked out once for its entity and not for each triple.
        tables = (self.entities, self.relations, self.entities)
        parts = torch.cat([x @ weight.T for x, weight in zip(tables, self.first.weight.chunk(3, dim=1), strict=True)])
        squares = triples.gather @ torch.cat([x.square().sum(dim=1, keepdim=True) for x in tables])
        return self._gate(torch.addcmul(self.first.bias, triples.gather @ parts, squares.rsqrt()), triples.priors)

    def gates_of_some(self, rows: Tensor) -> Tensor:
        """For a few triples, with no gradient for the embeddings."""
        joined = torch.cat([self.entities[rows[:, 0]], self.relations[rows[:, 1]], self.entities[rows[:, 2]]], dim=1)
        return self._gate(self.first(F.normalize(joined.detach())))

    def _gate(self, first: Tensor, priors: Tensor | float = 0) -> Tensor:
        logits = self.tower(first) + priors
        return torch.sigmoid(logits + torch.rand_like(logits).logit(eps=1e-7) if self.training else logits)

    def forward(self, triples: Triples, layers: int) -> Tensor:
        """ē of the items."""
        x: Tensor = self.entities
        total, gates = x[: self.n_items], self.gates(triples)
        kept = (gates > self.threshold).to(gates.dtype)
        weights = gates * kept / (triples.tails.row_sums(kept) + 1e-9).index_select(0, triples.tails.rows)
        from_relations = triples.relations.weighted(weights, self.relations)
        for _ in range(layers):
            x = triples.tails.weighted(weights, x) + from_relations
            total = total + F.normalize(x[: self.n_items])
        return total
