import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluator
from recsys.graph.signed import SignedGraph
from recsys.models.eals import EALS
from recsys.models.ease import EASE
from recsys.models.itemknn import ItemKNN
from recsys.models.popularity import Popularity
from recsys.models.wmf import WMF
from tests.helpers import dense_ratings, edges, random_graph

GRAPH = random_graph(30, 14)
SIGNED = dense_ratings(GRAPH, "likes") + 0.37 * dense_ratings(GRAPH, "dislikes")


def scores(model):
    model.solve(None)
    return model.scorer()(torch.arange(model.graph.n_users))


def test_popularity_counts_edges():
    assert scores(Popularity(GRAPH)).equal(dense_ratings(GRAPH).sum(dim=0).expand(30, -1))


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    weights = torch.zeros(14, 14)
    for item in range(14):
        others = torch.arange(14) != item
        x = SIGNED[:, others]
        weights[others, item] = torch.linalg.solve(x.T @ x + 3 * torch.eye(13), x.T @ SIGNED[:, item])
    torch.testing.assert_close(scores(EASE(GRAPH, 3.0, 0.37)), SIGNED @ weights)


def test_ease_refuses_a_catalogue_that_cannot_fit_before_it_starts():
    with pytest.raises(InputError, match=r"needs about [\d,.]+ GB.*model=itemknn"):
        EASE(SignedGraph(edges((0, 0, 1)), 1, 2_000_000), 1.0, 0.0)


def test_itemknn_keeps_each_items_nearest():
    norms = SIGNED.norm(dim=0)
    similarity = (SIGNED.T @ SIGNED / (norms[:, None] * norms + 2 + 1e-6)).fill_diagonal_(0)
    weights = similarity * (similarity >= similarity.topk(4, dim=0).values[-1])
    torch.testing.assert_close(scores(ItemKNN(GRAPH, 4, 2.0, 0.37)), SIGNED @ weights)


def dense_problem(model):
    observed = dense_ratings(model.graph)
    return observed, torch.where(observed > 0, 1, model.weights)


@given(st.booleans(), st.floats(0.01, 1.5), st.floats(0.01, 2), st.integers(0, 99))
def test_a_solvers_loss_is_the_dense_sum_and_never_rises(element_wise, weight, ridge, seed):
    torch.manual_seed(seed)
    graph = random_graph(12, 10, seed=seed, signed=False)
    model = EALS(graph, 4, weight, 0.5, ridge) if element_wise else WMF(graph, 4, weight, ridge, 2)
    losses = [model.solve(None)["loss"] for _ in range(8)]
    assert (np.diff(losses) <= 1e-6).all()
    observed, weights = dense_problem(model)
    expected = (weights * (observed - model.users @ model.items.T).square()).sum() + ridge * model().square().sum()
    assert losses[-1] == pytest.approx(float(expected) / len(graph), rel=1e-4)


@pytest.mark.parametrize(
    "make", [lambda graph: WMF(graph, 3, 0.2, 0.5, 3), lambda graph: EALS(graph, 3, 0.2, 0.5, 0.5)]
)
def test_a_solver_ends_where_each_side_solves_its_least_squares(make):
    torch.manual_seed(0)
    model = make(random_graph(12, 10, signed=False))
    for _ in range(300):
        model.solve(None)
    observed, weights = dense_problem(model)
    for x, y, targets, costs in (
        (model.users, model.items, observed, weights),
        (model.items, model.users, observed.T, weights.T),
    ):
        exact = torch.linalg.solve(y.T @ (costs[:, :, None] * y) + 0.5 * torch.eye(3), targets @ y)
        torch.testing.assert_close(x, exact, atol=2e-3, rtol=0)


@pytest.mark.filterwarnings("ignore:OpenBLAS is configured")
def test_wmf_is_as_accurate_as_the_implicit_library():
    from implicit.als import AlternatingLeastSquares

    data, weight, ridge = recsys.load_data("demo"), 0.05, 3.0
    ours = recsys.fit(
        "wmf", data, {"trainer.max_epochs": 15, "eval.every": 15}, dim=16, missing_weight=weight, ridge=ridge
    )
    theirs = AlternatingLeastSquares(
        16, regularization=ridge / weight, alpha=1 / weight, iterations=15, random_state=0, use_gpu=False
    )
    theirs.fit(scipy.sparse.csr_matrix(ours.model.graph.ratings()), show_progress=False)
    all_scores = torch.from_numpy(theirs.user_factors @ theirs.item_factors.T)
    metrics = Evaluator(data.split, "test", ours.settings, torch.device("cpu"))(lambda users: all_scores[users]).metrics
    assert ours.metrics["test"]["ndcg@20"] == pytest.approx(metrics["ndcg@20"], rel=0.02)


def test_wmfs_defaults_follow_the_data_and_repeat_when_given():
    data, rules = recsys.load_data("demo"), {"trainer.max_epochs": 3}
    trained = recsys.fit("wmf", data, rules)
    graph, chosen = trained.model.graph, trained.metrics["chosen"]
    assert chosen["missing_weight"] == pytest.approx(6 * len(graph) / graph.n_users / graph.n_items, rel=0.01)
    assert recsys.fit("wmf", data, rules, **chosen).metrics["test"] == trained.metrics["test"]
    others = [recsys.fit("wmf", data, rules, ridge=factor * chosen["ridge"]).metrics["valid"] for factor in (0.25, 4)]
    assert all(other["ndcg@20"] < trained.metrics["valid"]["ndcg@20"] for other in others)
