"""Choices of epochs, settings, trials and jobs under `eval.max_dislike_rate` and under `perturb`."""

from pathlib import Path

import pytest
import torch

import recsys
from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluator
from recsys.runs.folder import find_runs
from recsys.runs.ranking import rankings
from tests.helpers import SMALL, SMALL_ARGS, UNTRACKED, settings_for

LIMIT, RATE, NDCG = "eval.max_dislike_rate", "dislike_rate@20", "ndcg@20"
FIXED = {"rank": 16, "spectrum_power": 0.5, "tail_weight": 0.5, "history_power": 0.3, "popularity_power": 0.1}
FIXED |= {"dislike_weight": 0.8, "tail_curve": 0, "prior_weight": 0, "user_power": 0.25, "item_power": 0.4}
POWERS = [0, 0.25, 0.5, 1, 2, 4]


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


@pytest.fixture(scope="module")
def by_power(data):
    """Validation at each like_rate_power, a limit that the most accurate breaks, and the best power within it."""
    trained = recsys.fit("signed_filter", data, like_rate_power=0, **FIXED)
    valid = {power: recsys.evaluate(trained, like_rate_power=power).metrics["valid"] for power in POWERS}
    limit = (valid[4][RATE] + max(valid.values(), key=lambda one: one[NDCG])[RATE]) / 2
    best = max((power for power in POWERS if valid[power][RATE] <= limit), key=lambda power: valid[power][NDCG])
    assert valid[best][NDCG] < max(one[NDCG] for one in valid.values())
    return valid, limit, best


def test_merit_puts_all_that_meet_the_limit_first_and_then_the_closest():
    rules = settings_for({LIMIT: 0.25, "eval.select": "recall@5"}).eval
    points = [(0.3, 0.25), (0.0, 0.0), (0.1, 0.5), (0.9, 1.0)]
    assert [rules.merit({"recall@5": x, "dislike_rate@5": rate}) for x, rate in points] == [0.3, 0, -0.25, -0.75]
    assert settings_for().eval.merit({NDCG: 0.9, RATE: 1}) == 0.9


def test_the_epoch_is_the_best_of_those_within_the_limit_or_else_the_closest_with_a_warning(data):
    rules = {"trainer.max_epochs": 6, "eval.every": 1, "optim.lr": 0.05}
    free = recsys.fit("bprmf", data, rules)
    epochs = [(one[f"valid/{NDCG}"], one[f"valid/{RATE}"], one["epoch"]) for one in free.outcome.history]
    limit = free.metrics["valid"][RATE] - 1e-6
    assert (
        recsys.fit("bprmf", data, rules | {LIMIT: limit}).metrics["best_epoch"]
        == max(one for one in epochs if one[1] <= limit)[2]
    )
    with pytest.warns(UserWarning, match="max_dislike_rate=0 is not met"):
        closest = recsys.fit("bprmf", data, rules | {LIMIT: 0.0})
    assert closest.metrics["valid"][RATE] == min(rate for _, rate, _ in epochs) and "not met" in repr(closest)


def test_a_models_own_search_obeys_it_on_all_the_users(data, by_power):
    valid, limit, best = by_power
    found = recsys.fit("signed_filter", data, {LIMIT: limit}, **FIXED).metrics["valid"]
    assert found[RATE] <= limit and found[NDCG] >= 0.99 * valid[best][NDCG]
    sizes = [
        len(Evaluator(data.split, "valid", settings_for(x), torch.device("cpu"), 9).users) for x in ({}, {LIMIT: 1})
    ]
    assert sizes[0] == 9 < sizes[1]


def test_tune_obeys_it_and_writes_nothing_where_no_trial_does(data, by_power):
    valid, limit, best = by_power
    search = {"search": {"model.like_rate_power": POWERS}, "tune": {"trials": 6}}
    winner = recsys.tune("signed_filter", data, {LIMIT: limit} | search, **FIXED)
    assert (winner.settings["model.like_rate_power"], winner.validation) == (best, valid[best][NDCG])
    with pytest.raises(InputError, match="is not met"):
        recsys.tune("signed_filter", data, search | {LIMIT: 0.0, "run_dir": "none", "tune": {"trials": 1}}, **FIXED)
    assert not Path("none/tuned").exists()


def test_a_sweep_ranks_what_breaks_it_last(cli, by_power):
    valid, limit, best = by_power
    fixed = [f"model.{name}={value}" for name, value in FIXED.items()]
    words = [*SMALL_ARGS, UNTRACKED, "model=signed_filter", *fixed, f"{LIMIT}={limit}", "run_dir=sweep"]
    free = max(valid, key=lambda power: valid[power][NDCG])
    output = cli("-m", *words, f"model.like_rate_power={free},{best}").partition("ranked on validation")[2]
    assert output.index(f"like_rate_power={best}") < output.index(f"like_rate_power={free} (past the limit)")


def test_perturbed_jobs_keep_their_tuned_settings_and_compete_only_at_one_level(cli, data):
    changes = {"perturb.flip": 0.5, "run_dir": "study", "tune.trials": 1, "search": {"model.ridge": [7.0]}}
    winner = recsys.tune("ease", data, changes)
    assert not [key for key in winner.settings if key.startswith("perturb")]
    cli("+sweep=sparsity", "--config-dir", "study", *SMALL_ARGS, UNTRACKED, "model=ease", "seed=0", "run_dir=sweep")
    folders = find_runs(Path("sweep"))
    assert sorted(folder.settings().perturb.keep for folder in folders) == [0.2, 0.4, 0.6, 0.8, 1]
    assert {(x.settings().model.arguments["ridge"], x.manifest()["hashes"]["split"]) for x in folders} == {
        (7, data.split.split_hash)
    }
    assert len(rankings(dict.fromkeys(folders, "ease"))) == 5


def test_an_export_has_the_perturbed_training_part(cli, data):
    cli("data", *SMALL_ARGS, "perturb.keep=0.5", "--export", "parts")
    lines = [len(Path(f"parts/{part}.csv").read_text().splitlines()) - 1 for part in ("train", "test")]
    assert lines == [round(len(data.split.train) / 2), len(data.split.test)]


def test_patience_counts_from_the_best_epoch_within_the_limit(data):
    rules = {"trainer.max_epochs": 12, "eval.every": 1, "eval.patience": 2, "optim.schedule": "constant"}
    rules |= {"optim.lr": 0.003}
    free = recsys.fit("bprmf", data, rules)
    limited = recsys.fit("bprmf", data, rules | {LIMIT: free.outcome.history[0][f"valid/{RATE}"]}).metrics
    assert limited["epochs"] == limited["best_epoch"] + 2 < free.metrics["epochs"]
