from hypothesis import given
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution

from recsys.runs.openings import MOST_OPENINGS, next_opening

SPACE = {"layers": CategoricalDistribution([1, 2, 3]), "l2": FloatDistribution(1e-5, 1, log=True)}


def climb(space, defaults, score):
    points, scores = [], []
    while (point := next_opening(space, defaults, scores)) is not None:
        points.append(tuple(point.values()))
        scores.append(score(len(scores), *point.values()))
    return points


def test_a_step_that_gains_is_repeated_and_one_that_loses_is_reversed():
    points = climb(SPACE, {"layers": 2, "l2": 0.1}, lambda _, layers, l2: -layers - abs(l2 - 0.001))
    assert points == [(2, 0.1), (3, 0.1), (1, 0.1), (1, 0.01), (1, 0.001), (1, 0.0001)]


def test_a_linear_range_moves_by_a_fifth_and_a_default_outside_the_space_is_left_out():
    space = SPACE | {"weight": FloatDistribution(0, 1)}
    assert climb(space, {"layers": 9, "l2": "auto", "weight": 0.7}, lambda _, x: x) == [(0.7,), (0.5,), (0.9,), (1,)]


@given(st.lists(st.floats(0, 1), min_size=MOST_OPENINGS, max_size=MOST_OPENINGS), st.floats(1e-5, 1))
def test_the_climb_ends_stays_in_the_space_and_repeats_nothing(scores, start):
    points = climb(SPACE, {"layers": 2, "l2": start}, lambda trial, *_: scores[trial])
    assert len(set(points)) == len(points) <= MOST_OPENINGS
    assert all(layers in (1, 2, 3) and 1e-5 <= l2 <= 1 for layers, l2 in points)
