"""The command that repeats runs, as MLflow and the report show it."""

import shlex
from collections.abc import Sequence
from typing import Any

from recsys.runs.folder import FINISHED, RunFolder
from recsys.settings.schema import is_under

_NOT_REPEATED = ("seed", "run_dir", "cache_dir", "tracking", "dataset.download")


def is_repeated(key: str) -> bool:
    """Checks whether a repeat must share this setting. That holds for all but the seed and the machine's."""
    return not is_under(key, _NOT_REPEATED)


def evaluation_of(folder: RunFolder) -> dict[str, Any]:
    """What `evaluate` noted, if it made this folder."""
    metrics = folder.metrics() if folder.status() == FINISHED else {}
    return metrics.get("lists") or metrics.get("rescored") or {}


def commands_of(seeds: Sequence[RunFolder]) -> list[list[str]]:
    """Returns the commands that repeat these runs. A run made in Python is repeated from its folder."""
    if "mlflow_run_id" not in seeds[0].manifest():
        notes = [(folder, evaluation_of(folder)) for folder in seeds]
        return [
            shlex.split(note.get("command", "recsys.evaluate")) if note else ["recsys", "rerun", str(folder.path)]
            for folder, note in notes
        ]
    settings = [folder.settings() for folder in seeds]
    folders = [word for path in settings[0].config_dirs for word in ("--config-dir", path)]
    words = [word for word in settings[0].overrides if is_repeated(word.partition("=")[0].lstrip("+~"))]
    command = ["recsys", "-m"] if len(seeds) > 1 else ["recsys"]
    return [[*command, *folders, *words, f"seed={','.join(str(one.seed) for one in settings)}"]]
