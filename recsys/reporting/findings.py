"""What a comparison shows, in sentences. Each rests on the same figures and tests as the tables."""

import math

from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import captions
from recsys.reporting.comparison import SIGN_AUC, Comparison, Row
from recsys.reporting.robustness import Curves, curves_of
from recsys.reporting.standings import Tested, against_the_rest, change, featured_row
from recsys.reporting.words import joined, percent


def _verdict(tested: Tested) -> str:
    if tested.is_in_doubt:
        return "may be only because training was cut short"
    if math.isnan(tested.p):
        return "cannot be tested"
    p = "p < 0.001" if tested.p < 0.001 else f"p = {tested.p:.2g}"
    return f"is {'' if tested.is_significant else 'not '}significant ({p})"


def _against(featured: Row, tested: Tested, metric: str, role: str = "") -> str:
    other = f"{tested.other.label}{role} ({tested.other.chosen.mean('test', metric):.4f})"
    if not tested.difference.mean:
        return f"the same as {other}"
    share = change(featured, tested.other, metric).value
    size = "" if share is None else f"{abs(share):.1%} "
    return f"{size}{'above' if tested.difference.mean > 0 else 'below'} {other}, which {_verdict(tested)}"


def _accuracy(comparison: Comparison) -> str:
    select, featured = comparison.select, featured_row(comparison)
    row = featured or comparison.having(select)[0]
    figure = f"a test {comparison.metric_title(select)} of {row.chosen.mean('test', select):.4f}"
    if len(comparison.rows) == 1:
        popularity = row.chosen.mean("popularity", select)
        return (
            f"{row.label} has {figure}{f'; the most liked items give {popularity:.4f}' * (not math.isnan(popularity))}."
        )
    if not featured:
        return f"{row.label} has the highest figure, {figure}. No row is featured, so nothing was tested."
    who = row.label + ", the best on validation," * (comparison.config.featured is None)
    role = ", the best other" * (len(comparison.rows) > 2)
    return f"{who} has {figure}: {_against(row, against_the_rest(comparison, select)[0], select, role)}."


def _dislikes(comparison: Comparison) -> list[str]:
    """Compares dislikes with the most accurate other row, since a model that finds nothing has the fewest."""
    metric, featured = comparison.dislike_rate, featured_row(comparison)
    if not featured or not featured.chosen.has(metric):
        return []
    rate = f"{featured.label} puts {featured.chosen.mean('test', metric):.1%} of a user's held-out dislikes in its top"
    tests = {tested.other.name: tested for tested in against_the_rest(comparison, metric)}
    rival = next((tests[row.name] for row in comparison.having(comparison.select) if row.name in tests), None)
    if rival is None:
        return [f"{rate} {comparison.cutoff}."]
    other = f"{rival.other.label} {rival.other.chosen.mean('test', metric):.1%}"
    return [
        f"{rate} {comparison.cutoff}, and {other}"
        + f", a difference that {_verdict(rival)}" * bool(rival.difference.mean)
        + "."
    ]


def _signs(comparison: Comparison) -> list[str]:
    if not (rows := comparison.having(SIGN_AUC)):
        return []
    featured, baseline = featured_row(comparison), comparison.like_rate_auc
    row = featured if featured and featured.chosen.has(SIGN_AUC) else rows[0]
    ours, best = (one.chosen.mean("test", SIGN_AUC) for one in (row, rows[0]))
    sentence = f"{row.label} ranks a held-out like above a held-out dislike {ours:.1%} of the time"
    sentence += f", and {rows[0].label}, the best at it, {best:.1%}" * (best > ours) + "."
    if math.isnan(baseline):
        return [sentence]
    unmatched = ", which no row here reaches" * (best < baseline and len(rows) > 1)
    return [f"{sentence} An item's like rate alone gives {baseline:.1%}{unmatched}."]


def _robustness(comparison: Comparison, curves: Curves) -> list[str]:
    cells = {row.label: curves.change(row.name) for row in curves.rows}
    if not (labels := sorted((x for x in cells if cells[x].value is not None), key=lambda x: -(cells[x].value or 0))):
        return []
    best, worst = (f"{cells[label].text}{cells[label].marks} for {label}" for label in (labels[0], labels[-1]))
    first, *_, last = map(percent, curves.levels)
    return [
        f"Between {first} and {last} {comparison.setting_title(curves.key)}, "
        f"{comparison.metric_title(comparison.select)} changes by {best}"
        + f", at best, and {worst}, at worst" * (len(labels) > 1)
        + "."
    ]


def findings(comparison: Comparison) -> list[str]:
    sentences, counts = [_accuracy(comparison)], comparison.example.metrics["counts"]
    if has_many_cold_users(counts):
        share = counts["users_without_training_edge"] / counts["users"]
        warm = _accuracy(comparison.on_warm_users())
        sentences.append(f"{share:.0%} of the scored users have no training edge. On the others, {warm}")
    sentences += _dislikes(comparison) + _signs(comparison)
    sentences += [text for one in curves_of(comparison) if not one.held for text in _robustness(comparison, one)]
    sentences += captions.unmet_limits(comparison)
    if short := [row.label for row in comparison.rows if row.chosen.is_cut_short]:
        sentences.append(f"Training was cut short for {joined(short)}, and more of it may do better.")
    return sentences + ["The data is synthetic."] * comparison.example.manifest["dataset"]["synthetic"]
