"""Keeping the finished parts of a long benchmark, so that a run that was stopped goes on where it was."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recsys.files import hash_json, hash_sources, read_json, write_json
from recsys.runs.environment import code_identity


@contextmanager
def resumable(parent: Path, subject: Any) -> Iterator[Callable[..., Any]]:
    """Yields `once(measure, *arguments)`, which calls `measure` unless an unfinished run has kept its result.

    A result serves only the same `subject` and code, and none outlives the block's end: the next run measures afresh.
    """
    folder = parent / hash_json([subject, code_identity(), hash_sources(Path(__file__).parent)])
    folder.mkdir(parents=True, exist_ok=True)

    def once(measure: Callable[..., Any], *arguments: Any) -> Any:
        file = folder / f"{'-'.join(map(str, (measure.__name__, *arguments)))}.json"
        if not file.exists():
            write_json(file, measure(*arguments))
        return read_json(file)

    yield once
    shutil.rmtree(folder)
