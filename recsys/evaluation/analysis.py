"""Where a model ranks held-out likes and dislikes, and to which items and users its recall is owed."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from recsys.data.split import Split
from recsys.evaluation.metrics import are_among
from recsys.evaluation.ranking import Ranker, Scorer, top_k

POPULARITY_GROUPS = 10
ACTIVITY_GROUPS = 5


@dataclass(frozen=True)
class Analysis:
    ranks: dict[str, np.ndarray]  # of held-out "likes" and "dislikes", from 1, among the items that are not hidden
    shares_within: dict[str, np.ndarray]  # of those and of "unseen" items, at each rank from 1 or better
    recall_by_popularity: np.ndarray  # from the rarest items; the parts add up to the recall
    recall_by_activity: dict[str, float]  # by the range of the users' training rows
    n_items: int

    def mean_rank(self, kind: str) -> float:
        """Returns the mean rank as a share of the catalogue."""
        return float(self.ranks[kind].mean()) / self.n_items if len(self.ranks[kind]) else math.nan

    def mean_reciprocal_rank(self, kind: str) -> float:
        return float((1 / self.ranks[kind]).mean()) if len(self.ranks[kind]) else math.nan


def ranks_of(scores: Tensor, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The rank of each (row, item), for ascending rows. Ties share their mean rank, and a hidden item has NaN."""
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    wanted = scores.new_zeros(len(scores), places.max() + 1)
    wanted[rows, places] = scores[rows, items]
    ordered = torch.from_numpy(
        np.sort(scores.contiguous().numpy(), axis=1)
    )  # NumPy's sort is several times faster than torch's
    below, not_above = (torch.searchsorted(ordered, wanted, right=side)[rows, places] for side in (False, True))
    ranks = scores.shape[1] - (below + not_above - 1).numpy() / 2
    return np.where(wanted[rows, places] > -math.inf, ranks, np.nan)


def popularity_groups(degrees: np.ndarray) -> np.ndarray:
    """Each item's group, from the rarest, such that the groups have equal numbers of interactions."""
    order = np.argsort(degrees, kind="stable")
    groups = np.empty(len(degrees), dtype=np.int64)
    groups[order] = (degrees[order].cumsum() - degrees[order] / 2) * POPULARITY_GROUPS // degrees.sum()
    return groups


def analyse(scorer: Scorer, ranker: Ranker, split: Split, k: int) -> Analysis:
    test, n_items = split.test, split.n_items
    users, all_ranks, all_lists = np.unique(test.users), [], []
    for some, scores in ranker.chunks(scorer, users):
        edges = slice(np.searchsorted(test.users, some[0]), np.searchsorted(test.users, some[-1], side="right"))
        all_ranks.append(
            ranks_of(scores.cpu(), np.searchsorted(some, test.users[edges]), test.items[edges].astype(int))
        )
        all_lists.append(top_k(scores, k, ranker.ties)[0].cpu().numpy())
    candidates = ranker.n_candidates(users)
    rank, lists, is_like = np.concatenate(all_ranks), np.concatenate(all_lists), test.values >= split.threshold
    ranks = {kind: rank[chosen & ~np.isnan(rank)] for kind, chosen in (("likes", is_like), ("dislikes", ~is_like))}

    counts = {kind: np.bincount(found.astype(int) - 1, minlength=n_items) for kind, found in ranks.items()}
    occupied = np.bincount(candidates, minlength=n_items + 1)[::-1].cumsum()[::-1][1:]  # users with an item at a rank
    counts["unseen"] = (occupied - counts["likes"] - counts["dislikes"]).clip(min=0)
    shares = {kind: count.cumsum() / count.sum() for kind, count in counts.items() if count.any()}

    n_likes = np.bincount(test.users[is_like], minlength=split.n_users)[users]
    users, lists, n_likes = users[n_likes > 0], lists[n_likes > 0], n_likes[n_likes > 0]
    credit = are_among(users, lists, test[is_like]) / n_likes[:, None]
    groups = popularity_groups(np.bincount(split.train.items, minlength=n_items))
    by_popularity = np.bincount(groups[lists].ravel(), credit.ravel(), POPULARITY_GROUPS) / len(users)
    activity = np.bincount(split.train.users, minlength=split.n_users)[users]
    group = np.searchsorted(np.quantile(activity, np.arange(1, ACTIVITY_GROUPS) / ACTIVITY_GROUPS), activity)
    by_activity = {
        f"{activity[members].min()}–{activity[members].max()}": float(credit[members].sum(axis=1).mean())
        for members in (group == number for number in np.unique(group))
    }
    return Analysis(ranks, shares, by_popularity, by_activity, n_items)
