"""What a user of Hydra knows works here, and Python gets what the command line gets."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import hydra
import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

import recsys
from recsys.cli.overrides import single_settings
from recsys.errors import InputError, Interrupted
from recsys.models.base import EmbeddingModel
from recsys.runs.folder import RunFolder, find_runs
from recsys.settings.compose import compose
from recsys.settings.overrides import as_typed, for_hydra, parsed
from recsys.settings.places import CONF
from recsys.training.progress import Progress
from tests.helpers import SMALL, SMALL_ARGS, UNTRACKED, mlflow_runs, write_files

BRIEF = [*SMALL_ARGS, "trainer.max_epochs=1", UNTRACKED]
GLOBAL = "# @package _global_\n"


def test_a_file_with_several_parents_gives_python_what_it_gives_the_command_line():
    folder = [str(Path("mine").absolute())]
    write_files({"mine/model/quick.yaml": GLOBAL + "defaults: [fast, lightgcn, _self_]\nmodel: {name: quick}"})
    for rate in (0.123, 0.456):  # and an edit is seen
        write_files({"mine/model/fast.yaml": GLOBAL + f"optim: {{lr: {rate}}}"})
        ours = compose({"model": "quick"}, {}, folder)
        assert ours.optim.lr == rate and ours == single_settings(["model=quick"], [Path("mine")])


def test_a_file_with_a_shipped_name_is_not_passed_over_in_silence(cli):
    write_files({"mine/model/lightgcn.yaml": GLOBAL + "model: {name: mine}"})
    assert "Rename it" in cli("--config-dir", "mine", "model=lightgcn", code=1)


def test_the_callers_own_hydra_is_left_alone():
    write_files({"theirs/app.yaml": "name: ${hydra:job.name}\nsize: 3"})
    with hydra.initialize_config_dir(str(Path("theirs").absolute()), "their_job", version_base="1.2"):
        before = GlobalHydra.instance().hydra
        assert single_settings(["model=sgl"], []).model.name == "sgl"
        assert (GlobalHydra.instance().hydra is before, str(hydra.version.getbase())) == (True, "1.2")
        theirs = hydra.compose("app", return_hydra_config=True)
        assert (theirs.size, theirs.hydra.job.name) == (3, "their_job")


def test_hydras_own_flags(cli, monkeypatch, caplog):
    caplog.set_level(logging.WARNING)  # --info prints through the root logger, which is put back afterwards
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    assert "loss: signed_bpr" in cli("model=siren", "--info", "defaults-tree")
    assert "PlanningSweeper" in cli("--cfg", "hydra", "--package", "hydra.sweeper")
    assert "complete -o" in cli("--shell-completion", "install=bash")
    for line, expected in (
        ("recsys model=lightgcn_", "model=lightgcn_wide"),
        ("recsys model=sgl model.dr", "drop_rate="),
    ):
        monkeypatch.setenv("COMP_LINE", line)
        assert expected in cli("-sc", "query=bash")
    cli("model=popularity", *BRIEF, "hydra.run.dir=here")
    assert RunFolder(Path("here")).status() == "finished"


def test_another_sweeper_gets_each_jobs_validation_score(cli, forget_imports, monkeypatch):
    collector = """\
        from hydra.experimental.callback import Callback

        SCORES = []

        class Collect(Callback):
            def on_job_end(self, config, job_return, **_):
                SCORES.append(job_return.return_value)
        """
    write_files({"collect.py": collector})
    monkeypatch.syspath_prepend(Path.cwd())
    sweep = ["+sweep=layers", "hydra/sweeper=basic", "model.layers=1,2", "seed=0", *BRIEF, "run_dir=sweep"]
    cli(*sweep, "+hydra.callbacks.collect._target_=collect.Collect")
    scores = [run.metrics()["valid"]["ndcg@20"] for run in find_runs(Path("sweep"))]
    assert scores == sys.modules["collect"].SCORES and len(set(scores)) == 2
    assert "only our sweeper" in cli("+sweep=samplers", "hydra/sweeper=basic", "seed=0", *BRIEF, code=1)


def test_a_sweep_of_ones_own_is_an_ordinary_config_file(cli):
    sweep = """\
        defaults:
          - override /loss: bce
        optim: {lr: 0.01}
        hydra: {mode: MULTIRUN, sweeper: {params: {model: "lightgcn,bprmf", tuned: paper}}}
        """
    write_files({"mine/sweep/pair.yaml": sweep})
    cli("--config-dir", "mine", "+sweep=pair", *BRIEF, "model.dim=4", "run_dir=sweep")
    runs = [run.settings() for run in find_runs(Path("sweep"))]
    assert [(one.loss.name, one.optim.lr, one.optim.batch_size) for one in runs] == [("bce", 0.01, 2048)] * 2
    again = single_settings([word for word in runs[0].overrides if word != "tuned=paper"], [])
    assert (again.loss.name, again.model.arguments["dim"], "optim.lr" in again.pinned) == ("bce", 4, True)


def test_any_file_may_start_a_sweep_and_any_name_may_stand_for_our_sweeper(cli):
    ours = (CONF / "hydra" / "sweeper" / "recsys.yaml").read_text()
    write_files({"mine/experiment/many.yaml": GLOBAL + "hydra: {mode: MULTIRUN}", "mine/hydra/sweeper/own.yaml": ours})
    sweep = ["+experiment=many", "hydra/sweeper=own", "model=wmf,eals", "model.ridge=10"]
    assert "2 of 2 jobs" in cli("--config-dir", "mine", *sweep, *BRIEF)
    for words in (["tune", "+experiment=many"], ["data", "+sweep=layers"], ["tune", "hydra/launcher=joblib"]):
        assert "starts no sweep" in cli(*words, "--config-dir", "mine", code=1)
    assert "Add -m" in cli("hydra.mode=RUN", "seed=0,1", code=1)


def test_a_file_of_the_users_beats_tuned_settings_and_a_chosen_loss_can_be_tuned(cli):
    write_files({"mine/experiment/mine.yaml": GLOBAL + "defaults: [override /model: bprmf]\noptim: {lr: 0.5}"})
    optim = yaml.safe_load(cli("--config-dir", "mine", "+experiment=mine", "tuned=paper", "--cfg", "job"))["optim"]
    assert (optim["lr"], optim["l2"]) == (0.5, 0.0001)
    assert "loss.gap=" in cli("tune", "model=bprmf", "loss=margin", "search.loss.gap=[2]", *BRIEF, "tune.trials=1")


def test_a_value_may_belong_to_the_swept_models_alone(cli):
    assert "2 of 2 jobs" in cli("-m", "model=wmf,eals", "model.ridge=10", *BRIEF)
    assert "no setting model.ridge" in cli("-m", "model=wmf,bprmf", "model.ridge=10", *BRIEF, code=1)
    assert "model.dim=0" in cli("-m", "model.dim=8,0", *BRIEF, "run_dir=never", code=1) and not Path("never").exists()
    assert "limit of 5,000" in cli("-m", "seed=range(1000000000)", code=1)


def test_the_same_settings_behave_the_same_however_they_were_spelt(cli):
    cli("model=ease", "optim.lr=0.03", "sampler=uniform", *BRIEF)
    for spelling in ("optim.lr=0.5", "optim={lr:0.5}", "++optim.lr=0.5"):
        assert "Leave optim.lr as it is" in cli("model=ease", spelling, *BRIEF, code=1)


@given(st.text(st.sampled_from("a/~ =,()'知é.-"), min_size=1).filter(lambda text: text.strip("' ") == text != ""))
def test_any_path_reaches_hydra_as_itself(text):
    word = for_hydra(f"dataset.path=/{text}", may_sweep=False)
    assert parsed(word).value() == f"/{text}" and for_hydra(as_typed(word), may_sweep=True) == word


def test_help_gives_a_models_settings_with_their_ranges_and_meanings(cli):
    lines = [" ".join(line.split()) for line in cli("--help", "model=siren").splitlines()]
    assert "model.dropout 0.5 number ≥ 0, < 1 the rate of dropout in the MLP and the attention" in lines
    assert any(line.startswith("sampler.power 0.75 number ≥ 0, ≤ 2") for line in lines)


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


def test_a_class_trains_tunes_and_reports_from_python(data):
    class Scaled(EmbeddingModel):
        def __init__(self, graph, dim: int, scale: Annotated[float, Field(gt=0), "of the embeddings"] = 2.0):
            super().__init__(graph, dim)
            self.scale = scale

        def encode(self, nodes):
            return self.scale * self.table(nodes)

    brief = {"trainer.max_epochs": 2}
    winner = recsys.tune(Scaled, data, brief, dim=4, search={"model.scale": [1.0, 2.0, 5.0]})
    trained = recsys.fit(Scaled, data, winner.settings)
    assert (winner.trials, trained.metrics["valid"]["ndcg@20"]) == (3, winner.validation)
    assert recsys.fit(Scaled, data, brief, dim=4).settings.model.arguments == {"scale": 2.0, "dim": 4}
    trained.save("run")
    assert recsys.load("run").recommend().equals(trained.recommend())
    tables = recsys.report("run", analyses=False)
    assert tables["synthetic_demo/results"]["Model", "nDCG@20"].rows() == [
        ("Scaled", trained.metrics["test"]["ndcg@20"])
    ]
    for keywords, message in (
        ({"dim": 4, "scale": 0}, "greater than 0"),
        ({}, "needs"),
        ({"dmi": 4}, "Did you mean dim"),
    ):
        with pytest.raises(InputError, match=message):
            recsys.fit(Scaled, data, brief, **keywords)


def test_several_studies_get_one_budget_and_one_folder_of_winners(cli):
    output = cli(
        "tune",
        "model=ease,itemknn,popularity",
        "split.seed=0,1",
        *BRIEF,
        "tune.trials=2",
        "tune.jobs=1",
        "run_dir=all",
        code=1,
    )
    assert output.count("Best of 2 trials") == 4 and "2 of 6 studies failed" in output
    for model, seed in (("ease", 1), ("itemknn", 0)):
        assert f"split.seed={seed}.yaml" in cli("--config-dir", "all", f"model={model}", f"split.seed={seed}", *BRIEF)


@pytest.mark.slow
def test_studies_side_by_side_find_what_they_find_one_after_another(cli):
    for jobs in (1, 2):
        cli("tune", "model=ease,itemknn", *BRIEF, "tune.trials=4", f"tune.jobs={jobs}", f"run_dir={jobs}")
    for name in ("ease_synthetic_demo.yaml", "itemknn_synthetic_demo.yaml"):
        assert Path("1/tuned", name).read_text() == Path("2/tuned", name).read_text()


def test_a_study_that_was_stopped_goes_on_with_the_trials_of_an_unbroken_one(cli, store, monkeypatch):
    def trials(output):
        return [line for line in output.splitlines() if line.startswith("Trial")]

    study, consider, calls = ["tune", "model=ease", *SMALL_ARGS, "tune.trials=8"], Progress.consider, []
    unbroken = trials(cli(*study, "run_dir=unbroken", UNTRACKED))

    def stop_twice(*arguments):
        calls.append(1)
        if len(calls) in (1, 8):
            raise Interrupted(2)
        return consider(*arguments)

    monkeypatch.setattr(Progress, "consider", stop_twice)
    assert [line for code in (130, 130, 0) for line in trials(cli(*study, "run_dir=pieced", code=code))] == unbroken
    assert [run.info.status for run in mlflow_runs(store, "trial")] == ["FINISHED"] * 8
