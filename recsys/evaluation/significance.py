"""Two-sided t-tests of a difference between two models, and Holm's correction for several of them."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float  # of its 95% interval, which is not corrected
    high: float
    p: float  # NaN where no test is possible


def paired_over_users(first: np.ndarray, second: np.ndarray) -> Difference:
    """Each array has one value a user, already averaged over seeds."""
    if np.allclose(first, second, rtol=0, atol=1e-12):  # averaging copies of one run leaves rounding behind
        return Difference(0.0, 0.0, 0.0, 1.0)
    return _tested(stats.ttest_rel, first, second)


def over_seeds(first: np.ndarray, second: np.ndarray) -> Difference:
    """Student's test on two samples, with one value a seed. Models that no seed moves leave nothing to test."""
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return Difference(float(first.mean() - second.mean()), math.nan, math.nan, math.nan)
    return _tested(stats.ttest_ind, first, second)


def _tested(test: Callable[..., Any], first: np.ndarray, second: np.ndarray) -> Difference:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about samples that hardly vary
        result = test(first, second)
        low, high = result.confidence_interval(1 - ALPHA)
    return Difference(float(first.mean() - second.mean()), float(low), float(high), float(result.pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values. NaN sorts last and stays NaN."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()
