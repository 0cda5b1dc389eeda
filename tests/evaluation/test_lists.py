"""The lists of other systems."""

import math
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import pytrec_eval
import scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares

import recsys
from recsys.api import Data
from recsys.errors import InputError
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL, SMALL_ARGS, column, ratings, report_tables, split_of, write_rows

AT_2 = {"eval.k": [2], "eval.select": "ndcg@2"}
TRAIN = [(0, 0, 5), (0, 1, 1), (1, 5, 5), (2, 5, 5), (3, 0, 1)]
TEST = [(0, 3, 5), (0, 4, 1), (1, 2, 5), (2, 2, 5), (3, 5, 5)]
TOY = Data(split_of(4, 6, TRAIN, [(0, 2, 5)], TEST), {}, {})


def scored(lists, data=TOY, settings=AT_2):
    with warnings.catch_warnings(action="ignore"):
        return recsys.evaluate(lists, data, settings)


def frame(**lists):
    rows = [(user, rank, item) for user, items in lists.items() for rank, item in enumerate(items.split())]
    return pl.DataFrame(rows[::-1], ["user", "rank", "item"], orient="row")


def test_hidden_repeated_and_unknown_items_and_missing_users_by_hand():
    lists = frame(u000="i000 i001 i002 i004 i004 i003", u001="new i002", stranger="i001")
    with pytest.warns(UserWarning, match="1 of the 4 scored users have no list, and score 0"):
        result = recsys.evaluate(lists, TOY, AT_2, name="theirs")
    # The last user has no training like, and gets the most liked item.
    assert result.per_user["ndcg@2"].to_list() == pytest.approx([1 / math.log2(3), 1 / math.log2(3), 0, 1])
    assert (result.metrics["test"]["dislike_rate@2"], result.metrics["test"]["sign_auc"]) == (1, 0)
    names = ("hidden_items", "repeated_items", "unknown_items", "unknown_users", "missing_users", "short_lists")
    assert [result.metrics["counts"][name] for name in names] == [3, 1, 1, 1, 1, 0]
    assert scored(lists, settings=AT_2 | {"eval.cold_users": "model"}).per_user["ndcg@2"][3] == 0
    assert scored(lists, settings=AT_2 | {"eval.mask_valid": False}).per_user["ndcg@2"][0] == 0
    assert scored(lists, settings=AT_2 | {"eval.candidates": "rated"}).per_user["ndcg@2"][1] == 1


def test_a_short_list_is_counted_and_sign_auc_is_not_guessed_from_it():
    result = scored(frame(u000="i000 i003", u001="i002 i001", u002="i002 i001"))
    assert "sign_auc" not in result.metrics["test"] and result.per_user["precision@2"][0] == 0.5
    assert result.notes[0].startswith("1 of the 4 scored users have fewer than 2 items")


@pytest.mark.parametrize(
    "changes",
    [{}, {"refit": True, "eval.users": "warm"}, {"eval.candidates": "rated"}, {"perturb.noise": 0.3}],
    ids=str,
)
def test_our_own_lists_give_the_runs_metrics_exactly(changes):
    rows = [(user.replace("u1", "=1"), item.replace("i2", "-x"), *rest) for user, item, *rest in ratings(60, 40, 6)]
    data = recsys.load_data(write_rows("ratings.csv", rows), threshold=4, split="time")
    trained = recsys.fit("itemknn", data, changes)
    whole = trained.recommend(k=40, split="test")
    for lists in (whole, whole.drop("rank").sample(fraction=1, shuffle=True, seed=0).to_pandas()):
        result = scored(lists, data, changes)
        assert result.metrics["test"] == trained.metrics["test"] and "sign_auc" in result.metrics["test"]
        assert result.per_user.equals(trained.per_user)

    trained.save("run")
    assert recsys.cli.main.run(["recommend", "run", "--split", "test", "--out", "lists.csv"]) == 0
    assert recsys.cli.main.run(["evaluate", "run", "--lists", "lists.csv", "--name", "back", "--out", "back"]) == 0
    back = RunFolder(Path("back"))
    assert back.metrics()["test"].items() <= trained.metrics["test"].items()
    assert back.per_user().drop("sign_auc").equals(trained.per_user.drop("sign_auc"))
    assert back.manifest()["hashes"].items() < RunFolder(Path("run")).manifest()["hashes"].items()


