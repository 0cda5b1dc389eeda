"""What a reader must know before comparing some runs on one ground truth, in sentences."""

from collections.abc import Iterable, Sequence

from recsys.data.account import listed
from recsys.evaluation.warm import describe_cold_users, gets_popular_items
from recsys.files import hash_json
from recsys.reporting.document import CUT_SHORT
from recsys.reporting.run import Run, grouped
from recsys.reporting.words import joined
from recsys.runs.identity import conflicts

MOST_NAMES = 6


def _listed(names: Iterable[str], separator: str = ", ") -> str:
    return listed(list(dict.fromkeys(names)), MOST_NAMES, separator)


def _each_of(names: list[str]) -> str:
    return "each of " * (len(set(names)) > 1) + joined(names)


def cold_users(runs: Sequence[Run]) -> list[str]:
    own = [run.method for run in runs if not gets_popular_items(run.metrics["counts"], run.settings)]
    counts, get_popular_items = runs[0].metrics["counts"], len(own) < len(runs)
    without_edge = counts["users_without_training_edge"]
    notes = [describe_cold_users(counts, get_popular_items)] * bool(without_edge)
    if notes and own and get_popular_items:
        notes.append(f"These rank for them in their own way: {_listed(own)}.")
    by_count = grouped(runs, lambda run: run.metrics["counts"].get("users_given_popular_items", 0) - without_edge)
    further = [
        f"{more:,} ({more / counts['users']:.1%}) for {joined(run.method for run in alike)}"
        for more, alike in by_count.items()
        if more > 0
    ]
    if further:
        notes.append(
            "Users whose training edges a model does not use, such as those with only dislikes, get the most liked "
            f"items: {_listed(further, '; ')}."
        )
    return notes


def training(runs: Sequence[Run]) -> list[str]:
    notes = []
    by_cause = grouped((run for run in runs if run.cut_short), lambda run: run.cut_short)
    if short := [f"{_each_of([run.method for run in own])} {cause}" for cause, own in by_cause.items()]:
        notes.append(f"{CUT_SHORT} Training was cut short, so a difference may be only that: {_listed(short, '; ')}.")
    # A limit matters only where it was reached, and where another run of the same kind went beyond it.
    by_gradient = [run for run in runs if run.is_by_gradient]
    longest = max((run.metrics["epochs"] for run in by_gradient), default=0)
    if stopped := [run for run in by_gradient if run.metrics["epochs"] == run.settings.trainer.max_epochs < longest]:
        limits = _listed(f"{run.method} at {run.metrics['epochs']}" for run in stopped)
        notes.append(
            f"Training was unequal: trainer.max_epochs stopped {limits}, and others ran up to {longest} epochs."
        )
    return notes


def given_lists(runs: Sequence[Run]) -> list[str]:
    """Describes problems in other systems' lists, such as users who have none."""
    notes = (f"{run.method}: {note}" for run in runs if run.is_given for note in run.metrics["lists"]["notes"])
    return list(dict.fromkeys(notes))


def dislike_limits(runs: Sequence[Run]) -> str | None:
    """The values of `eval.max_dislike_rate`, with the methods unless all have the same."""
    limits = grouped(runs, lambda run: run.settings.eval.max_dislike_rate)
    named = [
        f"{limit:g}" + f" for {joined(run.method for run in own)}" * (len(limits) > 1)
        for limit, own in limits.items()
        if limit is not None
    ]
    return ", ".join(named) or None


def idle_keys(runs: Sequence[Run]) -> list[str]:
    """The settings that were varied on their own among these runs, and never changed the weights or a metric."""
    idle = []
    for key in dict.fromkeys(key for run in runs for key in run.choices):
        if len({str(run.choices.get(key)) for run in runs}) == 1:
            continue
        alike = grouped(runs, lambda run: hash_json([run.choices | {key: None}, run.settings.seed]))  # noqa: B023
        outcomes = [
            {
                hash_json([run.manifest["hashes"].get("weights"), run.metrics["valid"], run.metrics["test"]])
                for run in group
            }
            for group in alike.values()
            if len({str(run.choices.get(key)) for run in group}) > 1
        ]
        if outcomes and all(len(distinct) == 1 for distinct in outcomes):
            idle.append(key)
    return idle


def idle_settings(runs: Sequence[Run]) -> list[str]:
    return [
        f"{key} has no effect on {method}: every value gave the same weights and metrics."
        for method, own in grouped(runs, lambda run: run.method).items()
        for key in idle_keys(own)
    ]


def mixed_code(runs: Sequence[Run]) -> list[str]:
    notes = []
    if len(versions := {run.manifest["code"]["hash"] for run in runs}) > 1:
        notes.append(f"These runs come from {len(versions)} versions of the code of recsys.")
    if names := conflicts(run.manifest for run in runs):
        notes.append(f"These runs used more than one version of {_listed(names)}.")
    definitions = {(name, str(x)) for run in runs for name, x in run.settings.eval.metrics.items() if x}
    if unlike := [name for name, found in grouped(sorted(definitions), lambda pair: pair[0]).items() if len(found) > 1]:
        notes.append(f"These runs define the metric {_listed(unlike)} in more than one way; see each config.yaml.")
    mixed = [run for run in runs if run.manifest.get("edited_meanwhile") or run.manifest.get("resumed_with")]
    if mixed:
        names = [run.folder.path.name for run in mixed]
        notes.append(f"The code, files or machine changed in the middle of {_listed(names)}; see each manifest.json.")
    return notes
