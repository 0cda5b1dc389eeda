"""A sweep's folder and jobs. A job's folder is named by its settings, data and code, so a rerun finds its own work."""

import traceback
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from recsys.data.prepare import prepare
from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import hash_json, is_occupied, read_json, write_json
from recsys.runs import job, ranks
from recsys.runs.environment import code_hash
from recsys.runs.folder import FAILED, FINISHED, RunFolder, slug
from recsys.runs.tracking import RUN_DIR_TAG, Tracker, status_after
from recsys.runs.tuned import apply_tuned
from recsys.settings.schema import Settings

INDEX = "sweep.json"


@dataclass(frozen=True)
class Job:
    label: str  # what varies
    settings: Settings
    folder: RunFolder
    tuned: dict[str, Any] | None

    @classmethod
    def plan(cls, label: str, settings: Settings, split: Split, sweep_folder: Path) -> "Job":
        settings, tuned = apply_tuned(settings, split)
        identity = [settings.recipe(), settings.seed, settings.eval.model_dump(), settings.trainer.ranks]
        fingerprint = hash_json([*identity, split.hashes, code_hash(settings)])
        return cls(label, settings, RunFolder(sweep_folder / f"{slug(label)}-{fingerprint[:10]}"), tuned)


def run_job(planned: Job, parent_run_id: str, observer: job.Observer, slots: int = 1) -> str | None:
    """Run or resume one job. Returns what went wrong, if anything did: a failure must not stop the other jobs."""
    settings, folder = planned.settings, planned.folder
    try:
        with ranks.joined(settings), _own_device(planned, slots) as device:
            if ranks.launched_rank(settings):
                ranks.follow()
            elif folder.status() == FINISHED:  # a cluster may requeue a job that had just ended
                ranks.dismiss_followers(settings)
            elif folder.status():
                job.resume(folder, observer, **device)
            else:
                facts = {"label": planned.label, "parent_run_id": parent_run_id, "tuned": planned.tuned}
                job.start(settings.changed(device), prepare(settings), folder.path, observer, **facts)
    except InputError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return repr(error)
    return None


@contextmanager
def _own_device(planned: Job, slots: int) -> Iterator[dict[str, Any]]:
    """Among parallel jobs, hold one of the slots, and so one GPU, for as long as the job runs."""
    import torch

    trainer = planned.settings.trainer
    n_gpus = 0 if trainer.accelerator == "cpu" else torch.cuda.device_count()
    with ExitStack() as stack:
        for slot in range(slots if slots > 1 and n_gpus > 1 and trainer.devices == 1 else 0):
            with suppress(Timeout):
                stack.enter_context(FileLock(planned.folder.path.with_name(f".slot-{slot}")).acquire(blocking=False))
                break
        else:
            slot = -1
        yield {} if slot < 0 else {"trainer.devices": [slot % n_gpus]}


class Sweep:
    """The folder, and the parent run in MLflow."""

    def __init__(self, path: Path, name: str, axes: dict[str, list[str]], jobs: list[Job]) -> None:
        if is_occupied(path) and not (path / INDEX).is_file():
            raise InputError(f"{path} holds something other than a sweep. Choose another run_dir.")
        self.path, self.name, self.axes, self.jobs = path, name, axes, jobs

    @contextmanager
    def tracked(self) -> Iterator[Tracker]:
        tracker, index = Tracker(self.jobs[0].settings), self.path / INDEX
        # A moved or deleted folder starts a new parent run; the same folder goes on with its own.
        identity = read_json(index)["id"] if index.exists() else uuid.uuid4().hex
        jobs = {planned.label: planned.folder.path.name for planned in self.jobs}
        write_json(index, {"id": identity, "name": self.name, "axes": self.axes, "jobs": jobs})
        with RunFolder(self.path).locked():
            tags = {RUN_DIR_TAG: str(self.path.resolve()), "recsys.kind": "sweep"}
            tracker.open(
                identity, self.name, {f"sweep.{key}": ",".join(values) for key, values in self.axes.items()}, tags
            )
            status = FAILED
            try:
                yield tracker
                status = FINISHED if all(planned.folder.status() == FINISHED for planned in self.jobs) else FAILED
            except BaseException as error:
                status = status_after(error)
                raise
            finally:
                self._settle_jobs()
                tracker.close(status)

    def _settle_jobs(self) -> None:
        for planned in self.jobs:
            if planned.folder.status():
                with suppress(InputError), planned.folder.locked():  # one that is locked is still at work
                    job.settle(planned.folder)
