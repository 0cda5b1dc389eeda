"""Comparing two sides' learning curves, of which each side has one for every seed."""

import math
from statistics import median

from benchmarks.common import figure

Curve = list[tuple[float, float]]  # the seconds of training so far, and the validation score
GOALS = (0.95, 0.98, 1.0)  # shares of the median of the peer's best scores
COLUMNS = ["Our best", "Peer's best", *(f"To {share:.0%}" for share in GOALS)]


def compared(ours: list[Curve], theirs: list[Curve]) -> list[str]:
    """The cells under `COLUMNS`."""
    best = median(best_scores(theirs))
    return [spread(ours), spread(theirs), *(race(share * best, ours, theirs) for share in GOALS)]


def best_scores(curves: list[Curve]) -> list[float]:
    return [max(score for _, score in curve) for curve in curves]


def spread(curves: list[Curve]) -> str:
    scores = best_scores(curves)
    return f"{median(scores):.4f} ({min(scores):.4f} to {max(scores):.4f})"


def seconds_to(goal: float, curves: list[Curve]) -> float:
    """The median over seeds. A run that never reaches the goal counts as endless, and is not left out."""
    return median(min((seconds for seconds, score in curve if score >= goal), default=math.inf) for curve in curves)


def race(goal: float, ours: list[Curve], theirs: list[Curve]) -> str:
    our_time, their_time = seconds_to(goal, ours), seconds_to(goal, theirs)
    if our_time == math.inf:
        return f"not reached, against {figure(their_time)} s"
    return f"{their_time / our_time:.1f}×: {figure(our_time)} s against {figure(their_time)} s"
