"""A sweep's jobs. A job's folder is named by its settings, data and code, so a rerun finds its own work."""

import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recsys.data.prepare import prepare
from recsys.data.split import Split
from recsys.errors import InputError
from recsys.files import hash_json
from recsys.runs import job
from recsys.runs.environment import code_identity
from recsys.runs.folder import RunFolder, slug
from recsys.runs.identity import changed_files, changed_modules, current_or_new, named_files
from recsys.runs.slots import own_gpus
from recsys.runs.tuned import apply_tuned
from recsys.secrets import masked
from recsys.settings.schema import Settings
from recsys.training.progress import Observer


@dataclass(frozen=True)
class Job:
    label: str  # what varies
    settings: Settings
    folder: RunFolder
    tuned: dict[str, Any] | None
    data_hashes: dict[str, str]
    files: dict[str, str]  # that its settings name, each with its hash

    @classmethod
    def plan(cls, label: str, settings: Settings, split: Split, sweep_folder: Path) -> "Job":
        settings, tuned = apply_tuned(settings, split)
        files = named_files(settings)
        identity = [settings.recipe(), settings.seed, settings.eval.model_dump()]
        fingerprint = hash_json([*identity, split.hashes, list(files.values()), code_identity()])
        path = current_or_new(
            sweep_folder / f"{slug(label)}-{fingerprint[:10]}", lambda path: _is_current(RunFolder(path), settings)
        )
        return cls(label, settings, RunFolder(path), tuned, split.hashes, files)

    def planned_split(self) -> Split:
        """The data is read again by whichever process runs the job, so it may have been edited since the plan."""
        if (split := prepare(self.settings)).hashes != self.data_hashes:
            raise _changed_since_plan(f"The data of {split.name}")
        return split


def _changed_since_plan(subject: str) -> InputError:
    return InputError(f"{subject} has changed since the sweep began. Run the sweep again once it is as you want it.")


def _is_current(folder: RunFolder, settings: Settings) -> bool:
    """Whether all of this run was, or can still be, made with the outside code and files that are there now."""
    if not folder.status():
        return True  # starting the job explains what is wrong with the folder
    manifest = folder.manifest()
    is_mixed = manifest.get("edited_meanwhile") or {"code", "data"} & set(manifest.get("resumed_with", {}))
    return not is_mixed and not changed_modules(manifest["modules"], settings)


def plan_jobs(points: Sequence[tuple[str, Settings, Split]], sweep_folder: Path) -> tuple[list[Job], list[str]]:
    """The jobs for these labels, settings and splits, and the models that had to leave their tuned settings out.

    Settings that were tuned for only some of a model's jobs on a dataset, such as for one sampler or one split.seed,
    would be a second thing that varies. All of those jobs then take the defaults.
    """
    jobs = [Job.plan(*point, sweep_folder) for point in points]
    families = [(settings.model.name, split.name, settings.tuned) for _, settings, split in points]
    tuned, untuned = (
        {family for family, job in zip(families, jobs, strict=True) if (job.tuned is not None) == state}
        for state in (True, False)
    )
    for place, (label, settings, split) in enumerate(points):
        if families[place] in tuned & untuned:
            defaults = settings.changed({"tuned": False, "overrides": [*settings.overrides, "tuned=false"]})
            jobs[place] = Job.plan(label, defaults, split, sweep_folder)
    return list({job.folder.path: job for job in jobs}.values()), sorted({name for name, *_ in tuned & untuned})


def run_job(planned: Job, observer: Observer, slots: int = 1) -> str | None:
    """Run or resume one job. Returns what went wrong, if anything did: a failure must not stop the other jobs."""
    settings, folder = planned.settings, planned.folder
    try:
        if edited := changed_files(planned.files):
            raise _changed_since_plan(edited[0])
        with own_gpus(settings, folder.path.parent, slots) as gpus:
            if folder.status():  # a cluster may also requeue a job that had just ended
                kept = [] if "trainer.threads" in settings.pinned else ["trainer.threads"]  # for an exact resume
                machine = {key: settings.flat()[key] for key in job.MACHINE_KEYS if key not in kept}
                job.resume(folder, observer, machine, gpus)
            else:
                facts = {"label": planned.label, "tuned": planned.tuned}
                job.start(settings, planned.planned_split(), folder.path, observer, gpus, **facts)
    except InputError as error:
        return str(error)
    except Exception as error:
        print(masked(traceback.format_exc()), file=sys.stderr)
        return repr(error)
    return None
