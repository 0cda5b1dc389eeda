"""From a scorer, or from lists made elsewhere, to the metrics of one part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from recsys.data.split import Edges, Split, hash64
from recsys.evaluation import metrics as formulas
from recsys.evaluation.cold_start import ColdStartScorer, popularity_scorer
from recsys.evaluation.metrics import SIGN_AUC, are_among
from recsys.evaluation.own import build_metrics, measure
from recsys.evaluation.protocol import (
    PART_NAMES,
    candidate_edges,
    hidden_edges,
    require_measurable,
    scored_edges,
    scored_users,
    trained_on,
    warm_users,
)
from recsys.evaluation.ranking import Ranker, Scorer
from recsys.evaluation.recency import HALF_LIVES, SEARCH_USERS, recent_scorer
from recsys.evaluation.warm import warm_means
from recsys.graph.perturb import perturbed
from recsys.settings.evaluation import SELECTABLE_METRICS
from recsys.settings.schema import Settings


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    per_user: pl.DataFrame


class Ranked(NamedTuple):
    users: np.ndarray
    lists: np.ndarray  # users × k
    pair_scores: np.ndarray | None  # of these users' `Evaluator.pairs`, user by user; None if they are not known


def require_held_out_likes(split: Split, settings: Settings) -> None:
    """Raises, before training starts, any error that would later stop the evaluation."""
    for part in PART_NAMES:
        require_measurable(split, part, settings)
    build_metrics(settings)


def ranker_for(split: Split, part: str, settings: Settings, device: torch.device) -> Ranker:
    hidden, candidates = hidden_edges(split, part, settings), candidate_edges(split, part, settings)
    return Ranker(hidden, split.n_items, device, settings.eval.batch_size, candidates)


class Evaluator:
    def __init__(
        self, split: Split, part: str, settings: Settings, device: torch.device, most_users: int | None = None
    ) -> None:
        """Past `most_users`, a fixed sample of the users is scored, unless there is a limit on the dislike rate.

        A choice under a limit tends to lie just below it, so one made on a sample would often break it on everybody.
        """
        held_out = scored_edges(split, part, settings)
        if most_users and settings.eval.max_dislike_rate is None:
            users = scored_users(split, part, settings)
            held_out = held_out[np.isin(held_out.users, users[hash64(users).argsort()[:most_users]])]
        is_like = held_out.values >= split.threshold
        self.split, self.settings, self.cutoffs = trained_on(split, part, settings), settings, settings.eval.cutoffs
        self.likes, self.dislikes = held_out[is_like], held_out[~is_like]
        self.users, self.n_likes = np.unique(self.likes.users, return_counts=True)
        self.n_dislikes = np.bincount(self.dislikes.users, minlength=split.n_users)[self.users]
        self.is_warm = warm_users(split, part, settings)[self.users]
        self.names = [f"{metric}@{k}" for k in self.cutoffs for metric in SELECTABLE_METRICS]
        self.ranker = ranker_for(split, part, settings, device)
        self.pairs = _comparable(held_out, self.ranker.hidden, split)
        self.surprisals = formulas.surprisals(self.split)
        self.own_metrics = build_metrics(settings)

    @cached_property
    def observed(self) -> Split:
        """Returns the edges that the model was trained on, which the baselines use too."""
        return perturbed(self.split, self.settings.perturb)

    def __call__(self, scorer: Scorer) -> Evaluation:
        return self.evaluate([self.rank(scorer, self.users)])

    def rank(self, scorer: Scorer, users: np.ndarray) -> Ranked:
        lists, _, pair_scores = self.ranker.lists(scorer, users, max(self.cutoffs), self.pairs)
        return Ranked(users, lists, pair_scores)

    def evaluate(self, batches: Sequence[Ranked]) -> Evaluation:
        """The metrics of these batches, which hold all or some of `self.users`."""
        users, lists = np.concatenate([one.users for one in batches]), np.concatenate([one.lists for one in batches])
        rows = np.searchsorted(self.users, users)
        n_likes, n_dislikes = self.n_likes[rows], self.n_dislikes[rows]
        hits, dislike_hits = (are_among(users, lists, edges) for edges in (self.likes, self.dislikes))
        found = formulas.per_user_metrics(hits, n_likes, dislike_hits, n_dislikes, self.cutoffs)
        found |= formulas.exposure_metrics(lists, self.surprisals, self.cutoffs)
        pair_scores = [one.pair_scores for one in batches if one.pair_scores is not None]
        found[SIGN_AUC] = self._sign_auc(users, np.concatenate(pair_scores) if pair_scores else None)
        for k in self.cutoffs:
            top = {"items": lists[:, :k], "liked": hits[:, :k], "disliked": dislike_hits[:, :k]}
            found |= measure(
                self.own_metrics, self.split, k, users=users, n_likes=n_likes, n_dislikes=n_dislikes, **top
            )
        who = {"user": self.split.user_ids.gather(users), "likes": n_likes, "dislikes": n_dislikes}
        per_user = {name: values for name, values in found.items() if values.ndim}
        table = pl.DataFrame(who | {"warm": self.is_warm[rows]} | per_user, nan_to_null=True)
        return Evaluation(_means(found), table)

    def _sign_auc(self, users: np.ndarray, pair_scores: np.ndarray | None) -> np.ndarray:
        if pair_scores is None:
            return np.full(len(users), np.nan)
        rows, places = formulas.edges_of(self.pairs, users)
        return formulas.sign_auc(
            rows, pair_scores, (self.pairs.values >= self.split.threshold).take(places), len(users)
        )

    def summary(self, test: Evaluation, scorer: Scorer | None = None) -> dict[str, Any]:
        """What `metrics.json` says of the test part: this evaluation of this scorer, and the baselines beside it."""
        observed = self.observed
        popularity = self(popularity_scorer(observed.train, observed, self.ranker.device))
        by_like_rate = self._sign_auc(self.users, formulas.like_rates(observed)[self.pairs.items])
        is_cold = scorer.is_cold.cpu().numpy()[self.users] if isinstance(scorer, ColdStartScorer) else []
        return {
            "test": test.metrics,
            "test_warm": warm_means(test.per_user),
            "popularity": popularity.metrics,
            "popularity_warm": warm_means(popularity.per_user),
            **self._recent_baseline(),
            "like_rate": _means({SIGN_AUC: by_like_rate}),
            "like_rate_warm": _means({SIGN_AUC: by_like_rate[self.is_warm]}),
            "lower_is_better": [name for name, metric in self.own_metrics.items() if metric.lower_is_better],
            "counts": self.counts() | {"users_given_popular_items": int(sum(is_cold))},
        }

    def _recent_popularity(self, half_life: float) -> Evaluation:
        likes = (train := self.observed.train)[train.values >= self.split.threshold]
        assert likes.times is not None
        return self(recent_scorer(likes.items, likes.times, self.split.n_items, half_life, self.ranker.device))

    def _recent_baseline(self) -> dict[str, Any]:
        """Under a split by time: recent popularity, with its half-life chosen on validation."""
        split, settings = self.split.before_refit(), self.settings
        has_likes = (perturbed(split, settings.perturb).train.values >= split.threshold).any()
        if not (split.is_by_time and has_likes and len(scored_users(split, "valid", settings))):
            return {}
        valid = Evaluator(split, "valid", settings, self.ranker.device, SEARCH_USERS)
        half_life = max(HALF_LIVES, key=lambda one: settings.eval.merit(valid._recent_popularity(one).metrics))
        found = self._recent_popularity(half_life)
        return {"recent_popularity": found.metrics, "recent_popularity_warm": warm_means(found.per_user)}

    def counts(self) -> dict[str, int]:
        has_edge = np.bincount(self.observed.train.items, minlength=self.split.n_items) > 0
        return {
            "users": len(self.users),
            "users_left_out": self.split.n_users - len(self.users),
            "users_without_training_edge": int((~self.is_warm).sum()),
            "users_with_both_signs": len(np.unique(self.pairs.users)),
            "likes": len(self.likes),
            "likes_of_items_without_training_edge": int((~has_edge[self.likes.items]).sum()),
        }


def _comparable(held_out: Edges, hidden: Edges, split: Split) -> Edges:
    """The held-out edges that `sign_auc` compares: those that are not hidden, of users who then have both signs."""

    def of_users_with_both(edges: Edges) -> Edges:
        is_like = edges.values >= split.threshold
        likes, dislikes = (np.bincount(edges.users[sign], minlength=split.n_users) for sign in (is_like, ~is_like))
        return edges[((likes > 0) & (dislikes > 0))[edges.users]]

    edges = of_users_with_both(held_out)
    is_hidden = are_among(edges.users, edges.items[:, None], hidden)[:, 0] if len(edges) else np.zeros(0, bool)
    return of_users_with_both(edges[~is_hidden]) if is_hidden.any() else edges


def _means(found: dict[str, np.ndarray]) -> dict[str, float]:
    """Averages each metric over the users who have a value, and drops a metric that nobody has."""
    return {name: float(np.nanmean(values)) for name, values in found.items() if not np.isnan(values).all()}
