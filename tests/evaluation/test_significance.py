import math
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW, ttest_ind

from recsys.evaluation.significance import ALPHA, holm, over_seeds, paired_over_users


def test_p_values_and_intervals_equal_scipys_and_statsmodels():
    first, second = np.random.default_rng(0).random((2, 40))
    paired, gaps = paired_over_users(first, second), DescrStatsW(first - second)
    assert paired.p == pytest.approx(gaps.ttest_mean()[1]) == stats.ttest_rel(first, second).pvalue
    assert (paired.low, paired.high) == pytest.approx(gaps.tconfint_mean())
    assert over_seeds(first[:5], second[:4]).p == pytest.approx(ttest_ind(first[:5], second[:4])[1])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p_values):
    with patch("gc.collect"):  # which statsmodels calls each time, at half a second once torch is imported
        expected = multipletests(p_values, method="holm")[1].tolist()
    assert holm(p_values) == pytest.approx(expected)


def test_under_the_null_one_comparison_in_twenty_is_marked():
    random, marks = np.random.default_rng(0), 0
    for _ in range(1000):
        ease = random.beta(1, 8, 300)  # users differ far more than the models do
        first, second = random.binomial(4, ease, (2, 3, 300)).mean(axis=1) / 4
        marks += holm([paired_over_users(first, second).p])[0] < ALPHA
    assert 33 <= marks <= 67


def test_what_cannot_be_tested_is_not():
    same = np.array([0.1, 0.7, 0.3])
    assert paired_over_users(same, (same + same + same) / 3).p == 1
    assert math.isnan(over_seeds(same[:1], same).p)
    assert math.isnan(over_seeds(np.ones(3), np.zeros(3)).p)
