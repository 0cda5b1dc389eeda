"""The table over all datasets, in the two forms in which papers print it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from recsys.reporting import captions
from recsys.reporting.cells import LIKE_RATE, like_rate_cell
from recsys.reporting.comparison import SIGN_AUC, Comparison
from recsys.reporting.document import LOWER, MISSING, Cell, Table
from recsys.reporting.standings import featured_row, gain, starred_cells
from recsys.reporting.words import joined

MOST_NAMED = 4  # datasets in a caption

Pairs = list[tuple[Comparison, str]]  # each dataset with each of its metrics


def _models(comparisons: Sequence[Comparison]) -> list[Cell]:
    rows = sorted((row for comparison in comparisons for row in comparison.rows), key=lambda row: row.position)
    return list({row.name: Cell(row.name, words=row.label) for row in rows}.values())


def _figures(comparisons: Sequence[Comparison], pairs: Pairs) -> tuple[list[Cell], list[list[Cell]]]:
    """The models, with the baseline and the gain after them, and their cells for each dataset and metric."""
    models, config = _models(comparisons), comparisons[0].config
    has_baseline = any(metric == SIGN_AUC and not math.isnan(one.like_rate_auc) for one, metric in pairs)
    has_gain = any(len(one.rows) > 1 and featured_row(one) for one in comparisons)
    lines = []
    for comparison, metric in pairs:
        cells = starred_cells(comparison, metric)
        for row in comparison.having(metric):  # on each cell, since a model may be cut short on one dataset only
            cell = replace(cells[row.name], cut_short=row.chosen.is_cut_short)
            cells[row.name] = cell if config.spread else replace(cell, text=cell.halves[0], spread=None)
        line = [cells.get(model.text, Cell(MISSING)) for model in models]
        lines.append(line + [like_rate_cell(comparison, metric)] * has_baseline + [gain(comparison, metric)] * has_gain)
    return models + [LIKE_RATE] * has_baseline + [Cell("Gain")] * has_gain, lines


def _metric_heading(comparison: Comparison, metric: str) -> Cell:
    title = comparison.metric_title(metric)
    return Cell(title, words=title + LOWER * (comparison.direction(metric) < 0))


def _table(comparisons: Sequence[Comparison], pairs: Pairs, name: str) -> Table:
    """Builds the table's title, legend and notes, without its cells."""
    config, labels = comparisons[0].config, [comparison.label for comparison in comparisons]
    datasets = joined(labels) if len(labels) <= MOST_NAMED else f"{len(labels)} datasets"
    shown = list(dict.fromkeys(metric for _, metric in pairs))
    notes = [f"{comparison.label}: {note}" for comparison in comparisons for note in captions.notes(comparison)]
    legend = captions.legend(comparisons, shown, config.spread)
    return Table(name, config.caption or f"Test results on {datasets}", [], [], notes, legend, is_for_print=True)


def datasets_across(comparisons: Sequence[Comparison]) -> Table:
    """A row for each model, and a group of columns for each dataset."""
    pairs = [
        (one, metric)
        for one in comparisons
        for metric in one.config.metrics or dict.fromkeys([f"recall@{one.cutoff}", one.select])
    ]
    models, columns = _figures(comparisons, pairs)
    return replace(
        _table(comparisons, pairs, "datasets-across"),
        topic="Datasets across",
        groups=["", *(comparison.label for comparison, _ in pairs)],
        header=["Model", *(_metric_heading(*pair).printed for pair in pairs)],
        rows=list(map(list, zip(models, *columns, strict=True))),
        rules=frozenset([len(_models(comparisons))]),
        in_terminal=len(comparisons) > 1,
    )


def models_across(comparisons: Sequence[Comparison]) -> Table:
    """A column for each model, and a group of rows for each dataset."""
    pairs = [(one, metric) for one in comparisons for metric in one.config.metrics or one.accuracy_metrics]
    models, lines = _figures(comparisons, pairs)
    return replace(
        _table(comparisons, pairs, "models-across"),
        topic="Models across",
        header=["Dataset", "Metric", *(model.printed for model in models)],
        rows=[[Cell(one.label), _metric_heading(one, x), *line] for (one, x), line in zip(pairs, lines, strict=True)],
        rules=frozenset(at for at in range(1, len(pairs)) if pairs[at][0] is not pairs[at - 1][0]),
        merges=True,
        text_columns=2,
        is_brief=False,
        in_terminal=False,
    )
