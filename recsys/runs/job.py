"""Starting and resuming a job: its folder, its lock, and its worker."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recsys.data.split import Split
from recsys.files import write_text
from recsys.runs.folder import FINISHED, KILLED, RUNNING, RunFolder
from recsys.runs.launch import run_worker
from recsys.runs.tracking import Tracker, remember_server, store_file
from recsys.secrets import masked
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.training.progress import Observer

# What a run may be given anew when it is resumed, since its result does not depend on them, up to rounding.
MACHINE_KEYS = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes", "trainer.threads", "tracking.uri")


def _with_absolute_store(settings: Settings) -> Settings:
    remember_server(uri := settings.tracking.uri)
    return settings.changed({"tracking.uri": str(file)}) if uri and (file := store_file(uri)) else settings


def start(
    settings: Settings, split: Split, path: Path, observer: "Observer", gpus: Sequence[str] = (), **facts: Any
) -> RunFolder:
    """Train a new run. If its settings do not suit the data, no folder is left."""
    folder = RunFolder.create(path, _with_absolute_store(settings), split, **facts)
    try:
        resume(folder, observer, gpus=gpus)
    finally:
        if "mlflow_run_id" not in folder.manifest():
            shutil.rmtree(path)
    return folder


def resume(
    folder: RunFolder, observer: "Observer", machine: Mapping[str, Any] | None = None, gpus: Sequence[str] = ()
) -> None:
    """Go on in the same MLflow run. `machine` has new values for some of MACHINE_KEYS, which are kept from now on."""
    with folder.locked():
        if machine:
            flat = _with_absolute_store(folder.settings().changed(machine)).flat()
            folder.note(machine=folder.manifest().get("machine", {}) | {key: flat[key] for key in machine})
        if folder.status() == FINISHED:
            return settle(folder)
        if folder.checkpoint_is_damaged():  # from the start, the run comes to the same result
            folder.checkpoint.unlink()
        config = folder.path / "config.yaml"  # which goes to MLflow, and in format 1 may hold a password
        if (text := config.read_text(encoding="utf-8")) != masked(text):
            write_text(config, masked(text))
        try:
            run_worker(folder, observer, gpus)
        except BaseException as error:
            if "mlflow_run_id" in folder.manifest():
                error.add_note(f"The run is at {folder.path}. To continue it: recsys resume {folder.path}")
                if folder.status() == RUNNING:  # its worker was a process of its own, and was stopped
                    settle(folder)
            raise


def settle(folder: RunFolder) -> None:
    """Make the folder and MLflow tell the truth about a run whose process was killed outright."""
    if folder.status() == RUNNING:
        folder.note(status=KILLED)
    manifest, tracker = folder.manifest(), Tracker(folder.settings_to_continue())
    if tracker.find(manifest["id"]) not in (None, manifest["status"]):
        if manifest["status"] == FINISHED:
            tracker.log_results(folder)
        tracker.close(manifest["status"])
