"""The settings of the evaluation protocol, and of the changes to the training edges that test robustness."""

import re
from bisect import bisect
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from recsys.settings.kinds import Count, Fraction, Section, Seed, Switch, Weight

MAX_CUTOFF = 1000
PAST_LIMIT = "past the limit"
CLEAN_LEVELS = {"keep": 1.0, "flip": 0.0, "noise": 0.0}  # of `perturb`
MOST_NOISE = 10  # times the training edges
SELECTABLE_METRICS = ("precision", "recall", "ndcg", "hit_rate", "mrr")
METRICS_AT_K = (*SELECTABLE_METRICS, "dislike_rate", "coverage", "novelty", "gini")


class OwnMetric(Section):
    """A subclass of recsys.evaluation.own.Metric. Every further key is an argument of its constructor."""

    model_config = ConfigDict(extra="allow")

    target: str = Field(alias="_target_")

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class EvalSettings(Section):
    k: Annotated[list[Annotated[Count, Field(le=MAX_CUTOFF)]], Field(min_length=1)]
    select: str
    max_dislike_rate: Fraction | None
    every: Count | Literal["auto"]
    sample: Count | None = None
    patience: Count
    candidates: Literal["catalogue", "rated"]
    mask_valid: Switch
    mask_dislikes: Switch
    users: Literal["all", "warm"]
    cold_users: Literal["popular", "model"]
    batch_size: Count | None
    metrics: dict[str, OwnMetric | None]  # by name; null takes one out

    @field_validator("k", mode="before")
    @classmethod
    def _one_cutoff_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("select")
    @classmethod
    def _names_a_metric(cls, value: str) -> str:
        metric, _, cutoff = value.lower().partition("@")
        if metric not in SELECTABLE_METRICS or not cutoff.isdecimal() or not 1 <= int(cutoff) <= MAX_CUTOFF:
            choices = ", ".join(SELECTABLE_METRICS)
            raise ValueError(f"must be a validation metric and a cut-off, such as ndcg@20; the metrics are {choices}")
        return f"{metric}@{int(cutoff)}"

    @field_validator("metrics")
    @classmethod
    def _has_names_of_its_own(cls, metrics: dict[str, Any]) -> dict[str, Any]:
        for name in metrics:
            if name.lower() in (*METRICS_AT_K, "sign_auc") or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                raise ValueError(f"eval.metrics.{name} needs another name: letters, digits and _, and none of ours")
        return metrics

    @property
    def own_metrics(self) -> dict[str, OwnMetric]:
        return {name: metric for name, metric in self.metrics.items() if metric}

    @property
    def cutoffs(self) -> list[int]:
        return sorted({*self.k, int(self.select.partition("@")[2])})

    @property
    def limited(self) -> str:
        """The metric that `max_dislike_rate` limits."""
        return f"dislike_rate@{self.select.partition('@')[2]}"

    def _excess(self, metrics: Mapping[str, float]) -> float:
        return 0 if self.max_dislike_rate is None else max(0, metrics.get(self.limited, 0) - self.max_dislike_rate)

    def gap(self, epoch: int) -> int:
        """The epochs between two validations, around that epoch. `auto` widens it, so that they stay a small share."""
        return 2 ** bisect([4, 12, 48, 192], epoch) if self.every == "auto" else self.every

    def merit(self, metrics: Mapping[str, float]) -> float:
        """Returns the score by which epochs, trials and settings are chosen. Higher is better.

        Within the limit on dislikes, it is the metric of `select`. Past the limit, it is minus the excess, which
        ranks below every score within the limit and leads a search back towards it.
        """
        return -excess if (excess := self._excess(metrics)) else metrics[self.select]

    def in_words(self, metrics: Mapping[str, float]) -> str:
        """The validation metrics by which choices are made."""
        words = f"valid {self.select} {metrics[self.select]:.4f}"
        if self.max_dislike_rate is None:
            return words
        return f"{words}, {self.limited} {metrics[self.limited]:.4f}" + f" ({PAST_LIMIT})" * bool(self._excess(metrics))

    def unmet_limit(self, metrics: Mapping[str, float]) -> str | None:
        """What to say if the validation metrics of what was chosen break the limit on dislikes."""
        if not self._excess(metrics):
            return None
        return (
            f"eval.max_dislike_rate={self.max_dislike_rate:g} is not met: the closest that was tried has a validation "
            f"{self.limited} of {metrics[self.limited]:.4f}. Raise the limit, or try other settings."
        )

    def protocol(self, refit: bool) -> dict[str, Any]:
        """Returns what runs must share to be compared. A rule at its format-1 value is omitted, to keep hashes."""
        rules = self.model_dump(include={"mask_valid", "mask_dislikes", "users", "cold_users"})
        later = {} if self.candidates == "catalogue" else {"candidates": self.candidates}
        # A change to the formula of a metric must raise its version here.
        return {"metrics": 2, "refit": refit, **rules, **later}

    def protocol_in_words(self, refit: bool) -> str:
        ranking = "full ranking" if self.candidates == "catalogue" else "only each user's held-out items ranked"
        hidden = "training items of both signs" if self.mask_dislikes else "training likes"
        validation = f"validation items {'hidden' if self.mask_valid else 'left in'} at test"
        rules = [ranking, f"{hidden} hidden", "refitted on train plus validation" if refit else validation]
        return "; ".join(rules + ["only users with a training edge scored"] * (self.users == "warm"))


class PerturbSettings(Section):
    keep: Annotated[Fraction, Field(gt=0)]
    flip: Fraction
    noise: Annotated[Weight, Field(le=MOST_NOISE)]
    seed: Seed

    @property
    def is_active(self) -> bool:
        return bool(self.in_words())

    def in_words(self) -> str:
        """The levels that change something."""
        levels = {key: getattr(self, key) for key in CLEAN_LEVELS}
        return " ".join(f"perturb.{key}={x:g}" for key, x in levels.items() if x != CLEAN_LEVELS[key])
