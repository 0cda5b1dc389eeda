"""What users stored with each released format opens in this version. make.py says what the archives hold."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import torch

import recsys
from recsys.cli.main import run as run_command
from recsys.runs.folder import RunFolder
from recsys.runs.tracking import connect
from tests.helpers import UNTRACKED, column, mlflow_runs, report_tables
from tests.stored.make import DATA, ROOT, TRAINING

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(path.name for path in HERE.glob("format-*.tar.xz")))
def store(request, tmp_path, forget_imports):
    """Unpacks a stored project into the working folder, and gives its MLflow store."""
    with tarfile.open(HERE / request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    for path in tmp_path.rglob("*"):
        if path.suffix in (".yaml", ".json", ".log", ".sql"):
            path.write_text(path.read_text().replace(ROOT, str(tmp_path)))
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.executescript(Path("mlflow.sql").read_text())
    return connect(str(tmp_path / "mlflow.db"))


def test_the_run_of_every_model_gives_the_lists_that_it_gave(store):
    folders = sorted(Path("runs").iterdir())
    assert len(folders) >= 22
    for folder in folders:
        found, stored = (
            recsys.load(folder).recommend(k=20, split="test"),
            pl.read_parquet(f"lists/{folder.name}.parquet"),
        )
        assert found.drop("score").equals(stored.drop("score")), folder.name
        assert found["score"].to_list() == pytest.approx(stored["score"].to_list(), abs=1e-4), folder.name


def test_a_stored_run_trains_again_and_an_unfinished_one_goes_on_to_its_result(cli, store):
    assert "last checkpoint" in cli("resume", "unfinished")
    assert sorted(run.info.status for run in mlflow_runs(store, "run")) == ["FINISHED"] * 4
    stored = RunFolder(Path("runs/sigrec"))
    recsys.fit("sigrec", recsys.load_data("ratings.csv", threshold=4, split="time"), {"trainer.max_epochs": 1}).save(
        "new"
    )
    assert RunFolder(Path("new")).manifest()["hashes"]["split"] == stored.manifest()["hashes"]["split"]
    assert run_command(["rerun", "runs/sigrec", "--out", "again"]) in (
        0,
        *range(65, 96),
    )  # another processor may round otherwise
    for name in ("unfinished", "again"):
        repeat = RunFolder(Path(name))
        torch.testing.assert_close(repeat.weights(), stored.weights(), atol=1e-4, rtol=0)
        before, after = stored.metrics()["test"], repeat.metrics()["test"]
        assert {name: after[name] for name in before} == pytest.approx(before)


def test_a_stored_sweep_store_and_study_open_and_stand_apart_from_new_runs(cli, store):
    tables = report_tables("sweep")
    assert len(tables["settings"].rows) == 2
    assert "3 of the 14 scored users (21.4%) have no training edge, and were ranked by" in " ".join(
        tables["results"].notes
    )
    best = max(map(RunFolder, Path("sweep").glob("model*")), key=lambda run: run.metrics()["valid"]["ndcg@20"])
    warm = pl.read_parquet(best.path / "per_user.parquet").filter(~pl.col("user").is_in(["u21", "u22", "u23"]))
    assert column(tables["warm"], "nDCG@20")["lightgcn"].value == pytest.approx(warm["ndcg@20"].mean())

    assert "Tuned on" in cli("--config-dir", "study", *DATA, "model=bprmf", "run_dir=new")
    output = cli("report", "--experiment", "recsys", "--no-analyses")
    assert "on ratings (1)" in output and "on ratings (2)" in output
    assert len(mlflow_runs(store, "trial")) == 3
    assert "other settings, data or code" in cli(
        "tune", *DATA, "model=bprmf", *TRAINING, "run_dir=study", UNTRACKED, code=1
    )
    assert "soft_signs" in cli("report", "runs", "--no-analyses")


def test_a_run_from_before_the_optimisers_later_settings_opens():
    trained = recsys.load(HERE / "version-0.1.0")
    likes = trained.split.frame("test").filter(pl.col("value") >= 4)
    hits = trained.recommend(k=20, split="test").join(likes, on=["user", "item"])
    assert len(hits) / 20 / len(trained.per_user) == pytest.approx(trained.metrics["test"]["precision@20"])
