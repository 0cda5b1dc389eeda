"""A sweep's folder, and its parent run in MLflow."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recsys.errors import InputError
from recsys.files import is_occupied, read_json, write_json
from recsys.runs import job
from recsys.runs.folder import FAILED, FINISHED, INDEX, RunFolder
from recsys.runs.sweeps import Job
from recsys.runs.tracking import RUN_DIR_TAG, Tracker, status_after


class Sweep:
    """The folder, and the parent run in MLflow."""

    def __init__(self, path: Path, name: str, axes: dict[str, list[str]], jobs: list[Job]) -> None:
        if is_occupied(path) and not (path / INDEX).is_file():
            raise InputError(f"{path} holds something other than a sweep. Choose another run_dir.")
        self.path, self.name, self.axes, self.jobs = path, name, axes, jobs

    @contextmanager
    def tracked(self) -> Iterator[None]:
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
            write_json(index, read_json(index) | {"mlflow_run_id": tracker.run_id})
            status = FAILED
            try:
                yield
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
