"""The default recipe: the batch, the negatives, the falling rate, the sampled validation and the 16-bit product."""

from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.optim.optimizer import register_optimizer_step_pre_hook

import recsys
from recsys.evaluation.evaluator import Evaluator
from recsys.graph.adjacency import propagate
from recsys.runs.folder import hash_weights
from recsys.sampling.base import Sampler
from recsys.training.loaders import EdgeLoader
from recsys.training.loop import Training
from recsys.training.objective import total
from recsys.training.schedule import Schedule
from tests.helpers import (
    SMALL,
    assert_same_with_gradients,
    dense_adjacency,
    dense_ratings,
    normalised,
    random_graph,
    settings_for,
)
from tests.pretend_device import DEVICE, PretendDevice


@pytest.fixture(scope="module")
def data():
    return recsys.load_data("demo", SMALL)


@pytest.fixture(scope="module")
def optim():
    return settings_for().optim


def rates_under(optim, score_after, most=2000):
    """Each epoch's factor until the schedule is over, asked for as Lightning does: before the last validation."""
    schedule, rates = Schedule(optim), []
    upcoming = schedule.factor(0, most)
    while len(rates) < most and not schedule.is_over(len(rates)):
        rates.append(upcoming)
        upcoming = schedule.factor(len(rates), most)
        schedule.scores[len(rates)] = score_after(len(rates))
    assert [schedule.factor(epoch, most) for epoch in range(len(rates))] == rates  # as a refit asks
    return rates


def test_the_rate_falls_evenly_once_the_score_has_stood_still_for_a_third_of_the_run(optim):
    # After 29 epochs the last 9 have gained nothing; after 28 they had gained 1/19.
    assert rates_under(optim, lambda epochs: min(epochs, 20)) == pytest.approx(
        [1] * 29 + [n / 10 for n in range(10, 0, -1)]
    )


def test_a_pause_is_not_taken_for_the_end(optim):
    rates = rates_under(optim, lambda epochs: 1 if epochs < 9 else min(epochs, 30))
    assert rates[7:12] == [1, 0.75, 0.5, 1, 1] and len(rates) > 45


@pytest.mark.parametrize("pace", [3, 7, 16, 40])
def test_slower_learning_gets_more_epochs_in_proportion(optim, pace):
    def score(epochs):
        return 1 - 2 ** (-epochs / pace)

    epochs = len(rates_under(optim, score))
    assert score(epochs) > 0.99 and epochs < 11 * pace


def test_milestones_multiply_the_rate():
    schedule = Schedule(
        settings_for({"optim.schedule": "constant", "optim.milestones": [1, 3], "optim.gamma": 0.5}).optim
    )
    assert [schedule.factor(epoch, 9) for epoch in range(4)] == [1, 0.5, 0.5, 0.25]


def test_a_default_run_cools_ends_and_is_repeated_by_its_refit_and_by_a_resume(data):
    rates, settings = [], settings_for({**SMALL, "refit": True, "trainer.checkpoint_seconds": 0}, model="lightgcn")
    with register_optimizer_step_pre_hook(lambda one, *_: rates.append(one.param_groups[0]["lr"] / settings.optim.lr)):
        whole = Training(settings, data.split).run()
    epochs, best = whole.metrics["epochs"], whole.metrics["best_epoch"]
    by_epoch = rates[:: whole.metrics["steps_per_epoch"]]
    cooling = sum(rate < 1 for rate in by_epoch[:epochs]) + 1
    assert cooling >= 4 and by_epoch[epochs - cooling : epochs] == pytest.approx(
        [n / cooling for n in range(cooling, 0, -1)]
    )
    assert by_epoch[epochs:] == by_epoch[:best]
    validated = [record["epoch"] for record in whole.history if "valid/ndcg@20" in record]
    assert validated == [n for n in (1, 2, 3, 4, 6, 8, 10, *range(12, 48, 4)) if n < epochs] + [epochs]

    def cut(progress):
        if progress.epoch == epochs - 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        Training(settings, data.split, Path()).run(cut)
    resumed = Training(settings, data.split, Path()).run()
    assert (hash_weights(resumed.model.state_dict()), resumed.metrics["epochs"]) == (
        hash_weights(whole.model.state_dict()),
        epochs,
    )


def test_epochs_are_chosen_on_a_sample_and_reported_on_everybody(data):
    trained = recsys.fit("lightgcn", data, {"eval.sample": 20, "trainer.max_epochs": 4})
    sample, everybody = (
        Evaluator(data.split, "valid", trained.settings, torch.device("cpu"), most)(trained.scorer).metrics
        for most in (20, None)
    )
    assert (
        max(record["valid/ndcg@20"] for record in trained.outcome.history) == sample["ndcg@20"] != everybody["ndcg@20"]
    )
    assert trained.metrics["valid"] == everybody


@pytest.mark.parametrize(
    ("model", "changes", "negatives"),
    [
        ("lightgcn", {}, 4),
        ("lightgcn", {"loss": "signed_bpr", "sampler": "popularity"}, 4),
        ("lightgcn", {"loss": "bce"}, 1),
        ("lightgcn", {"loss": "softmax"}, 1),
        ("lightgcn", {"sampler": "dns"}, 1),
    ],
)
def test_there_are_several_negatives_only_where_the_loss_keeps_its_meaning(data, model, changes, negatives):
    assert recsys.module(model, data, changes).objective.sampler.negatives == negatives


