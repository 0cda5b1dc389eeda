"""Scoring a trained run again."""

from pathlib import Path

import pytest

import recsys
from recsys.errors import InputError
from recsys.evaluation.own import Metric
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL, report_tables

FIXED = {"rank": 16, "spectrum_power": 0.5, "tail_weight": 0.5, "history_power": 0.3, "dislike_weight": 0.8}
SCORES = ("valid", "test", "test_warm", "popularity", "like_rate", "counts")


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


@pytest.fixture(scope="module")
def trained(data):
    return recsys.fit("signed_filter", data, **FIXED)


def scores(metrics):
    return {name: metrics[name] for name in SCORES}


def test_with_no_change_the_figures_are_the_runs_own(data):
    trained = recsys.fit("lightgcn", data, {"trainer.max_epochs": 2})
    trained.save("run")
    for again in (recsys.evaluate(trained, data), recsys.evaluate("run")):
        assert scores(again.metrics) == scores(trained.metrics) and again.per_user.equals(trained.per_user)


@pytest.mark.parametrize(
    "changes",
    [{"eval.k": [3, 50]}, {"eval.candidates": "rated"}, {"eval.mask_dislikes": False}, {"model.like_rate_power": 8}],
    ids=str,
)
def test_the_figures_are_those_of_a_run_that_had_these_settings(data, trained, changes):
    again = recsys.evaluate(trained, changes)
    chosen = {f"model.{name}": value for name, value in (FIXED | trained.metrics["chosen"]).items()}
    fresh = recsys.fit("signed_filter", data, chosen | changes)
    assert scores(again.metrics) == scores(fresh.metrics) != scores(trained.metrics)
    assert again.settings.protocol_hash() == fresh.settings.protocol_hash()
    assert (again.settings.recipe() == fresh.settings.recipe()) == ("model.like_rate_power" in changes)


def test_the_command_gives_a_whole_run_folder_which_a_report_takes_as_another_setting(cli, trained):
    trained.save("runs/a=1")
    before = Path("runs/a=1/metrics.json").read_bytes()
    assert "Scored again" in cli("evaluate", "runs/a=1", "model.like_rate_power=8", "--out", "runs/b")
    again, expected = recsys.load("runs/b"), recsys.evaluate(trained, like_rate_power=8)
    assert scores(again.metrics) == scores(expected.metrics)
    assert again.recommend(split="test").equals(expected.recommend(split="test"))
    assert len(report_tables("runs")["settings"].rows) == 2
    assert "never overwritten" in cli("evaluate", "runs/b", "eval.k=[5]", "--out", "runs/a=1", code=1)
    assert "made by `evaluate`" in cli("rerun", "runs/b", code=1)
    assert Path("runs/a=1/metrics.json").read_bytes() == before


def test_the_new_folder_names_the_code_and_the_machine_of_the_training(cli, trained):
    trained.save("run")
    facts = {"code": {"version": "0.0.1", "hash": "earlier"}, "hardware": {"device": "a GPU"}}
    RunFolder(Path("run")).note(**facts)
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("accelerator: auto", "accelerator: gpu"))
    cli("evaluate", "run", "--out", "again")
    assert all(RunFolder(Path("again")).manifest()[name] == fact for name, fact in facts.items())


def test_a_refitted_run_is_never_scored_on_the_validation_rows_that_it_trained_on(data):
    trained = recsys.fit("signed_filter", data, refit=True, **FIXED)
    assert recsys.evaluate(trained, {"eval.k": [5]}).metrics["valid"] == trained.metrics["valid"]
    again = recsys.evaluate(trained, like_rate_power=8)
    fresh = recsys.fit("signed_filter", data, refit=True, **FIXED | trained.metrics["chosen"] | {"like_rate_power": 8})
    assert (again.metrics["valid"], again.metrics["test"]) == ({}, fresh.metrics["test"])


def test_a_class_of_the_callers_can_be_added_as_a_metric_and_taken_out(trained):
    class Hits(Metric):
        def __init__(self, each: int = 1):
            self.each = each

        def __call__(self, lists):
            return self.each * lists.liked.sum(axis=1)

    again = recsys.evaluate(trained, {"eval.metrics.hits": Hits, "eval.metrics.hits.each": 3})
    assert again.metrics["test"]["hits@10"] == pytest.approx(30 * trained.metrics["test"]["precision@10"])
    assert recsys.evaluate(again, eval={"metrics": {"hits": None}}).metrics["test"] == trained.metrics["test"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.dislike_weight": 0}, "cannot be changed without training again"),
        ({"eval.select": "recall@10"}, "cannot be changed without training again"),
        ({"perturb.flip": 0.1}, "cannot be changed without training again"),
        ({"dataset": "coat"}, "cannot be changed without training again"),
        ({"eval.candidate": "rated"}, r"Did you mean eval\.candidates"),
        ({"model.rank": "auto"}, "is a search"),
        ({"model.like_rate_power": -1}, "should be greater"),
    ],
    ids=str,
)
def test_what_needs_training_is_refused(trained, changes, message):
    with pytest.raises(InputError, match=message):
        recsys.evaluate(trained, changes)


def test_other_data_is_refused(trained):
    with pytest.raises(InputError, match="another split"):
        recsys.evaluate(trained, recsys.load_data("demo", SMALL | {"split.seed": 1}))
