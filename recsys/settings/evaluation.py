"""The settings of the evaluation protocol, and of the changes to the training edges that test robustness."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from recsys.settings.kinds import Count, Fraction, Section, Seed, Switch, Weight

MAX_CUTOFF = 1000
MOST_NOISE = 10  # times the training edges
SELECTABLE_METRICS = ("precision", "recall", "ndcg", "hit_rate", "mrr")


class OwnMetric(Section):
    """A subclass of recsys.evaluation.own.Metric. Every further key is an argument of its constructor."""

    model_config = ConfigDict(extra="allow")

    target: str = Field(alias="_target_")


class EvalSettings(Section):
    k: Annotated[list[Annotated[Count, Field(le=MAX_CUTOFF)]], Field(min_length=1)]
    select: str
    max_dislike_rate: Fraction | None
    every: Count
    patience: Count
    candidates: Literal["catalogue", "rated"]
    mask_valid: Switch
    mask_dislikes: Switch
    users: Literal["all", "warm"]
    cold_users: Literal["popular", "model"]
    batch_size: Count | None
    metrics: dict[str, OwnMetric | None]  # by name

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

    @property
    def cutoffs(self) -> list[int]:
        return sorted({*self.k, int(self.select.partition("@")[2])})

    def merit(self, metrics: Mapping[str, float]) -> float:
        """What epochs, trials and settings are chosen by: the higher, the better."""
        return metrics[self.select]

    def protocol(self, refit: bool) -> dict[str, Any]:
        """What runs must share to stand in one column. A rule that stored runs lack is left out where they obey it."""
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
        return (self.keep, self.flip, self.noise) != (1, 0, 0)
