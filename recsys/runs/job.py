"""Starting and resuming a job: its folder, its lock, and its worker."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import write_text
from recsys.runs.addresses import with_absolute_store, with_other_store
from recsys.runs.folder import FINISHED, KILLED, RUNNING, RunFolder
from recsys.runs.launch import run_worker
from recsys.runs.mirror import advise_sync, copy_run
from recsys.runs.tracking import Tracker
from recsys.secrets import masked
from recsys.settings.schema import Settings
from recsys.settings.tracking import AUTO

if TYPE_CHECKING:
    from recsys.training.progress import Observer

# What a run may be given anew when it is resumed, since its result does not depend on them, up to rounding.
TRACKING_KEYS = ("tracking.uri", "tracking.upload_data")
MACHINE_KEYS = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes", "trainer.threads", *TRACKING_KEYS)


def start(
    settings: Settings, split: Split, path: Path, observer: "Observer", gpus: Sequence[str] = (), **facts: Any
) -> RunFolder:
    """Train a new run. If its settings do not suit the data, no folder is left."""
    new_parents = [parent for parent in path.parents if not parent.exists()]
    folder = RunFolder.create(path, with_absolute_store(settings), split, **facts)
    try:
        resume(folder, observer, gpus=gpus)
    finally:
        if "mlflow_run_id" not in folder.manifest():
            shutil.rmtree(path)
            with suppress(OSError):  # another job may be using them by now
                for parent in new_parents:
                    parent.rmdir()
    return folder


def resume(
    folder: RunFolder, observer: "Observer", machine: Mapping[str, Any] | None = None, gpus: Sequence[str] = ()
) -> None:
    """Go on in the same MLflow run. `machine` has new values for some of MACHINE_KEYS, which are kept from now on."""
    with folder.locked():
        if machine:
            _keep(folder, machine)
        if folder.status() == FINISHED:
            return _catch_up(folder)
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
                    folder.note(status=KILLED)
                    _catch_up(folder)
            raise


def _keep(folder: RunFolder, machine: Mapping[str, Any]) -> None:
    settings = folder.settings_to_continue()
    if "tracking.uri" in machine:
        settings = with_absolute_store(with_other_store(settings, machine["tracking.uri"]).changed(machine))
    else:  # data that was withheld from this store stays so, unless the user says otherwise
        settings = settings.changed(
            {key: x for key, x in machine.items() if (key, x) != ("tracking.upload_data", AUTO)}
        )
    flat = settings.flat()
    folder.note(machine=folder.manifest().get("machine", {}) | {key: flat[key] for key in (*machine, *TRACKING_KEYS)})


def _catch_up(folder: RunFolder) -> None:
    copy_run(tracker := Tracker(folder.settings_to_continue(), lenient=True), folder)
    if tracker.problem:
        advise_sync(folder.path)


def has_ended(folder: RunFolder) -> bool:
    """Checks that no process is running this job. If its process was killed, this records that in the folder."""
    if folder.status() == RUNNING:
        with suppress(InputError), folder.locked():
            if folder.status() == RUNNING:
                folder.note(status=KILLED)
    return folder.status() != RUNNING
