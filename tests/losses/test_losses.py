import math
from dataclasses import replace
from unittest.mock import patch

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from recsys.graph.signed import SignedGraph
from recsys.losses import softmax
from recsys.losses.mmd import maximum_mean_discrepancy
from recsys.losses.pairwise import BPR, BinaryCrossEntropy, MaxMargin, SignedBPR
from recsys.losses.sign_cosine import sign_cosine
from recsys.losses.softmax import FullSoftmax, SampledSoftmax
from recsys.losses.whole_data import WholeData
from recsys.training.gradient_match import without_conflict
from tests.helpers import assert_same_with_gradients, batch_of, dense_ratings, edges, random_graph

ROWS = torch.tensor([[0, 3, 4, 5], [1, 4, 5, 5], [0, 6, 7, 4], [2, 3, 7, 6]])
LIKED = [True, False, True, False]
ITEMS = [3, 4, 5, 6, 7]
SIGN = torch.tensor(LIKED)[:, None]

# Each textbook form takes s_ui (B × 1), the edge's own negatives (B × K) and every item's score (B × items).
TEXTBOOK = [
    (BPR(), lambda p, n, _: -F.logsigmoid(p - n).mean()),
    (SignedBPR(2, 1), lambda p, n, _: -F.logsigmoid(torch.where(SIGN, p, 2 * p) - n).mean()),
    (SignedBPR(1, -0.2), lambda p, n, _: -F.logsigmoid(torch.where(SIGN, p - n, -0.2 * (p - n))).mean()),
    (
        BinaryCrossEntropy(),
        lambda p, n, _: F.binary_cross_entropy_with_logits(torch.cat([p, n], 1), torch.eye(3)[[0] * 4]),
    ),
    (MaxMargin(0.5, 5), lambda p, n, a: (torch.cat([n, a], 1) - p + 0.5).clamp(min=0).mean()),
    (
        SampledSoftmax(0.2, False, 5),
        lambda p, n, a: F.cross_entropy(torch.cat([p, n, a], 1) / 0.2, torch.zeros(4).long()),
    ),
    (FullSoftmax(0.85), lambda p, n, a: F.cross_entropy(a, ROWS[:, 1] - 3, label_smoothing=0.85)),
]


@pytest.mark.parametrize(("loss", "textbook"), TEXTBOOK)
def test_a_loss_equals_its_textbook_form_and_is_a_mean(loss, textbook):
    torch.manual_seed(0)
    z = torch.randn(8, 5, requires_grad=True)
    scores, shared = z[ROWS[:, 0]] @ z.T, ITEMS if loss.shared_negatives else ()
    expected = textbook(scores.gather(1, ROWS[:, 1:2]), scores.gather(1, ROWS[:, 2:]), scores[:, ITEMS])
    assert_same_with_gradients(loss(batch_of(z, ROWS, LIKED, shared)), expected, [z])
    torch.testing.assert_close(loss(batch_of(z, ROWS.repeat(3, 1), LIKED * 3, shared)), expected)


@pytest.mark.parametrize("size", [1, 4, 1000])
def test_equal_scores_give_ln_2_at_any_batch_size(size):
    assert float(BPR()(batch_of(torch.ones(8, 2), ROWS[:1].repeat(size, 1)))) == pytest.approx(math.log(2))


def test_l2_counts_repeats_and_spares_rows_outside_the_batch():
    x = torch.randn(9, 3, requires_grad=True)
    squares = x.square().sum(dim=1)
    for summed, negatives in ((False, squares[ROWS[:, 2:]].mean(dim=1)), (True, squares[ROWS[:, 2:]].sum(dim=1))):
        ours = batch_of(x, ROWS).half_mean_square(x, ROWS.shape[1] - 2 if summed else 1)
        assert_same_with_gradients(ours, (squares[ROWS[:, 0]] + squares[ROWS[:, 1]] + negatives).mean() / 2, [x])
    assert torch.autograd.grad(ours, x)[0][8].tolist() == [0, 0, 0]


def test_sign_cosine_by_hand_and_as_torchs_own_where_omega_is_one():
    loss, active = sign_cosine(torch.tensor([0.6, 0.8, 0]), torch.tensor([True, False, False]), margin=0.5, omega=2)
    assert (float(loss), float(active)) == pytest.approx(((0.4 + 2 * 0.3) / 3, 0.5))
    users, items = (torch.randn(50, 3, requires_grad=True) for _ in range(2))
    liked = torch.rand(50) < 0.5
    expected = F.cosine_embedding_loss(users, items, liked * 2 - 1, margin=0.2)
    cosines = batch_of(torch.cat([users, items]), torch.arange(100).view(2, 50).T).positive_cosines
    assert_same_with_gradients(sign_cosine(cosines, liked, 0.2, 1)[0], expected, [users, items])


