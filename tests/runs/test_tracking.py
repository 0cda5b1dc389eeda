"""MLflow is a copy of the run folders that can be read, and can always be made again."""

import math
import os
import shlex
import shutil
import socket
import textwrap
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import requests

import recsys
from recsys.errors import Interrupted
from recsys.runs import job
from recsys.runs.commands import commands_of
from recsys.runs.folder import RunFolder, find_runs
from recsys.runs.names import job_names
from recsys.runs.stores import connect
from recsys.runs.study_folder import stored_study
from recsys.runs.tracking import Tracker
from recsys.training.progress import Progress
from tests.cli.test_run import free_port
from tests.helpers import SMALL_ARGS, UNTRACKED, mlflow_runs, result_of, settings_for, spawn, wait_for

QUICK = ["model=popularity", *SMALL_ARGS]
TRAINED = ["model=bprmf", *SMALL_ARGS, "trainer.max_epochs=6", "eval.every=1"]
NOTE = "mlflow.note.content"


def curve(store, run, name="train/loss"):
    return sorted(store.get_metric_history(run.info.run_id, name), key=lambda point: point.step)


def files(store, run):
    return {file.path for file in store.list_artifacts(run.info.run_id)}


def content(store):
    """What a store shows, less its own ids."""
    return sorted(
        (
            *(run.data.tags["recsys.id"], run.info.status, "mlflow.parentRunId" in run.data.tags),
            *(run.data.tags[NOTE], run.data.metrics, files(store, run), len(curve(store, run, "epoch"))),
        )
        for run in mlflow_runs(store)
    )


def stop():
    raise Interrupted(2)


def at_validation(monkeypatch, number, action):
    consider, calls = Progress.consider, []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == number:
            action()
        return consider(*arguments)

    monkeypatch.setattr(Progress, "consider", counted)


@contextmanager
def serving(port):
    server = spawn("ui", "--port", port, start_new_session=True)

    def answers():
        assert server.poll() is None, server.stdout.read()
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).read()

    try:
        wait_for(answers)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, 9)
        server.communicate()


@pytest.mark.slow
def test_a_server_that_is_killed_or_refuses_a_file_costs_no_result(cli, store, monkeypatch):
    """One story, since a server takes seconds to start."""
    address = f"http://127.0.0.1:{(port := free_port())}"
    there = f"tracking.uri={address}"
    with serving(port) as server, monkeypatch.context() as patch:
        patch.setattr("recsys.runs.tracking.FLUSH_SECONDS", 0)
        at_validation(patch, 4, lambda: os.killpg(server.pid, 9))
        output = cli(*TRAINED, there, "run_dir=cut")
    assert output.count("does not answer") == 1 and "recsys sync cut" in output and "popularity @20" in output
    (run,) = mlflow_runs(store)
    assert (run.info.status, len(curve(store, run))) == ("RUNNING", 3)
    output = cli("-m", "model=popularity,itemknn", *SMALL_ARGS, there, "run_dir=sweep")
    assert "2 of 2 jobs finished" in output and "recsys sync" in output
    assert "does not answer" in cli("sync", "cut", code=1)

    with serving(port) as server:
        assert f"{address}/#/experiments/{run.info.experiment_id}/runs?workflowType=" in server.stdout.readline()
        remote = connect(address)
        cli("sync", "cut", "sweep")
        assert [run.info.status for run in mlflow_runs(store)] == ["FINISHED"] * 4
        assert [point.step for point in curve(store, run)] == [1, 2, 3, 4, 5, 6] and "weights.pt" in files(remote, run)
        Path("sweep").rename("elsewhere")  # the artifacts then serve
        assert "itemknn" in cli("report", "--experiment", "recsys", "--tracking-uri", address, "--no-analyses")

        def refuse_weights(session, method, url, send=requests.Session.request, **keywords):
            if url.endswith("weights.pt"):
                (response := requests.Response()).status_code = 413
                return response
            return send(session, method, url, **keywords)

        with monkeypatch.context() as patch:
            patch.setattr(requests.Session, "request", refuse_weights)
            output = cli(*QUICK, there, "run_dir=refused")
        run = mlflow_runs(store)[0]
        assert "413" in output and "recsys sync refused" in output and "popularity @20" in output
        assert run.info.status == "FINISHED" and files(remote, run) & {"weights.pt", "data"} == {"data"}
        cli("sync", "refused")
        assert "weights.pt" in files(remote, run)

        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert f"{address}, from MLFLOW_TRACKING_URI" in cli(*QUICK, "run_dir=private")
        cli("sync", "private")
        cli("resume", "private", "tracking.upload_data=auto")
        run = mlflow_runs(store)[0]
        assert files(remote, run) == {"config.yaml", "manifest.json", "metrics.json", "history.parquet"}
        cli("resume", "private", "tracking.upload_data=true")
        assert {"data", "per_user.parquet", "weights.pt"} <= files(remote, run)


