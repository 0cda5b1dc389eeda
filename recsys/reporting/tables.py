"""The tables of one comparison: results, significance, all settings, and published figures."""

import math
from dataclasses import replace
from statistics import median

from recsys.errors import InputError
from recsys.evaluation.significance import ALPHA, Difference, holm, over_seeds, paired_over_users
from recsys.reporting.document import Cell, Table, metric_title, number
from recsys.reporting.published import Published, published
from recsys.reporting.results import Comparison, Row, Setting

TESTS = {
    "users": "two-sided paired t-test over users, after averaging seeds",
    "seeds": "two-sided two-sample t-test over seeds",
}
SIMPLE_BASELINES = {"popularity", "itemknn", "ease"}
Tested = list[tuple[Row, Difference, float]]  # each other row, the difference from it, and Holm's p


def result_cell(setting: Setting, metric: str, part: str = "test") -> Cell:
    return number(setting.mean(part, metric), spread=setting.spread(part, metric))


def featured_row(comparison: Comparison, model: str | None) -> Row | None:
    rows = [row for row in comparison.rows if model in (None, row.label, row.example.settings.model.name)]
    return max(rows, key=lambda row: row.chosen.mean("valid", comparison.select), default=None)


def _having(comparison: Comparison, metric: str) -> list[Row]:
    """The rows with this metric, the best first."""
    rows = [row for row in comparison.rows if len(row.chosen.values("test", metric))]
    return sorted(rows, key=lambda row: -row.chosen.mean("test", metric))


def against_the_rest(comparison: Comparison, row: Row, metric: str, test: str) -> Tested:
    others = [other for other in _having(comparison, metric) if other is not row]
    if not len(row.chosen.values("test", metric)):
        return []
    if test == "users":
        differences = [paired_over_users(row.per_user[metric], other.per_user[metric]) for other in others]
    else:
        differences = [over_seeds(*(one.chosen.values("test", metric) for one in (row, other))) for other in others]
    return list(zip(others, differences, holm([difference.p for difference in differences]), strict=True))


def _ranked_column(comparison: Comparison, metric: str, test: str) -> list[Cell]:
    ranking = _having(comparison, metric)
    levels = sorted({round(row.chosen.mean("test", metric), 12) for row in ranking}, reverse=True)
    tested = against_the_rest(comparison, ranking[0], metric, test) if ranking else []
    wins = bool(tested) and all(difference.mean > 0 and p < ALPHA for _, difference, p in tested)
    cells = []
    for row in comparison.rows:
        cell = result_cell(row.chosen, metric)
        if cell.value is not None and len(ranking) > 1:
            cell = replace(cell, place=levels.index(round(cell.value, 12)) + 1, significant=wins and row is ranking[0])
        cells.append(cell)
    return cells


def _gain(comparison: Comparison, featured: Row, metric: str) -> Cell:
    best = next((row.chosen.mean("test", metric) for row in _having(comparison, metric) if row is not featured), 0)
    return number(featured.chosen.mean("test", metric) / best - 1 if best else math.nan, "+.1%")


def results_table(comparison: Comparison, featured: Row | None, test: str) -> Table:
    dislikes = f"dislike_rate@{comparison.cutoff}"
    columns = [_ranked_column(comparison, metric, test) for metric in comparison.metrics]
    rows = [
        [
            Cell(row.label),
            *cells,
            number(row.chosen.mean("test", dislikes)),
            number(row.example.metrics["parameters"], ",d"),
            number(median(run.metrics["seconds"]["training"] for run in row.chosen.runs), ",.1f"),
            number(len(row.chosen.runs), "d"),
            number(row.budget, "d"),
        ]
        for row, *cells in zip(comparison.rows, *columns, strict=True)
    ]
    if featured and len(rows) > 1:
        gains = [_gain(comparison, featured, metric) for metric in comparison.metrics]
        rows.append([Cell(f"Gain of {featured.label}"), *gains, *[Cell("")] * 5])
    header = [
        "Model",
        *map(metric_title, [*comparison.metrics, dislikes]),
        "Parameters",
        "Train s",
        "Seeds",
        "Settings",
    ]
    return Table("results", f"Test results on {comparison.name}", header, rows, _notes(comparison, test))


