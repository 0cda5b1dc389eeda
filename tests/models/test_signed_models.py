"""SiGRec and the later sign-aware models, against dense versions written from their equations."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.graph.dense import dropout
from recsys.graph.signed import SignedGraph
from recsys.models.chebycf import ChebyCF
from recsys.runs.migrations import MODELS_1, SIGREC
from tests.helpers import SMALL, dense_adjacency, dense_ratings, layer_mean, normalised, random_graph
from tests.models.case import Case


def signed_adjacencies(case):
    return (dense_adjacency(case.graph, sign) for sign in ("likes", "dislikes"))


def cosines_of(case, z):
    return (x.squeeze(1) for x in case.scores(F.normalize(z)))


@pytest.mark.parametrize(("negative_encoder", "sign_loss"), [(True, True), (False, True), (True, False)])
@pytest.mark.parametrize("l2_on", ["table", "output"])
def test_sigrec(negative_encoder, sign_loss, l2_on, monkeypatch):
    masks = []

    def recorded(x, rate, training):
        masks.append(dropout(torch.ones_like(x), rate, training))
        return x * masks[-1]

    monkeypatch.setattr("recsys.models.sigrec.dropout", recorded)
    switches = {"negative_encoder": negative_encoder, "sign_loss": sign_loss, "l2_on": l2_on, "mlp_l2": 0.01}
    graph = random_graph(seed=4)
    case = Case("sigrec", graph, margin=-0.3, sampled_margin=0.1, omega=2.0, sign_weight=0.7, **switches).draw()
    (likes, dislikes), liked, loss = signed_adjacencies(case), case.batch.liked, 0
    z = layer_mean(likes, case.table, 4)
    if negative_encoder:
        first, prelu, second = case.model.mlp
        assert set(masks[0].unique().tolist()) == {0, 2}
        hidden = first(normalised(dislikes) @ z) * torch.ones(16, 8).index_copy(0, case.batch.nodes, masks[0])
        z = torch.cat([z, second(torch.where(hidden > 0, hidden, prelu.weight * hidden)).tanh()], dim=1)
        loss = 0.01 * (first.weight.square().sum() + second.weight.square().sum())
    observed, sampled = cosines_of(case, z)
    assert liked.any() and (observed[~liked] > -0.3).any() and (sampled > 0.1).any()
    hinges = torch.where(liked, 1 - observed, 2 * (observed + 0.3).relu()).mean() + 2 * (sampled - 0.1).relu().mean()
    weights = torch.where(liked, 1, ((likes.sum(1) + 1) / (dislikes.sum(1) + 1)).clamp(max=1)[case.items])
    assert (weights < 1).any()
    positive, negative = case.scores(z)
    ranking = (weights[:, None] * -F.logsigmoid(positive - negative)).mean()
    case.check(z, ranking + loss + sign_loss * 0.7 * hinges + case.l2(z if l2_on == "output" else None))


def test_sigrec_with_the_mean_of_two_hops_and_a_plain_mlp():
    first = {key.removeprefix("model."): x for key, x in MODELS_1[SIGREC].items() if key.startswith("model.")}
    case = Case("sigrec", **first | {"margin": -0.3, "sign_weight": 0.7, "mlp_l2": 0.01}).draw()
    (likes, dislikes), (first, _, second) = signed_adjacencies(case), case.model.mlp
    z = layer_mean(likes, case.table, 3)
    z = torch.cat([z, second(first(layer_mean(dislikes, z, 2)).relu())], dim=1)
    observed, _ = cosines_of(case, z)
    sign = torch.where(case.batch.liked, 1 - observed, (observed + 0.3).relu()).mean()
    decay = 0.01 * (first.weight.square().sum() + second.weight.square().sum())
    case.check(z, case.bpr(z) + 0.7 * sign + decay + case.l2())
    case.check_scorer(z)


def test_sigrec_does_not_recommend_the_items_that_everybody_meets_and_dislikes():
    data = recsys.load_data("demo", SMALL)
    split, (users, items) = data.split, np.nonzero(np.random.default_rng(0).random((150, 20)) < 0.9)
    others = {name: part[part.items >= 20] for name, part in split.parts.items()}
    swamp = type(split.train)(users.astype(np.int32), items.astype(np.int32), np.ones(len(users)))
    data = replace(data, split=replace(split, **others | {"train": replace(others["train"], times=None) | swamp}))

    def share_of_them(**settings):
        lists = recsys.fit("sigrec", data, {"trainer.max_epochs": 3}, **settings).recommend(k=2, split="test")
        return lists["item"].is_in(split.item_ids[:20].implode()).mean()

    assert share_of_them() < 0.05 and share_of_them(balance_signs=False) > 0.5


def both_rankings(case, p, q):
    liked = case.batch.liked[:, None]
    (of_p, sampled_p), (of_q, sampled_q) = case.scores(p), case.scores(q)
    return F.softplus(sampled_p - (2 - 1 * liked) * of_p).mean(), F.softplus((1 + liked) * of_q - sampled_q).mean()


def test_lsgrec():
    plain = random_graph()
    stars = np.where(plain.liked, 8 + plain.items % 3, 2 + plain.items % 2).astype(
        float
    )  # 2 to 10: twice five stars' span
    graph = SignedGraph(replace(plain.seen, values=stars), 7, 9, like_threshold=7)
    case = Case("lsgrec", graph, layers=3, rating_weight=0.3, orthogonality_weight=0.2).draw()
    likes, dislikes = map(normalised, signed_adjacencies(case))
    p, q1 = layer_mean(dense_adjacency(graph, "likes"), case.table, 3), dislikes @ case.table
    q = (case.model.dislike_table.weight + q1 + likes @ q1 + likes @ likes @ q1) / 4
    predicted = case.model.rating_head(torch.cat([p[case.users], p[case.items]], dim=1))[:, 0]
    rating = (predicted - (torch.tensor(stars[[5, 0, 1, 9, 5, 12]]).float() - 7) / 2).square().mean()
    overlaps = (p * q).sum(dim=1).square()
    others = 0.3 * rating + 0.2 * (overlaps[case.users].mean() + overlaps[case.items].mean())
    case.check(p, sum(both_rankings(case, p, q)) + others + case.l2(p, torch.sum) + case.l2(q, torch.sum))
    case.check_scorer(p)


@pytest.mark.parametrize("epoch", [1, 2])
def test_pone_gnn(epoch):
    case = Case("pone_gnn", layers=2, dislike_every=3, contrast_weight=0.3)
    case.objective.start_epoch(epoch)
    model, (likes, dislikes) = case.draw().model, signed_adjacencies(case)

    def hop(edges, x, layer):
        degrees = edges.sum(dim=1, keepdim=True)
        return normalised(edges) @ x + (1 + model.epsilons[layer]) * x / torch.where(degrees > 0, degrees, torch.inf)

    p1, q1 = hop(likes, case.table, 0), hop(dislikes, case.table, 0)
    p, q = (case.table + p1 + hop(likes, p1, 1)) / 3, (model.dislike_table.weight + q1 + hop(likes, q1, 1)) / 3
    interest, disinterest = both_rankings(case, p, q)
    contrast = F.softplus(next(cosines_of(case, q)) - next(cosines_of(case, p))).mean()
    every_third = disinterest + 0.3 * contrast + case.l2(q, torch.sum)
    case.check(p, interest + case.l2(p, torch.sum) + (epoch == 2) * every_third)

    ours, scores, vetoed = model.eval().scorer()(torch.arange(7)), p[:7] @ p[7:].T, q[:7] @ q[7:].T > 0
    assert vetoed.any() and not vetoed.all()
    assert ours.argsort(dim=1).equal((scores - 1000 * vetoed.double()).argsort(dim=1))
    model.dislike_filter = False
    case.check_scorer(p)


def test_dfgnn():
    case = Case("dfgnn", contrast_weight=0.4, temperature=0.3, contrast_items=3).draw()
    (likes, dislikes), z, liked = signed_adjacencies(case), case.table, case.batch.liked
    for mixer in case.model.mixers:
        z = mixer(torch.cat([normalised(likes + torch.eye(16)) @ z, (torch.eye(16) - normalised(dislikes)) @ z], dim=1))
    labels, logits = torch.eye(3)[[0] * int(liked.sum())], torch.cat(case.scores(z), dim=1)[liked]
    expected_likes = 6 * case.graph.liked.float().mean()
    ranking = F.binary_cross_entropy_with_logits(logits, labels) * liked.sum() / expected_likes
    cosines = F.normalize(case.table[case.users]) @ F.normalize(case.table[case.items]).T / 0.3
    contrast = (cosines[:, ::2].logsumexp(dim=1) - (2 * liked - 1) * cosines.diagonal()).mean()
    case.check(z, ranking + 0.4 * contrast + case.l2(z), tolerance=1e-4)
    case.check_scorer(z)


@given(st.integers(0, 99), st.integers(1, 9), st.sampled_from([0, 0.5]), st.sampled_from([-0.3, 0, 0.1]))
def test_chebycf_is_its_filter_on_the_exact_spectrum(seed, order, weight, coupling):
    graph = random_graph(30, 14, seed=seed)
    likes, dislikes = (normalised(dense_adjacency(graph, sign).double())[:30, 30:] for sign in ("likes", "dislikes"))
    operator = likes.T @ likes + coupling * dislikes.T @ dislikes + max(0, -coupling) * torch.eye(14)
    values, vectors = torch.linalg.eigh(operator / (1 + abs(coupling)))
    assert values.min() > -1e-9 and values.max() < 1 + 1e-9
    points = [round(math.cos((order - j) * math.pi / order), 3) for j in range(order + 1)]
    targets = [round(0.5 - 0.5 * math.copysign(abs(x) ** 1.5, x), 3) for x in points]
    nodes = [math.cos((order + 0.5 - j) * math.pi / (order + 1)) for j in range(order + 1)]
    gains = torch.tensor(np.polyval(np.polyfit(nodes, targets, order), 1 - 2 * values.numpy()))
    leading = torch.linalg.svd(likes).Vh[:3]
    degrees = dense_ratings(graph, "likes").sum(0).double()
    inward, outward = (torch.where(degrees > 0, degrees**power, 0) for power in (-0.4, 0.4))
    history = (dense_ratings(graph, "likes") + weight * dense_ratings(graph, "dislikes")).double()
    expected = history * inward @ ((vectors * gains) @ vectors.T + 0.2 * leading.T @ leading) * outward

    model = ChebyCF(graph, order, 1.5, 3, 0.2, 0.4, weight, coupling)
    model.solve(lambda _: 0)
    torch.testing.assert_close(model.scorer()(torch.arange(30)).double(), expected, atol=2e-3, rtol=1e-3)
