import os
import shutil
import socket
from pathlib import Path

import polars as pl
import pytest
import torch

from recsys.runs.folder import RunFolder
from recsys.runs.tracking import connect
from tests.data.test_readers import ODD_IDS
from tests.helpers import ROOT, SMALL_ARGS, UNTRACKED, mlflow_runs, ratings, result_of, write_rows

BRIEF = [*SMALL_ARGS, "trainer.max_epochs=4"]


def test_a_run_fills_its_folder_and_one_mlflow_run(cli, store):
    long_name = "n" * 600
    output = cli(*BRIEF, "run_dir=run", f"dataset.note={long_name}")
    folder, (run,) = RunFolder(Path("run")), mlflow_runs(store)
    metrics = folder.metrics()
    assert all(
        words in output
        for words in ("Synthetic", "popularity @20", f"{metrics['test']['recall@20']:.4f}", run.info.run_id)
    )
    assert {"data", "split", "protocol", "weights"} == set(folder.manifest()["hashes"])
    assert folder.per_user()["ndcg@20"].mean() == pytest.approx(metrics["test"]["ndcg@20"])
    assert "table.weight" in torch.load("run/weights.pt", weights_only=True)
    assert not folder.checkpoint.exists()

    assert (run.info.status, run.data.params["model.dim"], run.data.params["dataset.note"]) == (
        "FINISHED",
        "64",
        long_name,
    )
    assert next(iter(store.get_run(run.info.run_id).data.metrics.items())) == (
        "best_valid/ndcg_at_20",
        metrics["valid"]["ndcg@20"],
    )
    assert run.data.metrics["test/recall_at_20"] == metrics["test"]["recall@20"]
    assert [point.step for point in store.get_metric_history(run.info.run_id, "valid/ndcg_at_20")] == [1, 2, 3, 4]
    assert store.get_run(run.info.run_id).inputs.dataset_inputs[0].dataset.name == "synthetic_demo"
    assert {"config.yaml", "weights.pt", "metrics.json", "data"} <= {
        file.path for file in store.list_artifacts(run.info.run_id)
    }
    assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"

    assert "never overwritten" in cli(*BRIEF, "run_dir=run", code=1)
    assert folder.metrics() == metrics
    by_id = cli("recommend", run.info.run_id, "--user", "u001")
    Path("run").rename("moved")  # the artifacts then serve
    assert by_id == cli("recommend", run.info.run_id, "--user", "u001") == cli("recommend", "moved", "--user", "u001")


def test_an_error_in_training_is_recorded_as_a_failure(cli, store):
    assert "optim.lr" in cli(*BRIEF, "model=bprmf", "optim.lr=1e30", "run_dir=run", code=1)
    assert ([run.info.status for run in mlflow_runs(store)], RunFolder(Path("run")).status()) == (["FAILED"], "failed")
    assert "not finished" in cli("recommend", "run", code=1)


def test_a_store_in_an_awkward_place_and_a_deleted_experiment(cli):
    path = Path("a %20?b/知乎.db").absolute()
    cli("model=popularity", f"tracking.uri={path}")
    (run,) = mlflow_runs(connect(str(path)))
    assert sorted(entry.name for entry in Path().iterdir()) == ["a %20?b", "outputs"]
    connect(str(path)).delete_experiment(run.info.experiment_id)
    assert "was deleted" in cli("model=popularity", f"tracking.uri={path}", code=1)


def test_a_model_below_popularity_is_flagged(cli):
    assert "below popularity" in cli("model=bprmf", "trainer.max_epochs=1", "optim.lr=1e-6", UNTRACKED)


def test_exported_lists_give_the_logged_metrics(cli):
    cli(*BRIEF, "run_dir=run", UNTRACKED)
    cli("recommend", "run", "--split", "test", "--out", "lists.csv")
    folder, lists = RunFolder(Path("run")), pl.read_csv("lists.csv")
    likes = folder.split().frame("test").filter(pl.col("value") >= 4)
    assert lists.columns == ["user", "rank", "item", "score"]
    hits = likes.join(lists, on=["user", "item"], how="left").group_by("user").agg(pl.col("rank").is_not_null().mean())
    assert hits["rank"].mean() == pytest.approx(folder.metrics()["test"]["recall@20"])

    cli("recommend", "run", "--out", "all.parquet", "--embeddings", "vectors.parquet", "-k", "1000")
    everything, split = pl.read_parquet("all.parquet"), folder.split()
    assert len(everything) == split.n_users * split.n_items - split.n_edges  # all that each user has not seen
    user, _, item, score = everything.row(0)
    vectors = {row[1]: torch.tensor(row[2:]) for row in pl.read_parquet("vectors.parquet").rows()}
    assert float(vectors[user] @ vectors[item]) == pytest.approx(score, abs=1e-5)
    assert "never overwritten" in cli("recommend", "run", "--out", "run/per_user.parquet", code=1)


