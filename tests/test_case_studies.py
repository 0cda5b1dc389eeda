from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import recsys
from recsys.errors import InputError
from tests.helpers import SMALL, dense_ratings

LINEAR = {
    "ease": {"ridge": 20, "dislike_weight": 0.5},
    "itemknn": {"shrink": 5, "dislike_weight": -0.5},
    "chebycf": {"rank": 8, "flatness": 1.5, "ideal_weight": 0.2, "degree_power": 0.3, "dislike_weight": 0.5},
    "best": {"rank": 8, "spectrum_power": 0.5, "tail_weight": 0.5, "history_power": 0.3, "dislike_weight": 0.4},
    "signed_filter": {"prior_weight": 1, "like_rate_power": 2, "tail_curve": 1, "dislike_weight": 0.4},
}


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


@pytest.fixture(scope="module")
def ease(data):
    return recsys.fit("ease", data, **LINEAR["ease"])


def history(split, user):
    rows = split.frame("train").filter(user=user)
    is_like = rows["value"] >= split.threshold
    return {"likes": rows["item"].filter(is_like), "dislikes": rows["item"].filter(~is_like)}


@pytest.mark.parametrize("model", LINEAR)
def test_a_newcomer_with_a_users_history_gets_their_list_and_its_reasons_add_up(data, model):
    trained, user = recsys.fit(model, data, **LINEAR[model]), data.split.user_ids[3]
    own, given = trained.recommend(user, k=15, split="valid"), history(data.split, user)
    found = trained.recommend(k=15, **given)
    assert len(given["dislikes"]) and found["item"].equals(own["item"])
    assert found["score"].to_list() == pytest.approx(own["score"].to_list(), rel=1e-4)
    reasons = trained.explain(user, own["item"][0])
    assert reasons["contribution"].sum() == pytest.approx(own["score"][0], rel=1e-4)
    assert set(reasons.filter(liked=False)["item"]) == set(given["dislikes"])
    edges, rest = reasons.drop_nulls("item"), reasons.filter(pl.col("item").is_null())
    assert len(rest) == bool(trained.model.settings.get("prior_weight"))
    assert trained.explain(user, own["item"][0], k=2).equals(pl.concat([edges.top_k(2, by="contribution"), rest]))


def test_eases_reasons_and_neighbours_are_its_textbook_weights(data, ease):
    graph, ids = ease.model.graph, data.split.item_ids
    ratings = (dense_ratings(graph, "likes") + 0.5 * dense_ratings(graph, "dislikes")).double()
    inverse = torch.linalg.inv(ratings.T @ ratings + 20 * torch.eye(len(ids)))
    weights = (-inverse / inverse.diagonal()).fill_diagonal_(0)
    expected = dict(zip(ids, (ratings[3] * weights[:, 7]).tolist(), strict=True))
    for item, _, contribution in ease.explain(data.split.user_ids[3], ids[7]).iter_rows():
        assert contribution == pytest.approx(expected[item], abs=1e-5)
    assert ease.similar_items(ids[7], k=4)["item"].to_list() == ids.gather(weights[7].topk(4).indices.numpy()).to_list()


@pytest.mark.parametrize("model", ["wmf", "eals"])
def test_a_newcomer_to_a_factorisation_has_the_least_squares_vector(data, model):
    trained, ids = recsys.fit(model, data, {"trainer.max_epochs": 3}, dim=6), data.split.item_ids
    items, liked = trained.model.items.double().numpy(), np.isin(np.arange(len(ids)), [2, 5, 9])
    roots = np.sqrt(np.where(liked, 1, trained.model.weights.numpy()))
    design = np.vstack([roots[:, None] * items, np.sqrt(trained.model.ridge) * np.eye(6)])
    scores = items @ np.linalg.lstsq(design, np.r_[roots * liked, np.zeros(6)])[0]
    order = [at for at in np.argsort(-scores) if not liked[at]]
    found = trained.recommend(k=5, likes=ids.filter(liked), dislikes=ids[int(order[0])])
    assert found["item"].to_list() == ids.gather(order[1:6]).to_list()
    assert found["score"].to_list() == pytest.approx(scores[order[1:6]], rel=1e-4)


def test_embeddings_are_similar_by_their_cosine_and_others_name_those_that_can(data):
    trained, ids = recsys.fit("lightgcn", data, {"trainer.max_epochs": 1}), data.split.item_ids
    vectors = trained.embeddings().filter(kind="item").drop("kind", "id").to_numpy()
    cosines = vectors @ vectors[7] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[7])
    known = np.setdiff1d(trained.model.graph.items.numpy(), [7])
    found = trained.similar_items(ids[7], k=len(ids))["similarity"]
    assert found.to_list() == pytest.approx(np.sort(cosines[known])[::-1], abs=1e-5)
    with pytest.raises(
        InputError, match=r"lightgcn cannot recommend .* chebycf, eals, ease, itemknn, signed_filter, wmf"
    ):
        trained.recommend(likes=ids[0])
    with pytest.raises(InputError, match=r"These can: chebycf, ease, itemknn, signed_filter\."):
        trained.explain(data.split.user_ids[0], ids[0])


@pytest.mark.parametrize(("model", "settings"), [("ease", {"dislike_weight": 0, "ridge": 9}), ("wmf", {"dim": 4})])
def test_a_history_that_says_nothing_gets_the_most_liked_items(data, model, settings):
    likes = data.split.frame("train").filter(pl.col("value") >= 4)["item"].value_counts(sort=True)
    found = recsys.fit(model, data, **settings).recommend(k=3, dislikes=likes["item"][0])
    assert found["score"].to_list() == likes["count"][1:4].to_list()


def test_the_command_answers_each_question_and_refuses_bad_ones(cli, data, ease):
    ease.save("run")
    (one, two), user = data.split.item_ids[:2], data.split.user_ids[3]
    questions = {
        ("--like", one, "--dislike", two): ease.recommend(likes=[one], dislikes=[two]),
        ("--similar", one): ease.similar_items(one),
        ("--user", user, "--explain", one): ease.explain(user, one, k=10),
    }
    for flags, expected in questions.items():
        assert expected["item"][0] in cli("recommend", "run", *flags)
        cli("recommend", "run", *flags, "--out", "answer.parquet")
        assert pl.read_parquet(Path("answer.parquet")).equals(expected)
    refusals = {
        ("--like", "nothing"): "The item 'nothing' is not in the data",
        ("--like", one, "--dislike", one): "both liked and disliked",
        ("--like", one, "--user", user): "only one of these",
        ("--explain", one): "needs one --user",
        ("--similar", one, "-k", 0): "at least 1",
    }
    for flags, message in refusals.items():
        assert message in cli("recommend", "run", *flags, code=1)
