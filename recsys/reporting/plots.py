"""The plots of one comparison that need no model to be loaded."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np

from recsys.reporting.cautions import idle_keys, mixed_code, training
from recsys.reporting.document import CUT_SHORT, Plot, metric_title
from recsys.reporting.drawing import COLOURS, finished, legend_beside, logarithmic_x, new_axes, series
from recsys.reporting.results import Comparison, Row, Setting, grouped

MAX_AXES = 3  # swept settings that get plots
MAX_CURVES = 12
KEY_TITLES = {"graph.threshold": "threshold τ"}


def _title(key: str) -> str:
    return KEY_TITLES.get(key, key.removeprefix("model."))


def _swept(row: Row) -> list[str]:
    """Settings that were varied with all else equal, and that had an effect."""
    runs = [run for setting in row.settings for run in setting.runs]
    idle = idle_keys(runs) if row.varied else []
    return [key for key in row.varied if key not in idle and len(_slice(row, key)) > 1][:MAX_AXES]


def _slice(row: Row, *keys: str) -> list[Setting]:
    """The most settings of a row that differ in these keys alone; of equally many, those with the best validation."""
    others = [key for key in row.varied if key not in keys]
    alike = grouped(row.settings, lambda setting: str([setting.runs[0].recipe.get(key) for key in others]))
    return max(alike.values(), key=len)


def _conditions(row: Row, *keys: str) -> list[str]:
    """For a caption: the values at which the row's other settings are held, and all that still differs."""
    settings = _slice(row, *keys)
    runs = [run for setting in settings for run in setting.runs]
    held = " ".join(f"{key}={runs[0].recipe.get(key)}" for key in row.varied if key not in keys)
    chosen = [f"model.{name}" for name in runs[0].metrics["chosen"] if f"model.{name}" not in keys]
    moving = [key for key in chosen if len({str(setting.value_of(key)) for setting in settings}) > 1]
    return [
        *[f"{row.label} is at {held}."] * bool(held),
        *[f"{row.label} chose {', '.join(moving)} anew at each point."] * bool(moving),
        *training(runs),
        *mixed_code(runs),
    ]


def _caption(title: str, notes: Iterable[str]) -> str:
    return " ".join([f"{title}.", *dict.fromkeys(notes)])


def _marked(label: str, settings: Iterable[Setting | None]) -> str:
    return label + CUT_SHORT * any(setting and setting.is_cut_short for setting in settings)


def _row_label(row: Row) -> str:
    return _marked(row.label, [row.chosen])


def _row_conditions(rows: list[Row]) -> list[str]:
    return training([run for row in rows for run in row.chosen.runs])


def _ordered(values: Any) -> list[Any]:
    distinct = {str(value): value for value in values}.values()
    return sorted(distinct, key=lambda value: (0, value, "") if isinstance(value, int | float) else (1, 0, str(value)))


def _labels(values: list[Any]) -> list[str]:
    return [f"{value:g}" if isinstance(value, float) else str(value) for value in values]


def _at(settings: list[Setting], point: dict[str, Any]) -> Setting | None:
    return next((one for one in settings if all(one.value_of(key) == x for key, x in point.items())), None)


def sensitivity(comparison: Comparison, key: str, rows: list[Row]) -> Plot:
    slices = [_slice(row, key) for row in rows]
    select, values = comparison.select, _ordered(one.value_of(key) for settings in slices for one in settings)
    axes = new_axes(_title(key), metric_title(select), width=5)
    parts = ("test", "valid") if len(rows) == 1 else ("test",)
    lines = [(row, settings, part) for row, settings in zip(rows, slices, strict=True) for part in parts]
    for number, (row, settings, part) in enumerate(lines):
        found = {at: one for at, value in enumerate(values) if (one := _at(settings, {key: value}))}
        label = f"{row.label}, {part}"
        # A value such as user_mean has no place on the scale, so no line leads to it.
        for is_number, places in grouped(found, lambda at: isinstance(values[at], int | float)).items():
            means, spreads = (
                [get(found[at], part, select) or 0 for at in places] for get in (Setting.mean, Setting.spread)
            )
            style = series(number) if is_number else series(number, linestyle="none")
            axes.errorbar(places, means, spreads, label=label, **style)
            label = ""
    points = [[_at(settings, {key: value}) for settings in slices] for value in values]
    axes.set_xticks(range(len(values)), list(map(_marked, _labels(values), points)))
    legend_beside(axes)
    title = f"{metric_title(select)} against {_title(key)}; bars are the standard deviation over seeds"
    caption = _caption(title, (note for row in rows for note in _conditions(row, key)))
    return finished(axes, key.rpartition(".")[2], caption, comparison.name)


