"""What a person sees of a run."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from recsys.data.split import Split
from recsys.reporting.published import published_sizes
from recsys.runs.folder import RunFolder
from recsys.runs.tuned import notice
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.runs.job import Observer
    from recsys.training import progress as training

LOG_LINE_SECONDS = 30  # where there is no terminal for a bar
_CONTROL = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], "�")


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    return console if console.is_terminal else Console(markup=False, highlight=False, emoji=False, width=200)


def width() -> int:
    return _console().width


def printable(text: str) -> str:
    """An id with an escape character in it is not to command the terminal."""
    return text.translate(_CONTROL)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str | Text]], left: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(printable(cell) if isinstance(cell, str) else cell for cell in row))
    _console().print("", table, "", sep="\n")


def show_data(split: Split, with_published: bool = False) -> None:
    def row(name: str, users: int, items: int, edges: int, dislike_share: float) -> list[str]:
        return [name, f"{users:,}", f"{items:,}", f"{edges:,}", f"{edges / users / items:.3%}", f"{dislike_share:.1%}"]

    rows = [row(split.name, split.n_users, split.n_items, split.n_edges, split.dislike_share)]
    if with_published:
        rows += [row(f"{source} (quoted)", **sizes) for source, sizes in published_sizes(split.name).items()]
    show_table(["dataset", "users", "items", "edges", "density", "dislikes"], rows)
    for note in split.notes:
        say(note, "dim")
    sizes = ", ".join(f"{len(edges):,} {part}" for part, edges in split.parts.items())
    say(f"Split: {split.method}: {sizes} (hash {split.split_hash}).", "dim")


def show_plan(settings: Settings, tuned: dict[str, Any] | None) -> None:
    is_published = settings.dataset.keep_overlap and not settings.was_given("eval.mask_valid")
    say(f"Protocol: {settings.protocol_in_words()}{', as published for this split' if is_published else ''}.", "dim")
    if tuned:
        say(notice(tuned))


@contextmanager
def progress_bar(settings: Settings, label: str) -> Iterator["Observer"]:
    console, select, last_line = _console(), settings.eval.select, time.monotonic()
    columns = [TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()]
    status_column = TextColumn("{task.fields[status]}", markup=False)
    is_shown = console.is_terminal
    with Progress(
        *columns, status_column, console=console, transient=True, refresh_per_second=4, disable=not is_shown
    ) as bar:
        task = bar.add_task(label, total=None, status="starting")

        def observe(progress: "training.Progress") -> None:
            nonlocal last_line
            last = progress.best_epoch if progress.refitting else settings.trainer.max_epochs
            status = f"{'refit ' * progress.refitting}epoch {progress.epoch}/{last}"
            if progress.best_metrics:
                status += f", best valid {select} {progress.best_metrics[select]:.4f} at {progress.best_epoch}"
            bar.update(task, total=last, completed=progress.epoch, status=status)
            if not is_shown and time.monotonic() - last_line > LOG_LINE_SECONDS:
                say(f"{label}: {status}")
                last_line = time.monotonic()

        yield observe


def show_result(folder: RunFolder) -> None:
    settings, metrics, manifest = folder.settings(), folder.metrics(), folder.manifest()
    name, test, cutoffs = settings.model.name, metrics["test"], settings.eval.cutoffs
    if metrics["chosen"]:
        say("Chosen from the data: " + " ".join(f"model.{key}={value}" for key, value in metrics["chosen"].items()))
    kinds = ("precision", "recall", "ndcg", "hit_rate", "mrr", "dislike_rate", "coverage")
    header = [f"test, {manifest['dataset']['name']}", *(f"@{k}" for k in cutoffs), f"popularity @{cutoffs[-1]}"]
    rows = [
        [
            kind,
            *(f"{test[f'{kind}@{k}']:.4f}" for k in cutoffs),
            f"{metrics['popularity'][f'{kind}@{cutoffs[-1]}']:.4f}",
        ]
        for kind in kinds
        if f"{kind}@{cutoffs[0]}" in test
    ]
    say(f"\n{name}", "bold")
    show_table(header, rows)
    select, counts, seconds = settings.eval.select, metrics["counts"], metrics["seconds"]
    if test[select] < metrics["popularity"][select]:
        both = f"{test[select]:.4f} against {metrics['popularity'][select]:.4f}"
        say(f"Warning: {name} is below popularity on {select}: {both}.", "bold yellow")
    if metrics["best_epoch"] == settings.trainer.max_epochs > 1:
        say("The last epoch was the best, so a higher trainer.max_epochs may do better.", "yellow")
    say(
        f"Best epoch {metrics['best_epoch']} of {metrics['epochs']}, valid {select} {metrics['valid'][select]:.4f}; "
        f"{seconds['train_epoch']:.2f} s an epoch, {seconds['total']:.1f} s in all."
    )
    say(
        f"{counts['users']:,} users scored; {counts['users_left_out']:,} left out for having no test like. "
        f"{counts['likes_of_items_without_training_edge']:,} of their {counts['likes']:,} likes are of items "
        "with no training edge.",
        "dim",
    )
    say(f"Run: {folder.path}")
    if manifest.get("mlflow_run_id"):
        say(f"MLflow run: {manifest['mlflow_run_id']} (see it with `recsys ui`)")
