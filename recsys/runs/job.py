"""One run from start to end: its folder, its MLflow run, and a true final status however it ends."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import write_text
from recsys.runs import ranks
from recsys.runs.environment import differences
from recsys.runs.folder import FINISHED, KILLED, RUNNING, RunFolder, require_vacant
from recsys.runs.identity import changed_files, imported_modules
from recsys.runs.tracking import RUN_DIR_TAG, Tracker, remember_server, status_after, store_file
from recsys.secrets import masked
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from recsys.training.loop import Training
    from recsys.training.progress import Progress

Observer = Callable[["Progress"], None]


def anchored(settings: Settings) -> Settings:
    """With a store that is the same from any working folder, and with the cores shared out between ranks."""
    import torch

    file = store_file(settings.tracking.uri) if settings.tracking.uri else None
    values: dict[str, Any] = {"tracking.uri": str(file)} if file else {}
    trainer = settings.trainer
    if trainer.ranks > 1 and not trainer.threads:
        sharing = 1 if ranks.launched_rank(settings) is not None else trainer.ranks  # a launcher has done it already
        values["trainer.threads"] = max(1, torch.get_num_threads() // sharing)
    return settings.changed(values)


def start(settings: Settings, split: Split, path: Path, observer: Observer, **facts: Any) -> RunFolder:
    """Train a new run. Settings that do not suit the data are refused before anything is written."""
    from recsys.training.loop import Training

    require_vacant(path)
    settings = anchored(settings)
    imported_modules(settings)  # now, so that they are hashed as they are imported
    training, tracker = Training(settings, split), Tracker(settings)
    remember_server(settings.tracking.uri)
    folder = RunFolder.create(path, settings, split, **facts)
    with folder.locked():
        _execute(folder, training, tracker, observer)
    return folder


def resume(folder: RunFolder, observer: Observer, **changes: Any) -> None:
    """Go on from the last checkpoint, or from the start if there is none, in the same MLflow run."""
    from recsys.training.loop import Training

    settings = folder.settings_to_continue().changed(changes)
    with folder.locked():
        if folder.status() == FINISHED:
            settle(folder)
        else:
            if folder.checkpoint_is_damaged():  # from the start, the run comes to the same result
                folder.checkpoint.unlink()
            if changed := differences(folder.manifest(), settings):
                folder.note(resumed_with=folder.manifest().get("resumed_with", {}) | changed)
            config = folder.path / "config.yaml"  # which goes to MLflow, and in format 1 may hold a password
            if (text := config.read_text(encoding="utf-8")) != masked(text):
                write_text(config, masked(text))
            _execute(folder, Training(settings, folder.split()), Tracker(settings), observer)


def settle(folder: RunFolder) -> None:
    """Make the folder and MLflow tell the truth about a run whose process was killed outright."""
    if folder.status() == RUNNING:
        folder.note(status=KILLED)
    manifest, tracker = folder.manifest(), Tracker(folder.settings())
    if tracker.find(manifest["id"]) not in (None, manifest["status"]):
        if manifest["status"] == FINISHED:
            tracker.log_results(folder)
        tracker.close(manifest["status"])


def _execute(folder: RunFolder, training: "Training", tracker: Tracker, observer: Observer) -> None:
    settings, manifest = training.settings, folder.manifest()
    history: list[dict[str, float]] = []
    n_modules = 0

    def note_late_imports() -> None:
        nonlocal n_modules
        if manifest["modules"] and n_modules != (n_modules := len(sys.modules)):
            folder.note(modules=imported_modules(settings) | folder.manifest()["modules"])

    def observe(progress: "Progress") -> None:
        history[:] = progress.history
        note_late_imports()
        tracker.log_curves(history)
        observer(progress)

    try:
        tags = {
            RUN_DIR_TAG: str(folder.path.resolve()),
            "recsys.kind": "run",
            "mlflow.parentRunId": manifest.get("parent_run_id"),
            "synthetic": "true" if training.split.synthetic else None,
            **{f"hash.{name}": value for name, value in manifest["hashes"].items()},
        }
        name = manifest.get("label") or f"{settings.model.name} on {training.split.name}"
        tracker.open(manifest["id"], name, settings.flat() | {"dataset.name": training.split.name}, tags)
        tracker.log_dataset(manifest)
        folder.note(status=RUNNING, mlflow_run_id=tracker.run_id or None)
        with ranks.leading(settings, folder):
            outcome = training.run(observe, folder.checkpoint)
        note_late_imports()
        if edited := changed_files(manifest["files"]):
            folder.note(edited_meanwhile=edited)
        folder.finish(outcome)
        tracker.log_results(folder)
        tracker.close(FINISHED)
    except BaseException as error:
        if folder.status() != FINISHED:
            reason = str(error) if isinstance(error, InputError) else repr(error)
            folder.note(status=status_after(error), error=reason if isinstance(error, Exception) else None)
        with suppress(InputError):  # the store may be the very thing that failed
            if tracker.run_id:
                tracker.log_curves(history, flush=True)
            tracker.close(status_after(error))
        error.add_note(f"The run is at {folder.path}. To continue it: recsys resume {folder.path}")
        raise