def heat_map(comparison: Comparison, row: Row, across: str, down: str) -> Plot:
    select, settings = comparison.select, _slice(row, across, down)
    xs, ys = (_ordered(one.value_of(key) for one in settings) for key in (across, down))
    found = [[_at(settings, {across: x, down: y}) for x in xs] for y in ys]
    grid = np.array([[one.mean("test", select) if one else np.nan for one in line] for line in found])
    titles = [_title(key) for key in (across, down)]
    axes = new_axes(titles[0], titles[1], width=max(4.2, 1.8 + 0.5 * len(xs)), height=max(2.9, 1 + 0.22 * len(ys)))
    image = axes.imshow(grid, cmap="cividis", aspect="auto", origin="lower")
    shades = np.asarray(image.norm(grid))
    for (y, x), value in np.ndenumerate(grid):
        if not np.isnan(value):
            text = _marked(f"{value:.4f}", [found[y][x]])
            axes.text(x, y, text, ha="center", va="center", size=8, color="w" if shades[y, x] < 0.55 else "k")
    axes.set_xticks(range(len(xs)), _labels(xs))
    axes.set_yticks(range(len(ys)), _labels(ys))
    axes.grid(False)
    axes.figure.colorbar(image, label=f"test {metric_title(select)}")
    name = "-".join([row.label, *(key.rpartition(".")[2] for key in (across, down))])
    caption = _caption(f"{row.label} by {titles[0]} and {titles[1]}", _conditions(row, across, down))
    return finished(axes, name, caption, f"{row.label} on {comparison.name}")


def side_by_side(comparison: Comparison) -> Plot:
    select, rows = comparison.select, comparison.rows[::-1]
    axes = new_axes(f"test {metric_title(select)}", "", width=5, height=1.1 + 0.27 * len(rows))
    for place, row in enumerate(rows):
        mean, spread = row.chosen.mean("test", select), row.chosen.spread("test", select)
        axes.errorbar([mean], [place], xerr=spread, fmt="o", color=COLOURS[0])
    axes.set_yticks(range(len(rows)), list(map(_row_label, rows)))
    axes.set_ylim(-0.6, len(rows) - 0.4)
    names, classes = ({row.example.recipe[key] for row in rows} for key in ("model.name", "model._target_"))
    has_graphs = len({row.example.settings.graph.edges for row in rows}) > 1
    name = "ablation" if len(classes) < len(names) else "graphs" if has_graphs else "models"
    caption = _caption(f"{name.capitalize()}; bars are the standard deviation over seeds", _row_conditions(rows))
    return finished(axes, name, caption, comparison.name)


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
        axes.errorbar([seconds], [mean], spread, label=_row_label(row), **series(number, linestyle="none"))
    logarithmic_x(axes)
    legend_beside(axes)
    return finished(
        axes, "time", _caption("Accuracy against training time", _row_conditions(comparison.rows)), comparison.name
    )


def comparison_plots(comparison: Comparison) -> Iterator[Plot]:
    rows = comparison.rows
    swept = [(row, _swept(row)) for row in rows]
    for key in dict.fromkeys(key for _, keys in swept for key in keys):
        yield sensitivity(comparison, key, [row for row, keys in swept if key in keys][:MAX_CURVES])
    for row, keys in sorted(swept, key=lambda pair: -len(pair[0].settings))[:2]:
        for across, down in combinations(keys, 2):
            yield heat_map(comparison, row, across, down)
    if len(rows) > 1:
        yield side_by_side(comparison)
        yield accuracy_against_time(comparison)
    if trained := [row for row in rows if row.example.metrics["epochs"] > 1]:
        yield learning_curves(comparison, trained[:MAX_CURVES])
