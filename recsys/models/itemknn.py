from typing import Annotated

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from recsys.evaluation.ranking import Scorer
from recsys.graph.signed import SignedGraph
from recsys.models.base import Validate
from recsys.models.linear import LinearModel
from recsys.models.neighbours import nearest_items
from recsys.models.search import Choices, Point
from recsys.settings.kinds import Auto, Count, Signed, Weight

SMALL_CATALOGUE = 10_000  # items, up to which the longest lists of neighbours are cheap enough to try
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
        neighbours: Annotated[Count | Auto, "how many neighbours each item keeps"],
        shrink: Annotated[Weight | Auto, "added to the cosine's denominator, against rare pairs"],
        dislike_weight: Annotated[Signed | Auto, "w: what a dislike counts for, where a like counts 1"],
    ) -> None:
        counts = [100, 500] + [2000] * (graph.n_items <= SMALL_CATALOGUE)
        super().__init__(graph, {**CHOICES, "neighbours": (500, counts)}, (dislike_weight, shrink, neighbours))
        self._make_room(1)
        self.register_load_state_dict_pre_hook(
            lambda model, state, prefix, *_: model._make_room(state[f"{prefix}nearest"].shape[1])
        )

    def _make_room(self, neighbours: int) -> None:
        shape, device = (self.graph.n_items, min(neighbours, self.graph.n_items)), self.graph.users.device
        self.register_buffer("nearest", torch.zeros(shape, dtype=torch.int32, device=device))
        self.register_buffer("similarity", torch.zeros(shape, device=device))

    def solve(self, validate: Validate) -> dict[str, float]:
        return self.search(validate, self._fit, idle=() if self.graph.dislike_share else ("dislike_weight",))

    def _fit(self, settings: Point) -> None:
        ratings = self.graph.ratings(dislike_weight=settings["dislike_weight"])
        self._make_room(neighbours := int(settings["neighbours"]))
        for block, nearest, similarity in nearest_items(ratings, neighbours, settings["shrink"]):
            places = block, slice(nearest.shape[1])
            self.nearest[places], self.similarity[places] = nearest.clamp(min=0), similarity.nan_to_num(neginf=0)

    def count_parameters(self) -> int:
        return int(self.similarity.count_nonzero())  # an item with few neighbours leaves places empty

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        ratings = guests.ratings(dislike_weight=self.settings["dislike_weight"])
        n_items, width = self.nearest.shape
        arrays = (self.similarity.cpu().flatten(), self.nearest.cpu().flatten(), np.arange(n_items + 1) * width)
        weights = scipy.sparse.csr_array(arrays, shape=(n_items, n_items)).T.tocsr()
        weights.eliminate_zeros()
        return lambda users: torch.from_numpy((ratings[users.cpu().numpy()] @ weights).toarray()).to(users.device)
