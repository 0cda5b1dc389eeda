"""Gives the most liked items to cold users, who are those that a model has no training data for."""

import numpy as np
import torch
from torch import Tensor

from recsys.data.split import Edges, Split
from recsys.evaluation.ranking import Scorer
from recsys.graph.signed import SignedGraph


def popularity_scorer(edges: Edges, split: Split, device: torch.device) -> Scorer:
    """Scores each item by its likes among these edges, whatever graph a model makes of them."""
    likes = np.bincount(edges.items[edges.values >= split.threshold], minlength=split.n_items)
    counts = torch.tensor(likes, dtype=torch.float32, device=device)
    return lambda users: counts.repeat(len(users), 1)


class ColdStartScorer:
    """A model's scorer, with popularity in the place of the scores that say nothing about their user.

    Those are the scores of users who are not `known` (n_users, bool), and of users without a like whose scores are
    all equal, as under a linear model in which dislikes weigh nothing. `is_cold` marks them as they are scored.
    """

    def __init__(self, scorer: Scorer, known: Tensor, graph: SignedGraph, split: Split) -> None:
        self.scorer, self.is_cold = scorer, ~known
        self.popularity = popularity_scorer(graph.observed, split, known.device)
        self.has_like = torch.zeros_like(known).index_fill_(0, graph.users[graph.liked], True)

    def __call__(self, users: Tensor) -> Tensor:
        scores = self.scorer(users)
        if len(rows := (~self.has_like[users] & ~self.is_cold[users]).nonzero()[:, 0]):
            lowest, highest = scores[rows].aminmax(dim=1)
            self.is_cold[users[rows]] = highest - lowest == 0  # never true of NaN or ∞, which stay errors
        if len(rows := self.is_cold[users].nonzero()[:, 0]):
            scores[rows] = self.popularity(users[rows]).to(scores.dtype)
        return scores
