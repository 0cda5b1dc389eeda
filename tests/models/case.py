"""A model beside its dense version."""

import torch
import torch.nn.functional as F

from recsys.training.build import build_loss, build_sampler
from recsys.training.components import construct, find_class
from recsys.training.loaders import EdgeBatch
from recsys.training.objective import Objective, total
from tests.helpers import (
    assert_same_with_gradients,
    dense_adjacency,
    random_graph,
    settings_for,
)

L2 = 0.03


class Case:
    """A model on a small graph, with one batch that leaves some nodes out."""

    def __init__(self, name, graph=None, **arguments):
        torch.manual_seed(0)
        changes = {f"model.{key}": value for key, value in {"dim": 8, **arguments}.items()}
        settings = settings_for({**changes, "optim.l2": L2}, model=name).changed({"sampler.negatives": 2})
        kind = find_class(settings, "model")
        self.graph = graph or random_graph(signed=kind.signed)
        self.model = model = construct(kind, "model", settings.model, graph=self.graph)
        model.prepare()
        for parameter in model.parameters():
            torch.nn.init.normal_(parameter, std=0.5)
        self.objective = Objective(model, build_sampler(settings, model), build_loss(settings, self.graph), settings)
        self.objective.start_epoch(0)
        self.table, self.adjacency = model.table.weight, dense_adjacency(self.graph)

    def draw(self):
        edges, objective = torch.tensor([5, 0, 1, 9, 5, 12]), self.objective
        users, items, liked = self.graph.users[edges], self.graph.items[edges], self.graph.liked[edges]
        negatives = objective.sampler.draw(users, items) if objective.loss.uses_sampler else None
        self.batch = batch = objective.batch(EdgeBatch(users, items, liked, self.graph.values[edges], negatives))
        named = batch.nodes[batch.rows]
        self.users, self.items, self.negatives = named[:, 0], named[:, 1], named[:, 2:]
        return self

    def scores(self, z):
        scores = z[self.users] @ z.T
        return scores.gather(1, self.items[:, None]), scores.gather(1, self.negatives)

    def bpr(self, z):
        positive, negative = self.scores(z)
        return -F.logsigmoid(positive - negative).mean()

    def l2(self, x=None, over_negatives=torch.mean):
        squares = (self.table if x is None else x).square().sum(dim=1)
        return (
            L2 * (squares[self.users] + squares[self.items] + over_negatives(squares[self.negatives], dim=1)).mean() / 2
        )

    def check(self, z, loss, tolerance=2e-5):
        parameters = list(self.model.parameters())
        assert_same_with_gradients(self.batch.z, z[self.batch.nodes], parameters, tolerance)
        assert_same_with_gradients(total(self.objective(self.batch)), loss, parameters, tolerance)

    def check_scorer(self, z):
        n_users = self.graph.n_users
        torch.testing.assert_close(
            self.model.eval().scorer()(torch.arange(n_users)), z[:n_users] @ z[n_users:].T, atol=1e-4, rtol=1e-4
        )
