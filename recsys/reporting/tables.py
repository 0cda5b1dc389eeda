"""The tables of one comparison: results, significance, training graphs, all settings and commands."""

from dataclasses import replace
from itertools import zip_longest

from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import captions, cautions
from recsys.reporting.cells import LIKE_RATE, like_rate_cell, name_cell, result_cell
from recsys.reporting.comparison import SIGN_AUC, Comparison, Row
from recsys.reporting.document import CUT_SHORT, MISSING, Cell, Table, number
from recsys.reporting.published_tables import published_tables
from recsys.reporting.robustness import robustness_tables
from recsys.reporting.standings import TESTS, against_the_rest, change, featured_row, gain, starred_cells


def _figures(comparison: Comparison, name: str, topic: str, notes: list[str]) -> Table:
    """What the tables of all users and of the warm users share."""
    metrics = comparison.metrics
    columns = [starred_cells(comparison, metric) for metric in metrics]
    rows = [[name_cell(row), *(column[row.name] for column in columns)] for row in comparison.rows]
    if len(rows) > 1 and captions.like_rate(comparison):
        rows.append([LIKE_RATE, *(like_rate_cell(comparison, metric) for metric in metrics)])
    if len(comparison.rows) > 1 and (featured := featured_row(comparison)):
        heading = Cell(f"Gain of {featured.name}", words=f"Gain of {featured.label}")
        rows.append([heading, *(gain(comparison, metric) for metric in metrics)])
    header = ["Model", *map(comparison.metric_title, metrics)]
    legend = [*captions.legend([comparison], metrics), *captions.like_rate(comparison)]
    title = f"Test results on {comparison.label}"
    return Table(name, title, header, rows, notes, legend, topic, rules=frozenset([len(comparison.rows)]))


def _costs(row: Row) -> list[Cell]:
    seeds, unknown = number(len(row.chosen.runs), "d"), Cell(MISSING)
    if row.example.is_given:
        return [unknown, unknown, seeds, unknown]
    parameters = number(row.example.metrics["parameters"], ",d")
    return [parameters, number(row.chosen.seconds, ",.1f"), seeds, number(row.budget, "d")]


def results_table(comparison: Comparison) -> Table:
    notes, rows = captions.notes(comparison), comparison.rows
    if any(row.budget > len(row.settings) for row in rows):
        notes.append("Settings also counts the trials of an earlier `tune`, and those of a model's own search.")
    if comparison.example.metrics.get("parameters_include_buffers"):
        notes.append("In these runs of format 1, Parameters also counts stored numbers that were not learnt.")
    table = _figures(comparison, "results", "Results", notes)
    costs = map(_costs, rows)
    return replace(
        table,
        header=[*table.header, "Parameters", "Train s", "Seeds", "Settings"],
        rows=[cells + more for cells, more in zip_longest(table.rows, costs, fillvalue=[Cell("")] * 4)],
    )


def warm_tables(comparison: Comparison) -> list[Table]:
    """Where many users have no training edge, the same rows on the other users alone."""
    counts = comparison.example.metrics["counts"]
    if not has_many_cold_users(counts):
        return []
    warm = comparison.on_warm_users()
    notes = [
        f"The same runs, on the {counts['users'] - counts['users_without_training_edge']:,} scored users who have a "
        "training edge. eval.users=warm would choose on warm users too.",
        *cautions.training(comparison.chosen_runs),
    ]
    tests = [replace(x, name=f"warm-{x.name}", topic="Warm users") for x in significance_tables(warm)]
    return [_figures(warm, "warm", "Warm users", notes), *tests]


def significance_tables(comparison: Comparison) -> list[Table]:
    """The tests behind every star and every finding: one table on dislikes, and one on the rest."""
    if not (featured := featured_row(comparison)):
        return []

    def table(name: str, subject: str, metrics: list[str]) -> Table:
        rows: list[list[Cell]] = []
        rules = set()
        for metric in metrics:
            rules.add(len(rows))
            for tested in against_the_rest(comparison, metric):
                found = tested.difference
                rows.append(
                    [
                        Cell(comparison.metric_title(metric)),
                        name_cell(tested.other),
                        *(number(value, "+.4f") for value in (found.mean, found.low, found.high)),
                        number(found.p, ".2g"),
                        replace(number(tested.p, ".2g"), significant=tested.is_significant),
                    ]
                )
        header = ["Metric", "Against", "Difference", "95% from", "95% to", "p", "Holm p"]
        legend = [
            f"A {TESTS[comparison.config.test]}. The family is one metric's comparisons; the intervals are not "
            "corrected. * marks a significant difference, either way."
        ]
        if any(row.chosen.is_cut_short for row in comparison.rows):
            legend.append(f"No * is given where training that was cut short ({CUT_SHORT}) could explain it.")
        return Table(
            name,
            f"{featured.label} against the others on {comparison.label}{subject}",
            header,
            rows,
            legend=legend,
            topic="Tests",
            rules=frozenset(rules),
            text_columns=2,
            is_brief=False,
            hint="The report's files have the tests of the other metrics too.",
        )

    dislikes = comparison.dislike_metrics
    others = [metric for metric in comparison.metrics if metric not in dislikes]
    return [
        table("significance", "", others + [comparison.select] * (comparison.select not in others)),
        replace(table("dislike-significance", ": dislikes", dislikes), in_terminal=False),
    ]