def _notes(comparison: Comparison, test: str) -> list[str]:
    run, rows = comparison.example, comparison.rows
    dataset, hashes = run.manifest["dataset"], run.manifest["hashes"]
    notes = ["Synthetic data."] * dataset["synthetic"] + [
        f"Split: {dataset['split']} (hash {hashes['split']}). Protocol: {run.settings.protocol_in_words()}. "
        f"{run.metrics['counts']['users']:,} users.",
        f"Mean ± standard deviation over seeds. Of the settings tried, each row has the best on validation "
        f"{metric_title(comparison.select)}.",
    ]
    if len(rows) > 1:
        notes.append(
            f"Best in bold, second underlined; the gain is over the best other row. * marks a row above every other "
            f"at p < {ALPHA}: {TESTS[test]}, Holm-corrected within the column."
        )
        if not SIMPLE_BASELINES & {row.example.settings.model.name for row in rows}:
            popularity = run.metrics["popularity"][comparison.select]
            notes.append(
                f"No simple baseline, such as ease or itemknn, is in this table. "
                f"Popularity has {metric_title(comparison.select)} {popularity:.4f}."
            )
    budgets = [row.budget for row in rows if row.example.metrics["parameters"]] or [1]
    if max(budgets) > 2 * min(budgets):
        notes.append("Some models were given more than twice as many settings as others.")
    if len(versions := {other.manifest["code"]["hash"] for other in comparison.runs}) > 1:
        notes.append(f"These runs come from {len(versions)} versions of the code.")
    return notes


def significance_table(comparison: Comparison, featured: Row, test: str) -> Table:
    rows = [
        [
            *map(Cell, (metric_title(metric), other.label)),
            *(number(value, "+.4f") for value in (difference.mean, difference.low, difference.high)),
            number(difference.p, ".2g"),
            replace(number(p, ".2g"), significant=p < ALPHA),
        ]
        for metric in comparison.metrics
        for other, difference, p in against_the_rest(comparison, featured, metric, test)
    ]
    header = ["Metric", "Against", "Difference", "95% from", "95% to", "p", "Holm p"]
    notes = [f"A {TESTS[test]}. The family is one metric's comparisons; the intervals are not corrected."]
    title = f"{featured.label} against the others on {comparison.name}"
    return Table("significance", title, header, rows, notes, text_columns=2, is_brief=False)


def settings_table(comparison: Comparison) -> Table:
    select = comparison.select
    tested = list(dict.fromkeys([select, f"recall@{comparison.cutoff}"]))
    rows = [
        [
            Cell(row.label),
            Cell(" ".join(f"{key}={setting.runs[0].recipe.get(key)}" for key in row.varied)),
            replace(result_cell(setting, select, "valid"), place=1 if setting is row.chosen else None),
            *(result_cell(setting, metric) for metric in tested),
            number(len(setting.runs), "d"),
        ]
        for row in comparison.rows
        for setting in row.settings
        if len(row.settings) > 1
    ]
    header = [
        "Model",
        "Setting",
        f"Valid {metric_title(select)}",
        *(f"Test {metric_title(metric)}" for metric in tested),
        "Seeds",
    ]
    return Table("settings", f"Every setting on {comparison.name}, by validation", header, rows, text_columns=2)


