"""Each model's embeddings, whole loss and gradients, against a dense version written from its equations."""

import math
from itertools import pairwise

import pytest
import torch
import torch.nn.functional as F

from recsys.api import Data, fit
from recsys.data.prepare import prepare
from recsys.graph.dense import dropout
from tests.helpers import (
    SMALL,
    dense_adjacency,
    layer_mean,
    normalised,
    settings_for,
)
from tests.models.case import Case


def test_bprmf():
    case = Case("bprmf").draw()
    case.check(case.table, case.bpr(case.table) + case.l2())


def test_lightgcn():
    case = Case("lightgcn").draw()
    z = layer_mean(case.adjacency, case.table, 3)
    case.check(z, case.bpr(z) + case.l2())
    case.check_scorer(z)


def test_neumf(monkeypatch):
    monkeypatch.setattr("recsys.models.neumf.CHUNK_CELLS", 100)
    case = Case("neumf").draw()
    model, (product, mlp) = case.model, case.table.split(8, dim=1)
    h = torch.cat([mlp[:, None].expand(16, 16, 8), mlp.expand(16, 16, 8)], dim=2)
    h = F.linear(h, torch.cat([model.from_user.weight, model.from_item.weight], dim=1), model.from_user.bias).relu()
    for layer in model.tower:
        h = layer(h).relu()
    joined = torch.cat([product[:, None] * product, h], dim=2)
    logits = joined @ torch.cat([model.product_weights, model.output.weight[0]]) + model.output.bias
    pairs = logits[case.users].gather(1, torch.cat([case.items[:, None], case.negatives], dim=1))
    case.check(case.table, F.binary_cross_entropy_with_logits(pairs, torch.eye(3)[[0] * 6]) + case.l2())
    with torch.no_grad():
        torch.testing.assert_close(model.scorer()(torch.arange(7)), logits[:7, 7:])


def test_ngcf_with_both_dropouts(monkeypatch):
    masks = []

    def recorded(x, rate, training):
        masks.append(dropout(torch.ones_like(x), rate, training))
        return x * masks[-1]

    monkeypatch.setattr("recsys.models.ngcf.dropout", recorded)
    case = Case("ngcf", layers=2, node_dropout=0.2, message_dropout=0.3).draw()
    neighbours = F.normalize(case.adjacency + torch.eye(16), p=1)
    neighbours[case.model.neighbours.rows, case.model.neighbours.columns] *= masks[0]
    x, blocks = case.table, [case.table]
    layer_masks = masks[1], torch.ones(16, 8).index_copy(0, case.batch.nodes, masks[2])
    for of_sum, of_product, mask in zip(case.model.sums, case.model.products, layer_masks, strict=True):
        message = neighbours @ x
        x = (F.leaky_relu(of_sum(message), 0.2) + F.leaky_relu(of_product(message * x), 0.2)) * mask
        blocks.append(F.normalize(x))
    z = torch.cat(blocks, dim=1)
    assert all((mask == 0).any() for mask in masks)
    case.check(z, case.bpr(z) + case.l2())


def distance_covariance(first, second):
    def centred(x):
        distances = ((x[:, None] - x).square().sum(dim=2) + 1e-8).sqrt()
        return distances - distances.mean(dim=0) - distances.mean(dim=1, keepdim=True) + distances.mean()

    return ((centred(first) * centred(second)).mean().clamp(min=0) + 1e-8).sqrt()


def test_dgcf():
    case = Case("dgcf", layers=2, correlation_weight=0.5).draw()
    logits, outputs = torch.ones(4, 16, 16), [case.table]
    for _layer in range(2):
        slices = outputs[-1].split(2, dim=1)
        for _iteration in range(2):
            weights = logits.softmax(dim=0) * case.adjacency
            ys = [normalised(weight) @ x for weight, x in zip(weights, slices, strict=True)]
            logits = logits + torch.stack(
                [F.normalize(y) @ F.normalize(x).tanh().T for y, x in zip(ys, slices, strict=True)]
            )
        outputs.append(torch.cat(ys, dim=1))
    z = sum(outputs) / 3
    sample = z[torch.cat([case.users, case.items]).unique()].split(2, dim=1)
    correlation = sum(
        distance_covariance(a, b) / ((distance_covariance(a, a) * distance_covariance(b, b)).sqrt() + 1e-10)
        for a, b in pairwise(sample)
    )
    case.check(z, case.bpr(z) + case.l2() + 0.5 * correlation / 10, tolerance=2e-4)


@pytest.mark.parametrize("augmentation", ["edge_drop", "node_drop", "random_walk"])
def test_sgl(augmentation):
    case = Case("sgl", layers=2, augmentation=augmentation, drop_rate=0.3, contrast_weight=0.4, temperature=0.3).draw()
    graphs = [[torch.from_numpy(hop.to_scipy().toarray()) for hop in view] for view in case.model.views]
    first, second = (F.normalize(case.table + a @ case.table + b @ a @ case.table) for a, b in graphs)
    logits = first @ second.T / 0.3
    contrast = F.cross_entropy(logits[case.users, :7], case.users) + F.cross_entropy(
        logits[case.items, 7:], case.items - 7
    )
    z = layer_mean(case.adjacency, case.table, 2)
    case.check(z, case.bpr(z) + case.l2() + 0.4 * contrast)
    assert not graphs[0][0].equal(graphs[1][0])
    assert graphs[0][0].equal(graphs[0][1]) == (augmentation != "random_walk")
    case.model.start_epoch(1)
    assert (case.model.views[0][0].to_scipy().toarray() != graphs[0][0].numpy()).any()


