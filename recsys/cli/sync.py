from argparse import Namespace
from pathlib import Path

from recsys.cli import terminal
from recsys.errors import InputError
from recsys.runs.addresses import local_path, require_known_server, with_other_store
from recsys.runs.folder import INDEX, RunFolder, find_runs
from recsys.runs.job import has_ended
from recsys.runs.mirror import copy_run
from recsys.runs.sweep_folder import copy_sweep, stored_index
from recsys.runs.tracking import Tracker
from recsys.settings.schema import Settings


def run(options: Namespace) -> int:
    units: dict[Path, list[RunFolder]] = {}  # each sweep with its jobs, and each other run with itself
    for path in (path.expanduser() for path in options.runs):
        if not (folders := find_runs(path)):
            raise InputError(f"{path} holds no run. Give the folder of a run or a sweep, such as outputs/.")
        for folder in folders:
            above = folder.path.resolve().parent
            units.setdefault(above if (above / INDEX).exists() else folder.path, []).append(folder)
    code = 0
    for path, folders in units.items():
        try:
            sync = _sync_sweep if (path / INDEX).exists() else _sync_run
            terminal.say(f"{path} {sync(path, folders, options.tracking_uri)}.")
        except InputError as error:
            terminal.say(f"{path} is not up to date in MLflow. {error}", "red")
            code = 1
    return code


def _tracker(settings: Settings, path: Path, given: str | None) -> Tracker:
    """For the given store, or the run's own. A run that has none, or had it on another machine, takes the default."""
    own = settings.tracking.uri
    if given and given == own:
        return Tracker(settings, by_hand=True)
    if given or not own or ((store := local_path(own)) and not store.parent.is_dir()):
        return Tracker(with_other_store(settings, given), by_hand=True)
    require_known_server(own, path)
    return Tracker(settings, by_hand=True)


def _sync_run(path: Path, folders: list[RunFolder], uri: str | None) -> str:
    if not has_ended(folder := folders[0]):
        return "is still at work, and is left for later"
    copy_run(tracker := _tracker(folder.settings_to_continue(), path, uri), folder)
    if tracker.problem:
        raise InputError(tracker.problem)
    return f"is up to date in {tracker.uri}, as run {tracker.run_id}"


def _sync_sweep(path: Path, folders: list[RunFolder], uri: str | None) -> str:
    jobs = {folder.path.name: folder.settings() for folder in find_runs(path)}
    index, settings = stored_index(path, jobs), folders[0].settings()
    if "tracking" in index:
        settings = settings.changed({"tracking": index["tracking"]})
    tracker, current = _tracker(settings, path, uri), [jobs[name] for name in index["jobs"].values() if name in jobs]
    if problems := copy_sweep(tracker, path, index, folders, current or [settings]):
        raise InputError(" ".join(dict.fromkeys(problems)))
    ended = sum(map(has_ended, folders))
    return f"is up to date in {tracker.uri}, as run {tracker.run_id} with {ended} of its {len(jobs)} jobs"
