"""The tables of one comparison: results, significance, training graphs and all settings."""

import math
from dataclasses import replace
from itertools import zip_longest
from statistics import median

from recsys.errors import InputError
from recsys.evaluation.significance import ALPHA, Difference, holm, over_seeds, paired_over_users
from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import cautions
from recsys.reporting.cells import name_cell, result_cell
from recsys.reporting.document import CUT_SHORT, Cell, Table, metric_title, number
from recsys.reporting.published_tables import published_tables
from recsys.reporting.results import Comparison, Row, Run

TESTS = {
    "users": "two-sided paired t-test over users, after averaging seeds",
    "seeds": "two-sided two-sample t-test over seeds",
}
Tested = list[tuple[Row, Difference, float]]  # each other row, the difference from it, and Holm's p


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


def _wins(comparison: Comparison, featured: Row, metric: str, test: str) -> bool:
    """Whether it is significantly above every other row. A lead over training that was cut short proves nothing."""
    tested = against_the_rest(comparison, featured, metric, test)
    return bool(tested) and all(_is_significant(featured, *one) and one[1].mean > 0 for one in tested)


def _is_significant(featured: Row, other: Row, difference: Difference, p: float) -> bool:
    return p < ALPHA and not (other if difference.mean > 0 else featured).chosen.is_cut_short


def _ranked_column(comparison: Comparison, featured: Row | None, metric: str, test: str) -> list[Cell]:
    ranking = _having(comparison, metric)
    levels = sorted({round(row.chosen.mean("test", metric), 12) for row in ranking}, reverse=True)
    cells = []
    for row in comparison.rows:
        cell = result_cell(row.chosen, metric)
        if cell.value is not None and len(ranking) > 1:
            wins = row is featured and _wins(comparison, row, metric, test)
            cell = replace(cell, place=levels.index(round(cell.value, 12)) + 1, significant=wins)
        cells.append(cell)
    return cells


def _change(row: Row, base: Row | None, metric: str) -> Cell:
    if base is None or not (reference := base.chosen.mean("test", metric)):
        return number(math.nan)
    cell = number(row.chosen.mean("test", metric) / reference - 1, "+.1%")
    return replace(cell, cut_short=row is not base and (row.chosen.is_cut_short or base.chosen.is_cut_short))


def _chosen_runs(rows: list[Row]) -> list[Run]:
    return [run for row in rows for run in row.chosen.runs]


def _accuracy_rows(comparison: Comparison, featured: Row | None, test: str) -> tuple[list[str], list[list[Cell]]]:
    """The header and the cells that the tables of all users and of the warm users share."""
    dislikes = f"dislike_rate@{comparison.cutoff}"
    columns = [_ranked_column(comparison, featured, metric, test) for metric in comparison.metrics]
    rows = [
        [name_cell(row.label, row.chosen), *cells, number(row.chosen.mean("test", dislikes))]
        for row, *cells in zip(comparison.rows, *columns, strict=True)
    ]
    if featured and len(rows) > 1:
        gains = [
            _change(featured, next((row for row in _having(comparison, metric) if row is not featured), None), metric)
            for metric in comparison.metrics
        ]
        rows.append([Cell(f"Gain of {featured.label}"), *gains, Cell("")])
    return ["Model", *map(metric_title, [*comparison.metrics, dislikes])], rows


def results_table(comparison: Comparison, featured: Row | None, model: str | None, test: str) -> Table:
    header, rows = _accuracy_rows(comparison, featured, test)
    costs = [
        [
            number(row.example.metrics["parameters"], ",d"),
            number(median(run.metrics["seconds"]["training"] for run in row.chosen.runs), ",.1f"),
            number(len(row.chosen.runs), "d"),
            number(row.budget, "d"),
        ]
        for row in comparison.rows
    ]
    header += ["Parameters", "Train s", "Seeds", "Settings"]
    rows = [cells + more for cells, more in zip_longest(rows, costs, fillvalue=[Cell("")] * 4)]
    return Table(
        "results", f"Test results on {comparison.name}", header, rows, _notes(comparison, featured, model, test)
    )


def warm_tables(comparison: Comparison, model: str | None, test: str) -> list[Table]:
    """Where many users have no training edge, the same rows on the other users alone."""
    counts = comparison.example.metrics["counts"]
    if not has_many_cold_users(counts):
        return []
    warm = Comparison(f"the warm users of {comparison.name}", [row.on_warm_users() for row in comparison.rows])
    featured = featured_row(warm, model)
    notes = [
        f"The same runs, on the {counts['users'] - counts['users_without_training_edge']:,} scored users who have a "
        "training edge. The marks mean what they mean for all users. eval.users=warm would choose on warm users too.",
        *cautions.training(_chosen_runs(comparison.rows)),
    ]
    tables = [Table("warm", f"Test results on {warm.name}", *_accuracy_rows(warm, featured, test), notes)]
    return tables + ([replace(significance_table(warm, featured, test), name="warm-significance")] if featured else [])


def _featured_notes(comparison: Comparison, featured: Row | None, model: str | None, test: str) -> list[str]:
    if featured is None:
        return [f"Best in bold, second underlined. {model} is not in this table, so no row is tested."]
    why = "as --model asks" if model else f"as the best on validation {metric_title(comparison.select)}"
    notes = [
        f"Best in bold, second underlined. The featured row is {featured.label}, {why}. Its gain is over the best "
        f"other row, and * marks where it is above every other at p < {ALPHA}: {TESTS[test]}, Holm-corrected "
        "within the column. No other row is tested."
    ]
    if any(row.chosen.is_cut_short for row in comparison.rows if row is not featured):
        notes.append(f"No * is given over a row with {CUT_SHORT}.")
    return notes


