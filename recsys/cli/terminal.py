"""Prints a run's data, device and progress in the terminal."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from recsys.data.split import Split
from recsys.reporting.published import published_sizes
from recsys.runs.folder import RunFolder
from recsys.secrets import masked
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.training import progress as training
    from recsys.training.progress import Observer

LOG_LINE_SECONDS = 30  # where there is no terminal for a bar
_CONTROL = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], "�")


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    return console if console.is_terminal else Console(markup=False, highlight=False, emoji=False, width=200)


def width() -> int:
    return _console().width


def printable(text: str) -> str:
    """Escapes control characters, so that an id cannot control the terminal."""
    return text.translate(_CONTROL)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(masked(text)), style=style, soft_wrap=True)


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


def show_protocol(settings: Settings) -> None:
    rules = ("eval.mask_valid", "eval.mask_dislikes", "eval.candidates", "eval.users", "refit")
    is_published = settings.dataset.keep_overlap and not settings.differs(*rules)
    say(f"Protocol: {settings.protocol_in_words()}{', as published for this split' if is_published else ''}.", "dim")


def show_device(settings: Settings) -> None:
    from recsys.devices import choose_device, device_name, unusable_gpu

    ranks, precision = settings.trainer.ranks, str(settings.trainer.precision)
    details = [f"{ranks} ranks"] * (ranks > 1) + [precision] * ("16" in precision)
    say(f"Device: {', '.join([device_name(choose_device(settings)), *details])}.", "dim")
    if problem := unusable_gpu(settings):
        say(problem, "bold yellow")


@contextmanager
def progress_bar(settings: Settings, label: str) -> Iterator["Observer"]:
    console, select, last_line = _console(), settings.eval.select, time.monotonic()
    columns = [TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()]
    status_column = TextColumn("{task.fields[status]}", markup=False)
    targets = [str((callback or {}).get("_target_")) for callback in settings.callbacks.values()]
    has_other = settings.trainer.passed_through.get("enable_progress_bar") or any("ProgressBar" in x for x in targets)
    is_shown = console.is_terminal and not has_other  # Lightning's own, if it was asked for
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


def resume_point(folder: RunFolder) -> str:
    if folder.checkpoint_is_damaged():
        return "from its start, since its checkpoint is damaged"
    return "from its last checkpoint" if folder.checkpoint.exists() else "from its start"
