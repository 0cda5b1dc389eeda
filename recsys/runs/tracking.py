"""MLflow: opening the store safely, and what a run logs to it."""

import json
import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from filelock import FileLock
from platformdirs import user_cache_path

from recsys.errors import InputError, Interrupted
from recsys.evaluation.metrics import logged_name
from recsys.evaluation.warm import has_many_cold_users
from recsys.files import atomic, hash_json, write_text
from recsys.runs.folder import FAILED, KILLED, RunFolder
from recsys.secrets import masked, revealed
from recsys.settings.schema import Settings

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE = "sqlite:///"
RUN_DIR_TAG, FOLDER_ID_TAG = "recsys.run_dir", "recsys.id"
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # so that the interface opens on the runs
FLUSH_SECONDS = 5
MAX_ARTIFACT_BYTES = 256 << 20  # a larger file stays in the run folder alone
MAX_PARAMETER_LENGTH = 6000  # MLflow's limit; config.yaml has the whole value

os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits minutes for a server that is down


def store_file(uri: str) -> Path | None:
    """The SQLite file that `tracking.uri` names, or None for a server."""
    if uri.startswith(SQLITE):
        return Path(unquote(uri.removeprefix(SQLITE))).absolute()
    return None if "://" in uri else Path(uri).expanduser().absolute()


def store_uri(uri: str) -> str:
    file = store_file(uri)
    return SQLITE + quote(str(file)) if file else uri  # unquoted, a % or ? would open another database


def _server_receipt(uri: str) -> Path:
    return user_cache_path("recsys") / "servers" / hash_json(masked(uri))


def remember_server(uri: str | None) -> None:
    if uri and store_file(uri) is None:
        with suppress(OSError):
            write_text(_server_receipt(uri), "")


def is_unknown_server(uri: str | None) -> bool:
    """Whether this is a server to which the user has never started a run. It would be sent their MLflow login."""
    return uri is not None and store_file(uri) is None and not _server_receipt(uri).exists()


def status_after(error: BaseException) -> str:
    return KILLED if isinstance(error, Interrupted | KeyboardInterrupt | SystemExit) else FAILED


@contextmanager
def explained(uri: str) -> Iterator[None]:
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        reason = masked(str(error)).partition("\n")[0][:300]
        login = " Its login is never stored: set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
        raise InputError(
            f"The MLflow store at {masked(uri)} cannot be used: {reason}\n"
            f"Check tracking.uri; tracking.uri=null turns it off.{login * ('401' in reason)}"
        ) from None


def connect(uri: str) -> "MlflowClient":
    return _connect(str(store_file(uri) or revealed(uri)))


@cache
def _connect(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.ERROR)
    with explained(uri), _store_lock(uri):
        if (file := store_file(uri)) and not file.exists():
            with atomic(file) as draft:  # a store whose creation was cut short would stay broken
                MlflowClient(store_uri(str(draft))).search_experiments(max_results=1)
        client = MlflowClient(store_uri(uri))
        client.search_experiments(max_results=1)
    return client


