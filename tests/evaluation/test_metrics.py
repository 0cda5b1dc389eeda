"""The metrics beyond accuracy, the ranking of rated items alone, and metrics of the user's own."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, roc_auc_score

import recsys
from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluator, require_held_out_likes
from recsys.evaluation.metrics import sign_auc
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL, SMALL_ARGS, UNTRACKED, settings_for, split_of, write_files

CPU = torch.device("cpu")


def evaluator(split, k=2, **rules):
    changes = {"eval.k": [k], "eval.select": f"ndcg@{k}", **{f"eval.{key}": value for key, value in rules.items()}}
    return Evaluator(split, "test", settings_for(changes), CPU)


def scorer_of(scores, n_users):
    scores = torch.as_tensor(scores, dtype=torch.float32).expand(n_users, -1)
    return lambda users: scores[users]


def test_sign_auc_by_hand_with_ties_hidden_pairs_and_users_of_one_sign():
    test = [
        *[(0, 0, 5), (0, 2, 5), (0, 1, 1), (0, 3, 1)],  # 9 > 7, 9 > 5, 5 < 7, 5 = 5
        *[(1, 0, 5)],
        *[(2, 0, 1)],
        *[(3, 0, 1), (3, 1, 5), (3, 4, 1)],  # its first dislike is in train too
        *[(4, 0, 5), (4, 1, 1)],  # its only dislike is
    ]
    split = split_of(5, 5, [(3, 0, 1), (4, 1, 5), (2, 4, 5), (1, 4, 5)], test=test)
    scoring = evaluator(split)
    result = scoring(scorer_of([9, 7, 5, 5, -3], 5))
    assert result.per_user["sign_auc"].to_list() == [2.5 / 4, None, 1, None]
    summary = scoring.summary(result)
    assert (summary["test"]["sign_auc"], summary["test_warm"]["sign_auc"]) == (0.8125, 1)
    assert summary["counts"]["users_with_both_signs"] == 2
    # The like rates are 3.75/6, 4.75/6, 0.75, 0.75 and 5.75/7, so user 0 has one tie and no win, and user 3 no win.
    assert (summary["like_rate"], summary["like_rate_warm"]) == ({"sign_auc": 0.5 / 4 / 2}, {"sign_auc": 0})


@given(st.integers(0, 999), st.sampled_from([1, 3, 10**6]))
def test_sign_auc_equals_scikit_learn(seed, levels):
    random = np.random.default_rng(seed)
    rows, is_like = np.sort(random.integers(6, size=30)), random.random(30) < 0.6
    scores = (random.integers(-levels, levels, 30) * random.choice([-1e-30, 1e30], 30)).astype(np.float32)
    expected = [
        roc_auc_score(is_like[rows == row], scores[rows == row]) if len(set(is_like[rows == row])) == 2 else math.nan
        for row in range(7)
    ]
    assert sign_auc(rows, scores, is_like, 7) == pytest.approx(expected, nan_ok=True)


def test_a_run_has_sign_auc_and_its_baseline_as_scikit_learn_finds_them():
    trained = recsys.fit("ease", data := recsys.load_data("demo", SMALL), {"eval.batch_size": 32}, dislike_weight=0.5)
    split, scores = data.split, trained.model.scorer()(torch.arange(data.split.n_users)).numpy()
    liked = split.train.values >= 4
    rates = np.array([liked[split.train.items == item].sum() + 5 * liked.mean() for item in range(split.n_items)])
    rates /= np.bincount(split.train.items, minlength=split.n_items) + 5

    def mean_auc(part, score):
        own = [(user, part[part.users == user]) for user in range(split.n_users)]
        both = [(user, edges) for user, edges in own if len(set(edges.values >= 4)) == 2]
        return pytest.approx(np.mean([roc_auc_score(x.values >= 4, score(user)[x.items]) for user, x in both]))

    assert trained.metrics["test"]["sign_auc"] == mean_auc(split.test, lambda user: scores[user])
    assert trained.metrics["valid"]["sign_auc"] == mean_auc(split.valid, lambda user: scores[user])
    assert trained.metrics["like_rate"]["sign_auc"] == mean_auc(split.test, lambda _: rates)


def test_data_without_dislikes_has_no_sign_auc():
    scoring = evaluator(split_of(1, 3, [(0, 0, 5)], test=[(0, 1, 5)]))
    summary = scoring.summary(scoring(scorer_of([1, 2, 3], 1)))
    assert "sign_auc" not in summary["test"] | summary["test_warm"] and summary["like_rate"] == {}


def test_novelty_and_gini_by_hand():
    train = [(2, 0, 5), (3, 0, 1), (1, 1, 5), (2, 1, 5), (3, 1, 5), (3, 2, 5)]
    split = split_of(4, 4, train, test=[(0, 0, 5), (1, 0, 5), (3, 3, 5)])
    result = evaluator(split)(scorer_of([4, 3, 2, 1], 4))  # the lists are 0 1, 0 2 and 3
    assert result.per_user["novelty@2"].to_list() == pytest.approx([(1 + math.log2(4 / 3)) / 2, (1 + 2) / 2, 2])
    assert result.metrics["gini@2"] == pytest.approx(6 / (2 * 4 * 5))  # Σ|x − y| / (2 n Σx) of 2, 1, 1, 1
    alike = evaluator(split_of(2, 4, [], test=[(0, 0, 5), (1, 0, 5)]), k=1)
    assert alike(scorer_of([4, 3, 2, 1], 2)).metrics["gini@1"] == 3 / 4


def test_rated_candidates_equal_scikit_learns_ndcg_of_each_users_held_out_items():
    split = prepare(settings_for(SMALL))
    scores = torch.randn(split.n_users, split.n_items, generator=torch.Generator().manual_seed(0))
    scoring = evaluator(split, k=3, candidates="rated", batch_size=16)
    result = scoring(lambda users: scores.T.contiguous()[:, users].T)
    own = [(user, split.test[split.test.users == user]) for user in scoring.users]
    expected = [ndcg_score([x.values >= 4], [scores[user, x.items]], k=3) if len(x) > 1 else 1 for user, x in own]
    assert result.per_user["ndcg@3"].to_list() == pytest.approx(expected)
    assert scoring.ranker.n_candidates(scoring.users).tolist() == [len(x) for _, x in own]
    assert result.metrics["sign_auc"] == evaluator(split)(lambda users: scores[users]).metrics["sign_auc"]


def test_rated_candidates_are_a_protocol_of_their_own_which_still_hides_what_was_trained_on():
    split = split_of(1, 5, [(0, 1, 5)], test=[(0, 1, 5), (0, 3, 1), (0, 4, 5)])
    assert evaluator(split, candidates="rated").rank(scorer_of([5, 4, 3, 2, 1], 1), np.array([0])).lists.tolist() == [
        [3, 4]
    ]
    assert settings_for({"eval.candidates": "rated"}).protocol_hash() != settings_for().protocol_hash()
    trained = recsys.fit("popularity", recsys.load_data("demo", SMALL), {"eval.candidates": "rated"})
    lists, test = trained.recommend(k=50, split="test"), trained.split.frame("test")
    scored = test.filter(pl.col("user").is_in(trained.per_user["user"].implode()))
    assert sorted(lists.select("user", "item").rows()) == scored.select("user", "item").rows()


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [({"eval.candidates": "rated"}, "every order"), ({"eval.max_dislike_rate": 0.1}, "no dislike rate to limit")],
)
def test_settings_that_need_held_out_dislikes_are_refused_without(changes, remedy):
    split = split_of(2, 4, [(0, 0, 5), (0, 3, 1)], [(0, 1, 5), (1, 1, 1)], [(0, 2, 5)])
    require_held_out_likes(split, settings_for())
    with pytest.raises(InputError, match=remedy):
        require_held_out_likes(split, settings_for(changes))


OWN = """
    import numpy as np
    from recsys.evaluation.own import Metric
    from recsys.settings.kinds import Weight

    class NetHits(Metric):
        def __init__(self, penalty: Weight = 1.0):
            self.penalty = penalty

        def __call__(self, lists):
            net = lists.liked.sum(axis=1) - self.penalty * lists.disliked.sum(axis=1)
            lists.liked[:] = lists.items[:] = 0
            return np.where(lists.n_dislikes > 0, net, np.nan)

    class Distinct(Metric):
        lower_is_better = True

        def __call__(self, lists):
            return len(set(lists.items.ravel()))

    class PerPlace(Metric):
        def __call__(self, lists):
            return lists.liked
