import math

import numpy as np
import pytest
import pytrec_eval
import torch
from hypothesis import given
from hypothesis import strategies as st

from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.evaluation.analysis import analyse, popularity_groups
from recsys.evaluation.evaluator import Evaluator
from recsys.evaluation.ranking import NO_ITEM, tie_order, top_k
from recsys.training.build import build_model
from tests.helpers import SMALL, settings_for, split_of

CPU = torch.device("cpu")


def evaluate(split, scores, k, **rules):
    changes = {"eval.k": k, "eval.select": f"ndcg@{k[0]}", **{f"eval.{key}": value for key, value in rules.items()}}
    scores = torch.as_tensor(scores, dtype=torch.float32).expand(split.n_users, -1)
    return Evaluator(split, "test", settings_for(changes), CPU)(lambda users: scores[users])


def liking(*items, user=0):
    return [(user, item, 5) for item in items]


DESCENDING = list(range(10, 0, -1))


@pytest.mark.parametrize(
    ("relevant", "k", "ndcg", "precision", "recall", "mrr"),
    [
        ((0, 8, 9), 3, 0.4693, 1 / 3, 1 / 3, 1),
        ((0, 2, 9), 3, 0.7039, 2 / 3, 2 / 3, 1),
        ((0, 1, 7, 8, 9), 2, 1, 1, 2 / 5, 1),
        ((0,), 3, 1, 1 / 3, 1, 1),
        ((1,), 3, 0.6309, 1 / 3, 1, 1 / 2),
        ((5,), 3, 0, 0, 0, 0),
    ],
)
def test_metrics_equal_hand_values_whatever_other_cutoffs_are_asked(relevant, k, ndcg, precision, recall, mrr):
    for cutoffs in ([k], [k, 20]):
        metrics = evaluate(split_of(1, 10, [], test=liking(*relevant)), DESCENDING, cutoffs).metrics
        found = [metrics[f"{name}@{k}"] for name in ("ndcg", "precision", "recall", "mrr", "hit_rate", "coverage")]
        assert found == pytest.approx([ndcg, precision, recall, mrr, float(recall > 0), k / 10], abs=5e-5)


def test_metrics_equal_trec_eval():
    split = prepare(settings_for(SMALL))
    scores = torch.randn(split.n_users, split.n_items, generator=torch.Generator().manual_seed(0))
    seen = {pair for part in (split.train, split.valid) for pair in zip(part.users, part.items, strict=True)}
    likes, truth = split.test[split.test.values >= 4], {}
    for user, item in zip(likes.users, likes.items, strict=True):
        truth.setdefault(str(user), {})[str(item)] = 1
    run = {u: {str(i): float(s) for i, s in enumerate(scores[int(u)]) if (int(u), i) not in seen} for u in truth}
    names = {"precision": "P", "recall": "recall", "ndcg": "ndcg_cut", "hit_rate": "success"}
    theirs = pytrec_eval.RelevanceEvaluator(truth, {f"{name}.5,20" for name in names.values()}).evaluate(run)
    ours = evaluate(split, scores, [5, 20]).per_user
    for name, their_name in names.items():
        for k in (5, 20):
            assert ours[f"{name}@{k}"].to_list() == pytest.approx([theirs[user][f"{their_name}_{k}"] for user in truth])


def test_a_user_with_only_dislikes_is_counted_and_changes_nothing():
    test = [*liking(0, 5), (0, 1, 1), (0, 9, 2), *liking(2, user=2)]
    with_sour, without = (split_of(3, 10, [], test=rows) for rows in ([*test, (1, 0, 1)], test))
    result = evaluate(with_sour, DESCENDING, [3])
    assert result.metrics == evaluate(without, DESCENDING, [3]).metrics
    assert result.per_user.select("user", "recall@3", "dislike_rate@3").rows() == [
        ("u000", 0.5, 0.5),
        ("u002", 1, None),
    ]
    counts = Evaluator(with_sour, "test", settings_for(), CPU).counts()
    assert (counts["users_left_out"], counts["likes_of_items_without_training_edge"]) == (1, 3)


def test_a_constant_model_gets_chance_even_where_test_items_come_first():
    test = [(user, item, 5) for user in range(3) for item in range(200)]
    assert evaluate(split_of(3, 2000, [], test=test), torch.zeros(2000), [200]).metrics["precision@200"] < 0.15


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("n_items", [10, 5003])
def test_a_score_that_is_not_a_number_raises(bad, n_items):
    scores = torch.rand(n_items)
    scores[7] = bad
    with pytest.raises(InputError, match="NaN or infinite"):
        evaluate(split_of(1, n_items, [], test=liking(1)), scores, [3])