@pytest.mark.parametrize("many_pairs", [1, 10**9])
@given(st.integers(0, 1000), st.integers(0, 6))
def test_scores_are_the_same_with_and_without_gathering(many_pairs, seed, n_negatives):
    torch.manual_seed(seed)
    z, rows = torch.randn(9, 4, requires_grad=True), torch.randint(4, 9, (7, 2 + n_negatives))  # with repeats
    rows[:, 0] = torch.randint(4, (7,))  # users come before items
    with patch("recsys.losses.batch.MANY_PAIRS", many_pairs):
        batch = replace(batch_of(z, rows), score=None)
        ours = [batch.positive_scores, batch.negative_scores, batch.users, batch.items, batch.negatives.flatten(1)]
    expected = [(z @ z.T)[rows[:, :1], rows[:, 1:]], z[rows].flatten(1)]
    assert_same_with_gradients(torch.cat(ours, dim=1), torch.cat(expected, dim=1), [z])


@pytest.mark.parametrize(
    "loss",
    [BPR(), SignedBPR(2, -1), BinaryCrossEntropy(), MaxMargin(1, 0), SampledSoftmax(0.5, False, 0), FullSoftmax(0.3)],
    ids=lambda loss: type(loss).__name__,
)
def test_an_edges_weight_counts_as_so_many_copies_of_it(loss):
    z = torch.randn(8, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    rows, liked = torch.tensor([[0, 3, 4, 5], [1, 4, 6, 7], [0, 5, 3, 3]]), [True, False, False]
    shared = range(3, 8) if loss.shared_negatives else ()
    weighted = replace(batch_of(z, rows, liked, shared), weights=torch.tensor([2.0, 1, 0]))
    assert_same_with_gradients(loss(weighted), loss(batch_of(z, rows[[0, 0, 1]], [True, True, False], shared)), [z])


def test_log_sum_exp_in_chunks_and_with_huge_logits(monkeypatch):
    monkeypatch.setattr(softmax, "CHUNK_CELLS", 1)
    torch.manual_seed(0)
    queries, keys, weights = (
        torch.randn(600, 4, requires_grad=True),
        torch.randn(9, 4, requires_grad=True),
        torch.rand(600) / 4,
    )
    for scale in (1, 100):
        expected = (scale * queries @ keys.T).logsumexp(dim=1) @ weights
        assert_same_with_gradients(
            softmax.summed_log_sum_exp(scale * queries, keys, weights),
            expected,
            [queries, keys],
            1e-2 if scale > 1 else 1e-4,
        )


@given(st.floats(0.01, 2), st.sampled_from([0, 0.5, 1]), st.integers(0, 20))
def test_the_gram_form_equals_the_sum_over_all_pairs(weight, power, seed):
    torch.manual_seed(seed)
    graph, z = random_graph(seed=seed), torch.randn(16, 4, requires_grad=True)
    observed, scores = dense_ratings(graph), z[:7] @ z[7:].T
    popularity = observed.sum(dim=0) ** power
    weights = torch.where(observed > 0, 1, weight * 9 * popularity / popularity.sum())
    ours = WholeData(graph, weight, power)(batch_of(z, torch.stack([graph.users, graph.items + 7], dim=1)))
    assert_same_with_gradients(ours, (weights * (observed - scores).square()).sum() / len(graph), [z], 1e-4)


def test_mmd_equals_its_double_sum():
    first, second = torch.rand(6), torch.rand(6, requires_grad=True)
    pool = torch.cat([first, second]).detach()
    beta = (pool[:, None] - pool).square().sum() / (12 * 11)

    def kernel(x, y):
        return sum(torch.exp(-((x[:, None] - y) ** 2) / (2.0**level * beta)) for level in range(-2, 3)).mean()

    expected = kernel(first, first) + kernel(second, second) - 2 * kernel(first, second)
    assert_same_with_gradients(maximum_mean_discrepancy(first, second), expected, [second], 1e-4)


@given(st.integers(0, 999))
def test_the_projected_gradient_never_opposes_the_main_one(seed):
    side, main = torch.randn(2, 5, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    projected = without_conflict(side, main)
    assert float(projected @ main) == pytest.approx(max(0, float(side @ main)), abs=1e-12)
    assert torch.linalg.matrix_rank(torch.stack([projected - side, main]), atol=1e-9) == 1
    assert without_conflict(side, torch.zeros_like(main)).equal(side)


@pytest.mark.parametrize(("disliked", "direction"), [([0, 0, 0, 1, 1], 1), ([2, 2, 2, 3, 3], -0.2), ([2], 1)])
def test_dislikes_are_pushed_down_only_where_they_are_the_majority_and_of_other_items(disliked, direction):
    rows = [(0, 0, 1), (1, 0, 1), (2, 1, 1), *((3 + at, item, 0) for at, item in enumerate(disliked))]
    assert SignedBPR(1, "auto", SignedGraph(edges(*rows), 9, 4)).dislike_direction == direction