"""
QUICK = ["--config-dir", "mine", *SMALL_ARGS, "model=popularity", UNTRACKED]


def test_own_metrics_are_computed_stored_and_recorded_as_outside_code(cli, forget_imports):
    write_files({"mine/scores.py": OWN})
    named = ["+eval.metrics.net={_target_:scores.NetHits,penalty:2}", "+eval.metrics.distinct._target_=scores.Distinct"]
    cli(*QUICK, *named, "run_dir=run")
    folder = RunFolder(Path("run"))
    table, metrics = folder.per_user(), folder.metrics()
    expected = table["recall@10"] * table["likes"] - 2 * table["dislike_rate@10"] * table["dislikes"]
    assert table["net@10"].to_list() == pytest.approx(expected.to_list())
    assert metrics["test"]["net@10"] == metrics["test_warm"]["net@10"] == pytest.approx(expected.mean())
    assert metrics["test"]["distinct@20"] == round(metrics["test"]["coverage@20"] * folder.split().n_items)
    assert metrics["lower_is_better"] == ["distinct"]
    assert "scores" in folder.manifest()["modules"] and Path("run/code/scores.py").is_file()
    assert folder.manifest()["hashes"]["protocol"] == settings_for().protocol_hash()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("x._target_=os.getcwd", "must be a subclass of recsys.evaluation.own.Metric"),
        ("x._target_=scores.Missing", "cannot be imported"),
        ("x={_target_:scores.NetHits,penalty:-1}", "eval.metrics.x.penalty=-1: should be greater"),
        ("x._target_=scores.PerPlace", "one for each of the"),
        ("recall._target_=scores.NetHits", "needs another name"),
    ],
)
def test_a_wrong_own_metric_is_explained(cli, forget_imports, override, message):
    write_files({"mine/scores.py": OWN})
    assert message in cli(*QUICK, f"+eval.metrics.{override}", code=1)
