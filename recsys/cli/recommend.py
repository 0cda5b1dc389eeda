from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.cli.outputs import record_written, require_writable
from recsys.data.export import NEUTRALISED, require_table_suffix, write_table
from recsys.errors import InputError

if TYPE_CHECKING:
    from recsys.trained import Trained

DEFAULT_K = 10
PREVIEW_USERS = 5


def run(options: Namespace) -> int:
    folder = named_run(options)
    folder.require_finished()
    outputs = list(filter(None, (options.out, options.embeddings, options.edits)))
    for path in outputs:
        require_table_suffix(path)
    require_writable(outputs, options.overwrite)
    _require_one_question(options)
    from recsys.api import load

    trained = load(folder.path)
    if trained.split.synthetic:
        terminal.say(f"{trained.split.name} is synthetic data.", "dim")
    k = options.k if options.k is not None else max(trained.settings.eval.cutoffs) if options.split else DEFAULT_K
    if options.embeddings:
        _write([trained.embeddings()], options.embeddings)
    if options.edits:
        _write([trained.edits()], options.edits)
    answer = _case_study(trained, options, k)
    if options.out:
        _write(trained.recommendations(options.user, k, options.split) if answer is None else [answer], options.out)
    elif answer is not None:
        _show(answer)
    elif options.user or not (options.embeddings or options.edits):
        _show(trained.recommend(options.user or trained.split.user_ids.head(PREVIEW_USERS), k, options.split))
        if not options.user:
            terminal.say(f"These are the first of {trained.split.n_users:,} users. --out FILE writes them all.")
    return 0


def _require_one_question(options: Namespace) -> None:
    asked = [options.like or options.dislike, options.similar, options.user or options.split]
    if sum(one is not None for one in asked) > 1:
        raise InputError("Give only one of these: --like and --dislike; --similar; or --user and --split.")
    if options.explain is not None and (len(options.user or []) != 1 or options.split):
        raise InputError("--explain ITEM needs one --user, and no --split.")


def _case_study(trained: "Trained", options: Namespace, k: int) -> pl.DataFrame | None:
    if options.explain is not None:
        return trained.explain(options.user[0], options.explain, k)
    if options.similar is not None:
        return trained.similar_items(options.similar, k)
    if options.like or options.dislike:
        return trained.recommend(k=k, likes=options.like, dislikes=options.dislike)
    return None


def _show(table: pl.DataFrame) -> None:
    """Prints a table whose last column holds the figures."""
    (figures,) = table.select(pl.selectors.float())
    text = table.drop(figures.name).cast(pl.String).fill_null("")
    if figures.name == "contribution":
        text = text.with_columns(pl.col("item").replace("", "(liked by others)"))
    rows = [[*cells, f"{figure:.4f}"] for cells, figure in zip(text.iter_rows(), figures, strict=True)]
    terminal.show_table([*text.columns, figures.name], rows, left=text.width)


def _write(chunks: Iterable[pl.DataFrame], path: Path) -> None:
    if count := write_table(chunks, path):
        terminal.say(NEUTRALISED.format(count=count), "yellow")
    record_written(path)
    terminal.say(f"Written to {path}")
