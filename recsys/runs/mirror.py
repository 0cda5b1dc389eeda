"""A run's copy in MLflow, made from its folder alone: while it trains, and by `sync` at any later time."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from recsys.evaluation.warm import has_many_cold_users
from recsys.files import hash_json
from recsys.runs.addresses import gets_data
from recsys.runs.commands import commands_of
from recsys.runs.folder import FINISHED, MANIFEST, RunFolder, read_index
from recsys.runs.names import headline, point_of
from recsys.runs.stores import say_once
from recsys.runs.tracking import KIND_TAG, RUN_DIR_TAG, Tracker, as_code
from recsys.secrets import masked

MAX_ARTIFACT_BYTES = 256 << 20  # a larger file stays in the run folder alone
WITHOUT_DATA = ("config.yaml", MANIFEST, "metrics.json", "history.parquet")  # no row of these is about a user
COMMAND_WIDTH = 64  # a longer line would run off the page
COPIED_TAG = "recsys.copied"  # the state of the folder of which the store has everything


def sweep_of(folder: RunFolder) -> dict[str, Any]:
    return read_index(folder.path.resolve().parent)


def _command_lines(folder: RunFolder) -> list[str]:
    ((program, *words),) = commands_of([RunFolder(folder.path.resolve())])
    lines = [program]
    for word in map(shlex.quote, words):
        if len(lines[-1]) + len(word) > COMMAND_WIDTH:
            lines[-1] += " \\"
            lines.append(" ")
        lines[-1] += f" {word}"
    return lines


def _parameters(folder: RunFolder, axes: list[str]) -> dict[str, Any]:
    settings, data = folder.settings(), folder.manifest()["dataset"]
    parameters = settings.flat() | {"dataset.name": data["name"]}
    if settings.split.name == "auto":  # the manifest has the method in words
        parameters["split.name"] = "given" if data["split"].startswith("given") else "random"
    if folder.status() == FINISHED:
        parameters |= {f"chosen.{key}": value for key, value in folder.metrics()["chosen"].items()}
    # MLflow's comparison opens on the first three parameters that differ, by the alphabet. Where a group such as the
    # model varies, dozens do, so the sweep's axes are put before them.
    point = point_of(settings, axes)
    first = {} if point.keys() <= parameters.keys() else point
    first |= {"model": settings.model.name, "dataset": data["name"]}
    return parameters | {f"axis.{key}": value for key, value in first.items()}


def open_run(tracker: Tracker, folder: RunFolder, sweep: Mapping[str, Any], running: bool = True) -> None:
    if not tracker.uri:
        return
    manifest, path = folder.manifest(), folder.path.resolve()
    name = sweep.get("names", {}).get(path.name)
    name = name or headline(manifest["id"], [tracker.settings.model.name], [manifest["dataset"]["name"]])
    tags = {
        RUN_DIR_TAG: str(path),
        KIND_TAG: "run",
        "synthetic": "true" if manifest["dataset"]["synthetic"] else None,
        **{f"hash.{name}": value for name, value in manifest["hashes"].items()},
    }
    if sweep and (parent := tracker.id_of(sweep["id"])):
        tags["mlflow.parentRunId"] = parent
    parameters, started = _parameters(folder, list(sweep.get("axes", []))), datetime.fromisoformat(manifest["created"])
    tracker.open(manifest["id"], name, parameters, tags, started.timestamp(), running)
    if tracker.run_id and manifest.get("mlflow_run_id", "") is None:
        with suppress(OSError):  # such as a colleague's folder
            folder.note(mlflow_run_id=tracker.run_id)
    if "mlflow.note.content" not in tracker.tags:  # from then on, the description is the user's to edit
        tracker.log_dataset(manifest)
        tracker.describe(f"To repeat this run:\n\n{as_code(_command_lines(folder))}")


def results_of(metrics: Mapping[str, Any]) -> dict[str, float]:
    results = {f"best_valid/{name}": value for name, value in metrics["valid"].items()}
    results |= {f"test/{name}": value for name, value in metrics["test"].items()}
    if has_many_cold_users(metrics["counts"]):
        results |= {f"test_warm/{name}": value for name, value in metrics["test_warm"].items()}
    return results | {"test/users_without_training_edge": metrics["counts"]["users_without_training_edge"]}


def copy_run(tracker: Tracker, folder: RunFolder, sweep: Mapping[str, Any] | None = None) -> None:
    """Give the store all that it lacks of a run which has ended. `tracker.problem` then says if something failed."""
    last_written = (folder.path / MANIFEST).stat().st_mtime
    open_run(tracker, folder, sweep_of(folder) if sweep is None else sweep, running=False)
    if not tracker.run_id:
        return
    manifest = folder.manifest()
    if manifest["status"] != FINISHED:
        return tracker.close(manifest["status"], last_written - datetime.fromisoformat(manifest["created"]).timestamp())
    if tracker.tags.get(COPIED_TAG) == (state := hash_json([manifest["hashes"], gets_data(tracker.settings)])):
        return
    metrics, rows = folder.metrics(), folder.history().to_dicts()
    history = [{name: value for name, value in row.items() if value is not None} for row in rows]
    results = results_of(metrics) | {"best_epoch": metrics["best_epoch"], "seconds/total": metrics["seconds"]["total"]}
    tracker.log_outcome(history, metrics["epochs"], results)
    tracker.close(FINISHED, metrics["seconds"]["total"])
    for file in _files(tracker, folder):
        under = file.parent.relative_to(folder.path).as_posix()
        tracker.log_file(file, None if under == "." else under)
    if not tracker.problem:
        tracker.set_tags({COPIED_TAG: state})


def _files(tracker: Tracker, folder: RunFolder) -> list[Path]:
    """Lists the files to upload, smallest first, since a server that refuses a large one may hang up."""
    if gets_data(tracker.settings):
        files = [file for file in folder.path.glob("**/[!.]*") if file.is_file()]
    else:
        files = [folder.path / name for name in WITHOUT_DATA]
        say_once("The server gets no data, weights or per-user files. tracking.upload_data=true sends them.")
    if (text := (config := folder.path / "config.yaml").read_text(encoding="utf-8")) != masked(text):
        files.remove(config)  # in format 1, it may hold a password
    # A link, in a folder from elsewhere, could lead to any file of the user's.
    sizes = {file: file.stat().st_size for file in files if file.resolve().is_relative_to(folder.path.resolve())}
    return sorted((file for file, size in sizes.items() if size <= MAX_ARTIFACT_BYTES), key=sizes.__getitem__)


def advise_sync(path: Path) -> None:
    say_once(f"MLflow lacks some of this work. To catch up: {shlex.join(['recsys', 'sync', str(path)])}")
