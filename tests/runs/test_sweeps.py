import shutil
from pathlib import Path

import pytest
import yaml

from recsys.errors import Interrupted
from recsys.files import read_json
from recsys.runs.folder import RunFolder, find_runs
from recsys.training.progress import Progress
from tests.helpers import SMALL_ARGS, UNTRACKED, mlflow_runs, result_of

BRIEF = [*SMALL_ARGS, "trainer.max_epochs=2"]
CLICKS = ["dataset.generate.ratings=false", "dataset.threshold=1"]


def labels(folder="sweep"):
    return list(read_json(Path(folder, "sweep.json"))["jobs"])


def run_shipped(cli, name, jobs):
    output = cli(f"+sweep={name}", "seed=0", *SMALL_ARGS, "trainer.max_epochs=1", "run_dir=sweep", UNTRACKED)
    assert f"{jobs} of {jobs} jobs finished" in output
    assert len({run.settings().model_dump_json(exclude={"overrides"}) for run in find_runs(Path("sweep"))}) == jobs


def test_a_grid_is_one_parent_with_children_on_one_ground_truth(cli, store):
    output = cli("-m", "model=sigrec", "model.margin=0.5,0.9", "graph.threshold=3,4", "model.layers=1,2", *BRIEF)
    (parent,), children = mlflow_runs(store, "sweep"), mlflow_runs(store, "run")
    assert {(run.info.status, run.data.tags["mlflow.parentRunId"]) for run in children} == {
        ("FINISHED", parent.info.run_id)
    }
    assert (parent.info.status, len(children), len({run.data.tags["hash.split"] for run in children})) == (
        "FINISHED",
        8,
        1,
    )
    ranked = [
        line.split("  ")[0] for line in output.partition("ranked on validation")[2].splitlines() if "model." in line
    ]
    labels = [RunFolder(Path(run.data.tags["recsys.run_dir"])).manifest()["label"] for run in children]
    scores = {label: run.data.metrics["best_valid/ndcg_at_20"] for label, run in zip(labels, children, strict=True)}
    assert [scores[name] for name in ranked] == sorted(scores.values(), reverse=True)
    assert "model.margin=0.5 graph.threshold=3 model.layers=1" in ranked


@pytest.mark.parametrize(
    ("name", "jobs"),
    [
        ("margin", 5),
        ("layers", 4),
        ("ablation", 4),
        ("edges", 5),
        ("paper", 8),
        ("negatives", 5),
        pytest.param("grid", 36, marks=pytest.mark.slow),
        pytest.param("samplers", 9, marks=pytest.mark.slow),
        pytest.param("noise", 28, marks=pytest.mark.slow),
        pytest.param("sparsity", 20, marks=pytest.mark.slow),
        pytest.param("published", 21, marks=pytest.mark.slow),
    ],
)
def test_each_shipped_sweep_runs(cli, name, jobs):
    run_shipped(cli, name, jobs)


def test_thresholds_follow_the_scale_and_two_values_have_none(cli):
    run_shipped(cli, "threshold", 5)
    assert labels() == [f"graph.threshold={value}" for value in (2, 3, 4, 5, "user_mean")]
    assert "needs a rating scale" in cli("+sweep=threshold", *BRIEF, *CLICKS, "run_dir=refused", UNTRACKED, code=1)
    assert not Path("refused").exists()
    assert "axis is dropped" in cli("+sweep=grid", "model.layers=1", *BRIEF, *CLICKS, "run_dir=grid", UNTRACKED)
    assert labels("grid") == ["model.margin=0.5", "model.margin=0.7", "model.margin=0.9"]


def test_a_failed_job_does_not_stop_the_rest(cli, store):
    output = cli("-m", "model=dgcf", "model.factors=3,2", "optim.lr=1e30,0.01", *BRIEF, "run_dir=sweep", code=1)
    assert "FAILED model.factors=3 optim.lr=0.01: model.dim=64 must be a multiple" in output
    assert (output.count("FAILED"), "1 of 4 jobs finished" in output) == (3, True)
    assert sorted(run.info.status for run in mlflow_runs(store)) == ["FAILED", "FAILED", "FINISHED"]
    report = cli("report", "sweep", "--no-analyses")
    assert (report.count("never started"), report.count("failed: ")) == (2, 1)


