"""Opening an MLflow store safely, and putting its failures into words."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from recsys.errors import InputError
from recsys.files import atomic
from recsys.runs.addresses import store_file, store_uri
from recsys.secrets import masked, revealed
from recsys.settings.tracking import VARIABLE, uri_from_environment

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # as opposed to tracing
DATABASE_SERVERS = ("postgresql", "mysql", "mssql")
POOL = "MLFLOW_SQLALCHEMYSTORE_POOLCLASS"
# PostgreSQL's drivers raise the same error, with no code, for a refusal as for an outage.
_REFUSAL = re.compile(r"authentication failed|no password supplied|does not exist|pg_hba\.conf|permission denied for")
_REMEDIES = {
    "No module named": " Install that driver.",
    "no password supplied": " Its login is never stored: set PGUSER and PGPASSWORD.",
    "401": " Its login is never stored: set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.",
}

os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_ALLOW_FILE_STORE", "true")  # only an address with `file:` leads to one
# The defaults wait for many minutes on a server that is down.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
os.environ.setdefault("PGCONNECT_TIMEOUT", "10")


class StoreAwayError(InputError):
    """The store does not answer now, and may do so later."""


@cache
def say_once(text: str) -> None:
    print("".join(filter(str.isprintable, masked(text))), file=sys.stderr, flush=True)


def announce(uri: str) -> None:
    if (named := uri_from_environment()) and store_uri(named) == store_uri(uri):
        say_once(f"The MLflow store is {named}, from {VARIABLE}.")


def _outage_behind(error: BaseException | None) -> BaseException | None:
    import requests.exceptions as http
    from sqlalchemy.exc import OperationalError

    outages = (http.ConnectionError, http.Timeout, http.RetryError, http.ChunkedEncodingError, OperationalError)
    while error and not isinstance(error, (*outages, TimeoutError)):
        error = error.__cause__ or error.__context__
    return getattr(error, "orig", error)


@contextmanager
def explained(uri: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each store, driver and place for artifacts has errors of its own
        outage = _outage_behind(error)
        reason = masked(str(outage or error)).strip().partition("\n")[0][:300].rstrip(".")
        if outage and not _REFUSAL.search(
            reason
        ):  # a database says why in a few words, and an HTTP client only in many
            detail = "" if isinstance(outage, OSError) else f" ({reason})"
            raise StoreAwayError(f"The MLflow store at {masked(uri)} does not answer{detail}.") from None
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in reason), "")
        raise InputError(f"The MLflow store at {masked(uri)} cannot be used: {reason}.{remedy}") from None


def connect(uri: str) -> "MlflowClient":
    return _connect(revealed(store_uri(uri)))


@cache
def _connect(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.ERROR)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it logs a traceback before it raises
    with explained(uri), _database_lock(uri) if uri.startswith(DATABASE_SERVERS) else _store_lock(uri):
        if (file := store_file(uri)) and not file.exists():
            _create_store(file)
        client = MlflowClient(uri)
        client.search_experiments(max_results=1)
    return client


def _create_store(file: Path) -> None:
    """Creates the store under a temporary name, since an interrupted creation would leave it broken."""
    from mlflow import MlflowClient

    pool = os.environ.get(POOL, "")
    os.environ[POOL] = "NullPool"  # which keeps no connection, so that the file is closed when it is renamed
    try:
        with atomic(file) as draft:
            MlflowClient(store_uri(str(draft))).search_experiments(max_results=1)
    finally:
        os.environ[POOL] = pool


def _store_lock(uri: str) -> AbstractContextManager:
    """Locks the store while it or an experiment is created. Ordinary writes need no lock."""
    if (file := store_file(uri)) is None:
        return nullcontext()
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give a file, such as {file / 'mlflow.db'}, or write file:{file}.")
    file.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{file}.lock")


@contextmanager
def _database_lock(uri: str) -> Iterator[None]:
    """Locks a database server likewise. Its connection fails at once, where MLflow would retry for 100 s."""
    from sqlalchemy import NullPool, create_engine, func, select

    with create_engine(uri, poolclass=NullPool).connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("recsys"))))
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
