"""Finding run folders from what users type: a folder, an MLflow run id, or the name of an experiment."""

import re
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from recsys.errors import InputError
from recsys.files import atomic
from recsys.runs.addresses import local_path
from recsys.runs.folder import RunFolder
from recsys.runs.stores import announce, connect, explained
from recsys.runs.tracking import FOLDER_ID_TAG, KIND_TAG, RUN_DIR_TAG


def _client(uri: str) -> Any:
    announce(uri)
    if (path := local_path(uri)) and not path.exists():
        raise InputError(f"There is no MLflow store at {path}. Name one with --tracking-uri.")
    return connect(uri)


def find_path(name: str, uri: str) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if not re.fullmatch(r"[0-9a-f]{32}", name):
        raise InputError(f"{name} is neither a folder nor an MLflow run id. Runs lie under outputs/ by default.")
    with explained(uri):
        return _folder_of(_client(uri).get_run(name), uri)


def experiment_paths(name: str, uri: str) -> list[Path]:
    client = _client(uri)
    with explained(uri):
        if (experiment := client.get_experiment_by_name(name)) is None:
            known = ", ".join(experiment.name for experiment in client.search_experiments())
            raise InputError(f"There is no MLflow experiment {name}. The store has: {known}.")
        query = ([experiment.experiment_id], f"tags.`{KIND_TAG}` = 'run'")
        runs = page = client.search_runs(*query)
        while page.token:
            page = client.search_runs(*query, page_token=page.token)
            runs.extend(page)
        return [_folder_of(run, uri) for run in runs]


def _folder_of(run: Any, uri: str) -> Path:
    """The run's own folder or, where that has moved or is on another machine, a copy made from its artifacts."""
    tags = run.data.tags
    if RUN_DIR_TAG not in tags:
        raise InputError(f"The MLflow run {run.info.run_id} has no run folder.")
    folder = RunFolder(Path(tags[RUN_DIR_TAG]))
    is_here = folder.status() and folder.manifest()["id"] == tags[FOLDER_ID_TAG]
    if is_here or tags.get(KIND_TAG) != "run" or run.info.status != "FINISHED":
        return folder.path
    copy = user_cache_path("recsys") / "runs" / run.info.run_id
    if not copy.exists():
        if "per_user.parquet" not in [file.path for file in _client(uri).list_artifacts(run.info.run_id)]:
            return folder.path  # the store was not given the data
        with atomic(copy) as draft:
            draft.mkdir()
            _client(uri).download_artifacts(run.info.run_id, "", str(draft))
    return copy
