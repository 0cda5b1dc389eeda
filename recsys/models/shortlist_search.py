"""A search of many settings at once, which ranks shortlists and weighs accuracy against dislikes."""

import math
from collections.abc import Callable

import numpy as np
from torch import Tensor

from recsys.evaluation.ranking import Scorer
from recsys.evaluation.validation import Shortlist, Trial, Validation
from recsys.models.search import Adopt, Point, Space, coordinate_search, nearest

SPARE_ITEMS = 280  # on a shortlist, past the cut-off
MOST_SHORTLISTS = 4
CLOSE = 0.003  # the share by which a score on a shortlist may be off
FINE_STEPS = 10  # between the two values of the lever that lie on either side of the limit


def shortlist_search(
    validate: Validation,
    scorer: Callable[[], Scorer],
    scorer_on: Callable[[Shortlist], Callable[[], Tensor]],
    move_to: Adopt,
    start: Point,
    space: Space,
    lever: str,
) -> int:
    """Leaves the model at the chosen point, and gives the number of trials. A higher `lever` means fewer dislikes.

    Both scorers are of the model as `move_to` left it. The choice is checked on a shortlist of its own, and the search
    goes on from there if the last one misled it.
    """
    move_to(point := start)
    expected, count = math.nan, 0
    for _ in range(MOST_SHORTLISTS if space else 0):
        shortlist = validate.shortlist(scorer(), SPARE_ITEMS)
        if math.isclose(shortlist.own_trial().merit, expected, rel_tol=CLOSE):
            break
        trials = Trials(shortlist, scorer_on(shortlist), move_to)
        best, _ = coordinate_search(trials.merit, point, space)
        if lever in space:
            follow_limit(trials, best, space, lever)
        move_to(point := trials.choice())
        expected, count = trials.merit(point), count + len(trials.tried)
    return max(1, count)


class Trials:
    def __init__(self, shortlist: Shortlist, score: Callable[[], Tensor], move_to: Adopt) -> None:
        self.shortlist, self.score, self.move_to = shortlist, score, move_to
        self.tried: dict[tuple[float, ...], tuple[Point, Trial]] = {}

    def __call__(self, point: Point) -> Trial:
        if (key := tuple(point.values())) not in self.tried:
            self.move_to(point)
            self.tried[key] = point, self.shortlist(self.score())
        return self.tried[key][1]

    def merit(self, point: Point) -> float:
        return self(point).merit

    def choice(self) -> Point:
        """Of the points that tie with the best, the one with the fewest dislikes."""
        points = [point for point, _ in self.tried.values()]
        best = self(winner := max(points, key=self.merit))
        ties = [point for point in points if self(point).ties_with(best) and self(point).has_fewer_dislikes_than(best)]
        return min(ties, key=lambda point: self(point).dislike_rate, default=winner)


def follow_limit(trials: Trials, start: Point, space: Space, lever: str) -> None:
    """Where the limit on dislikes binds, any one change either breaks it or wastes room under it. So each change is
    judged by the score that it has once the lever has brought it back to the limit.
    """
    values, limit = space[lever], trials.shortlist.limit
    first = nearest(values, start[lever])
    if limit is None or trials(start | {lever: values[max(0, first - 1)]}).dislike_rate <= limit:
        return

    def either_side(point: Point) -> tuple[Point, Point]:
        def rate(place: int) -> float:
            return trials(point | {lever: values[place]}).dislike_rate

        place = max(1, first)
        while place + 1 < len(values) and rate(place) > limit:
            place += 1
        while place > 1 and rate(place - 1) <= limit:
            place -= 1
        return point | {lever: values[place - 1]}, point | {lever: values[place]}

    def merit_at_limit(point: Point) -> float:
        past, within = map(trials, either_side(point))
        if not within.dislike_rate <= limit < past.dislike_rate:
            return max(past.merit, within.merit)
        return np.interp(limit, [within.dislike_rate, past.dislike_rate], [within.merit, past.per_user.mean()]).item()

    best, _ = coordinate_search(merit_at_limit, start, {name: x for name, x in space.items() if name != lever})
    low, high = (point[lever] for point in either_side(best))
    for value in np.linspace(low, high, FINE_STEPS + 1).round(3).tolist():
        trials(best | {lever: value})
