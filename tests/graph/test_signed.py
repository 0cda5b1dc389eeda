import pytest
import torch

from recsys.errors import InputError
from recsys.graph.signed import training_graph
from recsys.training.build import build_model
from tests.helpers import batch_of, settings_for, split_of

TRAIN = [(0, 0, 5), (0, 1, 3), (0, 2, 1), (1, 0, 4), (1, 3, 5), (2, 1, 2)]
SPLIT = split_of(3, 5, TRAIN)


def pairs(graph, liked=True):
    return [
        (u, i)
        for u, i, sign in zip(graph.users.tolist(), graph.items.tolist(), graph.liked, strict=True)
        if sign == liked
    ]


@pytest.mark.parametrize(
    ("threshold", "likes"),
    [
        (None, [(0, 0), (1, 0), (1, 3)]),
        (3, [(0, 0), (0, 1), (1, 0), (1, 3)]),
        ("user_mean", [(0, 0), (0, 1), (1, 3), (2, 1)]),
    ],
)
def test_the_graphs_threshold(threshold, likes):
    graph = training_graph(SPLIT, settings_for({"graph.threshold": threshold}), signed=True)
    assert (pairs(graph), len(graph)) == (likes, 6)


def test_the_graphs_of_the_study():
    def of(name):
        return set(pairs(training_graph(SPLIT, settings_for({"graph.edges": name}), signed=False)))

    likes, dislikes = {(0, 0), (1, 0), (1, 3)}, {(0, 1), (0, 2), (2, 1)}
    assert (of("likes"), of("dislikes"), of("all")) == (likes, dislikes, likes | dislikes)
    noise = of("all_plus_noise") - of("all")
    assert (len(noise), len(of("all_plus_noise")), of("likes_plus_noise")) == (3, 9, likes | noise)


def test_flipping_a_rating_moves_its_edge_and_changes_the_signed_loss():
    losses = []
    for rating, in_likes in ((5, True), (1, False)):
        model = build_model(
            settings_for({"model.margin": 0.9, "model.sign_weight": 0.1}), split_of(3, 5, [(0, 0, rating), *TRAIN[1:]])
        )
        assert (model.likes.to_scipy()[0, 3] > 0, model.dislikes.to_scipy()[0, 3] > 0) == (in_likes, not in_likes)
        z = torch.tensor([[1.0, 0.0], [0.6, 0.8]])
        losses.append(float(model.loss_terms(batch_of(z, [[0, 1]], [bool(model.graph.liked[0])]))["sign"]))
    assert losses == pytest.approx([0.1 * 0.4, 0])


@pytest.mark.parametrize(
    ("train", "changes", "message"),
    [
        ([(0, 0, 5), (1, 1, 4)], {}, "sigrec learns from dislikes, and the training rows have none"),
        ([(0, 0, 5), (1, 1, 1)], {"graph.threshold": 3}, "needs a rating scale"),
        (TRAIN, {"graph.threshold": 6}, "graph.threshold leaves no likes"),
        (TRAIN, {"graph.edges": "all"}, "for unsigned models"),
    ],
)
def test_a_graph_that_has_no_meaning_is_refused(train, changes, message):
    with pytest.raises(InputError, match=message):
        build_model(settings_for(changes, model="sigrec"), split_of(3, 5, train))