def settings_table(comparison: Comparison) -> Table:
    select, title = comparison.select, comparison.metric_title
    dislikes = [metric for metric in comparison.dislike_metrics if metric != SIGN_AUC]
    tested = list(dict.fromkeys([select, f"recall@{comparison.cutoff}", *comparison.dislike_metrics]))
    swept = [row for row in comparison.rows if len(row.settings) > 1]
    rows = [
        [
            Cell(row.name, words=row.label),
            Cell(
                " ".join(f"{key}={setting.runs[0].recipe.get(key)}" for key in row.varied),
                words=comparison.in_words(setting, row.varied),
                cut_short=setting.is_cut_short,
            ),
            replace(result_cell(setting, select, "valid"), place=1 if setting is row.chosen else None),
            *(result_cell(setting, metric, "valid") for metric in dislikes),
            *(result_cell(setting, metric) for metric in tested),
            number(len(setting.runs), "d"),
        ]
        for row in swept
        for setting in row.settings
    ]
    figures = [*(f"Valid {title(x)}" for x in (select, *dislikes)), *(f"Test {title(x)}" for x in tested)]
    runs = [run for row in swept for setting in row.settings for run in setting.runs]
    return Table(
        "settings",
        f"Every setting on {comparison.label}, by validation",
        ["Model", "Setting", *figures, "Seeds"],
        rows,
        [*cautions.idle_settings(runs), *cautions.training(runs)],
        topic="Settings",
        text_columns=2,
        wraps=True,
    )


def graphs_table(comparison: Comparison) -> Table:
    """The study of training graphs: each against the same model on the likes alone."""
    metrics = [f"{name}@{comparison.cutoff}" for name in ("recall", "ndcg", "dislike_rate")]

    def method(row: Row) -> list[str]:
        return [row.example.recipe[key] for key in ("model.name", "model._target_", "sampler.name", "loss.name")]

    rows, runs, unequal = [], [], []
    for row in comparison.rows:
        family = {
            other.example.settings.graph.edges: other for other in comparison.rows if method(other) == method(row)
        }
        if len(family) > 1:
            base, cells = family.get("likes"), [result_cell(row.chosen, metric) for metric in metrics]
            rows.append([name_cell(row), *cells, change(row, base, metrics[1])])
            runs += row.chosen.runs
            ours, theirs = row.example.recipe, (base or row).example.recipe
            if others := [key for key in ours if key != "graph.edges" and ours[key] != theirs.get(key)]:
                unequal.append(
                    f"{row.label} differs from G(0) in {', '.join(map(comparison.setting_title, others))} too."
                )
    legend = [
        "G(0): the likes. G(−1): the dislikes. G(1): both, without their signs.",
        "G(2): G(1) and as many random edges as dislikes.",
        *unequal,
    ]
    notes = [*cautions.cold_users(runs), *cautions.training(runs)] if runs else []
    header = ["Model and graph", *map(comparison.metric_title, metrics), "nDCG against G(0)"]
    return Table("graphs", f"Training graphs on {comparison.label}", header, rows, notes, legend, "Training graphs")


def commands_table(comparison: Comparison) -> Table:
    rows = [
        [
            Cell(row.name, words=row.label),
            Cell(row.chosen.command),
            number(sum(search["minutes"] for search in row.searches), ".1f"),
        ]
        for row in comparison.rows
    ]
    title, header = f"To repeat each row on {comparison.label}", ["Model", "Command", "Minutes of tune"]
    return Table("commands", title, header, rows, topic="Commands", text_columns=2, wraps=True, in_terminal=False)


def comparison_tables(comparison: Comparison) -> list[Table]:
    tables = [
        results_table(comparison),
        *significance_tables(comparison),
        *warm_tables(comparison),
        *robustness_tables(comparison),
        graphs_table(comparison),
        settings_table(comparison),
        *published_tables(comparison),
        commands_table(comparison),
    ]
    return [table for table in tables if table.rows]
