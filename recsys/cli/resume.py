from argparse import Namespace
from typing import Any

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.cli.results import show_result
from recsys.errors import InputError
from recsys.runs import job
from recsys.runs.addresses import require_known_server
from recsys.runs.folder import FINISHED, INDEX, RunFolder
from recsys.runs.launch import once_for_all_ranks
from recsys.settings.overrides import for_hydra, parsed
from recsys.settings.schema import Settings


def run(options: Namespace) -> int:
    folder = named_run(options)
    if (folder.path / INDEX).exists():
        raise InputError(f"{folder.path} is a sweep. To continue it, run its command again.")
    machine = dict(map(_machine_setting, options.overrides))
    settings = folder.settings_to_continue().changed(machine)
    if options.tracking_uri != settings.tracking.uri and "tracking.uri" not in machine:
        require_known_server(settings.tracking.uri, folder.path)
    once_for_all_ranks(settings, lambda: _resume(folder, settings, machine))
    return 0


def _machine_setting(word: str) -> tuple[str, Any]:
    if (key := word.partition("=")[0]) not in job.MACHINE_KEYS:
        raise InputError(f"{key} would make it another run. `resume` takes only {', '.join(job.MACHINE_KEYS)}.")
    return key, parsed(for_hydra(word, may_sweep=False)).value()


def _resume(folder: RunFolder, settings: Settings, machine: dict[str, Any]) -> None:
    if folder.status() == FINISHED:
        terminal.say("This run is finished already.")
    else:
        terminal.say(f"Resuming {folder.path} {terminal.resume_point(folder)}.")
        terminal.show_device(settings)
    with terminal.progress_bar(settings, settings.model.name) as observer:
        job.resume(folder, observer, machine)
    for name, change in folder.manifest().get("resumed_with", {}).items():
        terminal.say(f"The {name} changed before the resume ({change}): an unbroken run may differ.", "yellow")
    show_result(folder)
