from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import one_hot

import recsys
from recsys.evaluation.evaluator import Evaluator
from recsys.evaluation.validation import Validation
from recsys.graph.signed import SignedGraph
from recsys.graph.spectra import gram_spectrum
from recsys.models.search import coordinate_search
from recsys.models.signed_filter import CHOICES, SignedFilter
from recsys.reporting.results import collect, compare
from recsys.training.build import with_cold_start
from tests.helpers import SMALL, dense_ratings, random_graph, settings_for

STARTS = {name: start for name, (start, _) in CHOICES.items() if name not in ("half_life", "trend_power")}


def solved_scores(graph, **settings):
    model = SignedFilter(graph, **settings, user_power=0.25, item_power=0.4)
    model.solve(None)
    return model.scorer()(torch.arange(graph.n_users))


def least_squares_chances(graph):
    """The mean, and the ridge regression of the signs on a column for each user and each item."""
    design = torch.cat([one_hot(graph.users, graph.n_users), one_hot(graph.items, graph.n_items)], dim=1).double()
    signs = graph.liked.double()
    biases = torch.linalg.solve(design.T @ design + 5 * torch.eye(graph.n_nodes), design.T @ (signs - signs.mean()))
    return (signs.mean() + biases[: graph.n_users, None] + biases[graph.n_users :]).clamp(0.01, 1)


