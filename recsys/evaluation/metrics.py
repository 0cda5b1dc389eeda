"""Metrics of top-k lists. docs/evaluation.md gives the formulas."""

from collections.abc import Sequence

import numpy as np

from recsys.data.split import Edges, Split, pair_keys

SIGN_AUC = "sign_auc"
PRIOR_RATINGS = 5  # that pull an item's like rate towards the mean


def edges_of(edges: Edges, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These users' edges, user by user: for each, its user's place in `users`, and its own place in `edges`."""
    users = users.astype(edges.users.dtype)  # or NumPy would convert all the edges
    starts = np.searchsorted(edges.users, users)
    counts = np.searchsorted(edges.users, users, side="right") - starts
    rows = np.repeat(np.arange(len(users)), counts)
    return rows, np.arange(len(rows)) + np.repeat(starts - counts.cumsum() + counts, counts)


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


def surprisals(split: Split) -> np.ndarray:
    """For each item, −log₂ of the share of the users who have it in training. An unseen item counts as one user's."""
    return np.log2(split.n_users / np.bincount(split.train.items, minlength=split.n_items).clip(min=1))


def exposure_metrics(lists: np.ndarray, surprisal: np.ndarray, cutoffs: Sequence[int]) -> dict[str, np.ndarray]:
    """Novelty for each user, which is NaN for an empty list; and coverage and Gini of all the lists together."""
    n_items, is_listed = len(surprisal), lists >= 0
    listed_surprisal = np.append(surprisal, 0)[lists]  # an empty place is −1
    places = np.arange(1 - n_items, n_items, 2)
    metrics: dict[str, np.ndarray] = {}
    for k in cutoffs:
        lengths = is_listed[:, :k].sum(axis=1)
        exposure = np.sort(np.bincount(lists[:, :k].ravel() + 1, minlength=n_items + 1)[1:])
        metrics |= {
            f"coverage@{k}": np.array(np.count_nonzero(exposure) / n_items),
            f"novelty@{k}": listed_surprisal[:, :k].sum(axis=1) / np.where(lengths > 0, lengths, np.nan),
            f"gini@{k}": np.array(places @ exposure / (n_items * exposure.sum() or np.nan)),
        }
    return metrics


def sign_auc(rows: np.ndarray, scores: np.ndarray, is_like: np.ndarray, n_rows: int) -> np.ndarray:
    """For each row, the chance that one of its likes outscores one of its dislikes, where a tie counts half.

    The three arrays have an entry for each pair. A row without both signs has NaN.
    """
    # One integer that sorts by row and then score, since sorting values is several times faster than sorting places.
    bits = (scores.astype(np.float32) + np.float32(0)).view(np.int32)  # Adding 0 turns −0 into 0.
    keys = (rows << 32) + (bits ^ (bits >> 31 & 0x7FFFFFFF))
    likes, dislikes = np.sort(keys.compress(is_like)), np.sort(keys.compress(~is_like))
    # Searching for the rarer sign among the other is the quicker way.
    return _wins(likes, dislikes, n_rows) if len(likes) < len(dislikes) else 1 - _wins(dislikes, likes, n_rows)


def _wins(ours: np.ndarray, theirs: np.ndarray, n_rows: int) -> np.ndarray:
    """For each row, the share of the pairs of these sorted keys in which ours is the larger."""
    bounds = (np.arange(n_rows + 1) << 32) - 2**31
    our_starts, their_starts = np.searchsorted(ours, bounds), np.searchsorted(theirs, bounds)
    n_ours, n_pairs = np.diff(our_starts), np.diff(our_starts) * np.diff(their_starts)
    # This counts each smaller key twice and each equal key once. It includes the keys of earlier rows.
    below = np.searchsorted(theirs, ours) + np.searchsorted(theirs, ours, side="right")
    wins = np.diff(np.append(0, below.cumsum())[our_starts]) - 2 * their_starts[:-1] * n_ours
    return wins / np.where(n_pairs > 0, 2 * n_pairs, np.nan)


def like_rates(split: Split) -> np.ndarray:
    """Each item's share of likes among its training edges, pulled towards the mean."""
    is_like = split.train.values >= split.threshold
    likes, edges = (np.bincount(split.train.items, weights, split.n_items) for weights in (is_like, None))
    return (likes + PRIOR_RATINGS * is_like.mean()) / (edges + PRIOR_RATINGS)


def logged_name(name: str) -> str:
    """Returns a metric's name for loggers and callbacks. MLflow does not allow @ in names."""
    return name.replace("@", "_at_")
