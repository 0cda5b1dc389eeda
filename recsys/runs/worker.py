"""The worker: one job from its run folder, with its MLflow run and a true final status however it ends."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from recsys.errors import InputError
from recsys.runs.environment import describe, differences
from recsys.runs.folder import FINISHED, RUNNING, RunFolder
from recsys.runs.identity import changed_files, imported_modules
from recsys.runs.mirror import advise_sync, copy_run, open_run, sweep_of
from recsys.runs.tracking import Tracker, status_after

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
    sweep = sweep_of(folder)

    def note_late_imports() -> None:
        nonlocal n_modules
        if manifest["modules"] and n_modules != (n_modules := len(sys.modules)):
            folder.note(modules=imported_modules(settings) | folder.manifest()["modules"])

    def observe(progress: "Progress") -> None:
        assert tracker is not None
        history[:] = progress.history
        note_late_imports()
        if not progress.done:  # the last epoch may still be validated
            tracker.log_curves(history)
        observer(progress)

    try:
        if folder.checkpoint.exists():
            earlier = folder.manifest().get("resumed_with", {})
            folder.note(resumed_with=earlier | differences(folder.manifest(), settings))
        else:
            folder.note(**describe(settings), resumed_with={})
        training, manifest = Training(settings, folder.split(), folder.path), folder.manifest()
        tracker = Tracker(settings, lenient=bool(sweep))  # a sweep has checked the address for its jobs
        folder.note(status=RUNNING, error=None, mlflow_run_id=None)  # the key says that the worker has begun
        open_run(tracker, folder, sweep)
        outcome = training.run(observe)
        note_late_imports()
        if edited := changed_files(manifest["files"]):
            folder.note(edited_meanwhile=edited)
        folder.finish(outcome)
        copy_run(tracker, folder, sweep)
    except BaseException as error:
        with suppress(InputError):  # the disk may be the very thing that failed
            if folder.status() != FINISHED:
                reason = str(error) if isinstance(error, InputError) else repr(error)
                folder.note(status=status_after(error), error=reason if isinstance(error, Exception) else None)
        if tracker:
            tracker.log_curves(history, flush=True)
            tracker.close(FINISHED if folder.status() == FINISHED else status_after(error))
        raise
    finally:
        if tracker and tracker.problem and not sweep:  # a sweep tries again when it ends
            advise_sync(folder.path)