def test_a_run_resumes_without_its_server_and_syncs_into_another_store(cli, store, monkeypatch):
    at_validation(monkeypatch, 4, stop)
    away = f"tracking.uri=http://127.0.0.1:{free_port()}"
    cli(*TRAINED, "trainer.checkpoint_seconds=0", away, "run_dir=run", code=130)
    cli("sync", "run", "--tracking-uri", "mlflow.db")
    assert [run.info.status for run in mlflow_runs(store)] == ["KILLED"]
    assert "popularity @20" in cli("resume", "run")
    cli("sync", "run", "--tracking-uri", "mlflow.db")
    (run,) = mlflow_runs(store)
    times = [point.timestamp for point in curve(store, run)]
    assert (run.info.status, len(times), times) == ("FINISHED", 6, sorted(set(times)))
    assert [point.step for point in curve(store, run, "test/ndcg_at_20")] == [0]  # which MLflow draws as a bar
    assert (run.data.params["split.name"], run.data.params["axis.model"]) == ("random", "bprmf")
    assert not [key for key in run.data.params if key.endswith(("_target_", "_dir"))]
    _, *command = shlex.split(textwrap.dedent(run.data.tags[NOTE].partition("\n\n")[2]).replace("\\\n", ""))
    cli(*command, "run_dir=repeat", UNTRACKED)
    assert result_of("repeat") == result_of("run")


