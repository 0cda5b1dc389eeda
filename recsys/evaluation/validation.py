"""Lets a closed form choose its settings on validation. It returns scores, and never the held-out edges."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from recsys.evaluation.cold_start import ColdStartScorer
from recsys.evaluation.evaluator import Evaluator, Ranked
from recsys.evaluation.ranking import NO_ITEM, Scorer, top_k

MOST_LOSS = 0.01  # of the validation score. On few users, the noise alone would excuse a much worse setting


class Trial(NamedTuple):
    merit: float  # the higher, the better; negative past `eval.max_dislike_rate`
    per_user: np.ndarray  # `eval.select`
    dislikes: np.ndarray  # the dislike rate of each user who has a held-out dislike

    @property
    def dislike_rate(self) -> float:
        return float(self.dislikes.mean()) if len(self.dislikes) else 0.0

    def ties_with(self, best: "Trial") -> bool:
        return self.merit >= best.merit - min(_noise(best.per_user - self.per_user), MOST_LOSS * max(0, best.merit))

    def has_fewer_dislikes_than(self, other: "Trial") -> bool:
        """Checks whether it has fewer dislikes by more than two standard errors."""
        return self.dislike_rate < other.dislike_rate - _noise(other.dislikes - self.dislikes)


def _noise(differences: np.ndarray) -> float:
    """Returns two standard errors of the mean."""
    return 2 * float(differences.std()) / math.sqrt(len(differences)) if len(differences) else 0.0


class Validation:
    """Called with a scorer, it gives the validation score. `with_cold_start` makes of it the scorer that ranks."""

    def __init__(self, evaluator: Evaluator, with_cold_start: Callable[[Scorer], Scorer]) -> None:
        self._evaluator, self._with_cold_start = evaluator, with_cold_start

    def __call__(self, scorer: Scorer) -> float:
        return self._evaluator.settings.eval.merit(self._evaluator(self._with_cold_start(scorer)).metrics)

    def shortlist(self, scorer: Scorer, spare: int) -> "Shortlist":
        """Lists each user's best items under this scorer, with spare places past the largest cut-off."""
        return Shortlist(self._evaluator, self._with_cold_start(scorer), spare)


class Shortlist:
    """`users` (U) and their `items` (U × C). Trying settings on these alone saves ranking the catalogue for each.

    The metrics are exact for the scorer that made the list, and approximate for similar scorers.
    """

    def __init__(self, evaluator: Evaluator, scorer: Scorer, spare: int) -> None:
        self._evaluator, self._k, device = evaluator, max(evaluator.cutoffs), evaluator.ranker.device
        self.limit = evaluator.settings.eval.max_dislike_rate
        items, scores, _ = evaluator.ranker.lists(scorer, evaluator.users, self._k + spare)
        self.users = torch.from_numpy(evaluator.users).long().to(device)
        listed, self._scores = torch.from_numpy(items).long().to(device), torch.from_numpy(scores).to(device)
        self.items, self._is_kept = listed.clamp(min=0), listed == NO_ITEM  # such a place keeps its −∞
        if isinstance(scorer, ColdStartScorer):  # and a cold user keeps the most liked items
            self._is_kept |= scorer.is_cold[self.users, None]

    def own_trial(self) -> Trial:
        """Returns the trial of the scorer that made this shortlist."""
        return self(self._scores)

    def __call__(self, scores: Tensor) -> Trial:
        """Of U × C scores."""
        evaluator, in_order = self._evaluator, torch.arange(scores.shape[1], device=scores.device)
        places, _ = top_k(torch.where(self._is_kept, self._scores, scores), self._k, in_order)
        lists = self.items.gather(1, places.clamp(min=0)).masked_fill_(places == NO_ITEM, NO_ITEM)
        found, rules = evaluator.evaluate([Ranked(evaluator.users, lists.cpu().numpy(), None)]), evaluator.settings.eval
        per_user, dislikes = (found.per_user[name].drop_nulls().to_numpy() for name in (rules.select, rules.limited))
        return Trial(rules.merit(found.metrics), per_user, dislikes)