@given(
    st.integers(0, 99),
    st.sampled_from([1, 5]),
    st.sampled_from([-0.4, 0, 0.7]),
    st.tuples(st.floats(0, 1), st.floats(0, 1), st.sampled_from([0, 0.5, 1.5])),
    st.sampled_from([0, 2]),
    st.booleans(),
)
def test_it_is_the_dense_formula(seed, rank, weight, shape, prior, user_bias):
    pairs, (power, tail, curve) = random_graph(30, 14, seed=seed).observed, shape
    times = np.random.default_rng(seed).random(len(pairs))
    graph = SignedGraph(replace(pairs, times=times), 30, 14)
    graph.is_split_by_time = True
    likes, dislikes = (dense_ratings(graph, sign).double() for sign in ("likes", "dislikes"))
    ratings = likes + weight * dislikes
    of_users, of_items = ratings.abs().sum(1, keepdim=True) + 1, ratings.abs().sum(0) + 1
    normalised = ratings / of_users**0.25 / of_items**0.4
    values, vectors = torch.linalg.eigh(normalised.T @ normalised)
    values = values / values[-rank]
    gains = torch.cat([tail * ((1 - curve) * values + curve * values**2)[:-rank], values[-rank:] ** power])
    when = torch.from_numpy(times)[graph.liked]
    decays = 0.5 ** ((when.max() - when) / (when.max() - when.min()) / 0.3)
    recent = decays @ one_hot(graph.items[graph.liked], 14).double()
    trend = (recent / recent.sum() * likes.sum() + 10) / (likes.sum(0) + 10)
    looks = ratings / of_items**0.3 @ (vectors * gains) @ vectors.T * of_items**0.2 * trend**0.5
    average = looks[of_users[:, 0] > 1].mean(0).max().abs()
    priors = torch.where((likes + dislikes).any(1, keepdim=True), prior * average, 1) * recent / recent.max()
    like_rate = (likes.sum(0) + 5 * likes.sum() / len(graph)) / ((likes + dislikes).sum(0) + 5)
    expected = (looks + priors) * (least_squares_chances(graph) if user_bias else like_rate) ** 1.5
    powers = {"spectrum_power": power, "history_power": 0.3, "popularity_power": 0.2, "like_rate_power": 1.5}
    powers |= {"tail_curve": curve, "prior_weight": prior, "half_life": 0.3, "trend_power": 0.5}
    ours = solved_scores(graph, dislike_weight=weight, rank=rank, tail_weight=tail, user_bias=user_bias, **powers)
    torch.testing.assert_close(ours.double(), expected, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("candidates", ["catalogue", "rated"])
def test_a_shortlist_of_all_items_gives_the_full_rankings_figures_for_other_settings(candidates):
    data, rules = recsys.load_data("demo", SMALL), {"eval.candidates": candidates, "perturb.keep": 0.2}
    module = recsys.module("best", data, rules, **STARTS)
    model, evaluator = module.model, module.evaluator("valid")
    model.solve(None)
    validate = Validation(evaluator, lambda scorer: with_cold_start(scorer, model, data.split, module.settings))
    shortlist = validate.shortlist(model.scorer(), data.split.n_items)
    score = model._shortlist_scorer(shortlist)
    assert not model.graph.known_users.all()
    for change in ({"prior_weight": 3}, {"prior_weight": 1, "rank": 8, "history_power": 0.5, "like_rate_power": 4}):
        model.chosen = change
        assert shortlist(score()).merit == pytest.approx(validate(model.scorer())) != shortlist.own_trial().merit


@pytest.mark.parametrize("shape", [(3, 3), (4, 40), (40, 4)])
def test_a_rank_above_the_graphs_own_gives_finite_scores(shape):
    assert solved_scores(random_graph(*shape, density=0.9), **STARTS).isfinite().all()


def test_the_leading_eigenpairs_of_a_larger_graph_are_the_exact_ones():
    graph = recsys.fit("popularity", recsys.load_data("demo")).model.graph
    values, vectors = gram_spectrum(graph.matrix(graph.ratings()), 128)
    exact_values, exact_vectors = torch.linalg.eigh(dense_ratings(graph).T @ dense_ratings(graph))
    torch.testing.assert_close(values[:8], exact_values.flip(0)[:8], atol=0, rtol=1e-3)
    assert (vectors[:, :8].T @ exact_vectors[:, -8:]).norm(dim=1).min() > 0.999


@given(st.lists(st.integers(0, 5), min_size=3, max_size=3))
def test_the_search_finds_the_peak_of_a_sum_and_tries_no_point_twice(peak):
    tried = []

    def merit(point):
        tried.append(tuple(point.values()))
        return sum(value == wanted for value, wanted in zip(point.values(), peak, strict=False))  # flat elsewhere

    best, count = coordinate_search(merit, {"a": 2, "b": 2, "c": 2, "fixed": 9}, dict.fromkeys("abc", range(6)))
    assert list(best.values()) == [*peak, 9]
    assert count == len(tried) == len(set(tried))


def test_its_choices_owe_nothing_to_the_test_part_and_repeat_when_given(tmp_path):
    data = recsys.load_data("demo")
    searched = recsys.fit("best", data, tail_weight=0.3)
    chosen = searched.metrics["chosen"]
    assert set(chosen) == set(STARTS) - {"tail_weight"}
    assert searched.metrics["valid"]["ndcg@20"] > recsys.fit("best", data, **STARTS).metrics["valid"]["ndcg@20"]
    given = recsys.fit("signed_filter", data, tail_weight=0.3, **chosen)
    assert (given.metrics["test"], given.metrics["trials"]) == (searched.metrics["test"], 1)

    other_test = replace(data, split=replace(data.split, test=data.split.test[data.split.test.users < 50]))
    refitted = recsys.fit("best", other_test, tail_weight=0.3, refit=True)
    assert refitted.metrics["chosen"] == chosen
    refitted.save(tmp_path / "run")
    assert recsys.load(tmp_path / "run").recommend().equals(refitted.recommend())
    assert compare(collect([tmp_path])[0])[0].rows[0].budget == searched.metrics["trials"] > 20


def test_a_sample_of_users_is_scored_as_in_the_whole():
    trained = recsys.fit("popularity", recsys.load_data("demo"))
    whole, sample = (
        Evaluator(trained.split, "valid", settings_for(), torch.device("cpu"), most)(trained.scorer).per_user
        for most in (None, 100)
    )
    assert sample.height == 100 < whole.height
    assert sample.equals(whole.filter(whole["user"].is_in(sample["user"].implode())))
