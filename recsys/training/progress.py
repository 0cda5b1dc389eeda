"""How far a run has come, in plain values that a checkpoint can hold, and what it ends with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from torch import Tensor

from recsys.models.base import Recommender


@dataclass
class Progress:
    refitting: bool = False
    epoch: int = 0  # completed in this phase
    done: bool = False  # with this phase
    best_epoch: int = 0
    best_metrics: dict[str, float] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)  # a record for each epoch of the first phase

    def consider(self, metrics: dict[str, float], merit: Callable[[dict[str, float]], float]) -> bool:
        """Count a validation of the current epoch, and say whether it is the best so far."""
        improved = not self.best_metrics or merit(metrics) > merit(self.best_metrics)
        if improved:
            self.best_epoch, self.best_metrics = self.epoch, metrics
        return improved


Observer = Callable[[Progress], None]


@dataclass(frozen=True)
class Outcome:
    model: Recommender  # with its best weights, ready to score
    metrics: dict[str, Any]  # the content of metrics.json
    per_user: pl.DataFrame
    history: list[dict[str, float]]