def test_an_interrupted_sweep_skips_resumes_and_notices_changes(cli, store, monkeypatch):
    command = ["-m", *SMALL_ARGS, "trainer.max_epochs=6", "eval.every=1", "trainer.checkpoint_seconds=0"]
    consider, calls = Progress.consider, []

    def cut_in_second_job(*arguments):
        calls.append(1)
        if len(calls) == 10:
            raise Interrupted(2)
        return consider(*arguments)

    monkeypatch.setattr(Progress, "consider", cut_in_second_job)
    cli(*command, "seed=0,1,2", code=130)
    assert sorted(run.info.status for run in mlflow_runs(store)) == ["FINISHED", "KILLED", "KILLED"]
    output = cli(*command, "seed=0,1,2")
    assert "Skipping seed=0" in output and "Resuming seed=1, which was cut off" in output
    assert (len(calls), [run.info.status for run in mlflow_runs(store)]) == (19, ["FINISHED"] * 4)
    cli(*command[1:], "seed=1", "run_dir=alone", UNTRACKED)
    assert result_of(next(Path("outputs").glob("*/seed=1-*"))) == result_of("alone")

    assert cli(*command, "seed=0,1,2,3").count("Skipping") == 3
    monkeypatch.setattr("recsys.runs.environment.package_hash", lambda: "other code")
    assert "Skipping" not in cli(*command, "seed=0,1")


def test_tune_continues_sees_no_test_and_its_winner_applies_only_to_its_split(cli, store, monkeypatch):
    fixed = ["model=lightgcn", *SMALL_ARGS, "trainer.max_epochs=4", "model.dim=16"]
    with monkeypatch.context() as patch:
        patch.delattr("recsys.training.loop.Training.run")  # the only route to the test part
        cli("tune", *fixed, "tune.trials=2", "run_dir=study")
        output = cli("tune", *fixed, "tune.trials=5", "run_dir=study")
    assert [line[:7] for line in output.splitlines() if line.startswith("Trial")] == ["Trial 2", "Trial 3", "Trial 4"]
    trials, winner = (
        mlflow_runs(store, "trial"),
        yaml.safe_load(Path("study/tuned/lightgcn_synthetic_demo.yaml").read_text()),
    )
    assert (len(trials), len(mlflow_runs(store, "study")), winner["trials"]) == (5, 1, 5)
    best = max(run.data.metrics["best_valid/ndcg_at_20"] for run in trials)
    assert f"{best:.4f}  trial" in mlflow_runs(store, "study")[0].data.tags["mlflow.note.content"].splitlines()[2]
    assert "other settings" in cli("tune", *fixed, "seed=1", "run_dir=study", code=1)

    def trained(*overrides):
        shutil.rmtree("run", ignore_errors=True)
        output = cli("--config-dir", "study", "model=lightgcn", *SMALL_ARGS, *overrides, "run_dir=run", UNTRACKED)
        return "Tuned on" in output, RunFolder(Path("run")).settings()

    assert trained()[0] and RunFolder(Path("run")).metrics()["valid"]["ndcg@20"] == best
    says_so, settings = trained("model.dim=8")
    assert (says_so, settings.model.arguments["dim"], settings.optim.lr) == (True, 8, winner["settings"]["optim.lr"])
    for other in ("tuned=false", "split.seed=1", "loss=bce"):
        says_so, settings = trained(other, "trainer.max_epochs=1")
        assert (says_so, settings.model.arguments["dim"]) == (False, 64)


def test_the_first_trial_is_the_defaults_even_where_they_are_auto(cli):
    output = cli("tune", "model=sigrec", *SMALL_ARGS, "trainer.max_epochs=1", "tune.trials=1", UNTRACKED)
    assert "model.margin=0.9 model.sign_weight=0.1 " in output


def test_tune_tries_each_point_of_a_small_space_once_and_then_stops(cli):
    fixed = ["model=bprmf", *SMALL_ARGS, "trainer.max_epochs=1", "optim.lr=0.01", UNTRACKED]
    output = cli("tune", *fixed, "search.optim.l2=[0,0.01]", "search.model.dim=[4,8,16]", "tune.minutes=60")
    points = [line.split("  ")[1] for line in output.splitlines() if line.startswith("Trial")]
    assert sorted(points) == sorted(f"optim.l2={l2} model.dim={dim}" for l2 in (0, 0.01) for dim in (4, 8, 16))
    assert "Best of 6 trials" in output


def test_tune_prunes_and_keeps_to_its_minutes(cli):
    output = cli(
        "tune", "model=bprmf", *SMALL_ARGS, "trainer.max_epochs=30", "eval.every=1", "tune.trials=10", UNTRACKED
    )
    assert "(pruned)" in output
    output = cli(
        "tune",
        "model=bprmf",
        *SMALL_ARGS,
        "eval.patience=9999",
        "optim.schedule=constant",
        "trainer.max_epochs=99999",
        "tune.minutes=0.005",
        UNTRACKED,
    )
    assert "Best of 1 trials" in output