def test_a_short_list_is_not_padded_with_a_hit():
    split = split_of(1, 5, liking(0, 1, 2, 3), test=liking(0, 4))  # item 0 is out of reach
    metrics = evaluate(split, [5, 4, 3, 2, 1], [3]).metrics
    assert (metrics["precision@3"], metrics["recall@3"], metrics["coverage@3"]) == (1 / 3, 1 / 2, 1 / 5)


def test_training_items_of_both_signs_are_hidden_even_from_very_low_scores():
    split, scores = split_of(1, 4, [(0, 0, 5), (0, 1, 1)], test=liking(2)), [9, 8, -1e9, -2e9]
    assert evaluate(split, scores, [1]).metrics["recall@1"] == 1
    assert evaluate(split, scores, [1], mask_dislikes=False).metrics["recall@1"] == 0


def test_validation_items_follow_the_protocol_which_is_hashed():
    split = split_of(1, 3, [], liking(0), liking(1))
    assert [evaluate(split, [3, 2, 1], [1], mask_valid=mask).metrics["recall@1"] for mask in (True, False)] == [1, 0]
    variants = [{}, {"eval.mask_valid": False}, {"eval.mask_dislikes": False}, {"refit": True}]
    assert len({settings_for(changes).protocol_hash() for changes in variants}) == 4


@given(st.integers(1, 3000), st.integers(1, 30), st.sampled_from([2, 50, 10**6]), st.floats(0, 1), st.integers(0, 99))
def test_top_k_equals_a_full_sort_with_ties_and_hidden_items(n_items, k, levels, hidden, seed):
    torch.manual_seed(seed)
    scores = torch.randint(levels, (4, n_items)).float().masked_fill(torch.rand(4, n_items) < hidden, -math.inf)
    ties = tie_order(n_items)
    for row, found in zip(scores.tolist(), top_k(scores.clone(), k, ties)[0].tolist(), strict=True):
        expected = np.lexsort([ties, -np.array(row)])[:k].tolist()
        assert found == [item if row[item] > -math.inf else NO_ITEM for item in expected]


def test_one_propagation_an_evaluation_and_the_same_metrics_at_any_batch_size(monkeypatch):
    split, calls, results = prepare(settings_for(SMALL)), [], []
    model = build_model(settings_for(model="lightgcn"), split).eval()
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda nodes: calls.append(1) or encode(nodes))
    for size in (1, 7, 4096):
        results.append(Evaluator(split, "test", settings_for({"eval.batch_size": size}), CPU)(model.scorer()).metrics)
    assert (results[0] == results[1] == results[2], len(calls)) == (True, 3)


def test_ranks_and_groups_by_hand():
    test = [(0, 1, 5), (0, 4, 5), (0, 2, 1), (1, 0, 5), (1, 7, 1), (1, 9, 5)]
    split = split_of(2, 10, [(0, 0, 5), (1, 9, 5), (1, 8, 1)], test=test)
    scores, ranker = (
        torch.tensor([10.0, 9, 8, 7, 6, 6, 4, 3, 2, 1]),
        Evaluator(split, "test", settings_for(), CPU).ranker,
    )
    analysis = analyse(lambda users: scores.repeat(len(users), 1), ranker, split, k=2)
    assert (analysis.ranks["likes"].tolist(), analysis.ranks["dislikes"].tolist()) == ([1, 4.5, 1], [2, 8])
    assert analysis.mean_rank("dislikes") == 0.5
    assert analysis.mean_reciprocal_rank("dislikes") == (1 / 2 + 1 / 8) / 2
    assert analysis.shares_within["unseen"][:3].tolist() == pytest.approx([0, 1 / 12, 3 / 12])
    assert analysis.recall_by_popularity.sum() == evaluate(split, scores, [2]).metrics["recall@2"] == 0.5
    assert analysis.recall_by_activity == {"1–1": 0.5, "2–2": 0.5}


def test_popularity_groups_hold_equal_numbers_of_interactions():
    degrees = np.random.default_rng(0).lognormal(2, 1, 5000).astype(int)
    groups = popularity_groups(degrees)
    assert np.bincount(groups, degrees) / degrees.sum() == pytest.approx([0.1] * 10, abs=0.005)
    assert (np.diff(groups[np.argsort(degrees, kind="stable")]) >= 0).all()
