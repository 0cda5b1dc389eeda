"""The study of negative feedback, for which each row's model is loaded and ranks the catalogue again."""

from dataclasses import replace

import numpy as np
import polars as pl

from recsys.api import Trained, load
from recsys.errors import InputError
from recsys.evaluation.analysis import POPULARITY_GROUPS, Analysis, analyse
from recsys.evaluation.evaluator import scored_edges
from recsys.reporting.document import Cell, Plot, Table, number
from recsys.reporting.drawing import finished, legend_beside, logarithmic_x, new_axes, series
from recsys.reporting.results import Comparison

KINDS = ("likes", "dislikes")
FIRST_SEED = "Of each row's first seed, on the test part."


def study(comparison: Comparison, with_plots: bool) -> tuple[list[Table], list[Plot]]:
    analyses: dict[str, Analysis] = {}
    notes, plots = [FIRST_SEED], []
    for row in comparison.rows:
        try:
            trained = load(row.example.folder.path)
        except InputError as error:  # such as a user's model whose file has moved
            notes.append(f"{row.label} is left out: {error}")
            continue
        split = replace(trained.split, test=scored_edges(trained.split, "test", trained.settings))
        analyses[row.label] = analyse(trained.scorer, trained.ranker("test"), split, comparison.cutoff)
        if with_plots:
            plots.append(_rank_distributions(comparison, row.label, analyses[row.label]))
            if trained.model.edits() is not None:
                plots.append(_attributes(comparison, row.label, trained))
    if not analyses:
        return [Table("ranks", f"No model of {comparison.name} could be analysed", ["Model"], [], notes)], []

    recall = f"R@{comparison.cutoff}"
    by_popularity = {
        label: dict(zip(map(str, range(1, POPULARITY_GROUPS + 1)), analysis.recall_by_popularity, strict=True))
        for label, analysis in analyses.items()
    }
    by_activity = {label: analysis.recall_by_activity for label, analysis in analyses.items()}
    tables = [_ranks_table(comparison, analyses, notes)]
    for name, groups, axis, meaning in (
        (
            "popularity",
            by_popularity,
            "item group, from the rarest",
            f"The groups have equal numbers of training rows, and add up to {recall}.",
        ),
        ("activity", by_activity, "training rows of the user", "Each group is about a fifth of the users."),
    ):
        header = ["Model", *next(iter(groups.values()))]
        rows = [[Cell(label), *map(number, values.values())] for label, values in groups.items()]
        tables.append(Table(name, f"{recall} on {comparison.name} by {axis}", header, rows, [meaning, FIRST_SEED]))
        if with_plots:
            axes = new_axes(axis, recall, width=5.8)
            for place, (label, values) in enumerate(groups.items()):
                axes.plot(list(values), list(values.values()), label=label, **series(place))
            legend_beside(axes)
            plots.append(finished(axes, name, f"{recall} by {axis}", comparison.name))
    return tables, plots


def _ranks_table(comparison: Comparison, analyses: dict[str, Analysis], notes: list[str]) -> Table:
    rows = [
        [
            Cell(label),
            *(number(analysis.mean_rank(kind), ".2%") for kind in KINDS),
            *(number(analysis.mean_reciprocal_rank(kind)) for kind in KINDS),
        ]
        for label, analysis in analyses.items()
    ]
    header = ["Model", *(f"{measure}, {kind}" for measure in ("Mean rank", "MRR") for kind in KINDS)]
    meaning = "Mean rank is a share of the catalogue; an item at random has about 50%."
    return Table("ranks", f"Ranks of held-out likes and dislikes on {comparison.name}", header, rows, [meaning, *notes])


def _rank_distributions(comparison: Comparison, label: str, analysis: Analysis) -> Plot:
    axes = new_axes("rank, as % of the catalogue", "share at that rank or better")
    ranks = np.unique(np.geomspace(1, analysis.n_items, 120).round().astype(int))
    for place, kind in enumerate((*KINDS, "unseen")):
        if kind in analysis.shares_within:
            name = "unseen items" if kind == "unseen" else f"held-out {kind}"
            shares = analysis.shares_within[kind][ranks - 1]
            axes.plot(100 * ranks / analysis.n_items, shares, label=name, **series(place, marker=None))
    logarithmic_x(axes)
    axes.legend(loc="upper left")
    title = f"Where {label} ranks held-out likes, held-out dislikes and unseen items"
    return finished(axes, f"ranks-{label}", title, f"{label} on {comparison.name}")


def _attributes(comparison: Comparison, label: str, trained: Trained) -> Plot:
    edits, axes = trained.edits(), new_axes("items, from the most attributes to the fewest", "attributes")
    for place, (name, counted) in enumerate({"before": ["kept", "deleted"], "after": ["kept", "added"]}.items()):
        counts = edits.filter(pl.col("edit").is_in(counted)).group_by("item").len()["len"].sort(descending=True)
        padded = np.pad(counts.to_numpy(), (0, trained.split.n_items - len(counts)))
        axes.plot(padded, label=f"{name} editing", **series(place, marker=None))
    axes.legend()
    return finished(
        axes, f"attributes-{label}", "Attributes per item, before and after", f"{label} on {comparison.name}"
    )
