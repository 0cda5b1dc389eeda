import numpy as np
import pytest

from recsys.evaluation.validation import Trial
from recsys.models.shortlist_search import shortlist_search

SWINGS = np.tile([-1.0, 1.0], 50)  # whose standard error is 0.1


class Landscape:
    """Stands for the validation part, the shortlist and the model at once."""

    def __init__(self, trial_at, limit=None):
        self.trial_at, self.limit, self.point = trial_at, limit, None

    def shortlist(self, _scorer, _spare):
        return self

    def own_trial(self):
        return self(self.point)

    def __call__(self, point):
        scores, dislikes = (np.zeros(100) + x for x in self.trial_at(**point))
        excess = 0 if self.limit is None else max(0, dislikes.mean() - self.limit)
        return Trial(-excess or scores.mean(), scores, dislikes)

    def choice(self, start, space):
        def move_to(point):
            self.point = point

        shortlist_search(self, lambda: None, lambda _: lambda: self.point, move_to, start, space, "q")
        return self.point


@pytest.mark.parametrize(
    ("scores", "dislikes", "chosen"),
    [
        (0.499 + 0.01 * SWINGS, 0.1, 1),  # within two standard errors
        (0.497 + 0.01 * SWINGS, 0.1, 0),  # past them
        (0.49 + SWINGS, 0.1, 0),  # within them, but 2% worse
        (0.499 + 0.01 * SWINGS, 0.19 + 0.1 * SWINGS, 0),  # its fewer dislikes are noise too
    ],
)
def test_among_ties_the_fewest_dislikes_win(scores, dislikes, chosen):
    landscape = Landscape(lambda q: (scores, dislikes) if q else (0.5, 0.2))
    assert landscape.choice({"q": 0}, {"q": [0, 1]}) == {"q": chosen}


def test_under_a_limit_it_finds_the_best_point_where_no_single_change_leads_there():
    def trial_at(q, w):
        return 1 - 0.1 * q + 0.3 * w, 0.5 - 0.1 * q + 0.15 * w

    found = Landscape(trial_at, limit=0.305).choice({"q": 0, "w": 0}, {"q": [0, 1, 2, 3, 4], "w": [0, 1]})
    assert found == {"q": 3.5, "w": 1}
