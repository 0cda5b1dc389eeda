"""Signals, parallel jobs and ranks, with real processes."""

import os
import random
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
import torch

from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.runs.folder import RunFolder, find_runs
from recsys.runs.slots import own_gpus
from recsys.runs.sweeps import Job, run_job
from recsys.runs.tracking import connect
from tests.cli.test_run import free_port
from tests.helpers import (
    SMALL,
    SMALL_ARGS,
    UNTRACKED,
    finish,
    mlflow_runs,
    ratings,
    result_of,
    settings_for,
    spawn,
    wait_for,
    write_rows,
)
from tests.runs.warm import WarmProcess

LONG = [*SMALL_ARGS, "trainer.max_epochs=60", "eval.patience=99", "trainer.checkpoint_seconds=0"]
LONG += ["optim.schedule=linear", "optim.batch_size=all"]
BRIEF = [*SMALL_ARGS, "trainer.max_epochs=4", "trainer.accelerator=cpu"]
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


@pytest.mark.parametrize(
    ("model", "number", "code", "status"),
    [
        pytest.param("sigrec", signal.SIGINT, 130, "KILLED", marks=pytest.mark.slow),  # Ctrl-C is tested below too
        ("sgl", signal.SIGTERM, 143, "KILLED"),
        ("siren", signal.SIGKILL, -9, "RUNNING"),
    ],
)
def test_a_stopped_run_has_a_true_status_and_resumes_exactly(cli, store, model, number, code, status):
    process = WarmProcess(f"model={model}", *LONG, "run_dir=run")
    wait_for(Path("run/checkpoint.pt").exists)
    process.send_signal(signal.SIGSTOP)
    assert "in use by another process" in cli("resume", "run", code=1)
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    assert ("recsys resume run" in finish(process, code)) == (number != signal.SIGKILL)
    assert [run.info.status for run in mlflow_runs(store)] == [status]

    cli("resume", "run")
    cli(f"model={model}", *LONG, "run_dir=unbroken", UNTRACKED)
    (run,) = mlflow_runs(store)
    assert (result_of("run"), run.info.status) == (result_of("unbroken"), "FINISHED")
    assert sorted(point.step for point in store.get_metric_history(run.info.run_id, "train/loss")) == list(range(1, 61))
    assert "finished already" in cli("resume", "run")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["sgl", "siren"])
def test_kills_at_random_moments_lose_nothing(cli, store, model):
    chance, settings, mid_write = random.Random(0), [f"model={model}", *LONG, "trainer.max_epochs=200"], 0
    checkpoint = Path("run/checkpoint.pt")
    for kill in range(10):
        before = checkpoint.stat().st_mtime_ns if kill else 0
        process = spawn("resume", "run") if kill else spawn(*settings, "run_dir=run")
        wait_for(lambda before=before: checkpoint.exists() and checkpoint.stat().st_mtime_ns > before)
        time.sleep(chance.random() * 0.15)
        while kill % 2 and process.poll() is None and not any(Path("run").glob(".partial-*checkpoint.pt")):
            pass
        process.kill()
        finish(process, -9)
        mid_write += any(Path("run").glob(".partial-*checkpoint.pt"))
    cli("resume", "run")
    cli(*settings, "run_dir=unbroken", UNTRACKED)
    print("kills during a write:", mid_write)
    assert (result_of("run"), [run.info.status for run in mlflow_runs(store)]) == (result_of("unbroken"), ["FINISHED"])
    assert mid_write


