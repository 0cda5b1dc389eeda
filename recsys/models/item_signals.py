"""Signals about items that need no user history: the probability of a like, and recent popularity."""

from typing import NamedTuple

import torch
from torch import Tensor

from recsys.evaluation.metrics import PRIOR_RATINGS
from recsys.evaluation.recency import log_recent_counts
from recsys.graph.signed import SignedGraph

SWEEPS = 8
LEAST_CHANCE = 0.01  # the biases' sum may fall below 0
PRIOR_LIKES = 10  # that pull an item's trend towards 1


class LikeChance:
    """P(like) = the mean + an item's bias + a user's bias, fitted by least squares and pulled towards 0 by five edges.

    Without users' biases it is the item's like rate.
    """

    def __init__(self, graph: SignedGraph, user_bias: bool) -> None:
        self.user_bias, liked, mean = user_bias, graph.liked.to(torch.get_default_dtype()), 1 - graph.dislike_share
        of_users = liked.new_zeros(graph.n_users)
        for _ in range(SWEEPS if user_bias else 1):
            self.of_items = mean + _shrunken_means(graph.items, liked - mean - of_users[graph.users], graph.n_items)
            of_users = self.of_users(graph)

    def of_users(self, graph: SignedGraph) -> Tensor:
        """The biases of any graph's users, given the items'."""
        surprises = graph.liked.to(self.of_items.dtype) - self.of_items[graph.items]
        return _shrunken_means(graph.users, surprises * self.user_bias, graph.n_users)

    def __call__(self, biases: Tensor, items: Tensor | slice | int, like: Tensor | None = None) -> Tensor:
        """Users × items, for users of these biases. It is laid out `like` a tensor that it is to multiply."""
        sums = torch.add(biases[:, None], self.of_items[items], out=None if like is None else torch.empty_like(like))
        return sums.clamp_(LEAST_CHANCE * self.user_bias, 1)


def _shrunken_means(groups: Tensor, values: Tensor, count: int) -> Tensor:
    return values.new_zeros(count).index_add_(0, groups, values) / (groups.bincount(minlength=count) + PRIOR_RATINGS)


class Current(NamedTuple):
    likes: Tensor  # each item's recent ones, as a share of the most that any has
    trend: Tensor  # how many times its usual share of the likes it has now


def current_likes(graph: SignedGraph, half_life: float | None) -> Current:
    """Without a half-life all likes are recent, and the trend is 1."""
    recent = likes = graph.item_degrees("likes").to(torch.get_default_dtype())
    if half_life is not None:
        assert graph.times is not None
        items, times = (column[graph.liked].cpu().numpy() for column in (graph.items, graph.times))
        recent = torch.from_numpy(log_recent_counts(items, times, graph.n_items, half_life)).to(likes).exp2()
    trend = (recent * (likes.sum() / recent.sum()) + PRIOR_LIKES) / (likes + PRIOR_LIKES)
    return Current(recent / recent.max(), trend)