def test_a_server_that_hangs_is_waited_for_once(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = settings_for({"tracking.uri": f"http://127.0.0.1:{silent.getsockname()[1]}"})
        Tracker(settings)
        began, tracker = time.monotonic(), Tracker(settings)
        tracker.open("identity", "name", {"a": 1}, {})
        tracker.describe("text")
        tracker.close("finished")
    assert time.monotonic() - began < 1 and "does not answer" in tracker.problem


def test_a_parent_shows_its_winner_when_extended_and_a_new_store_shows_the_same(cli, store, empty_store):
    sweep = ["-m", *SMALL_ARGS, "run_dir=sweep"]
    cli(*sweep, "model=popularity", "seed=0,1")
    cli(*sweep, "model=popularity,itemknn", "seed=0,1")
    (parent,), children = mlflow_runs(store, "sweep"), mlflow_runs(store, "run")
    best = max(children, key=lambda run: run.data.metrics["best_valid/ndcg_at_20"])
    assert (parent.data.tags["winner"], best.data.params["axis.model"]) == ("model=itemknn", "itemknn")
    assert parent.data.metrics["test/ndcg_at_20"] == best.data.metrics["test/ndcg_at_20"]
    assert "popularity, itemknn on synthetic_demo" in parent.info.run_name and not parent.data.params
    winner, _, first, second, *_ = map(str.split, parent.data.tags[NOTE].splitlines())
    assert (winner, first[0], second[0]) == (["Winner:", "model=itemknn"], "model=itemknn", "model=popularity")

    other = connect(str(shutil.copy(empty_store, "other.db")))
    for _ in range(2):
        cli("sync", "sweep", "--tracking-uri", "other.db")
    assert content(other) == content(store)
    assert len(curve(other, mlflow_runs(other, "sweep")[0], "test/ndcg_at_20")) == 1

    cli(*sweep, "model=itemknn", "split.seed=0,1")  # two ground truths have no single winner
    assert math.isnan(mlflow_runs(store, "sweep")[0].data.metrics["test/ndcg_at_20"])


def study_content(store):
    (parent,) = mlflow_runs(store, "study")
    trials = sorted(mlflow_runs(store, "trial"), key=lambda run: run.info.run_name)
    assert {run.data.tags["mlflow.parentRunId"] for run in trials} == {parent.info.run_id}
    return [
        (
            *(run.info.run_name, run.info.status, run.data.tags.get(NOTE), run.data.params, run.data.metrics),
            *(files(store, run), [(point.step, point.value) for point in curve(store, run)]),
        )
        for run in (parent, *trials)
    ]


def test_a_study_is_made_again_in_a_new_store_from_its_folder(cli, store, empty_store, monkeypatch):
    study = ["tune", *TRAINED, "trainer.max_epochs=2", "optim.l2=0", "search.optim.lr=[0.01,0.1,1e30]"]
    study += ["search.model.dim=[4,8]", "tune.trials=6", "run_dir=outputs/study"]
    other = connect(str(shutil.copy(empty_store, "other.db")))
    at_validation(monkeypatch, 4, stop)
    cli(*study, code=130)
    cli("sync", "outputs", "--tracking-uri", "other.db")
    stopped = study_content(other)
    assert stopped == study_content(store) and (stopped[0][1], stopped[-1][1]) == ("KILLED", "KILLED")

    cli(*study)
    for _ in range(2):
        assert "with its 6 trials" in cli("sync", "outputs", "--tracking-uri", "other.db")
    assert study_content(other) == study_content(store)
    (_, status, table, _, best, winner, _), *trials = study_content(other)
    assert (status, winner) == ("FINISHED", {"bprmf_synthetic_demo.yaml"}) and table.count("  trial ") == 4
    assert sorted((trial[1], len(trial[-1])) for trial in trials) == [("FAILED", 0)] * 2 + [("FINISHED", 2)] * 4
    assert best["best_valid/ndcg_at_20"] == max(trial[4].get("best_valid/ndcg_at_20", 0) for trial in trials)


def test_sync_leaves_a_study_at_work_and_knows_one_that_was_killed_or_damaged(cli, store):
    away = f"tracking.uri=http://127.0.0.1:{free_port()}"
    assert "recsys sync study" in cli("tune", "model=ease", *SMALL_ARGS, "tune.trials=1", away, "run_dir=study")
    stored_study(Path("study")).set_user_attr("status", "running")
    sync = ["sync", "study", "--tracking-uri", "mlflow.db"]
    with RunFolder(Path("study")).locked():
        assert "still running" in cli(*sync)
    cli(*sync)
    assert [run[1] for run in study_content(store)] == ["KILLED", "FINISHED"]
    Path("study/study.log").write_text("not a journal\n" * 2)
    assert "study.log is damaged" in cli(*sync, code=1)


def test_a_command_repeats_the_seeds_and_nothing_of_the_machine(cli):
    cli("-m", *QUICK, "seed=3,4", "+tracking={uri:null}", "cache_dir=cache", "dataset.download=false", "run_dir=sweep")
    seeds = find_runs(Path("sweep"))
    assert commands_of(seeds) == [["recsys", "-m", *QUICK, "seed=3,4"]]
    assert commands_of(seeds[1:]) == [["recsys", *QUICK, "seed=4"]]


@pytest.mark.parametrize(
    ("axes", "first"),
    [
        ({"model.margin": [0.5, 0.9]}, "margin=0.5"),
        ({"model.margin": [0.5, 0.9], "seed": [0, 1]}, "0.5/0 (margin/seed)"),
        ({"model": ["sigrec", "lightgcn"], "seed": [0, 1]}, "sigrec/0 (model/seed)"),
        ({"model": ["sigrec_no_sign_loss"], "seed": [0, 1]}, "1. sigrec_no_sign_loss seed=0"),
    ],
)
def test_the_names_of_jobs_differ_where_mlflow_shows_them(axes, first):
    points = [{}]
    for key, values in axes.items():
        points = [point | {key: value} for point in points for value in values]
    names = list(job_names({str(point): settings_for(point) for point in points}, list(axes)).values())
    assert names[0] == first and len({name[:14] for name in names}) == len(points)


def test_a_clusters_jobs_leave_a_shared_file_to_the_sweep_or_to_sync(cli, store, monkeypatch):
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: [SimpleNamespace(mountpoint="/", fstype="nfs4")])
    resume, untouched = job.resume, []

    def on_a_node(*arguments, **keywords):
        before = Path("mlflow.db").read_bytes()
        with monkeypatch.context() as node:
            node.setenv("SLURM_JOB_ID", "7")
            resume(*arguments, **keywords)
        untouched.append(Path("mlflow.db").read_bytes() == before)

    monkeypatch.setattr(job, "resume", on_a_node)
    assert "recsys sync" not in cli("-m", *QUICK, "seed=0,1", "run_dir=outputs/sweep")
    assert [run.info.status for run in mlflow_runs(store)] == ["FINISHED"] * 3
    assert "recsys sync outputs/run" in cli(*QUICK, "run_dir=outputs/run")
    cli("sync", "outputs")
    assert (untouched, [run.info.status for run in mlflow_runs(store)]) == ([True] * 3, ["FINISHED"] * 4)


def test_sync_takes_a_run_from_python_and_leaves_one_at_work(cli, store):
    recsys.fit("popularity", recsys.load_data("demo")).save("run")
    (folder,) = find_runs(Path("run"))
    folder.note(status="running")
    with folder.locked():
        assert "still running" in cli("sync", "run")
    folder.note(status="finished")
    cli("sync", "run")
    assert "recsys rerun" in mlflow_runs(store)[0].data.tags[NOTE] and "mlflow_run_id" not in folder.manifest()
    assert "holds no run" in cli("sync", "missing", code=1)