@pytest.mark.slow
@pytest.mark.parametrize("attempt", range(10))
def test_four_jobs_at_once_on_a_fresh_store_and_a_cold_cache(attempt):
    write_rows("a.csv", ratings())
    job = ["dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "cache_dir=cache", "trainer.max_epochs=2"]
    for process in [spawn(*job) for _ in range(4)]:
        finish(process)
    assert [run.info.status for run in mlflow_runs(connect(str(Path("mlflow.db").absolute())))] == ["FINISHED"] * 4
    assert len({str(result_of(run.path)) for run in find_runs(Path("outputs"))}) == 1


def assert_close_runs(first, second):
    torch.testing.assert_close(first.weights(), second.weights(), atol=1e-3, rtol=0)  # a tenth of one of Adam's steps
    assert first.metrics()["test"] == pytest.approx(second.metrics()["test"], abs=2e-3)


@pytest.mark.slow
def test_a_sweep_on_two_ranks_gives_one_run_a_job_and_one_ranks_results(cli, store):
    sweep = ["-m", "model=dgcf,sigrec", *BRIEF, "optim.batch_size=333"]
    cli(*sweep, "trainer.devices=2", "run_dir=two")
    assert [run.info.status for run in mlflow_runs(store, "run")] == ["FINISHED"] * 2
    cli(*sweep, "run_dir=one", UNTRACKED)
    for pair in zip(find_runs(Path("one")), find_runs(Path("two")), strict=True):
        assert_close_runs(*pair)
    assert "RANK" not in os.environ and not Path("outputs").exists()


@pytest.mark.slow
@pytest.mark.parametrize("users", [7, 2])
def test_users_are_shared_out_between_three_ranks_without_padding(cli, users):
    write_rows("a.csv", [(user, item, 5) for user, item, *_ in ratings(users)], "user,item,rating")
    job = [
        "model=lightgcn",
        "dataset=file",
        "dataset.path=a.csv",
        "dataset.threshold=4",
        "trainer.max_epochs=2",
        "eval.k=[3]",
    ]
    job += [
        "optim.batch_size=8",
        "refit=true",
        "trainer.accelerator=cpu",
        UNTRACKED,
    ]  # the last batch is smaller than 3
    cli(*job, "trainer.devices=3", "run_dir=three")
    cli(*job, "run_dir=one")
    three, one = RunFolder(Path("three")), RunFolder(Path("one"))
    assert (len(three.per_user()), three.metrics()["test"]) == (users, one.metrics()["test"])
    assert_close_runs(three, one)


@pytest.mark.slow
@pytest.mark.parametrize("nodes", [2, 1])
def test_the_tasks_of_srun_are_the_ranks_of_one_run(cli, store, nodes):
    job = ["model=siren", "optim.eps=1e-5", *BRIEF]  # else Adam blows up the rounding of its attention's tiny gradients
    shape = [f"trainer.num_nodes={nodes}", f"trainer.devices={2 // nodes}"]
    step = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2", "SLURM_NODELIST": "127.0.0.1"}
    step |= LOOPBACK | {"MASTER_PORT": str(free_port())}
    places = [
        {"SLURM_PROCID": task, "SLURM_NODEID": task if nodes > 1 else "0", "SLURM_LOCALID": "0" if nodes > 1 else task}
        for task in "01"
    ]
    for process in [WarmProcess(*job, *shape, env=os.environ | step | place) for place in places]:
        finish(process)
    cli(*job, "run_dir=one", UNTRACKED)
    (run,) = find_runs(Path("outputs"))
    assert_close_runs(run, RunFolder(Path("one")))
    assert len(mlflow_runs(store)) == 1
    assert "srun or torchrun" in cli(*job, "trainer.num_nodes=2", UNTRACKED, code=1)


def test_the_joblib_launcher_gives_the_serial_results(cli, store):
    sweep = ["-m", "model=dgcf", "model.factors=2,3,4", *BRIEF]
    output = finish(WarmProcess(*sweep, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "run_dir=parallel"), code=1)
    assert "FAILED model.factors=3: model.dim=64 must be a multiple" in output
    cli(*sweep, "run_dir=serial", UNTRACKED, code=1)
    results = [[result_of(run.path) for run in find_runs(Path(name))] for name in ("parallel", "serial")]
    assert results[0] == results[1] and len(mlflow_runs(store, "run")) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("devices", "pause"), [(1, 0.2), (1, 5), (2, 0.2)])
def test_submitit_requeues_a_job_that_is_pre_empted_as_slurm_does_it(cli, store, devices, pause):
    job = [*LONG, f"trainer.max_epochs={int(60 + 200 * pause)}", "eval.patience=9999", f"trainer.devices={devices}"]
    launcher = WarmProcess("-m", *job, "trainer.accelerator=cpu", "hydra/launcher=submitit_local", "run_dir=sweep")
    wait_for(lambda: any(Path("sweep").glob("*/checkpoint.pt")))
    (task,) = [
        child
        for child in psutil.Process(launcher.pid).children(recursive=True)
        if "submitit.core._submit" in child.cmdline()
    ]
    for process in (task, *task.children(recursive=True)):
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGTERM)
    time.sleep(pause)
    task.send_signal(signal.SIGUSR2)
    finish(launcher)
    cli(*job, "trainer.accelerator=cpu", "run_dir=unbroken", UNTRACKED)
    assert "requeue" in "".join(log.read_text() for log in Path("sweep").rglob("*.out")).lower()
    assert result_of(find_runs(Path("sweep"))[0].path) == result_of("unbroken")
    assert [run.info.status for run in mlflow_runs(store)] == ["FINISHED"] * 2


