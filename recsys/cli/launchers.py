"""Running a sweep's jobs: one after another here, or through Hydra's joblib and submitit launchers."""

import importlib.util
from dataclasses import replace
from functools import partial

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from recsys.cli import terminal
from recsys.cli.process import prepare_process
from recsys.devices import unusable_gpu
from recsys.errors import InputError
from recsys.runs.folder import FINISHED
from recsys.runs.launch import once_for_all_ranks
from recsys.runs.slots import default_slots, with_share_of_cores
from recsys.runs.sweep_folder import Sweep
from recsys.runs.sweeps import Job, run_job
from recsys.runs.tuned import notice
from recsys.settings.overrides import quoted


def is_serial(config: DictConfig) -> bool:
    return config.hydra.runtime.choices["hydra/launcher"] == "basic"


def launch(sweep: Sweep, context: HydraContext, config: DictConfig) -> dict[str, str | None]:
    """Runs the jobs, and returns each one's error or None, by its label."""
    if "submitit" in config.hydra.launcher._target_ and importlib.util.find_spec("submitit") is None:
        raise InputError("This launcher needs the slurm extra: pip install '.[slurm]' in a clone of recsys.")
    config.hydra.sweep.dir = str(sweep.path / ".launcher")
    with sweep.tracked():
        waiting = []
        for planned in sweep.jobs:
            if (status := planned.folder.status()) == FINISHED:
                terminal.say(f"Skipping {planned.label}: finished already, with the same settings, data and code.")
                continue
            if status:
                fate = "failed" if status == "failed" else "was cut off"
                terminal.say(f"Resuming {planned.label}, which {fate}, {terminal.resume_point(planned.folder)}.")
            waiting.append(planned)
        for text in filter(None, dict.fromkeys(notice(planned.settings, planned.tuned) for planned in waiting)):
            terminal.say(text)
        if not is_serial(config):
            return _through_plugin(waiting, context, config) if waiting else {}
        errors = {}
        for place, planned in enumerate(waiting, start=1):
            with terminal.progress_bar(planned.settings, f"[{place}/{len(waiting)}] {planned.label}") as observer:
                errors[planned.label] = run_job(planned, observer)
            _announce(planned, errors[planned.label], is_first=place == 1)
        return errors


def _announce(planned: Job, error: str | None, is_first: bool) -> None:
    if is_first and (problem := unusable_gpu(planned.settings)):
        terminal.say(problem, "bold yellow")
    if error:
        terminal.say(f"{planned.label}: failed. {error}", "red")
    else:
        metrics = planned.folder.metrics()
        cost = f"{metrics['seconds']['total']:.0f} s on {planned.folder.manifest()['hardware']['device']}"
        terminal.say(f"{planned.label}: {planned.settings.eval.in_words(metrics['valid'])} in {cost}")


def _task(jobs: list[Job], slots: int, _config: DictConfig) -> str | None:
    prepare_process()
    planned = jobs[HydraConfig.get().job.num]

    def run() -> str | None:
        error = run_job(planned, lambda _progress: None, slots)
        _announce(planned, error, is_first=True)  # each task may be on a machine of its own
        return error

    return once_for_all_ranks(planned.settings, run)


def _through_plugin(jobs: list[Job], context: HydraContext, config: DictConfig) -> dict[str, str | None]:
    slots, launcher_config = 1, config.hydra.launcher
    if "n_jobs" in launcher_config:
        wanted = launcher_config.n_jobs
        slots = min(len(jobs), wanted if wanted > 0 else default_slots(jobs[0].settings))
        launcher_config.n_jobs, launcher_config.batch_size = slots, 1
        jobs = [replace(planned, settings=with_share_of_cores(planned.settings, slots)) for planned in jobs]
    launcher = Plugins.instance().instantiate_launcher(context, partial(_task, jobs, slots), config)
    terminal.say(f"Launching {len(jobs)} jobs" + (f", {slots} at a time." if slots > 1 else "."))
    try:
        results = launcher.launch([[f"hydra.sweep.dir={quoted(config.hydra.sweep.dir)}"]] * len(jobs), 0)
        return {planned.label: result.return_value for planned, result in zip(jobs, results, strict=True)}
    except Exception as error:  # such as a worker that the system killed: the folders tell how far each job came
        return {planned.label: str(error).strip().partition("\n")[0] for planned in jobs}
