from argparse import Namespace

from recsys.cli import terminal
from recsys.cli.lookup import named_run
from recsys.cli.results import show_result
from recsys.errors import InputError
from recsys.runs import job, ranks
from recsys.runs.folder import FINISHED
from recsys.runs.sweeps import INDEX
from recsys.runs.tracking import is_unknown_server


def run(options: Namespace) -> int:
    folder = named_run(options)
    if (folder.path / INDEX).exists():
        raise InputError(f"{folder.path} is a sweep. To continue it, run its command again.")
    settings, is_finished = folder.settings(), folder.status() == FINISHED
    if is_unknown_server(uri := settings.tracking.uri) and options.tracking_uri != uri:
        raise InputError(
            f"{folder.path} logs to a server that you have not used from here. To contact it, add --tracking-uri '{uri}'."
        )
    if ranks.launched_rank(settings):
        if not is_finished:
            with ranks.joined(settings):
                ranks.follow()
        return 0
    if is_finished:
        with folder.locked():
            job.settle(folder)
        terminal.say("This run is finished already.")
    else:
        terminal.say(f"Resuming {folder.path} {terminal.resume_point(folder)}.")
        with ranks.joined(settings), terminal.progress_bar(settings, settings.model.name) as observer:
            job.resume(folder, observer)
    for name, change in folder.manifest().get("resumed_with", {}).items():
        terminal.say(f"The {name} changed before the resume ({change}): an unbroken run may differ.", "yellow")
    show_result(folder)
    return 0
