"""The closing tables of a run and of a sweep."""

from collections.abc import Sequence
from statistics import mean, stdev

from recsys.cli.terminal import say, show_table
from recsys.evaluation.warm import has_many_cold_users
from recsys.reporting import cautions
from recsys.reporting.document import CUT_SHORT
from recsys.reporting.results import Run, grouped
from recsys.runs.folder import RunFolder
from recsys.runs.sweeps import Job

KINDS = ("precision", "recall", "ndcg", "hit_rate", "mrr", "dislike_rate", "coverage")


def _show_metrics(run: Run, title: str, test: dict[str, float], popularity: dict[str, float]) -> None:
    cutoffs = run.settings.eval.cutoffs
    header = [title, *(f"@{k}" for k in cutoffs), *[f"popularity @{cutoffs[-1]}"] * bool(popularity)]
    rows = [
        [
            kind,
            *(f"{test[f'{kind}@{k}']:.4f}" for k in cutoffs),
            *([f"{popularity[f'{kind}@{cutoffs[-1]}']:.4f}"] if popularity else []),
        ]
        for kind in KINDS
        if f"{kind}@{cutoffs[0]}" in test
    ]
    show_table(header, rows)


def show_result(folder: RunFolder) -> None:
    run = Run.of(folder)
    settings, metrics, manifest = run.settings, run.metrics, run.manifest
    name, test = settings.model.name, metrics["test"]
    select, counts, seconds = settings.eval.select, metrics["counts"], metrics["seconds"]
    if metrics["chosen"]:
        say("Chosen from the data: " + " ".join(f"model.{key}={value}" for key, value in metrics["chosen"].items()))
    say(f"\n{name}", "bold")
    _show_metrics(run, f"test, {manifest['dataset']['name']}", test, metrics["popularity"])
    for note in cautions.cold_users([run]):
        say(note, "yellow" if has_many_cold_users(counts) else "dim")
    if has_many_cold_users(counts):
        _show_metrics(run, "test, warm users only", metrics["test_warm"], metrics.get("popularity_warm", {}))
    if test[select] < metrics["popularity"][select]:
        both = f"{test[select]:.4f} against {metrics['popularity'][select]:.4f}"
        say(f"Warning: {name} is below popularity on {select}: {both}.", "bold yellow")
    if run.cut_short:
        say(f"Training was cut short: it {run.cut_short}. More of it may do better.", "yellow")
    for file in manifest.get("edited_meanwhile", []):
        say(f"{file} was edited while the run was at work, so it is not known which version was read.", "yellow")
    say(
        f"Best epoch {metrics['best_epoch']} of {metrics['epochs']}, valid {select} {metrics['valid'][select]:.4f}; "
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
    if manifest.get("mlflow_run_id"):
        say(f"MLflow run: {manifest['mlflow_run_id']} (see it with `recsys ui`)")


def show_ranking(jobs: Sequence[Job]) -> None:
    """One table for each ground truth, with the seeds of a setting together, in the order of validation."""
    labels = {
        planned.folder: " ".join(word for word in planned.label.split(" ") if not word.startswith("seed="))
        for planned in jobs
    }
    for runs in grouped(map(Run.of, labels), lambda run: run.ground_truth).values():
        select = runs[0].settings.eval.select
        columns = list(
            dict.fromkeys([("valid", select), ("test", select), ("test", f"recall@{select.partition('@')[2]}")])
        )
        columns += [("test_warm", select)] * has_many_cold_users(runs[0].metrics["counts"])
        settings = grouped(runs, lambda run: labels[run.folder] or run.settings.model.name)
        rows = []
        for label, seeds in sorted(
            settings.items(), key=lambda pair: -mean(run.metrics["valid"][select] for run in pair[1])
        ):
            samples = [[run.metrics[part][metric] for run in seeds] for part, metric in columns]
            cells = [f"{mean(xs):.4f}" + (f" ± {stdev(xs):.4f}" if len(xs) > 1 else "") for xs in samples]
            rows.append([label, str(len(seeds)), *cells, CUT_SHORT * any(run.cut_short for run in seeds)])
        title = f"{runs[0].manifest['dataset']['name']}, ranked on validation"
        show_table([title, "seeds", *(f"{part.removeprefix('test_')} {name}" for part, name in columns), ""], rows)
        for note in cautions.cold_users(runs):
            say(note, "dim")
        for note in [*cautions.training(runs), *cautions.idle_settings(runs), *cautions.mixed_code(runs)]:
            say(note, "yellow")
