import importlib.util
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from recsys.errors import InputError
from recsys.graph.adjacency import propagate
from recsys.graph.dense import dropout, tanh, unit_rows
from recsys.graph.kernels import require_backend
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SparseMatrix
from recsys.graph.walks import PageRank, important_neighbours
from tests.helpers import assert_same_with_gradients, dense_adjacency, edges, layer_mean, normalised, random_graph

HAS_TORCH_SPARSE = importlib.util.find_spec("torch_sparse") is not None
BACKENDS = [
    "auto",
    "csr",
    pytest.param("torch_sparse", marks=pytest.mark.skipif(not HAS_TORCH_SPARSE, reason="not installed")),
]


def dense(matrix):
    return torch.from_numpy(matrix.to_scipy().toarray())


@pytest.mark.parametrize("backend", BACKENDS)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 5), st.integers(0, 99))
def test_each_operation_and_its_gradients_equal_the_dense_ones(backend, height, width, dim, seed):
    torch.manual_seed(seed)
    pattern = torch.rand(height, width) < 0.4
    pattern[0, 0] = True
    rows, columns = pattern.nonzero().T
    values, x, left = (torch.randn(shape, requires_grad=True) for shape in (len(rows), (width, dim), (height, dim)))
    matrix = SparseMatrix(rows, columns, values.detach(), (height, width), backend)
    full = torch.zeros(height, width).index_put((rows, columns), values)
    assert_same_with_gradients(matrix @ x, full.detach() @ x, [x])
    assert_same_with_gradients(matrix.weighted(values, x), full @ x, [values, x])
    assert_same_with_gradients(matrix.dots(left, x), (left @ x.T)[rows, columns], [left, x])
    assert_same_with_gradients(matrix.row_sums(values), full.sum(dim=1), [values])


@pytest.mark.parametrize("backend", BACKENDS)
@given(
    st.integers(0, 4),
    st.sets(st.integers(0, 15), min_size=1) | st.just(set(range(16))),
    st.sampled_from(["all", "likes", "dislikes"]),
)
def test_propagation_equals_the_mean_of_matrix_powers(backend, layers, nodes, sign):
    graph, nodes, x = random_graph(), torch.tensor(sorted(nodes)), torch.randn(16, 3, requires_grad=True)
    graph.backend = backend
    expected = layer_mean(dense_adjacency(graph, sign), x, layers)[nodes]
    assert_same_with_gradients(graph.adjacency(sign).propagate(x, layers, nodes), expected, [x])


def test_propagation_with_a_different_and_asymmetric_matrix_in_each_layer():
    adjacency, x = random_graph().adjacency(), torch.randn(16, 3, requires_grad=True)
    first, second = adjacency.with_loops_by_row(), adjacency.without_edges(0.5)
    expected = (x + dense(first) @ x + dense(second) @ dense(first) @ x) / 3
    assert_same_with_gradients(propagate([first, second], x, torch.arange(16)), expected, [x])


def test_thinned_graphs_are_symmetric_and_normalised_anew():
    graph = random_graph(30, 40)
    fewer_edges, fewer_nodes = (
        dense(view) for view in (graph.adjacency().without_edges(0.3), graph.adjacency().without_nodes(0.5))
    )
    assert (fewer_edges > 0).sum() == 2 * int(0.7 * len(graph))
    assert 15 <= (fewer_nodes[:30].sum(dim=1) == 0).sum() <= 17
    for view in (fewer_edges, fewer_nodes):
        assert (dense_adjacency(graph)[view > 0] == 1).all()
        torch.testing.assert_close(view, normalised((view > 0).float()))
        torch.testing.assert_close(view, view.T)


def test_a_graph_with_a_million_ids_costs_only_its_edges_and_nodes():
    random = np.random.default_rng(0)
    few = edges(
        *{
            (u, i, 1)
            for u, i in zip(random.integers(10**6, size=10**4), random.integers(300_000, size=10**4), strict=True)
        }
    )
    tracemalloc.start()
    adjacency = SignedGraph(few, 10**6, 300_000).adjacency()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(adjacency.values), peak < 100e6) == (2 * len(few), True)


@pytest.mark.skipif(HAS_TORCH_SPARSE, reason="it is installed")
def test_a_missing_backend_says_where_to_get_it():
    with pytest.raises(InputError, match=r"environment\.yml"):
        require_backend("torch_sparse")


@pytest.mark.parametrize("rate", [0.3, 0.25, 0.5])
def test_dropout_drops_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(2001, 333), rate, True)
    assert float((dropped == 0).float().mean()) == pytest.approx(rate, abs=0.002)
    assert float(dropped.max()) == pytest.approx(1 / (1 - rate), rel=1e-4)
    assert not torch.equal(dropped, dropout(torch.ones(2001, 333), rate, True))
    assert dropout(torch.ones(5), rate, False).tolist() == [1] * 5


def test_quick_dense_operations_are_torchs_own():
    torch.manual_seed(0)
    x = (3 * torch.randn(50, 7)).requires_grad_()
    assert_same_with_gradients(tanh(x), x.tanh(), [x])
    assert_same_with_gradients(unit_rows(x), torch.nn.functional.normalize(x), [x])
    assert unit_rows(torch.zeros(1, 2)).tolist() == [[0, 0]]


def test_walks_visit_nodes_as_the_transition_matrix_says():
    torch.manual_seed(0)
    graph = random_graph()
    step = torch.nn.functional.normalize(dense_adjacency(graph), p=1)
    visits = (step + step @ step).fill_diagonal_(0)
    found = dense(important_neighbours(graph.adjacency(), neighbours=16, walks=20_000, hops=2))
    torch.testing.assert_close(found, torch.nn.functional.normalize(visits, p=1), atol=0.01, rtol=0)
    page_rank = sum(torch.linalg.matrix_power(step, hops) / 2 ** (hops - 1) for hops in (1, 3, 5))
    torch.testing.assert_close(PageRank(graph)(torch.arange(7)), page_rank[:7, 7:])
