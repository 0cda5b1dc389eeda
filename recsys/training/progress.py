"""How far a run has come: plain values that a checkpoint can hold, and the rule for stopping early."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor


@dataclass
class Progress:
    refitting: bool = False
    epoch: int = 0  # completed in this phase
    done: bool = False  # with this phase
    best_epoch: int = 0
    best_metrics: dict[str, float] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    misses: int = 0  # validations since the last gain
    chosen: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)  # a record for each epoch of the first phase

    def consider(self, metrics: dict[str, float], select: str) -> bool:
        """Count a validation of the current epoch, and say whether it is the best so far."""
        improved = not self.best_metrics or metrics[select] > self.best_metrics[select]
        if improved:
            self.best_epoch, self.best_metrics = self.epoch, metrics
        self.misses = 0 if improved else self.misses + 1
        return improved
