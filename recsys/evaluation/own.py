"""Metrics of the user's own, which `eval.metrics` names. docs/evaluation.md has an example."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.settings.classes import checked_arguments, import_class
from recsys.settings.schema import Settings


@dataclass(frozen=True)
class Lists:
    """The scored users' lists at one cut-off. Users and items are places in `split.user_ids` and `split.item_ids`."""

    split: Split
    k: int
    users: np.ndarray  # U
    items: np.ndarray  # U × k, or narrower in a smaller catalogue; −1 where a place is empty
    liked: np.ndarray  # like `items`: whether each is a held-out like of that user
    disliked: np.ndarray  # likewise
    n_likes: np.ndarray  # U: all their held-out likes
    n_dislikes: np.ndarray  # U


class Metric:
    """The arguments of a subclass's constructor are its settings."""

    lower_is_better = False

    def __call__(self, lists: Lists) -> np.ndarray | float:
        """A value for each user, with NaN for those who have none; or one number for all the lists."""
        raise NotImplementedError


def build_metrics(settings: Settings) -> dict[str, Metric]:
    metrics = {}
    for name, own in settings.eval.own_metrics.items():
        kind = import_class(own.target, key := f"eval.metrics.{name}", (Metric,), settings)
        if kind.__call__ is Metric.__call__:
            raise InputError(f"{own.target} computes nothing. Give it a method __call__(self, lists).")
        metrics[name] = kind(**checked_arguments(kind, key, name, own.arguments))
    return metrics


def measure(metrics: Mapping[str, Metric], split: Split, k: int, **arrays: np.ndarray) -> dict[str, np.ndarray]:
    """Returns the values by `name@k`. Each metric gets its own copy of `Lists`, so it cannot affect another."""
    found = {}
    for name, metric in metrics.items():
        result: Any = metric(Lists(split, k, **{field: array.copy() for field, array in arrays.items()}))
        values, n_users = np.asarray(result), len(arrays["users"])
        if values.dtype.kind not in "biuf" or values.shape not in ((), (n_users,)) or np.isinf(values).any():
            raise InputError(
                f"The metric {name} must give one finite number, or one for each of the {n_users:,} users, "
                f"and gave {values.dtype} of shape {values.shape}. NaN stands for a user who has no value."
            )
        found[f"{name}@{k}"] = values.astype(np.float64)
    return found
