"""The plots that set the rows of one comparison side by side, and need no model to be loaded."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from recsys.reporting.cautions import mixed_code, training
from recsys.reporting.comparison import Comparison, Row, Setting
from recsys.reporting.document import Plot
from recsys.reporting.drawing import (
    BARS,
    COLOURS,
    MOST_CURVES,
    caption,
    finished,
    legend_below,
    logarithmic_x,
    marked,
    new_axes,
    series,
)
from recsys.reporting.robustness import Curves, curves_of


def _label(row: Row) -> str:
    return marked(row.label, [row.chosen])


def _accuracy(comparison: Comparison) -> str:
    return f"test {comparison.metric_title(comparison.select)}"


def _conditions(rows: list[Row]) -> list[str]:
    return training([run for row in rows for run in row.chosen.runs])


def side_by_side(comparison: Comparison) -> Plot:
    select, rows = comparison.select, comparison.rows[::-1]
    axes = new_axes(_accuracy(comparison), "", height=1.1 + 0.27 * len(rows))
    for place, row in enumerate(rows):
        mean, spread = row.chosen.mean("test", select), row.chosen.spread("test", select)
        axes.errorbar([mean], [place], xerr=spread, fmt="o", color=COLOURS[0])
    axes.set_yticks(range(len(rows)), list(map(_label, rows)))
    axes.set_ylim(-0.6, len(rows) - 0.4)
    axes.locator_params("x", nbins=5)
    names, classes = ({row.example.recipe[key] for row in rows} for key in ("model.name", "model._target_"))
    has_graphs = len({row.example.settings.graph.edges for row in rows}) > 1
    name = "ablation" if len(classes) < len(names) else "graphs" if has_graphs else "models"
    title = caption(f"The rows side by side; {BARS}", _conditions(comparison.rows))
    return finished(axes, name, "Side by side", title, comparison.label)


def frontier(row: Row, accuracy: str, dislikes: str) -> list[Setting]:
    """The settings that no other beats on validation in both accuracy and dislikes, from the fewest dislikes."""
    settings = [one for one in row.settings if one.has(dislikes, "valid") and one.has(dislikes)]
    kept: list[Setting] = []
    for one in sorted(settings, key=lambda one: (one.mean("valid", dislikes), -one.mean("valid", accuracy))):
        if not kept or one.mean("valid", accuracy) > kept[-1].mean("valid", accuracy):
            kept.append(one)
    return kept


def accuracy_against_dislikes(comparison: Comparison, rows: list[Row]) -> Plot:
    select, dislikes = comparison.select, comparison.dislike_rate
    axes = new_axes(f"test {comparison.metric_title(dislikes)} (lower is better)", _accuracy(comparison))

    def places(settings: list[Setting]) -> list[list[float]]:
        return [[one.mean("test", metric) for one in settings] for metric in (dislikes, select)]

    for row in rows:
        line = frontier(row, select, dislikes)
        beaten = [one for one in row.settings if not any(one is kept for kept in (*line, row.chosen))]
        axes.plot(*places(beaten), **series(row.position, linestyle="none", fillstyle="none", alpha=0.45))
        axes.plot(*places(line), **series(row.position, markersize=3))
        x, y = places([row.chosen])
        style = series(row.position, linestyle="none", markersize=6, label=marked(row.label, row.settings))
        axes.errorbar(x, y, row.chosen.spread("test", select), row.chosen.spread("test", dislikes), **style)
    legend_below(axes)
    frontiers = (
        "A large marker is the setting of the table. A line is a model's frontier: the settings that none of its "
        "others beats in both on validation. Hollow markers are the rest."
    )
    notes = [frontiers] * any(len(row.settings) > 1 for row in rows)
    notes += training([run for row in rows for setting in row.settings for run in setting.runs])
    title = caption(f"Accuracy against dislikes, where the upper left is best; {BARS}", notes)
    return finished(axes, "dislikes", "Accuracy against dislikes", title, comparison.label)


def robustness(comparison: Comparison, curves: Curves) -> Plot:
    select = comparison.select
    axes = new_axes(f"{comparison.setting_title(curves.key)} (%)", _accuracy(comparison))
    for row in curves.rows:
        points = curves.points(row.name)
        means = [one.mean("test", select) for one in points.values()]
        spreads = [one.spread("test", select) or 0 for one in points.values()]
        label = marked(row.label, points.values())
        axes.errorbar([100 * share for share in points], means, spreads, label=label, **series(row.position))
    first, *_, last = curves.levels
    axes.xaxis.set_inverted(first > last)  # harsher is always to the right
    legend_below(axes)
    notes = [*curves.conditions(), *training(curves.runs), *mixed_code(curves.runs)]
    title = caption(f"{curves.title(comparison)}; {BARS}", notes)
    return finished(axes, curves.name, "Robustness curves", title, comparison.label)


def _draw_curve(axes: Axes, row: Row, column: str) -> None:
    epochs, values = row.example.folder.history().select("epoch", column).drop_nulls()
    is_chosen = (epochs == row.example.metrics["best_epoch"]).to_list()
    axes.plot(epochs, values, label=_label(row), markevery=is_chosen, **series(row.position, markersize=6))


def learning_curves(comparison: Comparison, rows: list[Row]) -> Plot:
    axes = new_axes("epoch", f"validation {comparison.metric_title(comparison.select)}")
    for row in rows:
        _draw_curve(axes, row, f"valid/{comparison.select}")
    axes.locator_params("x", integer=True)
    legend_below(axes)
    title = caption("Learning curves of each row's first seed; the marker is the chosen epoch", _conditions(rows))
    return finished(axes, "curves", "Learning curves", title, comparison.label)


def accuracy_against_time(comparison: Comparison, rows: list[Row]) -> Plot:
    select, axes = comparison.select, new_axes("training time (s)", _accuracy(comparison))
    for row in rows:
        mean, spread = row.chosen.mean("test", select), row.chosen.spread("test", select)
        axes.errorbar([row.chosen.seconds], [mean], spread, label=_label(row), **series(row.position, linestyle="none"))
    logarithmic_x(axes)
    legend_below(axes)
    title = caption("Accuracy against training time", _conditions(rows))
    return finished(axes, "time", "Training time", title, comparison.label)


def comparison_plots(comparison: Comparison) -> Iterator[Plot]:
    rows = comparison.rows
    if len(rows) > 1:
        yield side_by_side(comparison)
    with_dislikes = [row for row in rows if row.chosen.has(comparison.dislike_rate)]
    if sum(len(row.settings) for row in with_dislikes) > 1:
        yield accuracy_against_dislikes(comparison, with_dislikes)
    yield from (robustness(comparison, curves) for curves in curves_of(comparison) if len(curves.levels) > 1)
    if len(timed := [row for row in rows if row.chosen.seconds > 0]) > 1:
        yield accuracy_against_time(comparison, timed)
    if trained := [row for row in rows if row.example.metrics["epochs"] > 1]:
        yield learning_curves(comparison, trained[:MOST_CURVES])
