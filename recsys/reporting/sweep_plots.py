"""The plots of the settings that a sweep varied."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from recsys.reporting.cautions import idle_keys, mixed_code, training
from recsys.reporting.comparison import Comparison, Row, Setting
from recsys.reporting.document import Plot
from recsys.reporting.drawing import BARS, MOST_CURVES, WIDTH, caption, finished, legend_below, marked, new_axes, series
from recsys.reporting.run import grouped
from recsys.reporting.words import joined, value_title

MAX_AXES = 3  # swept settings that get plots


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


def _conditions(comparison: Comparison, row: Row, *keys: str) -> list[str]:
    """For a caption: the values at which the row's other settings are held, and all that still differs."""
    settings = _slice(row, *keys)
    runs = [run for setting in settings for run in setting.runs]
    held = comparison.in_words(settings[0], [key for key in row.varied if key not in keys])
    chosen = [f"model.{name}" for name in runs[0].metrics["chosen"] if f"model.{name}" not in keys]
    moving = [key for key in chosen if len({str(setting.value_of(key)) for setting in settings}) > 1]
    return [
        *[f"{row.label} is at {held}."] * bool(held),
        *([f"{row.label} chose {joined(map(comparison.setting_title, moving))} anew at each point."] if moving else []),
        *training(runs),
        *mixed_code(runs),
    ]


def _ordered(values: Any) -> list[Any]:
    distinct = {str(value): value for value in values}.values()
    return sorted(distinct, key=lambda value: (0, value, "") if isinstance(value, int | float) else (1, 0, str(value)))


def _at(settings: list[Setting], point: dict[str, Any]) -> Setting | None:
    return next((one for one in settings if all(one.value_of(key) == x for key, x in point.items())), None)


def sensitivity(comparison: Comparison, key: str, rows: list[Row]) -> Plot:
    slices = [_slice(row, key) for row in rows]
    select, values = comparison.select, _ordered(one.value_of(key) for settings in slices for one in settings)
    axes = new_axes(comparison.setting_title(key), comparison.metric_title(select))
    parts = ("test", "valid") if len(rows) == 1 else ("test",)
    lines = [(row, settings, part) for row, settings in zip(rows, slices, strict=True) for part in parts]
    for row, settings, part in lines:
        found = {at: one for at, value in enumerate(values) if (one := _at(settings, {key: value}))}
        label = f"{row.label}, {'validation' if part == 'valid' else part}"
        look = row.position + (part == "valid")
        # A value such as user_mean has no place on the scale, so no line leads to it.
        for is_number, places in grouped(found, lambda at: isinstance(values[at], int | float)).items():
            means, spreads = (
                [get(found[at], part, select) or 0 for at in places] for get in (Setting.mean, Setting.spread)
            )
            style = series(look) if is_number else series(look, linestyle="none")
            axes.errorbar(places, means, spreads, label=label, **style)
            label = ""
    points = [[_at(settings, {key: value}) for settings in slices] for value in values]
    axes.set_xticks(range(len(values)), list(map(marked, map(value_title, values), points)))
    legend_below(axes)
    title = f"{axes.get_ylabel()} against {axes.get_xlabel()}; {BARS}"
    text = caption(title, (note for row in rows for note in _conditions(comparison, row, key)))
    return finished(axes, key.rpartition(".")[2], f"By {comparison.setting_title(key)}", text, comparison.label)


def heat_map(comparison: Comparison, row: Row, across: str, down: str) -> Plot:
    select, settings = comparison.select, _slice(row, across, down)
    xs, ys = (_ordered(one.value_of(key) for one in settings) for key in (across, down))
    found = [[_at(settings, {across: x, down: y}) for x in xs] for y in ys]
    grid = np.array([[one.mean("test", select) if one else np.nan for one in line] for line in found])
    titles = [comparison.setting_title(key) for key in (across, down)]
    axes = new_axes(titles[0], titles[1], width=max(WIDTH, 1.8 + 0.5 * len(xs)), height=max(2.9, 1 + 0.22 * len(ys)))
    image = axes.imshow(grid, cmap="cividis", aspect="auto", origin="lower")
    shades = np.asarray(image.norm(grid))
    for (y, x), value in np.ndenumerate(grid):
        if not np.isnan(value):
            text = marked(f"{value:.4f}", [found[y][x]])
            axes.text(x, y, text, ha="center", va="center", size=8, color="w" if shades[y, x] < 0.55 else "k")
    axes.set_xticks(range(len(xs)), list(map(value_title, xs)))
    axes.set_yticks(range(len(ys)), list(map(value_title, ys)))
    axes.grid(False)
    axes.figure.colorbar(image, label=f"test {comparison.metric_title(select)}")
    name = "-".join([row.name, *(key.rpartition(".")[2] for key in (across, down))])
    text = caption(f"{row.label} by {titles[0]} and {titles[1]}", _conditions(comparison, row, across, down))
    return finished(axes, name, "Heat maps", text, f"{row.label} on {comparison.label}")


def sweep_plots(comparison: Comparison) -> Iterator[Plot]:
    swept = [(row, _swept(row)) for row in comparison.rows]
    for key in dict.fromkeys(key for _, keys in swept for key in keys):
        yield sensitivity(comparison, key, [row for row, keys in swept if key in keys][:MOST_CURVES])
    for row, keys in sorted(swept, key=lambda pair: -len(pair[0].settings))[:2]:
        for across, down in combinations(keys, 2):
            yield heat_map(comparison, row, across, down)