@pytest.mark.filterwarnings("ignore:OpenBLAS")
def test_the_lists_of_implicit_score_as_trec_eval_finds_and_join_a_report(cli, store):
    cli("data", *SMALL_ARGS, "--export", "parts")
    train, valid, test = (pl.read_csv(f"parts/{part}.csv", infer_schema=False) for part in ("train", "valid", "test"))
    is_like = pl.col("value").cast(float) >= 4
    likes = train.filter(is_like)
    (users, rows), (items, columns) = (np.unique(likes[side], return_inverse=True) for side in ("user", "item"))
    matrix = scipy.sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)))
    model = AlternatingLeastSquares(factors=8, iterations=5, num_threads=1, random_state=0)
    model.fit(matrix, show_progress=False)
    best, _ = model.recommend(np.arange(len(users)), matrix, N=50)
    lists = {user: items[row].tolist() for user, row in zip(users.tolist(), best, strict=True)}
    write_rows("als.tsv", [(i, u, at) for u in lists for at, i in enumerate(lists[u])], "item_id,user_id,rank", "\t")
    output = cli("evaluate", "--lists", "als.tsv", "--name", "als", *SMALL_ARGS, "--out", "runs/als")

    seen, truth = set(pl.concat([train, valid]).select("user", "item").rows()), {}
    for user, item, _ in test.filter(is_like).select("user", "item", "value").rows():
        truth.setdefault(user, {})[item] = 1
    run = {u: {i: -float(at) for at, i in enumerate(lists[u]) if (u, i) not in seen} for u in truth}
    theirs = pytrec_eval.RelevanceEvaluator(truth, {"P.10,20", "recall.10,20", "ndcg_cut.10,20"}).evaluate(run)
    ours = RunFolder(Path("runs/als")).metrics()["test"]
    for name, their_name in (("precision", "P"), ("recall", "recall"), ("ndcg", "ndcg_cut")):
        for k in (10, 20):
            assert ours[f"{name}@{k}"] == pytest.approx(np.mean([one[f"{their_name}_{k}"] for one in theirs.values()]))
    assert f"{ours['ndcg@20']:.4f}" in output

    recsys.fit("popularity", recsys.load_data("demo", SMALL)).save("runs/popularity")
    assert column(report_tables("runs")["results"], "nDCG@20")["als"].value == ours["ndcg@20"]
    cli("sync", "runs/als", "--tracking-uri", "mlflow.db")
    (copy,) = store.search_runs([store.get_experiment_by_name("recsys").experiment_id])
    assert copy.data.metrics["test/ndcg_at_20"] == ours["ndcg@20"]
    assert "recsys evaluate --lists=als.tsv --name=als" in cli("rerun", "runs/als", code=1)
    assert "no model" in cli("recommend", "runs/als", code=1)


@pytest.mark.parametrize(
    "text",
    [
        "user,item\nu000,i004\nu000,i003\n",
        "Lists of May\n\nUser ID;Item ID;Score\nu000;i003;0,125\nu000;i004;0,5\n",
        ",user,rank,item\n0,u000,10.0,i003\n1,u000,9.0,i004\n",
        'user,position,item\nu000,"1,000",i003\nu000,999,i004\nu000,999,i004\n',
    ],
)
def test_a_file_gives_its_order_however_it_is_written(text):
    Path("lists.csv").write_text(text)
    assert scored("lists.csv").per_user["mrr@2"][0] == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u000,1,i003\nu000,2,i004\n", "has no header"),
        ("user,item,weight\nu000,i003,1\n", "does not show which is the rank"),
        ("user,rank,item\n", "no rows of lists"),
        ("user,rank,item\nu000,1,i003\nu000,first,i004\n", "line 3 has no number as its rank"),
        ("user,item,score\nu000,i003,nan\n", "line 2 has no number as its score"),
        ("user,rank,item\nu000,1,i003\nu000,1,i004\n", "line 3: the user 'u000' has a second item at rank 1"),
        ("user,rank,item\n0,1,i003\n", "it has '0' where the data has ids such as 'u000'"),
        ("user,rank,item\nu000,1,3\n", "it has '3' where the data has ids such as 'i000'"),
    ],
)
def test_a_file_that_is_unclear_or_of_other_ids_is_refused(text, message):
    Path("lists.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        scored("lists.csv")


def test_a_setting_of_training_is_refused_for_lists():
    with pytest.raises(InputError, match=r"optim\.lr cannot be set for these lists"):
        scored(frame(u000="i003"), settings={"optim.lr": 0.1})
