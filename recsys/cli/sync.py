from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from recsys.cli import terminal
from recsys.errors import InputError
from recsys.runs.addresses import local_path, require_known_server, with_other_store
from recsys.runs.folder import INDEX, RUNNING, RunFolder, find_runs
from recsys.runs.job import has_ended
from recsys.runs.mirror import copy_run
from recsys.runs.study_folder import JOURNAL, copy_study, finished_trials, stored_study
from recsys.runs.sweep_folder import copy_sweep, stored_index
from recsys.runs.tracking import Tracker
from recsys.settings.schema import Settings, check
from recsys.settings.tracking import AUTO

AT_WORK = "is still running, so sync it later"


def run(options: Namespace) -> int:
    syncs: dict[Path, Callable[[Path, str | None], str]] = {}
    jobs: dict[Path, list[RunFolder]] = {}  # of each sweep, those that were asked for
    for path in (path.expanduser() for path in options.runs):
        folders, studies = find_runs(path), [journal.parent for journal in sorted(path.rglob(JOURNAL))]
        if not folders and not studies:
            raise InputError(f"{path} holds no run. Give the folder of a run, a sweep or a study, such as outputs/.")
        for folder in folders:
            if ((above := folder.path.resolve().parent) / INDEX).exists():
                jobs.setdefault(above, []).append(folder)
                syncs[above] = partial(_sync_sweep, jobs[above])
            else:
                syncs[folder.path] = _sync_run
        syncs |= dict.fromkeys(studies, _sync_study)
    code = 0
    for path, sync in syncs.items():
        try:
            terminal.say(f"{path} {sync(path, options.tracking_uri)}.")
        except InputError as error:
            terminal.say(f"{path} is not up to date in MLflow. {error}", "red")
            code = 1
    return code


def _tracker(settings: Settings, path: Path, given: str | None) -> Tracker:
    """Uses the given store, or else the run's own. If that is absent or on another machine, it uses the default."""
    own = settings.tracking.uri
    if given and given == own:
        return Tracker(settings, by_hand=True)
    if given or not own or ((store := local_path(own)) and not store.parent.is_dir()):
        return Tracker(with_other_store(settings, given or AUTO), by_hand=True)
    require_known_server(own, path)
    return Tracker(settings, by_hand=True)


def _up_to_date(tracker: Tracker, problems: list[str]) -> str:
    if any(problems):
        raise InputError(" ".join(dict.fromkeys(problems)))
    return f"is up to date in {tracker.uri}, as run {tracker.run_id}"


def _sync_run(path: Path, uri: str | None) -> str:
    if not has_ended(folder := RunFolder(path)):
        return AT_WORK
    copy_run(tracker := _tracker(folder.settings_to_continue(), path, uri), folder)
    return _up_to_date(tracker, [tracker.problem])


def _sync_sweep(folders: list[RunFolder], path: Path, uri: str | None) -> str:
    jobs = {folder.path.name: folder.settings() for folder in find_runs(path)}
    index, settings = stored_index(path, jobs), folders[0].settings()
    if "tracking" in index:
        settings = settings.changed({"tracking": index["tracking"]})
    tracker, current = _tracker(settings, path, uri), [jobs[name] for name in index["jobs"].values() if name in jobs]
    problems = copy_sweep(tracker, path, index, folders, current or [settings])
    return f"{_up_to_date(tracker, problems)} with {sum(map(has_ended, folders))} of its {len(jobs)} jobs"


def _sync_study(path: Path, uri: str | None) -> str:
    about = (study := stored_study(path)).user_attrs
    if "settings" not in about:
        return "is left out: it is a study of an earlier release, whose journal lacks what MLflow shows"
    if about["status"] == RUNNING and RunFolder(path).is_in_use():
        return AT_WORK
    tracker = _tracker(check(about["settings"]), path, uri)
    return f"{_up_to_date(tracker, copy_study(tracker, path, study))} with its {len(finished_trials(study))} trials"
