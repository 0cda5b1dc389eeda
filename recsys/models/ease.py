from typing import Annotated

import torch
from torch import Tensor

from recsys.evaluation.ranking import CHUNK_CELLS, Scorer
from recsys.graph.signed import SignedGraph
from recsys.memory import require_memory
from recsys.models.base import Validate
from recsys.models.linear import LinearModel
from recsys.models.search import Choices, Point
from recsys.settings.kinds import Auto, Positive, Signed

MATRICES_AT_PEAK = 3.2
# There are few values, since each one takes a solve.
CHOICES: Choices = {"dislike_weight": (0.5, [-0.25, 0, 0.5, 1]), "ridge": (200, [50, 200, 800])}


class EASE(LinearModel):
    """EASE (Steck, 2019) on R = R⁺ + w R⁻:  G = (RᵀR + λI)⁻¹,  W_ij = −G_ij / G_jj,  W_jj = 0,  scores = R W."""

    search_users = 4000
    weights: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        ridge: Annotated[Positive | Auto, "λ: the weight of the L2 term"],
        dislike_weight: Annotated[Signed | Auto, "w: what a dislike counts for, where a like counts 1"],
    ) -> None:
        super().__init__(graph, CHOICES, (dislike_weight, ridge))
        remedy = "Keep fewer items with dataset.core, or use model=itemknn or model=best, which need no such matrix."
        require_memory(MATRICES_AT_PEAK * 4 * graph.n_items**2, f"EASE's matrix of {graph.n_items:,}² items", remedy)
        self.register_buffer("weights", torch.empty(graph.n_items, graph.n_items))

    def solve(self, validate: Validate) -> dict[str, float]:
        return self.search(validate, self._fit, idle=() if self.graph.dislike_share else ("dislike_weight",))

    def _fit(self, settings: Point) -> None:
        ratings = self.graph.ratings(dislike_weight=settings["dislike_weight"])
        by_item, step = ratings.T.tocsr(), max(1, CHUNK_CELLS // self.graph.n_items)
        for first in range(0, self.graph.n_items, step):
            block = slice(first, first + step)
            self.weights[block] = torch.from_numpy((by_item[block] @ ratings).toarray())
        self.weights.diagonal().add_(settings["ridge"])
        self.weights.copy_(torch.cholesky_inverse(torch.linalg.cholesky(self.weights)).T)
        self.weights.div_(-self.weights.diagonal()).fill_diagonal_(0)

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        ratings = guests.ratings(dislike_weight=self.settings["dislike_weight"])
        return lambda users: self.graph.matrix(ratings[users.cpu().numpy()]) @ self.weights
