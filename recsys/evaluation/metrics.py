"""Metrics of top-k lists. docs/evaluation.md gives the formulas."""

from collections.abc import Sequence

import numpy as np

from recsys.data.split import Edges, pair_keys


def are_among(users: np.ndarray, lists: np.ndarray, edges: Edges) -> np.ndarray:
    """For each place of each user's list, whether that pair is one of the edges. Padding never is."""
    known = np.append(edges.keys, np.iinfo(np.int64).max)
    keys = pair_keys(users[:, None], lists)
    return (known[np.searchsorted(known, keys)] == keys) & (lists >= 0)


def per_user_metrics(
    hits: np.ndarray, n_likes: np.ndarray, dislike_hits: np.ndarray, n_dislikes: np.ndarray, cutoffs: Sequence[int]
) -> dict[str, np.ndarray]:
    """One value a user. The dislike rate is NaN for a user with no held-out dislike."""
    discounts = 1 / np.log2(np.arange(max(cutoffs)) + 2)
    ideal = discounts.cumsum()
    first_hit = hits.argmax(axis=1) + 1
    metrics: dict[str, np.ndarray] = {}
    for k in cutoffs:
        top = hits[:, :k]
        found = top.sum(axis=1)
        metrics |= {
            f"precision@{k}": found / k,
            f"recall@{k}": found / n_likes,
            f"ndcg@{k}": (top * discounts[: top.shape[1]]).sum(axis=1) / ideal[np.minimum(n_likes, k) - 1],
            f"hit_rate@{k}": (found > 0) * 1.0,
            f"mrr@{k}": (found > 0) / first_hit,
            f"dislike_rate@{k}": dislike_hits[:, :k].sum(axis=1) / np.where(n_dislikes > 0, n_dislikes, np.nan),
        }
    return metrics


def coverage(lists: np.ndarray, n_items: int) -> float:
    return int(np.count_nonzero(np.bincount(lists[lists >= 0]))) / n_items


def logged_name(name: str) -> str:
    """As loggers and callbacks know a metric. MLflow allows no @."""
    return name.replace("@", "_at_")
