"""Every address of a store means what it means in MLflow, and a wrong one is refused."""

from pathlib import Path
from unittest.mock import MagicMock, Mock

import psutil
import pytest
from sqlalchemy.exc import OperationalError

import recsys
from recsys.runs.folder import RunFolder
from recsys.runs.stores import StoreAwayError, connect, explained
from tests.helpers import SMALL_ARGS, mlflow_runs

QUICK = ["model=popularity", *SMALL_ARGS]


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile", "postgresql://me@host/db"])
def test_mlflow_gets_a_servers_address_as_it_is(uri, monkeypatch):
    monkeypatch.setattr("sqlalchemy.create_engine", MagicMock())
    monkeypatch.setattr("mlflow.MlflowClient", client := Mock())
    connect(uri)
    client.assert_called_once_with(uri)
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("words", "is_refusal"),  # as PostgreSQL 18 has them
    [
        ('FATAL:  password authentication failed for user "me"', True),
        ('FATAL:  database "db" does not exist', True),
        ("fe_sendauth: no password supplied", True),
        ("Connection refused", False),
    ],
)
def test_a_databases_refusal_is_no_outage(words, is_refusal):
    with pytest.raises(recsys.InputError, match=words) as caught, explained("postgresql://me@127.0.0.1/db"):
        raise OperationalError(None, None, Exception(words))
    assert isinstance(caught.value, StoreAwayError) != is_refusal


def test_local_addresses_mean_what_they_mean_in_mlflow(cli, store, monkeypatch):
    cli(*QUICK, "tracking.uri=sqlite:///mlflow.db?timeout=30")
    cli(*QUICK, "tracking.uri=file:./mlruns", "run_dir=run")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "mlruns")
    run_id = RunFolder(Path("run")).manifest()["mlflow_run_id"]
    assert "from MLFLOW_TRACKING_URI" in cli("recommend", run_id, "--user", "u001")
    assert len(mlflow_runs(store)) == 1 and any(Path("mlruns").glob(f"*/{run_id}/artifacts/weights.pt"))


@pytest.mark.parametrize(
    ("uri", "words"),
    [("htp://127.0.0.1:1", "unsupported"), ("127.0.0.1:5000", "http://HOST:PORT"), (".", "is a folder")],
)
def test_a_wrong_address_is_refused_before_training(cli, uri, words):
    assert words in cli(*QUICK, f"tracking.uri={uri}", "run_dir=run", code=1)
    assert not any(Path().iterdir())


def test_a_new_store_is_closed_when_it_is_renamed(cli, monkeypatch):
    assert "no MLflow store" in cli("ui", code=1)
    replace, held = Path.replace, []

    def watched(path, target):
        held.append(str(path) in [file.path for file in psutil.Process().open_files()])
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", watched)
    connect("mlflow.db")
    assert held == [False]
