"""The worker: one job from its run folder, with its MLflow run and a true final status however it ends."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from recsys.errors import InputError
from recsys.files import read_json
from recsys.runs.environment import describe, differences
from recsys.runs.folder import FINISHED, INDEX, RUNNING, RunFolder
from recsys.runs.identity import changed_files, imported_modules
from recsys.runs.tracking import RUN_DIR_TAG, Tracker, status_after

if TYPE_CHECKING:
    from recsys.training.progress import Observer, Progress


def work(folder: RunFolder, observer: "Observer", is_global_zero: bool = True) -> None:
    """Go on from the last checkpoint, or from the start. Every rank trains, and the first keeps the records."""
    from recsys.training.loop import Training

    settings, tracker, n_modules = folder.settings_to_continue(), None, 0
    if not is_global_zero:
        Training(settings, folder.split(), folder.path).run()
        return
    history: list[dict[str, float]] = []

    def note_late_imports() -> None:
        nonlocal n_modules
        if manifest["modules"] and n_modules != (n_modules := len(sys.modules)):
            folder.note(modules=imported_modules(settings) | folder.manifest()["modules"])

    def observe(progress: "Progress") -> None:
        assert tracker is not None
        history[:] = progress.history
        note_late_imports()
        tracker.log_curves(history)
        observer(progress)

    try:
        if folder.checkpoint.exists():
            earlier = folder.manifest().get("resumed_with", {})
            folder.note(resumed_with=earlier | differences(folder.manifest(), settings))
        else:
            folder.note(**describe(settings), resumed_with={})
        training, manifest = Training(settings, split := folder.split(), folder.path), folder.manifest()
        index = folder.path.parent / INDEX
        tags = {
            RUN_DIR_TAG: str(folder.path.resolve()),
            "recsys.kind": "run",
            "mlflow.parentRunId": read_json(index).get("mlflow_run_id") if index.exists() else None,
            "synthetic": "true" if split.synthetic else None,
            **{f"hash.{name}": value for name, value in manifest["hashes"].items()},
        }
        tracker, name = Tracker(settings), manifest.get("label") or f"{settings.model.name} on {split.name}"
        tracker.open(manifest["id"], name, settings.flat() | {"dataset.name": split.name}, tags)
        tracker.log_dataset(manifest)
        folder.note(status=RUNNING, error=None, mlflow_run_id=tracker.run_id or None)
        outcome = training.run(observe)
        note_late_imports()
        if edited := changed_files(manifest["files"]):
            folder.note(edited_meanwhile=edited)
        folder.finish(outcome)
        tracker.log_results(folder)
        tracker.close(FINISHED)
    except BaseException as error:
        with suppress(InputError):  # the disk or the store may be the very thing that failed
            if folder.status() != FINISHED:
                reason = str(error) if isinstance(error, InputError) else repr(error)
                folder.note(status=status_after(error), error=reason if isinstance(error, Exception) else None)
            if tracker and tracker.run_id:
                tracker.log_curves(history, flush=True)
                tracker.close(status_after(error))
        raise