def test_the_batch_grows_with_the_graph(data):
    small, large = (recsys.module("lightgcn", one).edge_loader for one in (data, recsys.load_data("demo")))
    assert len(small) == len(large) == 8 and large.batch_size > 9 * small.batch_size


def test_encoding_every_node_gives_the_gradient_of_encoding_the_named_ones(data, monkeypatch):
    module = recsys.module("sigrec", data, {"optim.batch_size": 20}, dropout=0.0)
    edges, losses, sizes = next(iter(module.edge_loader)), [], []
    for mentions in (0, 1000):
        monkeypatch.setattr("recsys.training.objective.MENTIONS_FOR_ALL", mentions)
        batch = module.objective.batch(edges)
        losses.append(total(module.objective(batch)))
        sizes.append(len(batch.nodes))
    assert sizes[0] == 270 > sizes[1]
    assert_same_with_gradients(*losses, list(module.model.parameters()))


def test_the_16_bit_product_is_close_in_training_and_not_used_for_scoring():
    graph, x, nodes = random_graph(), torch.randn(16, 8, requires_grad=True), torch.tensor([0, 3, 9])
    adjacency, dense = graph.adjacency(), normalised(dense_adjacency(graph))
    adjacency.trains_in_16_bits = True
    thinned = adjacency.without_edges(0.3)
    other = torch.from_numpy(thinned.to_scipy().toarray())
    expected = ((x + dense @ x + other @ dense @ x) / 3)[nodes]
    for ours, exact in ((propagate([adjacency, thinned], x, nodes), expected), (adjacency @ x, dense @ x)):
        assert_same_with_gradients(ours, exact, [x], tolerance=0.02)
        assert not torch.allclose(ours, exact, atol=1e-5)
    with torch.no_grad():
        torch.testing.assert_close(propagate([adjacency, thinned], x, nodes), expected)


@pytest.mark.parametrize("model", ["bprmf", "neumf", "ngcf", "lightgcn", "siren", "sigrec", "lsgrec", "pone_gnn"])
@pytest.mark.parametrize("many_pairs", [1, 10**9])
def test_a_step_never_waits_for_the_device(data, model, many_pairs, monkeypatch):
    monkeypatch.setattr("recsys.losses.batch.MANY_PAIRS", many_pairs)
    module = recsys.module(model, data, {"optim.batch_size": "all"})
    with PretendDevice() as device:
        objective = module.to(DEVICE).objective
        for _ in range(2):  # the first may fill caches
            waits = device.waits
            total(objective.terms(next(iter(objective.loader)), slice(None))).backward()
        assert device.waits == waits


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param(True, marks=pytest.mark.slow)])
def test_a_compiled_encoder_learns_the_same(data, backend):
    brief = {"trainer.max_epochs": 2, "optim.batch_size": "all", "model.message_dropout": 0, "model.layers": 1}
    plain, compiled = (recsys.fit("ngcf", data, brief | {"trainer.compile": x}) for x in (False, backend))
    torch.testing.assert_close(compiled.model.state_dict(), plain.model.state_dict(), atol=1e-3, rtol=0)


def test_a_level_score_ends_a_run_only_after_its_least_epochs():
    lengths = [len(rates_under(settings_for({"optim.least_epochs": n}).optim, lambda _: 0.5)) for n in (0, 30)]
    assert lengths[0] < 30 and lengths[1] == 40


@given(st.integers(0, 99), st.floats(0.2, 0.7))
def test_a_large_graphs_batches_are_shuffled_shares_with_their_own_negatives(seed, density):
    graph = random_graph(20, 30, density, seed)
    torch.manual_seed(seed)
    with patch("recsys.training.loaders.MANY_EDGES", 0):
        loader = EdgeLoader(graph, "auto", sampler=Sampler(graph, 3))
    first, second = ([(batch.users * 30 + batch.items).tolist() for batch in loader] for _ in range(2))
    assert sorted(key for batch in first for key in batch) == (graph.users * 30 + graph.items).tolist()
    assert all(batch != sorted(batch) for batch in first) and len(first) == len(loader) == 8
    assert set(first[0]) != set(second[0])
    likes, seen = dense_ratings(graph, "likes").bool(), dense_ratings(graph)
    for users, items, liked, _, negatives in loader:
        assert likes[users, items].equal(liked) and not seen[users[:, None], negatives].any()


@pytest.mark.parametrize("sampler", ["uniform", "irgan"])
def test_shared_weights_move_at_their_share_of_the_rate(data, sampler):
    rules = {"optim.lr": 0.02, "optim.shared_factor": 0.25, "trainer.max_epochs": 1, "trainer.limit_train_batches": 1}
    before = recsys.module("ngcf", data).model.state_dict()
    after = recsys.fit("ngcf", data, rules, sampler=sampler).model.state_dict()
    moves = {name: float((after[name] - before[name]).abs().max()) for name in ("table.weight", "sums.0.weight")}
    assert moves == pytest.approx({"table.weight": 0.02, "sums.0.weight": 0.005}, rel=1e-3)  # Adam's first step