def _notes(comparison: Comparison, featured: Row | None, model: str | None, test: str) -> list[str]:
    run, rows = comparison.example, comparison.rows
    dataset, hashes = run.manifest["dataset"], run.manifest["hashes"]
    notes = ["Synthetic data."] * dataset["synthetic"] + [
        f"Split: {dataset['split']} (hash {hashes['split']}). Protocol: {run.settings.protocol_in_words()}. "
        f"{run.metrics['counts']['users']:,} users.",
        *cautions.cold_users(_chosen_runs(rows)),
        f"Mean ± standard deviation over seeds. Of the settings tried, each row has the best on validation "
        f"{metric_title(comparison.select)}.",
    ]
    if earlier := [f"{row.label} {row.budget - len(row.settings)}" for row in rows if row.budget > len(row.settings)]:
        notes.append(
            f"Settings counts those of these runs, and the further trials of an earlier `tune` or of a model's own "
            f"search: {', '.join(earlier)}."
        )
    if run.metrics.get("parameters_include_buffers"):
        notes.append("In these runs of format 1, Parameters also counts stored numbers that were not learnt.")
    if len(rows) > 1:
        notes += _featured_notes(comparison, featured, model, test)
        if all(row.example.is_by_gradient for row in rows):
            popularity = run.metrics["popularity"][comparison.select]
            notes.append(
                f"No simple baseline, such as a closed form, is in this table. "
                f"Popularity has {metric_title(comparison.select)} {popularity:.4f}."
            )
    budgets = [row.budget for row in rows if row.example.metrics["parameters"]] or [1]
    if max(budgets) > 2 * min(budgets):
        notes.append("Some models were given more than twice as many settings as others.")
    return [*notes, *cautions.training(_chosen_runs(rows)), *cautions.mixed_code(comparison.runs)]


def significance_table(comparison: Comparison, featured: Row, test: str) -> Table:
    rows = [
        [
            Cell(metric_title(metric)),
            name_cell(other.label, other.chosen),
            *(number(value, "+.4f") for value in (difference.mean, difference.low, difference.high)),
            number(difference.p, ".2g"),
            replace(number(p, ".2g"), significant=_is_significant(featured, other, difference, p)),
        ]
        for metric in comparison.metrics
        for other, difference, p in against_the_rest(comparison, featured, metric, test)
    ]
    header = ["Metric", "Against", "Difference", "95% from", "95% to", "p", "Holm p"]
    notes = [f"A {TESTS[test]}. The family is one metric's comparisons; the intervals are not corrected."]
    if any(row.chosen.is_cut_short for row in comparison.rows):
        notes.append(f"No * is given where the training of the lower row was cut short ({CUT_SHORT}).")
    hint = "The report's files have the tests of the other metrics too."
    title = f"{featured.label} against the others on {comparison.name}"
    return Table("significance", title, header, rows, notes, text_columns=2, is_brief=False, hint=hint)


def settings_table(comparison: Comparison) -> Table:
    select = comparison.select
    tested = list(dict.fromkeys([select, f"recall@{comparison.cutoff}"]))
    rows = [
        [
            Cell(row.label),
            name_cell(" ".join(f"{key}={setting.runs[0].recipe.get(key)}" for key in row.varied), setting),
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
    runs = [run for row in comparison.rows if len(row.settings) > 1 for setting in row.settings for run in setting.runs]
    notes = [*cautions.idle_settings(runs), *cautions.training(runs)]
    return Table("settings", f"Every setting on {comparison.name}, by validation", header, rows, notes, text_columns=2)


def graphs_table(comparison: Comparison) -> Table:
    """The study of training graphs: each against the same model on the likes alone."""
    metrics = [f"{name}@{comparison.cutoff}" for name in ("recall", "ndcg", "dislike_rate")]

    def method(row: Row) -> list[str]:
        return [row.example.recipe[f"{group}.name"] for group in ("model", "sampler", "loss")]

    rows, shown, unequal = [], [], []
    for row in comparison.rows:
        family = {
            other.example.settings.graph.edges: other for other in comparison.rows if method(other) == method(row)
        }
        if len(family) > 1:
            base, cells = family.get("likes"), [result_cell(row.chosen, metric) for metric in metrics]
            rows.append([name_cell(row.label, row.chosen), *cells, _change(row, base, metrics[1])])
            shown.append(row)
            ours, theirs = row.example.recipe, (base or row).example.recipe
            if others := [key for key in ours if key != "graph.edges" and ours[key] != theirs.get(key)]:
                unequal.append(f"{row.label} differs from G(0) in {', '.join(others)} too.")
    notes = [
        "G(0): the likes. G(−1): the dislikes. G(1): both, without their signs.",
        "G(2): G(1) and as many random edges as dislikes.",
        *unequal,
        *(cautions.cold_users(_chosen_runs(shown)) if shown else []),
        *cautions.training(_chosen_runs(shown)),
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


def comparison_tables(comparison: Comparison, model: str | None, test: str) -> list[Table]:
    featured = featured_row(comparison, model)
    tables = [
        results_table(comparison, featured, model, test),
        *([significance_table(comparison, featured, test)] if featured else []),
        *warm_tables(comparison, model, test),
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
