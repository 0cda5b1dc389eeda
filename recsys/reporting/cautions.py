"""What a reader must know before comparing some runs on one ground truth, in sentences."""

from collections.abc import Iterable, Sequence

from recsys.data.account import listed
from recsys.evaluation.warm import describe_cold_users
from recsys.files import hash_json
from recsys.reporting.document import CUT_SHORT
from recsys.reporting.results import Run, grouped
from recsys.runs.identity import conflicts

MOST_NAMES = 6


def _listed(names: Iterable[str], separator: str = ", ") -> str:
    return listed(list(dict.fromkeys(names)), MOST_NAMES, separator)


def cold_users(runs: Sequence[Run]) -> list[str]:
    counts, get_popular_items = runs[0].metrics["counts"], runs[0].settings.eval.cold_users == "popular"
    without_edge = counts["users_without_training_edge"]
    notes = [describe_cold_users(counts, get_popular_items)] * bool(without_edge)
    further = [
        f"{more:,} ({more / counts['users']:.1%}) for {run.method}"
        for run in runs
        if (more := run.metrics["counts"].get("users_given_popular_items", 0) - without_edge) > 0
    ]
    if further:
        notes.append(
            "Users whose training edges a model does not use, such as those with only dislikes, get the most liked "
            f"items: {_listed(further, '; ')}."
        )
    return notes


def training(runs: Sequence[Run]) -> list[str]:
    notes = []
    if short := [f"{run.method} {run.cut_short}" for run in runs if run.cut_short]:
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


def idle_keys(runs: Sequence[Run]) -> list[str]:
    """The settings that were varied on their own among these runs, and never changed the weights or a metric."""
    idle = []
    for key in dict.fromkeys(key for run in runs for key in run.choices):
        if len({str(run.choices.get(key)) for run in runs}) == 1:
            continue
        alike = grouped(runs, lambda run: hash_json([run.choices | {key: None}, run.settings.seed]))  # noqa: B023
        outcomes = [
            {hash_json([run.manifest["hashes"]["weights"], run.metrics["valid"], run.metrics["test"]]) for run in group}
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
    mixed = [run for run in runs if run.manifest.get("edited_meanwhile") or run.manifest.get("resumed_with")]
    if mixed:
        names = [run.folder.path.name for run in mixed]
        notes.append(f"The code, files or machine changed in the middle of {_listed(names)}; see each manifest.json.")
    return notes
