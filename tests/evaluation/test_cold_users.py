"""Users of whom a model knows nothing."""

from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import recsys
from recsys.runs.folder import RunFolder
from tests.helpers import UNTRACKED, column, ratings, report_tables, write_rows

BRIEF = {"trainer.max_epochs": 1}
FILE = ["dataset=file", "dataset.path=parts", "dataset.threshold=4", "trainer.max_epochs=1", UNTRACKED]
WARM = [row[:3] for row in ratings(20, 40, 15)]
PARTS = {
    "train": [*(row for at, row in enumerate(WARM) if at % 15 < 11), ("sour", "i1", 1), ("sour", "i2", 2)],
    "valid": [*((user, item, 5) for at, (user, item, _) in enumerate(WARM) if at % 15 == 11), ("late", "i5", 5)],
    "test": [
        *((user, item, 5) for at, (user, item, _) in enumerate(WARM) if at % 15 > 11),
        *((user, "i3", 5) for user in ("sour", "late", "new1", "new2")),
    ],
}
LIKES = Counter(item for _, item, rating in PARTS["train"] if rating >= 4)


@pytest.fixture
def data():
    for part, rows in PARTS.items():
        write_rows(f"parts/{part}.csv", rows, "user,item,rating")
    return recsys.load_data("parts", threshold=4)


def gets_the_most_liked(trained, user):
    lists = trained.recommend(user, k=10, split="test")
    hidden = {item for part in ("train", "valid") for who, item, _ in PARTS[part] if who == user}
    expected = sorted((count for item, count in LIKES.items() if item not in hidden), reverse=True)[:10]
    return lists["score"].to_list() == [LIKES[item] for item in lists["item"]] == expected


@pytest.mark.parametrize(
    ("model", "changes", "knows_dislikes"),
    [
        ("lightgcn", {}, False),
        ("lightgcn", {"graph.edges": "likes_plus_noise"}, False),
        ("lightgcn", {"graph.edges": "all"}, True),
        ("sigrec", {"graph.threshold": 3}, True),
        ("neumf", {}, False),
        ("wmf", {}, False),
        ("ease", {"model.dislike_weight": 0}, False),
        ("ease", {"model.dislike_weight": 0.5}, True),
        ("itemknn", {"model.dislike_weight": 0}, False),
        ("signed_filter", {"model.dislike_weight": 0}, False),
    ],
    ids=str,
)
def test_every_model_gives_them_the_most_liked_items(data, model, changes, knows_dislikes):
    trained = recsys.fit(model, data, BRIEF | changes)
    found = [gets_the_most_liked(trained, user) for user in ("new1", "late", "sour", "u0")]
    assert found == [True, True, not knows_dislikes, False]
    counts = trained.metrics["counts"]
    assert (counts["users_without_training_edge"], counts["users_given_popular_items"]) == (3, 4 - knows_dislikes)
    of_popularity = recsys.fit("popularity", data).per_user
    assert trained.per_user.filter(~pl.col("warm")).equals(of_popularity.filter(~pl.col("warm")))


def test_a_refit_knows_the_users_of_the_validation_part(data):
    trained = recsys.fit("lightgcn", data, BRIEF | {"refit": True})
    assert trained.per_user.filter(~pl.col("warm"))["user"].to_list() == ["new1", "new2"]
    assert trained.metrics["counts"]["users_given_popular_items"] == 3


def test_warm_users_can_be_scored_alone_under_a_protocol_of_their_own(data):
    everyone, warm = (recsys.fit("ease", data, {"eval.users": users}) for users in ("all", "warm"))
    assert warm.per_user.equals(everyone.per_user.filter(~pl.col("user").is_in(["late", "new1", "new2"])))
    assert everyone.metrics["test_warm"] == pytest.approx(
        {n: x for n, x in warm.metrics["test"].items() if not n.startswith(("coverage", "gini"))}
    )
    assert warm.recommend(split="test")["user"].n_unique() == 21
    assert warm.settings.protocol_hash() != everyone.settings.protocol_hash()
    assert "3 of the 24 scored users (12.5%)" in repr(everyone)


def test_runs_sweeps_and_tables_count_them_and_add_the_warm_figures(cli, data):
    count = "3 of the 24 scored users (12.5%) have no training edge, and get the most liked items"
    output = cli(*FILE, "model=lightgcn", "run_dir=run")
    warm = RunFolder(Path("run")).per_user().filter(~pl.col("user").is_in(["late", "new1", "new2"]))["ndcg@20"].mean()
    assert count in output and "1 (4.2%) for lightgcn" in output and f"{warm:.4f}" in output.partition("warm users")[2]
    output = cli("-m", *FILE, "model=lightgcn,sigrec", "run_dir=sweep")
    assert count in output and f"{warm:.4f}" in output.partition("warm ndcg@20")[2]
    tables = report_tables("sweep")
    assert count in " ".join(tables["results"].notes)
    cells = column(tables["warm"], "nDCG@20")
    assert cells["lightgcn"].value == pytest.approx(warm)
    difference = tables["warm-significance"].rows[-1][2].value
    assert abs(difference) == pytest.approx(abs(cells["lightgcn"].value - cells["sigrec"].value))

    assert "warm users" not in cli(*FILE, "model=ease", "eval.users=warm", "run_dir=alone")
    assert "warm" not in report_tables("alone")


def test_validation_on_which_all_models_are_alike_is_refused(cli, data):
    write_rows("parts/valid.csv", [("u0", "i39", 1), ("late", "i5", 5)], "user,item,rating")
    assert "No user with a like in the validation part" in cli(*FILE, "model=lightgcn", code=1)


def test_models_that_leave_out_the_same_users_are_named_together(data):
    for model in ("popularity", "wmf"):
        recsys.fit(model, data).save(f"runs/{model}")
    assert "items: 1 (4.2%) for Popularity and WMF." in " ".join(report_tables("runs")["results"].notes)
