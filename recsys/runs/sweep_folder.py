"""A sweep's folder, and its parent run in MLflow."""

import math
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

from recsys.errors import InputError
from recsys.evaluation.metrics import logged_name
from recsys.files import is_occupied, write_json
from recsys.runs.addresses import with_absolute_store
from recsys.runs.folder import FAILED, FINISHED, INDEX, KILLED, RUNNING, RunFolder, read_index
from recsys.runs.job import has_ended
from recsys.runs.mirror import advise_sync, copy_run, results_of
from recsys.runs.names import headline, job_names, listed
from recsys.runs.ranking import Ranking, rankings
from recsys.runs.stores import say_once
from recsys.runs.sweeps import Job
from recsys.runs.tracking import KIND_TAG, RUN_DIR_TAG, Tracker, as_code, status_after
from recsys.settings.schema import Settings

MOST_ROWS = 36  # of a parent's description, which has room for 5,000 letters


class Sweep:
    """The folder, and the parent run in MLflow."""

    def __init__(self, path: Path, name: str, axes: dict[str, list[str]], jobs: list[Job]) -> None:
        if is_occupied(path) and not (path / INDEX).is_file():
            raise InputError(f"{path} holds something other than a sweep. Choose another run_dir.")
        self.path, self.name, self.axes, self.jobs = path, name, axes, jobs

    @contextmanager
    def tracked(self) -> Iterator[None]:
        """At the end, this process gives the store whatever the jobs could not, as on a cluster."""
        tracker, file = Tracker(with_absolute_store(self.jobs[0].settings)), self.path / INDEX
        planned = {job.folder.path.name: job.settings for job in self.jobs}
        self.path.mkdir(parents=True, exist_ok=True)
        with RunFolder(self.path).locked():
            index: dict[str, Any] = {"id": uuid.uuid4().hex, "started": time.time()}
            index |= read_index(self.path)  # the same folder goes on with its own parent run
            index |= {
                "name": self.name,
                "axes": self.axes,
                "jobs": {job.label: job.folder.path.name for job in self.jobs},
                "names": job_names(planned, list(self.axes)),
                "tracking": tracker.settings.tracking.model_dump(),
                "status": RUNNING,
            }
            write_json(file, index)
            _copy_parent(tracker, self.path, index, list(planned.values()))
            try:
                yield
                index["status"] = FINISHED if _all_finished(self.path, index) else FAILED
            except BaseException as error:
                index["status"] = status_after(error)
                raise
            finally:
                write_json(file, index := index | {"seconds": time.time() - index["started"]})
                folders = [job.folder for job in self.jobs if job.folder.status()]
                if copy_sweep(tracker, self.path, index, folders, list(planned.values())):
                    advise_sync(self.path)


def _all_finished(path: Path, index: Mapping[str, Any]) -> bool:
    return all(RunFolder(path / name).status() == FINISHED for name in index["jobs"].values())


def stored_index(path: Path, jobs: Mapping[str, Settings]) -> dict[str, Any]:
    """Reads a sweep's index, fills in what format 1 lacks, and corrects the status of a killed sweep."""
    index = read_index(path)
    index = {"names": job_names(jobs, list(index["axes"])), "status": RUNNING} | index
    if index["status"] == RUNNING and not RunFolder(path).is_in_use():
        index["status"] = FINISHED if _all_finished(path, index) else KILLED
    return index


def copy_sweep(
    tracker: Tracker, path: Path, index: Mapping[str, Any], folders: Sequence[RunFolder], jobs: Sequence[Settings]
) -> list[str]:
    """Bring the parent and these jobs up to date, all in the parent's store. Returns what went wrong."""
    _copy_parent(tracker, path, index, jobs)
    problems = [tracker.problem]
    for folder in folders:
        try:
            if has_ended(folder) and tracker.run_id:
                settings = folder.settings().changed({"tracking": tracker.settings.tracking.model_dump()})
                copy_run(child := Tracker(settings, lenient=True, by_hand=tracker.by_hand), folder, index)
                problems.append(child.problem)
        except InputError as error:  # a damaged job does not hold up the others
            problems.append(str(error))
            if not tracker.by_hand:
                say_once(f"Warning: {error}")
    return list(filter(None, problems))


def _copy_parent(tracker: Tracker, path: Path, index: Mapping[str, Any], jobs: Sequence[Settings]) -> None:
    """Updates the parent run. It uses tags and metrics, since MLflow never lets a parameter change."""
    if not tracker.uri:
        return
    labels = {RunFolder(path / name): label for label, name in index["jobs"].items()}
    ranked = rankings({folder: label for folder, label in labels.items() if folder.status() == FINISHED})
    manifests = [folder.manifest() for folder in labels if folder.status()]
    models = [job.model.name for job in jobs]
    datasets = [manifest["dataset"]["name"] for manifest in manifests]
    datasets = datasets or [job.dataset.name or Path(job.dataset.path or "").stem for job in jobs]
    tags = {
        RUN_DIR_TAG: str(path.resolve()),
        KIND_TAG: "sweep",
        "model": listed(models),
        "dataset": listed(datasets),
        "axes": " ".join(f"{key}={','.join(values)}" for key, values in index["axes"].items()),
        "winner": "; ".join(ranking.entries[0].marked_label for ranking in ranked),
    }
    name, is_running = f"{headline(index['id'], models, datasets)}, {index['name']}", index["status"] == RUNNING
    tracker.open(index["id"], name, {}, tags, index.get("started"), is_running)
    done = sum(manifest["status"] == FINISHED for manifest in manifests)
    parts = [_in_markdown(ranking, max(3, MOST_ROWS // len(ranked))) for ranking in ranked]
    count = f"{done} of {len(labels)} jobs have finished. `recsys report` adds significance tests and cautions."
    tracker.describe("\n\n".join([*parts, count]))
    for manifest in {manifest["hashes"]["split"]: manifest for manifest in manifests}.values():
        tracker.log_dataset(manifest)
    # Winners on different ground truths share no column. A metric cannot be removed, so an outdated one becomes NaN.
    results = _mean_results(ranked[0]) if len(ranked) == 1 else {}
    tracker.log([(0, dict.fromkeys(tracker.metrics, math.nan) | results)])
    if not is_running:
        tracker.close(index["status"], index.get("seconds"))


def _mean_results(ranking: Ranking) -> dict[str, float]:
    seeds = [results_of(metrics) for metrics in ranking.entries[0].runs.values()]
    names = [f"best_valid/{ranking.select}", *seeds[0]]
    return {logged_name(name): mean(seed[name] for seed in seeds) for name in names}


def _in_markdown(ranking: Ranking, most_rows: int) -> str:
    header, rows = ranking.table()
    lines = [header, *rows[:most_rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    text += [f"and {len(rows) - most_rows} more"] * (len(rows) > most_rows)
    return as_code(
        [f"Winner: {ranking.entries[0].marked_label}", *text]
    )  # first, since MLflow folds all but a few lines
