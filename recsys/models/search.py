"""A model's own choice of a few settings."""

from collections.abc import Callable, Mapping, Sequence

from recsys.graph.signed import SignedGraph
from recsys.models.base import SolvedModel, Validate
from recsys.settings.kinds import Auto

Point = dict[str, float]
Choices = Mapping[str, tuple[float, Sequence[float]]]  # by setting, in the order searched: its start, and its values
Space = Mapping[str, Sequence[float]]
Adopt = Callable[[Point], None]


class SelfTuningModel(SolvedModel):
    """A closed form that chooses those of its settings that are `auto` on validation."""

    def __init__(self, graph: SignedGraph, choices: Choices, given: Sequence[float | Auto]) -> None:
        """`given` has a value for each of `choices`, in their order."""
        super().__init__(graph)
        fixed = {name: value for name, value in zip(choices, given, strict=True) if value != "auto"}
        self.start: Point = {name: start for name, (start, _) in choices.items()} | fixed
        self.space = {name: values for name, (_, values) in choices.items() if name not in fixed}
        self.chosen = {name: self.start[name] for name in self.space}  # from which `tune` starts too

    @property
    def settings(self) -> Point:
        return self.start | self.chosen

    def moving(self, adopt: Adopt) -> Adopt:
        """Returns a function that applies a point's settings. It calls `adopt` whenever they change."""
        adopted = None

        def move_to(point: Point) -> None:
            nonlocal adopted
            self.chosen = {name: point[name] for name in self.space}
            if point != adopted:
                adopt(adopted := point)

        return move_to

    def searched(self, idle: Sequence[str]) -> Space:
        return {name: values for name, values in self.space.items() if name not in idle}

    def search(self, validate: Validate, adopt: Adopt = lambda _: None, idle: Sequence[str] = ()) -> dict[str, float]:
        """Runs the search for `solve`. `adopt` fits the model to each point, and `idle` settings are not searched."""
        move_to = self.moving(adopt)

        def merit(point: Point) -> float:
            move_to(point)
            return validate(self.scorer())

        best, trials = coordinate_search(merit, self.start, self.searched(idle))
        move_to(best)
        return {"trials": float(trials)}


def nearest(values: Sequence[float], value: float) -> int:
    return min(range(len(values)), key=lambda place: abs(values[place] - value))


def coordinate_search(merit: Callable[[Point], float], start: Point, space: Space) -> tuple[Point, int]:
    """The best point found, one setting at a time, and the number of points tried. A tie keeps the earlier point.

    The first round tries every value, which crosses plateaus. Later rounds try the neighbours, until none is better.
    """
    tried: dict[tuple[float, ...], float] = {}

    def remembered(point: Point) -> float:
        if (key := tuple(point.values())) not in tried:
            tried[key] = merit(point)
        return tried[key]

    best, last = start, None
    while best != last:
        is_first, last = last is None, best
        for name, values in space.items():
            place = nearest(values, best[name])
            nearby = values if is_first else values[max(0, place - 1) : place + 2]
            best = max([best, *(best | {name: value} for value in nearby)], key=remembered)
    return best, max(1, len(tried))
