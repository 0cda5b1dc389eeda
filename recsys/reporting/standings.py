"""Who is ahead on a metric, by how much, and whether that is significant. Every table and sentence asks here."""

import math
from dataclasses import dataclass, replace

import numpy as np

from recsys.evaluation.significance import ALPHA, Difference, holm, over_seeds, paired_over_users
from recsys.reporting.cells import result_cell
from recsys.reporting.comparison import Comparison, Row
from recsys.reporting.document import Cell, number
from recsys.settings.evaluation import SELECTABLE_METRICS

TESTS = {
    "users": "two-sided paired t-test over users, after averaging seeds",
    "seeds": "two-sided two-sample t-test over seeds",
}


@dataclass(frozen=True)
class Tested:
    """The featured row against another."""

    other: Row
    difference: Difference
    p: float  # Holm's
    is_ahead: bool
    is_in_doubt: bool  # training that was cut short could explain the difference

    @property
    def is_significant(self) -> bool:
        return self.p < ALPHA and not self.is_in_doubt

    @property
    def is_won(self) -> bool:
        return self.is_ahead and self.is_significant


def featured_row(comparison: Comparison) -> Row | None:
    """The row that was asked for, or else the best on validation. The test part never chooses."""
    if (wanted := comparison.config.featured) is None:
        rows = [row for row in comparison.rows if row.chosen.has(comparison.select, "valid")]
    else:
        rows = [row for row in comparison.rows if wanted == row.name]
        rows = rows or [row for row in comparison.rows if wanted in (row.label, row.example.settings.model.name)]
    return max(rows, key=lambda row: row.chosen.merit, default=None)


def _difference(row: Row, other: Row, metric: str, test: str) -> Difference:
    if test == "seeds":
        return over_seeds(row.chosen.values("test", metric), other.chosen.values("test", metric))
    if metric in row.per_user and metric in other.per_user:
        ours, theirs = row.per_user[metric], other.per_user[metric]
        if (both := ~np.isnan(ours + theirs)).sum() > 1:  # a dislike rate needs a held-out dislike
            return paired_over_users(ours[both], theirs[both])
    return Difference(row.chosen.mean("test", metric) - other.chosen.mean("test", metric), *[math.nan] * 3)


def against_the_rest(comparison: Comparison, metric: str) -> list[Tested]:
    """The featured row against each other row, the best of them first."""
    if metric not in comparison.tests:
        comparison.tests[metric] = _tests(comparison, metric)
    return comparison.tests[metric]


def _tests(comparison: Comparison, metric: str) -> list[Tested]:
    if not (featured := featured_row(comparison)) or not featured.chosen.has(metric):
        return []
    others = [row for row in comparison.having(metric) if row is not featured]
    differences = [_difference(featured, other, metric, comparison.config.test) for other in others]
    tested, is_accuracy = [], metric.partition("@")[0] in SELECTABLE_METRICS
    for other, difference, p in zip(others, differences, holm([one.p for one in differences]), strict=True):
        is_ahead = comparison.direction(metric) * difference.mean > 0
        # More training would raise accuracy, but may move the rest either way: a poor model has few dislikes too.
        suspects = [other if is_ahead else featured] if is_accuracy else [other, featured]
        tested.append(Tested(other, difference, p, is_ahead, any(row.chosen.is_cut_short for row in suspects)))
    return tested


def placed_cells(comparison: Comparison, metric: str) -> dict[str, Cell]:
    """Each row's result by its name, with its place."""
    cells = {row.name: result_cell(row.chosen, metric, digits=comparison.config.digits) for row in comparison.rows}
    means = {row.name: round(row.chosen.mean("test", metric), 12) for row in comparison.having(metric)}
    levels = list(dict.fromkeys(means.values()))
    return cells | {
        name: replace(cells[name], place=levels.index(x) + 1) for name, x in means.items() if len(means) > 1
    }


def starred_cells(comparison: Comparison, metric: str) -> dict[str, Cell]:
    tested, featured = against_the_rest(comparison, metric), featured_row(comparison)
    if comparison.config.stars == "others":
        starred = [one.other.name for one in tested if one.is_won]
    else:
        starred = [featured.name] if featured and tested and all(one.is_won for one in tested) else []
    return {name: replace(cell, significant=name in starred) for name, cell in placed_cells(comparison, metric).items()}


def change(row: Row, base: Row | None, metric: str, direction: int = 1) -> Cell:
    """Returns the difference from the base row, as a share of the base's figure."""
    if base is None or not (reference := base.chosen.mean("test", metric)):
        return number(math.nan)
    cell = number(direction * (row.chosen.mean("test", metric) - reference) / abs(reference) + 0.0, "+.1%")
    return replace(cell, cut_short=row is not base and (row.chosen.is_cut_short or base.chosen.is_cut_short))


def gain(comparison: Comparison, metric: str) -> Cell:
    """Returns the featured row's gain over the best other row. It is positive if the featured row is better."""
    if not (featured := featured_row(comparison)):
        return number(math.nan)
    best_other = next((row for row in comparison.having(metric) if row is not featured), None)
    return change(featured, best_other, metric, comparison.direction(metric))


def untested(comparison: Comparison, metrics: list[str]) -> list[str]:
    """Returns the metrics on which no difference could be tested."""
    tests = {metric: against_the_rest(comparison, metric) for metric in metrics}
    return [metric for metric, tested in tests.items() if tested and all(math.isnan(one.p) for one in tested)]
