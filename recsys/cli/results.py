"""The closing tables of a run and of a sweep."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from recsys.cli.terminal import say, show_table
from recsys.errors import InputError
from recsys.evaluation.metrics import SIGN_AUC
from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import cautions
from recsys.reporting.document import CUT_SHORT
from recsys.reporting.results import Run
from recsys.runs.addresses import local_path
from recsys.runs.folder import FINISHED, RunFolder
from recsys.runs.ranking import rankings
from recsys.runs.sweep_folder import Sweep
from recsys.runs.sweeps import Job
from recsys.settings.evaluation import METRICS_AT_K
from recsys.settings.tracking import default_uri

BASELINES = {"popularity": "popularity", "recent_popularity": "recent popularity"}


def _show_metrics(run: Run, title: str, suffix: str = "") -> None:
    """Prints the test metrics and the baselines. `suffix` is "_warm" for the warm users alone."""
    cutoffs = run.settings.eval.cutoffs
    test, like_rate = (run.metrics.get(name + suffix, {}) for name in ("test", "like_rate"))
    baselines = {words: found for name, words in BASELINES.items() if (found := run.metrics.get(name + suffix))}
    header = [title, *(f"@{k}" for k in cutoffs), *(f"{words} @{cutoffs[-1]}" for words in baselines)]
    rows = [
        [
            kind,
            *(_figure(test, f"{kind}@{k}") for k in cutoffs),
            *(_figure(found, f"{kind}@{cutoffs[-1]}") for found in baselines.values()),
        ]
        for kind in (*METRICS_AT_K, *run.settings.eval.own_metrics)
        if any(f"{kind}@{k}" in test for k in cutoffs)
    ]
    show_table(header, rows)
    if SIGN_AUC in test:
        say(f"{SIGN_AUC} {test[SIGN_AUC]:.4f}; the items' like rate alone gives {like_rate[SIGN_AUC]:.4f}.")


def _figure(metrics: dict[str, float], name: str) -> str:
    return f"{metrics[name]:.4f}" if name in metrics else ""


def show_result(folder: RunFolder) -> None:
    run = Run.of(folder)
    settings, metrics, manifest = run.settings, run.metrics, run.manifest
    name, test = settings.model.name, metrics["test"]
    select, counts, seconds = settings.eval.select, metrics["counts"], metrics["seconds"]
    if metrics["chosen"]:
        say("Chosen from the data: " + " ".join(f"model.{key}={value}" for key, value in metrics["chosen"].items()))
    say(f"\n{name} {settings.perturb.in_words()}".rstrip(), "bold")
    _show_metrics(run, f"test, {manifest['dataset']['name']}")
    for note in cautions.cold_users([run]):
        say(note, "yellow" if has_many_cold_users(counts) else "dim")
    if has_many_cold_users(counts):
        _show_metrics(run, "test, warm users only", "_warm")
    for baseline, words in BASELINES.items():
        if baseline in metrics and test[select] < metrics[baseline][select]:
            both = f"{test[select]:.4f} against {metrics[baseline][select]:.4f}"
            say(f"Warning: {name} is below {words} on {select}: {both}.", "bold yellow")
    if run.cut_short:
        say(f"Training was cut short: it {run.cut_short}. More of it may do better.", "yellow")
    for file in manifest.get("edited_meanwhile", []):
        say(f"{file} was edited during the run, so it is not known which version was read.", "yellow")
    for warning in filter(
        None, [settings.eval.unmet_limit(metrics["valid"]), *metrics.get("lists", {}).get("notes", [])]
    ):
        say(f"Warning: {warning}", "bold yellow")
    valid = f", {settings.eval.in_words(metrics['valid'])}" if metrics["valid"] else ""
    if "rescored" in metrics:
        say(f"Scored again with the weights of epoch {metrics['best_epoch']}{valid}.")
    elif "lists" not in metrics:
        say(
            f"Best epoch {metrics['best_epoch']} of {metrics['epochs']}{valid}; "
            f"{seconds['train_epoch']:.2f} s an epoch, {seconds['total']:.1f} s in all."
        )
    reason = "no test like" + " or no training edge" * (settings.eval.users == "warm")
    say(
        f"{counts['users']:,} users scored; {counts['users_left_out']:,} left out for having {reason}. "
        f"{counts['likes_of_items_without_training_edge']:,} of their {counts['likes']:,} likes are of items "
        "with no training edge.",
        "dim",
    )
    say(f"Run: {folder.path}")
    if manifest.get("mlflow_run_id") and (uri := folder.settings_to_continue().tracking.uri):
        say(f"MLflow run: {manifest['mlflow_run_id']} ({_where_to_look(uri)})")


def _where_to_look(uri: str) -> str:
    if not (store := local_path(uri)):
        return f"on {uri}"
    choice = [f"tracking.uri={uri}"] * (store != local_path(default_uri()))
    return f"see it with `{shlex.join(['recsys', 'ui', *choice])}`"


def show_sweep(sweep: Sweep, errors: dict[str, str | None]) -> None:
    """`errors` say what went wrong with each job, by its label."""
    finished = [planned for planned in sweep.jobs if planned.folder.status() == FINISHED]
    _show_ranking(finished)
    failed = [planned for planned in sweep.jobs if planned.folder.status() != FINISHED]
    for planned in failed:
        say(f"FAILED {planned.label}: {errors.get(planned.label) or 'it did not finish'}", "red")
    shown = sweep.path.relative_to(Path.cwd()) if sweep.path.is_relative_to(Path.cwd()) else sweep.path
    say(f"{len(finished)} of {len(sweep.jobs)} jobs finished. Sweep: {shown}")
    say(f"For tables and plots: recsys report {shown} --out report", "dim")
    if failed:
        raise InputError("Not every job finished. The same command tries those again.")


def _show_ranking(jobs: Sequence[Job]) -> None:
    """One table for each ground truth, with the seeds of a setting together, in the order of validation."""
    for ranking in rankings({planned.folder: planned.label for planned in jobs}):
        (header, rows), settings = ranking.table(), [list(map(Run.of, entry.runs)) for entry in ranking.entries]
        marks = [CUT_SHORT * any(run.cut_short for run in seeds) for seeds in settings]
        show_table([*header, ""], [[*row, mark] for row, mark in zip(rows, marks, strict=True)])
        runs = [run for seeds in settings for run in seeds]
        for note in cautions.cold_users(runs):
            say(note, "dim")
        for note in [*cautions.training(runs), *cautions.idle_settings(runs), *cautions.mixed_code(runs)]:
            say(note, "yellow")
