from typing import Annotated

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from recsys.evaluation.ranking import CHUNK_CELLS, Scorer, tie_order, top_k
from recsys.graph.signed import SignedGraph
from recsys.models.base import Validate
from recsys.models.linear import LinearModel
from recsys.models.search import Choices, Point
from recsys.settings.kinds import Auto, Count, Signed, Weight

CHOICES: Choices = {"dislike_weight": (0.5, [-0.25, 0, 0.5, 1]), "shrink": (30, [30, 1000])}


class ItemKNN(LinearModel):
    """Item neighbourhoods on R = R⁺ + w R⁻. Each item keeps its nearest neighbours, and the scores are R W.

    W_ij = ⟨r_i, r_j⟩ / (‖r_i‖ ‖r_j‖ + shrink),  W_jj = 0
    """

    search_users = 4000
    nearest: Tensor
    similarity: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        neighbours: Annotated[Count, "how many neighbours each item keeps"],
        shrink: Annotated[Weight | Auto, "added to the cosine's denominator, against rare pairs"],
        dislike_weight: Annotated[Signed | Auto, "w: what a dislike counts for, where a like counts 1"],
    ) -> None:
        super().__init__(graph, CHOICES, (dislike_weight, shrink))
        shape = (graph.n_items, min(neighbours, graph.n_items))
        self.register_buffer("nearest", torch.zeros(shape, dtype=torch.int32))
        self.register_buffer("similarity", torch.zeros(shape))

    def solve(self, validate: Validate) -> dict[str, float]:
        return self.search(validate, self._fit, idle=() if self.graph.dislike_share else ("dislike_weight",))

    def _fit(self, settings: Point) -> None:
        ratings = self.graph.ratings(dislike_weight=settings["dislike_weight"])
        by_item, n_items = ratings.T.tocsr(), self.graph.n_items
        norms, ties = np.sqrt(by_item.power(2).sum(axis=1)), tie_order(n_items)
        step = max(1, CHUNK_CELLS // n_items)
        for first in range(0, n_items, step):
            block = slice(first, first + step)
            pairs = (by_item[block] @ ratings).tocoo()
            cosines = pairs.data / (norms[first + pairs.row] * norms[pairs.col] + settings["shrink"] + 1e-6)
            scores = np.full(pairs.shape, -np.inf, dtype=np.float32)  # items with no common user are no neighbours
            scores[pairs.row, pairs.col] = np.where(first + pairs.row == pairs.col, -np.inf, cosines)
            nearest, similarity = top_k(torch.from_numpy(scores), self.nearest.shape[1], ties)
            self.nearest[block], self.similarity[block] = nearest.clamp(min=0), similarity.nan_to_num(neginf=0)

    def count_parameters(self) -> int:
        return int(self.similarity.count_nonzero())  # an item with few neighbours leaves places empty

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        ratings = guests.ratings(dislike_weight=self.settings["dislike_weight"])
        n_items, width = self.nearest.shape
        arrays = (self.similarity.cpu().flatten(), self.nearest.cpu().flatten(), np.arange(n_items + 1) * width)
        weights = scipy.sparse.csr_array(arrays, shape=(n_items, n_items)).T.tocsr()
        weights.eliminate_zeros()
        return lambda users: torch.from_numpy((ratings[users.cpu().numpy()] @ weights).toarray()).to(users.device)