def test_ids_survive_to_recommend_and_stay_text(cli):
    odd = [*ODD_IDS, "=1+1", "@x", "-5", "[bold]x"]
    names = {f"{kind}{at}": name for at, name in enumerate(odd) for kind in "ui"}
    rows = [(names.get(user, user), names.get(item, item), rating) for user, item, rating, _ in ratings()]
    write_rows("a.csv", [*rows, ("rare", "007", 5)], "user,item,rating")
    cli(
        "dataset=file",
        "dataset.path=a.csv",
        "dataset.threshold=4",
        "dataset.core=2",
        "model=itemknn",
        "run_dir=run",
        UNTRACKED,
    )
    Path("a.csv").unlink()
    asked = [f"--user={user}" for user in odd]
    for suffix, reader in ((".parquet", pl.read_parquet), (".jsonl", pl.read_ndjson)):
        cli("recommend", "run", *asked, "-k", "30", "--out", f"lists{suffix}")
        lists = reader(f"lists{suffix}")
        assert lists["user"].unique(maintain_order=True).to_list() == odd and set(odd) <= set(lists["item"])
        assert not set(lists["user", "item"].rows()) & {row[:2] for row in rows}
    assert "formula" in cli("recommend", "run", *asked, "--out", "lists.csv")
    assert set(pl.read_csv("lists.csv", infer_schema=False)["user"]) == {*ODD_IDS, "'=1+1", "'@x", "-5", "[bold]x"}
    assert "[bold]x" in cli("recommend", "run", "--user", "[bold]x")
    assert "filtering removed them" in cli("recommend", "run", "--user", "rare", code=1)
    assert "not in the data" in cli("recommend", "run", "--user", "07", code=1)


def test_a_damaged_folder_is_named(cli):
    cli(*BRIEF, "run_dir=run", UNTRACKED)
    for file, content in {"weights.pt": b"junk", "manifest.json": b"{", "data/train.parquet": b""}.items():
        Path(copy := shutil.copytree("run", Path(file).stem), file).write_bytes(content)
        assert "missing or damaged" in cli("recommend", copy, code=1)


def test_rerun_says_identical_or_what_differed(cli, store):
    write_rows("a.csv", ratings())
    cli("dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "trainer.max_epochs=4", "run_dir=run", UNTRACKED)
    Path("a.csv").unlink()
    assert "identical" in cli("rerun", "run", "--out", "again")
    assert result_of("again") == result_of("run")

    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("uri: null", f"uri: http://127.0.0.1:{free_port()}"))
    folder = RunFolder(Path("run"))
    folder.note(libraries=folder.manifest()["libraries"] | {"torch": "1.0"})
    assert "libraries differed: torch 1.0 →" in cli("rerun", "run")
    assert len(mlflow_runs(store)) == 1  # here, and not on the server that the folder names
    pl.read_parquet("run/data/train.parquet").slice(5).write_parquet("run/data/train.parquet")
    output = cli("rerun", "run", code=64 + 2 + 4)
    assert "data differed" in output and "moved by" in output and "identical" not in output


def test_the_example_of_the_docs_trains_sweeps_and_reports(cli):
    example = ["--config-dir", ROOT / "docs" / "example", "model=soft_signs", *BRIEF, UNTRACKED]
    cli("-m", *example, "model.dislike_weight=0,0.5", "run_dir=sweep")
    assert "model.dislike_weight=0.5" in cli("report", "sweep")
    assert "model.restraint=much: should be a valid number" in cli(*example, "model.restraint=much", code=1)
    source = (ROOT / "docs" / "example" / "soft_signs.py").read_text()
    assert len(source.splitlines()) < 40 and source in (ROOT / "docs" / "your-model.md").read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