@contextmanager
def _store_lock(uri: str) -> Iterator[None]:
    """Making a store or an experiment is not safe under parallel jobs. Writing to one is."""
    if (file := store_file(uri)) is None:
        yield
        return
    if file.is_dir():
        raise InputError(f"tracking.uri={uri} is a folder. Give a file, such as {file / 'mlflow.db'}.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        yield


def experiment_id(uri: str, name: str) -> str:
    from mlflow.exceptions import MlflowException

    client, file = connect(uri), store_file(uri)
    with explained(uri), _store_lock(uri):
        if (experiment := client.get_experiment_by_name(name)) is None:
            try:  # left alone, artifacts would land in whatever the working folder is
                return client.create_experiment(
                    name, (file.parent / "mlflow-artifacts").as_uri() if file else None, EXPERIMENT_TAGS
                )
            except MlflowException:  # on a server, another job may have been first
                if (experiment := client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage == "deleted":
            raise InputError(
                f"The MLflow experiment {name} was deleted. Restore it, or set another tracking.experiment."
            )
        return experiment.experiment_id


class Tracker:
    """One MLflow run. With `tracking.uri=null` it does nothing."""

    def __init__(self, settings: Settings) -> None:
        self.uri, self.select, self.run_id = settings.tracking.uri, settings.eval.select, ""
        self.experiment = experiment_id(self.uri, settings.tracking.experiment) if self.uri else ""
        self._logged_epochs, self._flushed = 0, time.monotonic()

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        if not self.uri:
            return None
        with explained(self.uri):
            return getattr(connect(self.uri), method)(*arguments, **keywords)

    def find(self, identity: str) -> str | None:
        """Take up the run that was opened with this identity, if there is one, and give its status."""
        found = self._call("search_runs", [self.experiment], f"tags.`{FOLDER_ID_TAG}` = '{identity}'", max_results=1)
        if not found:
            return None
        self.run_id = found[0].info.run_id
        self._logged_epochs = int(found[0].data.metrics.get("epoch", 0))
        return found[0].info.status.lower()

    def open(self, identity: str, name: str, parameters: Mapping[str, Any], tags: Mapping[str, str | None]) -> None:
        if not self.uri:
            return
        if self.find(identity):
            self._call("update_run", self.run_id, status="RUNNING")
        else:
            given = {key: value for key, value in {**tags, FOLDER_ID_TAG: identity}.items() if value}
            self.run_id = self._call("create_run", self.experiment, run_name=name[:250], tags=given).info.run_id
        self._log_parameters(parameters)

    def _log_parameters(self, parameters: Mapping[str, Any]) -> None:
        if not self.uri:
            return
        from mlflow.entities import Param

        known = self._call("get_run", self.run_id).data.params  # MLflow refuses a new value for a parameter
        fresh = {key: value for key, value in parameters.items() if key not in known and value not in (None, [])}
        self._call("log_batch", self.run_id, params=[Param(k, str(v)[:MAX_PARAMETER_LENGTH]) for k, v in fresh.items()])

    def log(self, steps: Sequence[tuple[int, Mapping[str, float]]]) -> None:
        if self.uri and steps:
            from mlflow.entities import Metric

            now = int(time.time() * 1000)
            points = [Metric(logged_name(name), value, now, step) for step, row in steps for name, value in row.items()]
            self._call("log_batch", self.run_id, metrics=points)

    def log_curves(self, history: Sequence[Mapping[str, float]], flush: bool = False) -> None:
        """Each epoch once, though a resumed run may go over some again. Short epochs are sent together."""
        if flush or time.monotonic() - self._flushed > FLUSH_SECONDS:
            scores = {int(row["epoch"]): row[name] for row in history if (name := f"valid/{self.select}") in row}
            if not scores and not flush:
                return
            # The best score so far goes first, since MLflow's comparison opens on the first metric that was logged.
            best = zip(scores, accumulate(scores.values(), max), strict=True)
            steps = [(epoch, {f"best_valid/{self.select}": x}) for epoch, x in best if epoch > self._logged_epochs]
            self.log([*steps, *((int(record["epoch"]), record) for record in history[self._logged_epochs :])])
            self._logged_epochs, self._flushed = max(len(history), self._logged_epochs), time.monotonic()

    def log_dataset(self, manifest: Mapping[str, Any]) -> None:
        if self.uri:
            from mlflow.entities import Dataset, DatasetInput

            about, profile = manifest["dataset"], json.dumps(manifest["dataset"])
            dataset = Dataset(about["name"], manifest["hashes"]["split"], "code", '{"tags": {}}', profile=profile)
            self._call("log_inputs", self.run_id, [DatasetInput(dataset, [])])

    def log_results(self, folder: RunFolder) -> None:
        metrics = folder.metrics()
        self._log_parameters({f"chosen.{key}": value for key, value in metrics["chosen"].items()})
        rows = folder.history().to_dicts()
        self.log_curves([{name: value for name, value in row.items() if value is not None} for row in rows], flush=True)
        results = {f"test/{name}": value for name, value in metrics["test"].items()}
        if has_many_cold_users(metrics["counts"]):
            results |= {f"test_warm/{name}": value for name, value in metrics["test_warm"].items()}
        results["test/users_without_training_edge"] = metrics["counts"]["users_without_training_edge"]
        results |= {f"best_valid/{name}": value for name, value in metrics["valid"].items()}
        self.log(
            [
                (
                    metrics["epochs"],
                    results | {"best_epoch": metrics["best_epoch"], "seconds/total": metrics["seconds"]["total"]},
                )
            ]
        )
        for file in sorted(folder.path.glob("**/[!.]*")):
            if file.is_file() and file.stat().st_size <= MAX_ARTIFACT_BYTES:
                self.log_file(
                    file, None if file.parent == folder.path else file.parent.relative_to(folder.path).as_posix()
                )

    def log_file(self, file: Path, under: str | None = None) -> None:
        self._call("log_artifact", self.run_id, str(file), under)

    def close(self, status: str) -> None:
        if self.run_id:
            self._call("set_terminated", self.run_id, status.upper())