def graphs_table(comparison: Comparison) -> Table:
    """The study of training graphs: each against the same model on the likes alone."""
    metrics = [f"{name}@{comparison.cutoff}" for name in ("recall", "ndcg", "dislike_rate")]

    def method(row: Row) -> list[str]:
        return [row.example.recipe[f"{group}.name"] for group in ("model", "sampler", "loss")]

    rows = []
    for row in comparison.rows:
        family = {
            other.example.settings.graph.edges: other for other in comparison.rows if method(other) == method(row)
        }
        if len(family) > 1:
            base = family["likes"].chosen.mean("test", metrics[1]) if "likes" in family else 0
            change = number(row.chosen.mean("test", metrics[1]) / base - 1 if base else math.nan, "+.1%")
            rows.append([Cell(row.label), *(result_cell(row.chosen, metric) for metric in metrics), change])
    notes = [
        "G(0): the likes. G(−1): the dislikes. G(1): both, without their signs.",
        "G(2): G(1) and as many random edges as dislikes.",
    ]
    header = ["Model and graph", *map(metric_title, metrics), "nDCG against G(0)"]
    return Table("graphs", f"Training graphs on {comparison.name}", header, rows, notes)


def commands_table(comparison: Comparison) -> Table:
    rows = [
        [Cell(row.label), Cell(row.chosen.command), number(sum(search["minutes"] for search in row.searches), ".1f")]
        for row in comparison.rows
    ]
    title = f"To repeat each row on {comparison.name}"
    return Table("commands", title, ["Model", "Command", "Minutes of tune"], rows, text_columns=2, in_terminal=False)


def published_tables(comparison: Comparison) -> list[Table]:
    dataset = comparison.example.manifest["dataset"]
    return [] if dataset["synthetic"] else [_beside(comparison, paper) for paper in published(dataset["name"])]


def _beside(comparison: Comparison, paper: Published) -> Table:
    metrics, rows = list(next(iter(paper.results.values()))), []
    for model, quoted in paper.results.items():
        rows.append([Cell(model), Cell("quoted"), *(number(quoted[metric]) for metric in metrics)])
        for row in comparison.rows:
            if row.example.settings.model.name == model and row.example.settings.graph.edges == "likes":
                ours = [row.chosen.mean("test", metric) for metric in metrics]
                rows.append([Cell(row.label), Cell("ours"), *(result_cell(row.chosen, metric) for metric in metrics)])
                gaps = (value - quoted[metric] for value, metric in zip(ours, metrics, strict=True))
                rows.append([Cell(row.label), Cell("difference"), *(number(gap, "+.4f") for gap in gaps)])
    dataset = comparison.example.manifest["dataset"]
    mismatches = [
        f"{name} {dataset[name]:,} against {paper.sizes[name]:,}"
        for name in ("users", "items", "edges")
        if dataset[name] != paper.sizes[name]
    ]
    if abs(dataset["dislike_share"] - paper.sizes["dislike_share"]) > 0.01:
        mismatches.append(f"dislikes {dataset['dislike_share']:.1%} against {paper.sizes['dislike_share']:.1%}")
    notes = [
        f"The data's counts do NOT match the published ones: {'; '.join(mismatches)}."
        if mismatches
        else "The data's counts match the published ones.",
        f"Quoted from {paper.citation}. Its protocol: {paper.protocol}.",
        f"Ours: split {dataset['split']}; {comparison.example.settings.protocol_in_words()}.",
        *filter(None, [paper.caveat]),
    ]
    header = ["Model", "Figure", *map(metric_title, metrics)]
    return Table("published", f"{comparison.name} beside the {paper.source}", header, rows, notes, text_columns=2)


def comparison_tables(comparison: Comparison, model: str | None, test: str) -> list[Table]:
    featured = featured_row(comparison, model)
    tables = [
        results_table(comparison, featured, test),
        *([significance_table(comparison, featured, test)] if featured else []),
        graphs_table(comparison),
        settings_table(comparison),
        *published_tables(comparison),
        commands_table(comparison),
    ]
    return [table for table in tables if table.rows]


def require_model(comparisons: list[Comparison], model: str | None) -> None:
    if not any(featured_row(comparison, model) for comparison in comparisons):
        known = dict.fromkeys(row.label for comparison in comparisons for row in comparison.rows)
        raise InputError(f"--model {model} is not among these runs, which have: {'; '.join(known)}.")