@pytest.mark.slow
def test_a_sweep_under_torchrun_goes_on_past_a_failed_job(cli, store):
    sweep = ["-m", "model=dgcf", "model.factors=3,2", *BRIEF, "optim.batch_size=333"]
    launcher = [
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    command = [sys.executable, "-m", *launcher, "-m", "--", "recsys", *sweep, "trainer.devices=2", "run_dir=two"]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | LOOPBACK, timeout=300)
    assert ended.stdout.count("1 of 2 jobs finished") == 1 and "must be a multiple" in ended.stdout, ended.stderr
    cli(*sweep, "run_dir=one", UNTRACKED, code=1)
    assert_close_runs(*find_runs(Path("one")), *find_runs(Path("two")))
    assert [run.info.status for run in mlflow_runs(store, "run")] == ["FINISHED"]


def test_a_run_of_two_ranks_in_a_batch_script_is_stopped_and_goes_on_with_one_device(cli, store):
    job = ["model=lightgcn", *LONG, "trainer.max_epochs=20", "trainer.accelerator=cpu"]
    script = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}  # with no srun
    process = WarmProcess(*job, "trainer.devices=2", "run_dir=run", env=os.environ | script)
    wait_for(Path("run/checkpoint.pt").exists)
    ranks = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert "2 ranks" in finish(process, 130) and len(ranks) == 2
    assert [run.info.status for run in mlflow_runs(store)] == ["KILLED"]

    assert "another run" in cli("resume", "run", "optim.lr=1", code=1)
    assert "ranks 2 → 1" in cli("resume", "run", "trainer.devices=1")
    cli(*job, "run_dir=one", UNTRACKED)
    assert_close_runs(RunFolder(Path("run")), RunFolder(Path("one")))


def test_parallel_jobs_get_gpus_of_their_own_which_no_run_stores(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    settings = settings_for({**SMALL, "trainer.devices": 2, "tracking.uri": None})
    planned, seen = Job.plan("job", settings, prepare(settings), Path()), []

    def start(command, env, **_):
        seen.append((env["CUDA_VISIBLE_DEVICES"], planned.folder.settings().trainer.devices))
        raise InputError("far enough")

    monkeypatch.setattr("subprocess.Popen", start)
    with own_gpus(settings, Path(), slots=2) as first:
        assert run_job(planned, print, slots=2) == "far enough"
    assert (first, seen) == (["4", "5"], [("6,7", 2)])


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_give_one_gpus_results(cli):
    for devices in (1, 2):
        cli(*BRIEF, "trainer.accelerator=gpu", f"trainer.devices={devices}", f"run_dir={devices}", UNTRACKED)
    assert_close_runs(RunFolder(Path("1")), RunFolder(Path("2")))


def test_a_built_wheel_runs_outside_the_checkout(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    from tests.helpers import ROOT

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    subprocess.run([sys.executable, "-m", "zipfile", "--extract", wheel, "site"], check=True)
    commands = [["+sweep=layers", "seed=0", *BRIEF, UNTRACKED], ["report", "--out", "report", "--no-analyses"]]
    script = f"""
        from recsys.cli.main import prepare_process, run
        from recsys.settings.places import CONF

        prepare_process()
        print(*map(run, {commands}), CONF)
        """
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)], env=environment, text=True)
    assert "Written to report" in output and output.splitlines()[-1] == f"0 0 {tmp_path / 'site' / 'recsys' / '_conf'}"


@pytest.mark.slow
def test_a_worker_that_joblib_replaces_for_its_size_alarms_nobody():
    script = """
        import os, time, joblib
        from recsys.cli.process import prepare_process

        def grow(number):
            vars(os).setdefault("kept", []).append(b"x" * (350_000_000 if number in (2, 3) else 1))
            time.sleep(1.1 if number < 4 else 0.3)  # joblib looks at a worker's memory once a second
            return os.getpid()

        prepare_process()
        print(len(set(joblib.Parallel(2, batch_size=1)(map(joblib.delayed(grow), range(8))))))
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, check=True)
    assert int(done.stdout) > 2 and done.stderr == ""
