"""The plots of one comparison that need no model to be loaded."""

from collections.abc import Iterator
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np

from recsys.reporting.document import Plot, metric_title
from recsys.reporting.drawing import COLOURS, finished, legend_beside, logarithmic_x, new_axes, series
from recsys.reporting.results import Comparison, Row, Setting, grouped

MAX_AXES = 3  # swept settings that get plots
MAX_CURVES = 12
KEY_TITLES = {"model.margin": "margin μ", "graph.threshold": "threshold τ", "model.layers": "layers"}


def _swept(row: Row) -> list[str]:
    """Settings that the user varied, as against those that differ because one run was tuned."""
    runs = [setting.runs[0] for setting in row.settings]
    return [key for key in row.varied if any(run.settings.was_given(key) for run in runs)][:MAX_AXES]


def _ordered(values: Any) -> list[Any]:
    distinct = {str(value): value for value in values}.values()
    return sorted(distinct, key=lambda value: (0, value, "") if isinstance(value, int | float) else (1, 0, str(value)))


def _labels(values: list[Any]) -> list[str]:
    return [f"{value:g}" if isinstance(value, float) else str(value) for value in values]


def _best_at(row: Row, point: dict[str, Any]) -> Setting | None:
    """Over whatever else was varied, the best on validation: a row's settings are in that order."""
    return next((one for one in row.settings if all(one.value_of(key) == x for key, x in point.items())), None)


def sensitivity(comparison: Comparison, key: str, rows: list[Row]) -> Plot:
    select, values = comparison.select, _ordered(one.value_of(key) for row in rows for one in row.settings)
    axes = new_axes(KEY_TITLES.get(key, key), metric_title(select), width=5)
    lines = [(row, part) for row in rows for part in (("test", "valid") if len(rows) == 1 else ("test",))]
    for number, (row, part) in enumerate(lines):
        found = {at: one for at, value in enumerate(values) if (one := _best_at(row, {key: value}))}
        label = f"{row.label}, {part}"
        # A value such as user_mean has no place on the scale, so no line leads to it.
        for is_number, places in grouped(found, lambda at: isinstance(values[at], int | float)).items():
            means, spreads = (
                [get(found[at], part, select) or 0 for at in places] for get in (Setting.mean, Setting.spread)
            )
            style = series(number) if is_number else series(number, linestyle="none")
            axes.errorbar(places, means, spreads, label=label, **style)
            label = ""
    axes.set_xticks(range(len(values)), _labels(values))
    legend_beside(axes)
    title = f"{metric_title(select)} against {KEY_TITLES.get(key, key)}; bars are the standard deviation over seeds"
    return finished(axes, key.rpartition(".")[2], title, comparison.name)


def heat_map(comparison: Comparison, row: Row, across: str, down: str) -> Plot:
    select = comparison.select
    xs, ys = (_ordered(one.value_of(key) for one in row.settings) for key in (across, down))
    found = [[_best_at(row, {across: x, down: y}) for x in xs] for y in ys]
    grid = np.array([[one.mean("test", select) if one else np.nan for one in line] for line in found])
    titles = [KEY_TITLES.get(key, key) for key in (across, down)]
    axes = new_axes(titles[0], titles[1], width=max(4.2, 1.8 + 0.5 * len(xs)), height=max(2.9, 1 + 0.22 * len(ys)))
    image = axes.imshow(grid, cmap="cividis", aspect="auto", origin="lower")
    shades = np.asarray(image.norm(grid))
    for (y, x), value in np.ndenumerate(grid):
        if not np.isnan(value):
            axes.text(x, y, f"{value:.4f}", ha="center", va="center", size=8, color="w" if shades[y, x] < 0.55 else "k")
    axes.set_xticks(range(len(xs)), _labels(xs))
    axes.set_yticks(range(len(ys)), _labels(ys))
    axes.grid(False)
    axes.figure.colorbar(image, label=f"test {metric_title(select)}")
    name = "-".join([row.label, *(key.rpartition(".")[2] for key in (across, down))])
    return finished(axes, name, f"{row.label} by {titles[0]} and {titles[1]}", f"{row.label} on {comparison.name}")


def side_by_side(comparison: Comparison) -> Plot:
    select, rows = comparison.select, comparison.rows[::-1]
    axes = new_axes(f"test {metric_title(select)}", "", width=5, height=1.1 + 0.27 * len(rows))
    for place, row in enumerate(rows):
        mean, spread = row.chosen.mean("test", select), row.chosen.spread("test", select)
        axes.errorbar([mean], [place], xerr=spread, fmt="o", color=COLOURS[0])
    axes.set_yticks(range(len(rows)), [row.label for row in rows])
    axes.set_ylim(-0.6, len(rows) - 0.4)
    names, classes = ({row.example.recipe[key] for row in rows} for key in ("model.name", "model._target_"))
    has_graphs = len({row.example.settings.graph.edges for row in rows}) > 1
    name = "ablation" if len(classes) < len(names) else "graphs" if has_graphs else "models"
    return finished(axes, name, f"{name.capitalize()}; bars are the standard deviation over seeds", comparison.name)


def learning_curves(comparison: Comparison, rows: list[Row]) -> Plot:
    column = f"valid/{comparison.select}"
    axes = new_axes("epoch", f"validation {metric_title(comparison.select)}", width=5.8)
    for number, row in enumerate(rows):
        epochs, values = row.example.folder.history().select("epoch", column).drop_nulls()
        axes.plot(epochs, values, label=row.label, markevery=[values.arg_max()], **series(number))
    legend_beside(axes)
    return finished(
        axes, "curves", "Learning curves of each row's first seed; the marker is the chosen epoch", comparison.name
    )


def accuracy_against_time(comparison: Comparison) -> Plot:
    select = comparison.select
    axes = new_axes(
        "training time (s)", f"test {metric_title(select)}", width=5.8, height=max(2.9, 0.19 * len(comparison.rows))
    )
    for number, row in enumerate(comparison.rows):
        seconds = median(run.metrics["seconds"]["training"] for run in row.chosen.runs)
        mean, spread = row.chosen.mean("test", select), row.chosen.spread("test", select)
        axes.errorbar([seconds], [mean], spread, label=row.label, **series(number, linestyle="none"))
    logarithmic_x(axes)
    legend_beside(axes)
    return finished(axes, "time", "Accuracy against training time", comparison.name)


def comparison_plots(comparison: Comparison) -> Iterator[Plot]:
    rows = comparison.rows
    for key in dict.fromkeys(key for row in rows for key in _swept(row)):
        yield sensitivity(comparison, key, [row for row in rows if key in _swept(row)][:MAX_CURVES])
    for row in sorted(rows, key=lambda row: -len(row.settings))[:2]:
        for across, down in combinations(_swept(row), 2):
            yield heat_map(comparison, row, across, down)
    if len(rows) > 1:
        yield side_by_side(comparison)
        yield accuracy_against_time(comparison)
    if trained := [row for row in rows if row.example.metrics["epochs"] > 1]:
        yield learning_curves(comparison, trained[:MAX_CURVES])
