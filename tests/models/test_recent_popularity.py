import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.errors import InputError
from recsys.evaluation.recency import HALF_LIVES, log_recent_counts
from tests.helpers import UNTRACKED, write_rows


def write_fashions():
    """Each day has its own five items, and the first day has by far the most likes. A third of the users come late."""
    random = np.random.default_rng(0)
    rows = [(f"u{user}", f"old{item}", 5, 0) for user in range(60) for item in range(5)]
    for day, newcomers in ((50, 0), (100, 0), (101, 30), (102, 30)):
        users = random.permutation(60 + newcomers)[:40]
        rows += [(f"u{u}", f"new{min(day, 100)}-{i}", 5, day) for u in users for i in random.permutation(5)[:2]]
    rows += [(f"u{user}", f"rare{user % 30}", 1, 25) for user in range(60)]
    return write_rows("fashions.csv", [(*row[:3], 1_600_000_000 + 86_400 * row[3] + at) for at, row in enumerate(rows)])


def test_a_like_halves_with_each_half_life():
    counts = log_recent_counts(np.array([0, 0, 1, 1]), np.array([10.0, 30, 20, 20]), 3, half_life=0.5)
    assert np.exp2(counts).tolist() == pytest.approx([1.25, 1, 0])


@given(st.lists(st.integers(0, 999), min_size=1, max_size=20, unique=True), st.sampled_from(HALF_LIVES))
def test_of_single_likes_the_later_leads_and_an_item_without_any_comes_last(times, half_life):
    counts = log_recent_counts(np.arange(len(times)), np.array(times, float), len(times) + 1, half_life)
    assert counts.argsort().tolist() == [len(times), *np.argsort(times)] and np.isfinite(counts).all()


@pytest.mark.parametrize("refit", [False, True])
def test_every_run_by_time_has_the_models_figures_beside_its_own(cli, refit):
    job = ["dataset=file", f"dataset.path={write_fashions()}", "dataset.threshold=4", "split=time", "eval.k=3"]
    job += ["eval.select=ndcg@3", f"refit={refit}", UNTRACKED]
    output = cli("model=popularity", *job, "run_dir=plain")
    assert "recent popularity @3" in output and ("is below recent popularity" in output or refit)
    assert "get the most liked" not in cli("model=recent_popularity", *job, "run_dir=recent")
    plain, recent = recsys.load("plain").metrics, recsys.load("recent")
    assert plain["recent_popularity"] == recent.metrics["test"] and recent.metrics["chosen"]["half_life"] < 1
    assert recent.recommend(k=1, split="test")["item"].str.starts_with("new100").all()


def test_best_gives_what_is_current_to_newcomers_too_and_explains_it():
    data = recsys.load_data(write_fashions(), threshold=4, split="time")
    trained = recsys.fit("best", data, {"eval.k": 3, "eval.select": "ndcg@3"}, refit=True)
    assert trained.metrics["chosen"]["half_life"] < 1 and trained.metrics["inputs"] == ["times"]
    lists = trained.recommend(k=1, split="test")
    assert lists["item"].str.starts_with("new100").all() and not trained.per_user["warm"].all()
    for user, _, item, score in lists.gather_every(5).iter_rows():
        assert trained.explain(user, item)["contribution"].sum() == pytest.approx(score, rel=1e-4)
    assert recsys.fit("best", data, half_life=None).metrics["inputs"] == []


def test_best_reads_no_times_under_a_random_split():
    data = recsys.load_data(write_fashions(), threshold=4, split="random")
    metrics = recsys.fit("best", data).metrics
    assert metrics["inputs"] == [] and "half_life" not in metrics["chosen"]
    with pytest.raises(InputError, match="Add split=time"):
        recsys.fit("best", data, half_life=0.1)


def test_a_random_split_has_no_such_baseline_and_refuses_the_model():
    data = recsys.load_data(write_fashions(), threshold=4, split="random")
    assert "recent_popularity" not in recsys.fit("popularity", data).metrics
    with pytest.raises(InputError, match="Add split=time"):
        recsys.fit("recent_popularity", data)
