"""Closed forms whose scores are linear in a user's history."""

import numpy as np
import torch
from torch import Tensor

from recsys.data.split import Edges
from recsys.evaluation.ranking import USERS_AT_A_TIME, Scorer
from recsys.graph.signed import SignedGraph
from recsys.models.search import SelfTuningModel


class LinearModel(SelfTuningModel):
    """s_u = r_u W. With `scorer_for` alone, it serves newcomers, explains its scores and finds similar items."""

    signed = True

    def scorer(self) -> Scorer:
        return self.scorer_for(self.graph)

    def linear_part(self, guests: SignedGraph) -> Scorer:
        """r_u W alone, where `scorer_for` does more with it."""
        return self.scorer_for(guests)

    def _one_user_for_each(self, items: np.ndarray, liked: np.ndarray) -> Scorer:
        edges = Edges(np.arange(len(items), dtype=np.int32), items, liked * 1.0)
        return self.linear_part(SignedGraph(edges, len(items), self.graph.n_items).to(self.graph.users.device))

    def contributions(self, user: int, item: int) -> Tensor:
        graph, own = self.graph, self.graph.users == user
        scorer = self._one_user_for_each(graph.items[own].cpu().numpy(), graph.liked[own].cpu().numpy())
        edges = torch.arange(int(own.sum()), device=own.device)
        if not len(edges):
            return graph.values[own]
        return torch.cat([scorer(some)[:, item].clone() for some in edges.split(USERS_AT_A_TIME)])

    def similarities(self, item: int) -> Tensor:
        """The item's row of W: what a like of it adds to each score."""
        return self._one_user_for_each(np.array([item]), np.ones(1))(self.graph.users.new_zeros(1))[0]
