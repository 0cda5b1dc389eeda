"""The study of negative feedback, for which each row's model is loaded and ranks the catalogue again."""

from dataclasses import replace

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from recsys.api import Trained, load
from recsys.errors import InputError
from recsys.evaluation.analysis import POPULARITY_GROUPS, Analysis, analyse
from recsys.evaluation.evaluator import scored_edges
from recsys.reporting.cautions import training
from recsys.reporting.cells import name_cell
from recsys.reporting.comparison import Comparison, Row
from recsys.reporting.document import Plot, Table, number
from recsys.reporting.drawing import caption, finished, legend_below, logarithmic_x, marked, new_axes, series

KINDS = ("likes", "dislikes")
FIRST_SEED = "The figures are from each row's first seed, on the test part."

Analyses = list[tuple[Row, Analysis]]


def study(comparison: Comparison, with_plots: bool) -> tuple[list[Table], list[Plot]]:
    analyses: Analyses = []
    notes, of_each_row = [], []
    for row in comparison.rows:
        if row.example.is_given:
            notes.append(f"{row.label} is left out, since it has only lists and no model.")
            continue
        try:
            trained = load(row.example.folder.path)
        except InputError as error:  # such as a user's model whose file has moved
            notes.append(f"{row.label} is left out: {error}")
            continue
        split = replace(trained.split, test=scored_edges(trained.split, "test", trained.settings))
        analyses.append((row, analyse(trained.scorer, trained.ranker("test"), split, comparison.cutoff)))
        if with_plots:
            of_each_row.append(_rank_distributions(comparison, *analyses[-1]))
            if trained.model.edits() is not None:
                of_each_row.append(_attributes(comparison, row, trained))
    if not analyses:
        title = f"No model of {comparison.label} could be analysed"
        return [Table("ranks", title, ["Model"], [], notes, topic="Ranks")], []

    recall, short = comparison.metric_title(f"recall@{comparison.cutoff}"), _cut_short([row for row, _ in analyses])
    numbers = list(map(str, range(1, POPULARITY_GROUPS + 1)))
    by_popularity = [(row, dict(zip(numbers, found.recall_by_popularity, strict=True))) for row, found in analyses]
    by_activity = [(row, found.recall_by_activity) for row, found in analyses]
    tables, plots = [_ranks_table(comparison, analyses, notes + short)], []
    for name, topic, groups, axis, meaning in (
        (
            "popularity",
            "Item popularity",
            by_popularity,
            "item group, from the rarest",
            f"The groups have equal numbers of training rows, and add up to {recall}.",
        ),
        (
            "activity",
            "User activity",
            by_activity,
            "training rows of the user",
            "Each group is about a fifth of the users.",
        ),
    ):
        rows = [[name_cell(row), *map(number, values.values())] for row, values in groups]
        title, header = f"{recall} on {comparison.label} by {axis}", ["Model", *groups[0][1]]
        tables.append(Table(name, title, header, rows, short, [meaning, FIRST_SEED], topic))
        if with_plots:
            axes = new_axes(axis, recall)
            for row, values in groups:
                label = marked(row.label, [row.chosen])
                axes.plot(list(values), list(values.values()), label=label, **series(row.position))
            legend_below(axes)
            plots.append(finished(axes, name, topic, caption(f"{recall} by {axis}", short), comparison.label))
    return tables, plots + of_each_row


def _cut_short(rows: list[Row]) -> list[str]:
    return training([run for row in rows for run in row.chosen.runs])


def _ranks_table(comparison: Comparison, analyses: Analyses, notes: list[str]) -> Table:
    rows = [
        [
            name_cell(row),
            *(number(analysis.mean_rank(kind), ".2%") for kind in KINDS),
            *(number(analysis.mean_reciprocal_rank(kind)) for kind in KINDS),
        ]
        for row, analysis in analyses
    ]
    header = ["Model", *(f"{measure}, {kind}" for measure in ("Mean rank", "MRR") for kind in KINDS)]
    legend = ["Mean rank is a share of the catalogue; an item at random has about 50%.", FIRST_SEED]
    title = f"Ranks of held-out likes and dislikes on {comparison.label}"
    return Table("ranks", title, header, rows, notes, legend, "Ranks")


def _plot_of_row(axes: Axes, comparison: Comparison, row: Row, name: str, topic: str, title: str) -> Plot:
    heading = f"{marked(row.label, [row.chosen])} on {comparison.label}"
    return finished(axes, f"{name}-{row.name}", topic, caption(title, _cut_short([row])), heading)


def _rank_distributions(comparison: Comparison, row: Row, analysis: Analysis) -> Plot:
    axes = new_axes("rank, as % of the catalogue", "share at that rank or better")
    ranks = np.unique(np.geomspace(1, analysis.n_items, 120).round().astype(int))
    for place, kind in enumerate((*KINDS, "unseen")):
        if kind in analysis.shares_within:
            name = "unseen items" if kind == "unseen" else f"held-out {kind}"
            shares = analysis.shares_within[kind][ranks - 1]
            axes.plot(100 * ranks / analysis.n_items, shares, label=name, **series(place, marker=None))
    logarithmic_x(axes)
    axes.legend(loc="upper left")
    title = f"Where {row.label} ranks held-out likes, held-out dislikes and unseen items"
    return _plot_of_row(axes, comparison, row, "ranks", "Rank distributions", title)


def _attributes(comparison: Comparison, row: Row, trained: Trained) -> Plot:
    edits, axes = trained.edits(), new_axes("items, from the most attributes to the fewest", "attributes")
    for place, (name, counted) in enumerate({"before": ["kept", "deleted"], "after": ["kept", "added"]}.items()):
        counts = edits.filter(pl.col("edit").is_in(counted)).group_by("item").len()["len"].sort(descending=True)
        padded = np.pad(counts.to_numpy(), (0, trained.split.n_items - len(counts)))
        axes.plot(padded, label=f"{name} editing", **series(place, marker=None))
    axes.legend()
    return _plot_of_row(axes, comparison, row, "attributes", "Attributes", "Attributes per item, before and after")