@pytest.mark.parametrize(("l2_negatives", "counted"), [(None, 2), (40, 40)])
def test_siren(l2_negatives, counted):
    case = Case("siren", dropout=0.0, l2_negatives=l2_negatives).draw()
    model = case.model
    both = torch.stack(
        [
            layer_mean(dense_adjacency(case.graph, "likes"), case.table, 4),
            model.second(model.first(model.negative_table.weight).relu()).relu(),
        ]
    )
    z = (model.query(model.attention(both).tanh()).softmax(dim=0) * both).sum(dim=0)
    positive, negative = case.scores(z)
    ranking = -F.logsigmoid(torch.where(case.batch.liked, 1, 2)[:, None] * positive - negative).mean()
    case.check(z, ranking + case.l2(z, lambda squares, dim: counted * squares.mean(dim)))
    case.check_scorer(z)


def test_pinsage():
    case = Case("pinsage", neighbours=3).draw()
    model, h = case.model, case.table
    importance = torch.from_numpy(model.importance.to_scipy().toarray())
    assert ((importance > 0).sum(dim=1) <= 3).all()
    for message, update in zip(model.messages, model.updates, strict=True):
        h = F.normalize(update(torch.cat([h, importance @ message(h).relu()], dim=1)).relu())
    z = model.output(h)
    positive, negative = case.scores(z)
    shared = z[case.users] @ z[case.batch.nodes[case.batch.shared_rows]].T
    case.check(z, (torch.cat([negative, shared], dim=1) - positive + case.objective.loss.gap).relu().mean() + case.l2())


def test_xsimgcl(monkeypatch):
    monkeypatch.setattr(
        "recsys.models.xsimgcl.random_bits", lambda x: torch.arange(8).mul(4096).expand(len(x), 8) - 2**15
    )
    case = Case("xsimgcl", layers=2, noise=0.2, contrast_weight=0.3, temperature=0.2).draw()
    noise, layers = F.normalize(torch.arange(8) * 4096 + 0.5, dim=0), [case.table]
    for _ in range(2):
        x = normalised(case.adjacency) @ layers[-1]
        layers.append(x + 0.2 * x.sign() * noise)
    z, contrast = (layers[1] + layers[2]) / 2, 0
    for nodes in (case.users.unique(), case.items.unique()):
        contrast = contrast + F.cross_entropy(
            F.normalize(z[nodes]) @ F.normalize(layers[1][nodes]).T / 0.2, torch.arange(len(nodes))
        )
    case.check(z, case.bpr(z) + case.l2() + 0.3 * contrast)


def test_sigformer():
    case = Case("sigformer", layers=2, hops=2, eigenvectors=4)
    model = case.model.eval()  # whose walks can be had again
    case.draw()
    signs = dense_adjacency(case.graph, "likes") - dense_adjacency(case.graph, "dislikes")
    outputs = [case.table]
    for layer in range(2):
        pairs, kinds = model.walk(layer)
        rows, columns = pairs.rows.long(), pairs.columns.long()
        for a, b, kind in zip(rows, columns, kinds.tolist(), strict=True):  # each pair is the end of such a walk
            first, *rest = (1 if bit == "1" else -1 for bit in bin(kind + 2)[3:])
            assert a != b and ((signs[a] == first) & (signs[:, b] == rest[0])).any() if rest else signs[a, b] == first
        y, x = F.layer_norm(outputs[-1], (8,)), []
        affinity = y @ y.T / math.sqrt(8) + model.spectral_weights[layer].exp() * model.spectrum @ model.spectrum.T
        for node in range(16):
            reached = columns[rows == node]
            terms = [
                logits.exp().clamp(max=5)
                for logits in (affinity[node, reached], model.path_weights[layer][kinds[rows == node]])
            ]
            x.append(sum(term / term.sum() for term in terms) / 2 @ y[reached])
        outputs.append(torch.stack(x))
    z = sum(outputs) / 3
    case.check(z, case.bpr(z) + case.l2() + 0.005 * model.spectral_weights.square().sum(), tolerance=1e-4)


def embeddings_after_training(name, **arguments):
    data = Data(prepare(settings_for(SMALL)), {}, {})
    return fit(name, data, {"trainer.max_epochs": 3, "optim.l2": 0.001, "optim.lr": 0.01}, **arguments).model()


def test_lightgcn_with_no_layers_is_bprmf():
    torch.testing.assert_close(embeddings_after_training("lightgcn", layers=0), embeddings_after_training("bprmf"))


def test_sgl_with_no_contrast_is_lightgcn():
    assert embeddings_after_training("sgl", contrast_weight=0.0, layers=3).equal(
        embeddings_after_training("lightgcn", layers=3, init_std=0.1)
    )


@pytest.mark.parametrize("arguments", [{"factors": 1, "layers": 3}, {"iterations": 1, "layers": 1}])
def test_dgcf_with_one_factor_or_one_round_is_lightgcn(arguments):
    case = Case("dgcf", correlation_weight=0.0, **arguments).draw()
    z = layer_mean(case.adjacency, case.table, arguments["layers"])
    case.check(z, case.bpr(z) + case.l2())
