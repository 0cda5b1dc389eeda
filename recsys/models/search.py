"""A model's own choice of a few settings."""

from collections.abc import Callable, Mapping, Sequence

Point = dict[str, float]


def coordinate_search(
    merit: Callable[[Point], float], start: Point, space: Mapping[str, Sequence[float]]
) -> tuple[Point, int]:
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
            place = values.index(best[name])
            nearby = values if is_first else values[max(0, place - 1) : place + 2]
            best = max([best, *(best | {name: value} for value in nearby)], key=remembered)
    return best, max(1, len(tried))
