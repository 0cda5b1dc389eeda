import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import recsys
from recsys.api import Data
from recsys.errors import InputError
from recsys.graph.signed import SignedGraph
from recsys.graph.walks import PageRank
from recsys.models.bprmf import BPRMF
from recsys.sampling.base import AdaptiveSampler, Snapshot
from recsys.sampling.irgan import AdversarialSampler
from recsys.settings.places import options
from recsys.training.build import build_model, build_objective, build_sampler
from recsys.training.game import expected_reward
from tests.helpers import dense_ratings, edges, random_graph, settings_for, split_of

SAMPLERS = list(options("sampler"))
DRAWS = 60_000
GRAPH = random_graph(8, 12, density=0.35, seed=3)
UNSEEN = (dense_ratings(GRAPH)[0] == 0).numpy()
USER = torch.zeros(DRAWS, dtype=torch.int64)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def make(name, graph=GRAPH, **changes):
    settings = settings_for({f"sampler.{key}": value for key, value in changes.items()}, sampler=name)
    sampler = build_sampler(settings, BPRMF(graph, 3))
    sampler.start_epoch(0)
    return sampler, Snapshot(torch.randn(graph.n_users, 3), torch.randn(graph.n_items, 3))


def draw(sampler, model, users, items=None):
    items = torch.zeros_like(users) if items is None else items
    if isinstance(sampler, AdversarialSampler):
        distinct, owners = users.unique(return_inverse=True)
        return sampler.fakes(model.users[distinct] @ model.items.T, distinct, owners)
    return sampler.choose(users, items, model) if isinstance(sampler, AdaptiveSampler) else sampler.draw(users, items)


def assert_fits(draws, weights):
    weights = np.asarray(weights, dtype=float)
    counts = np.bincount(draws.flatten(), minlength=len(weights))
    expected = weights / weights.sum() * counts.sum()
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], expected[weights > 0]).pvalue > 0.001


def test_uniform():
    assert_fits(draw(*make("uniform"), USER), UNSEEN)


def test_popularity():
    assert_fits(draw(*make("popularity", negatives=3), USER), UNSEEN * dense_ratings(GRAPH).sum(dim=0).numpy() ** 0.75)


def test_dns():
    sampler, model = make("dns", pool=3, negatives=2)
    scores, n = (model.items @ model.users[0]).numpy(), UNSEEN.sum()
    rank = 1 + (scores[UNSEEN] > scores[:, None]).sum(axis=1)
    assert_fits(draw(sampler, model, USER), UNSEEN * ((n - rank + 1) ** 3 - (n - rank) ** 3))


def test_aobpr():
    sampler, model = make("aobpr", rank_scale=3.0)
    user, items = model.users[0].numpy(), model.items.numpy()
    ranks = (-items * np.sign(user)).argsort(axis=0).argsort(axis=0)
    assert_fits(draw(sampler, model, USER), UNSEEN * (np.exp(-ranks / 3) @ (np.abs(user) * items.std(axis=0))))


def test_irgan():
    sampler, model = make("irgan", temperature=2.0, negatives=2)
    assert_fits(draw(sampler, model, USER), UNSEEN * np.exp((model.items @ model.users[0]).numpy() / 2))


def test_the_generators_gradient_is_the_mean_of_reinforces():
    logits, judged = torch.randn(1, 6, requires_grad=True), torch.randn(1, 6)
    drawn = torch.multinomial(logits.softmax(dim=1)[0], 400_000, replacement=True)
    estimate = ((2 * judged.sigmoid() - 1)[0, drawn] * logits.log_softmax(dim=1)[0, drawn]).mean()
    exact, sampled = (torch.autograd.grad(value, logits)[0] for value in (expected_reward(logits, judged), estimate))
    torch.testing.assert_close(exact, sampled, atol=2e-3, rtol=0)


def test_srns_refreshes_its_memory_by_score():
    alike = SignedGraph(edges(*((user, 0, 1) for user in range(DRAWS))), DRAWS, 6)
    sampler, model = make("srns", alike, memory=1, fresh=1, temperature=2.0)
    model = Snapshot(model.users[:1].expand(DRAWS, -1), model.items)
    assert_fits(draw(sampler, model, torch.arange(DRAWS)), [0, 1, 1, 1, 1, 1])  # the memory starts uniform
    weights = np.exp((model.items[1:] @ model.users[0]).numpy() / 2)
    assert_fits(sampler.remembered, [0, *(weights[:, None] / (weights[:, None] + weights)).sum(axis=1)])


