"""The text under a table of results: a legend for print, and notes for the author."""

import math
from collections.abc import Sequence

from recsys.evaluation.significance import ALPHA
from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import cautions
from recsys.reporting.comparison import SIGN_AUC, Comparison, Row
from recsys.reporting.document import CUT_SHORT
from recsys.reporting.standings import TESTS, featured_row, untested
from recsys.reporting.words import joined


def _on_each(comparisons: Sequence[Comparison], texts: Sequence[str | None]) -> str:
    """One text where it holds on every dataset, and otherwise each with its datasets."""
    places: dict[str, list[str]] = {}
    for comparison, text in zip(comparisons, texts, strict=True):
        if text:
            places.setdefault(text, []).append(comparison.label)
    if len(set(texts)) == 1:
        return "".join(places)
    return joined(f"{text} on {joined(labels)}" for text, labels in places.items())


def _seeds(comparisons: Sequence[Comparison], with_spread: bool) -> list[str]:
    counts = {len(row.chosen.runs) for comparison in comparisons for row in comparison.rows}
    if counts == {1}:
        return ["Each figure is of one run."]
    seeds = str(max(counts)) if len(counts) == 1 else f"{min(counts)} to {max(counts)}"
    return [f"Mean{' ± standard deviation' * with_spread} over {seeds} seeds."]


def _marks(comparisons: Sequence[Comparison], metrics: list[str]) -> list[str]:
    if all(len(comparison.rows) == 1 for comparison in comparisons):
        return []
    sentences, first = ["The best is in bold and the second underlined."], comparisons[0]
    if lower := [first.metric_title(metric) for metric in metrics if first.direction(metric) < 0]:
        sentences.append(f"Lower is better for {joined(lower)}.")
    rows = [featured_row(comparison) if len(comparison.rows) > 1 else None for comparison in comparisons]
    if not (featured := _on_each(comparisons, [row.label if row else None for row in rows])):
        return sentences
    if first.config.featured is None:
        featured = f"the model that is best on validation ({featured})"
    claim = "each result that it beats" if first.config.stars == "others" else "where it beats every other"
    sentences += [
        f"Gain is the relative improvement of {featured} over the best other; * marks {claim} at p < {ALPHA} "
        f"({TESTS[first.config.test]}, Holm-corrected for each metric)."
    ]
    without = [[one.metric_title(metric) for metric in untested(one, metrics)] for one in comparisons]
    if names := _on_each(comparisons, list(map(joined, without))):
        sentences.append(f"No test is possible for {names}.")
    return sentences


def legend(comparisons: Sequence[Comparison], metrics: list[str], with_spread: bool = True) -> list[str]:
    """Returns the sentences that a reader needs to interpret the printed table."""
    sentences = [*_seeds(comparisons, with_spread), *_marks(comparisons, metrics)]
    if any(row.chosen.is_cut_short for comparison in comparisons for row in comparison.rows):
        sentences.append(f"{CUT_SHORT} Training was cut short; no * is given where that could explain a difference.")
    if synthetic := [one.label for one in comparisons if one.example.manifest["dataset"]["synthetic"]]:
        sentences.append(
            "Synthetic data." if len(synthetic) == len(comparisons) else f"Synthetic: {joined(synthetic)}."
        )
    limits = [cautions.dislike_limits(comparison.chosen_runs) for comparison in comparisons]
    if limited := _on_each(comparisons, limits):
        sentences.append(f"Chosen under a limit on the validation dislike rate: {limited}.")
    above = [[row.label for row in comparison.rows if row.chosen.unmet_limit] for comparison in comparisons]
    if names := _on_each(comparisons, list(map(joined, above))):
        sentences.append(f"The limit was not met by {names}.")
    if shares := _on_each(comparisons, list(map(_share_of_cold_users, comparisons))):
        sentences.append(f"Scored users who have no training edge: {shares}.")
    return sentences


def _share_of_cold_users(comparison: Comparison) -> str | None:
    counts = comparison.example.metrics["counts"]
    if comparison.rows[0].warm_only or not has_many_cold_users(counts):
        return None
    return f"{counts['users_without_training_edge'] / counts['users']:.0%}"


def like_rate(comparison: Comparison) -> list[str]:
    if SIGN_AUC not in comparison.metrics or math.isnan(comparison.like_rate_auc):
        return []
    return [
        f"{comparison.metric_title(SIGN_AUC)} is the chance that a user's held-out like outranks their held-out "
        f"dislike; an item's like rate alone gives {comparison.like_rate_auc:.4f}."
    ]


def _featured_note(comparison: Comparison) -> str:
    featured, wanted = featured_row(comparison), comparison.config.featured
    if featured is None and wanted is None:
        return "No row has a validation figure to be featured by, so none is tested. Name one with --model."
    if featured is None:
        return f"{wanted} is not in this table, so no row is tested."
    why = "as asked" if wanted else f"as the best on validation {comparison.metric_title(comparison.select)}"
    return f"The featured row is {featured.label}, {why}. Every test is of it against another row."


def _choice(comparison: Comparison, row: Row) -> str:
    count, values = len(row.settings), comparison.in_words(row.chosen, row.varied)
    if not row.chosen.valid:
        return f"{row.label} is the first of {count} settings, none of which has a validation figure: {values}."
    return f"{row.label} is the best of {count} settings on validation: {values}."


def unmet_limits(comparison: Comparison) -> list[str]:
    return [f"{row.label}: {sentence}" for row in comparison.rows if (sentence := row.chosen.unmet_limit)]


def _fewest_dislikes(comparison: Comparison) -> list[str]:
    fewest, best = comparison.having(comparison.dislike_rate)[:1], comparison.having(comparison.select)[0]
    return [
        f"{row.label} has the fewest dislikes, and is less accurate than {best.label}. Read the two together: a "
        "model that finds few of a user's likes finds few of their dislikes."
        for row in fewest
        if row.chosen.mean("test", comparison.select) < best.chosen.mean("test", comparison.select)
    ]


def notes(comparison: Comparison) -> list[str]:
    run, rows, select = comparison.example, comparison.rows, comparison.metric_title(comparison.select)
    found = [
        f"Split: {run.manifest['dataset']['split']} (hash {run.manifest['hashes']['split']}). "
        f"Protocol: {run.settings.protocol_in_words()}. {run.metrics['counts']['users']:,} users.",
        *cautions.cold_users(comparison.chosen_runs),
        *cautions.given_lists(comparison.chosen_runs),
        *(_choice(comparison, row) for row in rows if len(row.settings) > 1),
        *unmet_limits(comparison),
    ]
    if len(rows) > 1:
        found += [_featured_note(comparison), *_fewest_dislikes(comparison)]
        if all(row.example.is_by_gradient for row in rows):
            popularity = run.metrics["popularity"][comparison.select]
            found.append(
                "No simple baseline, such as a closed form, is in this table. "
                f"Popularity has {select} {popularity:.4f}."
            )
    budgets = [row.budget for row in rows if row.example.metrics["parameters"]] or [1]
    if max(budgets) > 2 * min(budgets):
        found.append("Some models were given more than twice as many settings as others.")
    return [*found, *cautions.training(comparison.chosen_runs), *cautions.mixed_code(comparison.runs)]
