from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.cli.outputs import record_written, require_writable
from recsys.data.export import NEUTRALISED, require_table_suffix, write_table

DEFAULT_K = 10
PREVIEW_USERS = 5


def run(options: Namespace) -> int:
    folder = named_run(options)
    folder.require_finished()
    outputs = list(filter(None, (options.out, options.embeddings, options.edits)))
    for path in outputs:
        require_table_suffix(path)
    require_writable(outputs, options.overwrite)
    from recsys.api import load

    trained = load(folder.path)
    if trained.split.synthetic:
        terminal.say(f"{trained.split.name} is synthetic data.", "dim")
    k = options.k if options.k is not None else max(trained.settings.eval.cutoffs) if options.split else DEFAULT_K
    if options.embeddings:
        _write([trained.embeddings()], options.embeddings)
    if options.edits:
        _write([trained.edits()], options.edits)
    if options.out:
        _write(trained.recommendations(options.user, k, options.split), options.out)
    elif options.user or not (options.embeddings or options.edits):
        lists = trained.recommend(options.user or trained.split.user_ids.head(PREVIEW_USERS), k, options.split)
        text = lists.drop("score").cast(pl.String).fill_null("")
        rows = [[*cells, f"{score:.4f}"] for cells, score in zip(text.iter_rows(), lists["score"], strict=True)]
        terminal.show_table([*text.columns, "score"], rows, left=text.width)
        if not options.user:
            terminal.say(f"These are the first of {trained.split.n_users:,} users. --out FILE writes them all.")
    return 0


def _write(chunks: Iterable[pl.DataFrame], path: Path) -> None:
    if count := write_table(chunks, path):
        terminal.say(NEUTRALISED.format(count=count), "yellow")
    record_written(path)
    terminal.say(f"Written to {path}")