def test_srns_chooses_by_hardness_and_by_its_deviation_over_five_epochs():
    sampler, _ = make("srns", memory=6, variance_weight=8.0, warmup_epochs=14)
    models = [Snapshot(torch.randn(8, 3), torch.randn(12, 3)) for _ in range(8)]
    for epoch, model in enumerate(models):
        sampler.start_epoch(epoch)
        memory = sampler.remembered[GRAPH.users]
        chosen = sampler.choose(GRAPH.users, GRAPH.items, model)
    scores = torch.stack([(model.users @ model.items.T)[GRAPH.users] for model in models[-5:]])
    edge = torch.arange(len(GRAPH))[:, None]
    hardness = (scores[:, edge, memory] - scores[:, edge, GRAPH.items[:, None]]).sigmoid()
    merits = hardness[-1] + 8 * 7 / 14 * hardness.std(dim=0, correction=0)
    assert chosen.equal(memory.gather(1, merits.argmax(dim=1, keepdim=True)))
    assert not merits.argmax(dim=1).equal(hardness[-1].argmax(dim=1))


def test_the_curriculum_adds_one_hard_negative_an_epoch_from_its_window():
    graph = random_graph(30, 40, density=0.25)
    sampler, model = make("curriculum", graph, window=[0.1, 0.25], most_hard=3, pool=5000, negatives=1)
    ranked = PageRank(graph)(torch.arange(1))[0].masked_fill(dense_ratings(graph)[0] > 0, -1).argsort(descending=True)
    assert_fits(sampler.hard[0], np.isin(np.arange(40), ranked[4:10]))
    for epoch, width in enumerate([1, 2, 3, 4, 4]):
        sampler.start_epoch(epoch)
        drawn = draw(sampler, model, USER[:99])
        assert (drawn.shape[1], bool(np.isin(drawn[:, 1:], ranked[4:10]).all())) == (width, True)


@pytest.mark.parametrize("name", SAMPLERS)
@given(st.floats(0.2, 1), st.integers(0, 99), st.integers(1, 3))
def test_no_sampler_gives_a_training_item(name, density, seed, negatives):
    graph = random_graph(density=density, seed=seed)
    sampler, model = make(name, graph, negatives=negatives)
    model, users = Snapshot(model.users * 30, model.items), graph.users.repeat(20)
    for epoch in range(3):
        sampler.start_epoch(epoch)
        drawn = draw(sampler, model, users)
        assert drawn.shape[1] >= negatives
        assert not dense_ratings(graph)[users[:, None], drawn].any()


def objective_for(settings, split):
    return build_objective(settings, build_model(settings, split))


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_user_who_has_rated_everything_cannot_hang_training(name):
    train = [(0, 0, 5), (0, 1, 5), (0, 2, 1), (0, 3, 1), (1, 0, 5), (1, 1, 1), (1, 2, 5)]
    split = split_of(3, 4, [*train, (2, 1, 5)], [(2, 0, 5)], [(1, 3, 5)])
    for model in ("sigrec", "lightgcn"):
        trained = recsys.fit(model, Data(split, {}, {}), {"trainer.max_epochs": 3, "sampler": name})
        assert (trained.recommend("u001", split="test")["item"].to_list(), len(trained.recommend("u000"))) == (
            ["i003"],
            0,
        )
    with pytest.raises(InputError, match="no negative to draw"):
        objective_for(settings_for(sampler=name), split_of(1, 4, train[:4]))


def test_held_out_likes_are_ordinary_negatives_and_training_dislikes_are_none():
    split = split_of(1, 6, [(0, 0, 5), (0, 1, 1)], [(0, 2, 5)], [(0, 3, 5)])
    sampler = objective_for(settings_for(model="lightgcn"), split).sampler
    assert_fits(sampler.draw(USER, USER), [0, 0, 1, 1, 1, 1])


def test_positives_by_user_weigh_every_user_alike():
    train = [(user, item, 5) for user in range(300) for item in range(1 + 30 * (user % 2))]
    objective = objective_for(settings_for({"sampler.positives": "users"}, model="bprmf"), split_of(300, 40, train))
    places = {row[:2]: place for place, row in enumerate(train)}
    pairs = (
        zip(edges.users.tolist(), edges.items.tolist(), strict=True) for _ in range(30) for edges in objective.loader
    )
    drawn = torch.tensor([places[pair] for batch in pairs for pair in batch])
    assert_fits(drawn, [1 / (1 + 30 * (user % 2)) for user, *_ in train])
