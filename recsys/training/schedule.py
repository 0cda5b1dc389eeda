"""The learning rate of each epoch."""

import math
from dataclasses import dataclass, field

from recsys.settings.schema import OptimSettings

# Validation has levelled off when the last third of the epochs, and at least so many, gained less than this share.
LEAST_GAIN, LEAST_WINDOW = 0.03, 6
COOLING_SHARE, LEAST_COOLING = 1 / 3, 4  # of the epochs before it
NEW_RISE = 0.08  # more than a falling rate gains: the score had only paused, as it does at the level of popularity


@dataclass
class Schedule:
    """`plateau` keeps the rate until validation levels off, and then lowers it evenly to 0, which ends training.

    Its spans are shares of the epochs so far, so that it suits data that needs ten epochs and data that needs hundreds.
    It depends on `scores` alone, so a resumed run and a refit have the same rates.
    """

    settings: OptimSettings
    scores: dict[int, float] = field(default_factory=dict)  # on validation, by the number of epochs done

    def _best(self, epochs: int) -> float:
        return max((score for done, score in self.scores.items() if done <= epochs), default=math.nan)

    def _has_gained(self, share: float, since: int, now: int) -> bool:
        before = self._best(since)
        return math.isnan(before) or self._best(now) > before + share * abs(before)

    def cooling(self, epochs: int) -> range | None:
        """The epochs in which the rate falls, counted from 0, as it stood after so many."""
        falling, settings = None, self.settings
        validated = self.scores if settings.schedule == "plateau" else {}
        for now in (done for done in validated if settings.least_epochs <= done <= epochs):
            if falling and self._has_gained(NEW_RISE, falling.start, now):
                falling = None
            elif not falling and not self._has_gained(LEAST_GAIN, now - max(LEAST_WINDOW, now // 3), now):
                falling = range(now, now + max(LEAST_COOLING, math.ceil(COOLING_SHARE * now)))
        return falling

    def is_over(self, epochs: int) -> bool:
        return (falling := self.cooling(epochs)) is not None and epochs >= falling.stop

    def factor(self, epoch: int, max_epochs: int) -> float:
        """What multiplies `optim.lr` in an epoch, counted from 0. Lightning asks before it validates the one before."""
        settings = self.settings
        falling = range(max_epochs) if settings.schedule == "linear" else self.cooling(epoch - 1)
        share = min(1, max(0, (falling.stop - epoch) / len(falling))) if falling else 1
        return share * settings.gamma ** sum(epoch >= milestone for milestone in settings.milestones)
