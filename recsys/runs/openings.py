"""The first trials of a study: a climb from the defaults, one setting at a time.

The defaults are good, so with few trials a small step from them is likelier to gain than a draw from the whole space.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

MOST_OPENINGS = 8
STEP = 0.2  # The share of a range that one step covers.


def next_opening(
    space: Mapping[str, BaseDistribution], defaults: Mapping[str, Any], scores: Sequence[float]
) -> dict[str, Any] | None:
    """Returns the values to try after the trials that had these scores, or None if the climb is over.

    The settings are taken in the order of the space. A step that gains is repeated, and if the first step loses, the
    other direction is tried. A setting whose default is outside the space is left out.
    """
    if len(scores) >= MOST_OPENINGS:
        return None
    best = start = {key: defaults[key] for key, kind in space.items() if _holds(kind, defaults[key])}
    if not scores:
        return start
    tried, best_score = [start], scores[0]
    for key in start:
        for is_first_direction in (True, False):
            while (point := best | {key: _step(space[key], best[key], is_first_direction)}) not in tried:
                if len(tried) == len(scores):
                    return point
                score = scores[len(tried)]
                tried.append(point)
                if score <= best_score:
                    break
                best, best_score = point, score
            if best[key] != start[key]:
                break
    return None


def _step(kind: BaseDistribution, value: Any, is_first_direction: bool) -> Any:
    """A list is first climbed and a range first descended, since more data wants more depth and smaller penalties."""
    if isinstance(kind, CategoricalDistribution):
        place = kind.choices.index(value) + (1 if is_first_direction else -1)
        return kind.choices[place] if 0 <= place < len(kind.choices) else value
    assert isinstance(kind, FloatDistribution)
    step = -STEP if is_first_direction else STEP
    moved = value * (kind.high / kind.low) ** step if kind.log else value + step * (kind.high - kind.low)
    return min(max(float(f"{moved:.3g}"), kind.low), kind.high)


def _holds(kind: BaseDistribution, value: Any) -> bool:
    if isinstance(kind, FloatDistribution):
        return isinstance(value, int | float) and kind.low <= value <= kind.high
    return isinstance(kind, CategoricalDistribution) and value in kind.choices
