"""The evaluation protocol: who is scored, what is hidden from them, and what counts as a hit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from recsys.data.split import Edges, Split, scramble
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer, popularity_scorer
from recsys.evaluation.metrics import are_among, coverage, per_user_metrics
from recsys.evaluation.ranking import Ranker, Scorer
from recsys.evaluation.warm import has_training_edge, warm_means
from recsys.settings.evaluation import SELECTABLE_METRICS
from recsys.settings.schema import Settings


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    per_user: pl.DataFrame


class Ranked(NamedTuple):
    users: np.ndarray
    lists: np.ndarray  # users × k


def hidden_edges(split: Split, part: str, settings: Settings) -> Edges:
    known = split.train
    if part == "test" and (settings.eval.mask_valid or settings.refit):
        known = known | split.valid
    return known if settings.eval.mask_dislikes else known[known.values >= split.threshold]


def warm_users(split: Split, part: str, settings: Settings) -> np.ndarray:
    """For each user, whether the model that is scored on this part was trained on an edge of theirs."""
    return has_training_edge(split, with_valid=part == "test" and settings.refit)


def scored_edges(split: Split, part: str, settings: Settings) -> Edges:
    """The held-out edges of the users whom `eval.users` admits."""
    held_out = split.parts[part]
    return held_out[warm_users(split, part, settings)[held_out.users]] if settings.eval.users == "warm" else held_out


def scored_users(split: Split, part: str, settings: Settings) -> np.ndarray:
    held_out = scored_edges(split, part, settings)
    return np.unique(held_out.users[held_out.values >= split.threshold])


def require_held_out_likes(split: Split, settings: Settings) -> None:
    for part, name in (("valid", "validation"), ("test", "test")):
        held_out = split.parts[part]
        if not len(users := held_out.users[held_out.values >= split.threshold]):
            raise InputError(
                f"The {name} part of {split.name} has no likes ({len(held_out):,} rows), so nothing can be "
                "measured. Users need several interactions each: give more data, or lower dataset.threshold."
            )
        if not warm_users(split, part, settings)[users].any():
            raise InputError(
                f"No user with a like in the {name} part of {split.name} has a training edge, so all models would "
                "score the same. Use split=random or split=leave_last_out, or check that the parts share their ids."
            )


class Evaluator:
    def __init__(
        self, split: Split, part: str, settings: Settings, device: torch.device, most_users: int | None = None
    ) -> None:
        """Past `most_users`, a fixed sample of the users is scored."""
        held_out = scored_edges(split, part, settings)
        if most_users:
            users = scored_users(split, part, settings)
            held_out = held_out[np.isin(held_out.users, users[scramble(users).argsort()[:most_users]])]
        is_like = held_out.values >= split.threshold
        self.split, self.cutoffs = split, settings.eval.cutoffs
        self.likes, self.dislikes = held_out[is_like], held_out[~is_like]
        self.users, self.n_likes = np.unique(self.likes.users, return_counts=True)
        self.n_dislikes = np.bincount(self.dislikes.users, minlength=split.n_users)[self.users]
        self.is_warm = warm_users(split, part, settings)[self.users]
        self.names = [f"{metric}@{k}" for k in self.cutoffs for metric in SELECTABLE_METRICS]
        self.ranker = Ranker(hidden_edges(split, part, settings), split.n_items, device, settings.eval.batch_size)

    def __call__(self, scorer: Scorer) -> Evaluation:
        return self.evaluate([self.rank(scorer, self.users)])

    def rank(self, scorer: Scorer, users: np.ndarray) -> Ranked:
        return Ranked(users, self.ranker.lists(scorer, users, max(self.cutoffs))[0])

    def evaluate(self, batches: Sequence[Ranked]) -> Evaluation:
        """The metrics of these batches, which hold all or some of `self.users`."""
        users, lists = map(np.concatenate, zip(*batches, strict=True))
        rows = np.searchsorted(self.users, users)
        n_likes, n_dislikes = self.n_likes[rows], self.n_dislikes[rows]
        hits, dislike_hits = (are_among(users, lists, edges) for edges in (self.likes, self.dislikes))
        per_user = per_user_metrics(hits, n_likes, dislike_hits, n_dislikes, self.cutoffs)
        metrics = {name: float(np.nanmean(values)) for name, values in per_user.items() if not np.isnan(values).all()}
        metrics |= {f"coverage@{k}": coverage(lists[:, :k], self.split.n_items) for k in self.cutoffs}
        who = {"user": self.split.user_ids.gather(users), "likes": n_likes, "dislikes": n_dislikes}
        return Evaluation(metrics, pl.DataFrame(who | {"warm": self.is_warm[rows]} | per_user, nan_to_null=True))

    def summary(self, test: Evaluation, scorer: Scorer) -> dict[str, Any]:
        """What `metrics.json` says of the test part: this evaluation of this scorer, and the baseline beside it."""
        popularity = self(popularity_scorer(self.split, self.ranker.device))
        is_cold = scorer.is_cold.cpu().numpy()[self.users] if isinstance(scorer, ColdStartScorer) else []
        return {
            "test": test.metrics,
            "test_warm": warm_means(test.per_user),
            "popularity": popularity.metrics,
            "popularity_warm": warm_means(popularity.per_user),
            "counts": self.counts() | {"users_given_popular_items": int(sum(is_cold))},
        }

    def counts(self) -> dict[str, int]:
        has_edge = np.bincount(self.split.train.items, minlength=self.split.n_items) > 0
        return {
            "users": len(self.users),
            "users_left_out": self.split.n_users - len(self.users),
            "users_without_training_edge": int((~self.is_warm).sum()),
            "likes": len(self.likes),
            "likes_of_items_without_training_edge": int((~has_edge[self.likes.items]).sum()),
        }
