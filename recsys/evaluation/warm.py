"""Warm users, who have a training edge, and what is said of the others. It imports no torch, so reports can use it."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from recsys.data.split import Split
from recsys.settings.schema import Settings

MANY_COLD_USERS = 0.05  # above this share of the scored users, the warm users' figures are shown too


def has_training_edge(split: Split, with_valid: bool) -> np.ndarray:
    """Returns a flag for each user. `with_valid` also counts the validation rows, which a refit trains on."""
    users = np.concatenate([split.train.users, split.valid.users]) if with_valid else split.train.users
    return np.bincount(users, minlength=split.n_users) > 0


def warm_means(per_user: pl.DataFrame) -> dict[str, float]:
    """The mean of each metric over the warm users."""
    means = per_user.filter("warm").drop("user", "likes", "dislikes", "warm").mean().row(0, named=True)
    return {name: value for name, value in means.items() if value is not None}


def has_many_cold_users(counts: Mapping[str, int]) -> bool:
    return MANY_COLD_USERS * counts["users"] < counts["users_without_training_edge"] < counts["users"]


def gets_popular_items(counts: Mapping[str, int], settings: Settings) -> bool:
    """Checks whether a run gave cold users the most liked items, and did not let the model rank for them."""
    return settings.eval.cold_users == "popular" and counts.get("users_given_popular_items") != 0


def describe_cold_users(counts: Mapping[str, int], get_popular_items: bool) -> str:
    """How many of the scored users have no training edge, and how they were ranked."""
    cold, users = counts["users_without_training_edge"], counts["users"]
    if not cold:
        return f"All {users:,} scored users have a training edge."
    lists = "get the most liked items" if get_popular_items else "were ranked by a model that has no data on them"
    return f"{cold:,} of the {users:,} scored users ({cold / users:.1%}) have no training edge, and {lists}."
