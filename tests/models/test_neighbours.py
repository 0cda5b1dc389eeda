from unittest.mock import patch

import numpy as np
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from recsys.evaluation.ranking import NO_ITEM, tie_order
from recsys.models import neighbours


def found_lists(ratings, k, shrink):
    blocks = neighbours.nearest_items(scipy.sparse.csr_array(ratings), k, shrink)
    return [[item for item in row if item != NO_ITEM] for _, items, _ in blocks for row in items.tolist()]


def dense_lists(ratings, k, shrink):
    dots, ties = ratings.T @ ratings, tie_order(ratings.shape[1]).numpy()
    norms = np.sqrt(dots.diagonal())
    cosines = dots / (np.outer(norms, norms) + np.float32(shrink + 1e-6))
    np.fill_diagonal(cosines, 0)
    return [[item for item in np.lexsort((ties, -row)) if row[item]][:k] for row in cosines]


@given(
    seed=st.integers(0, 10_000),
    heavy=st.integers(0, 3),
    dislike=st.sampled_from([-1, -0.25, 0, 0.5, 1]),
    k=st.sampled_from([1, 3, 200]),
    step=st.sampled_from([1, 7, 200]),
)
def test_neighbours_equal_those_of_the_dense_matrix_with_heavy_users_ties_and_negative_pairs(
    seed, heavy, dislike, k, step
):
    random = np.random.default_rng(seed)
    present = random.random((heavy + 25, 120)) < np.array([0.9] * heavy + [0.04] * 25)[:, None]
    ratings = (present * np.where(random.random(present.shape) < 0.4, dislike, 1)).astype(np.float32)
    with patch.object(neighbours, "CHUNK_CELLS", 120 * step):
        assert found_lists(ratings, k, 2) == dense_lists(ratings, k, 2)


def test_a_user_of_every_item_does_not_make_every_pair_a_candidate():
    ratings = scipy.sparse.csr_array(np.ones((1, 20_000), np.float32))
    with patch.object(neighbours, "top_k", wraps=neighbours.top_k) as ranked:
        *_, (_, items, similarity) = neighbours.nearest_items(ratings, 5, 1)
    assert sum(call.args[0].numel() for call in ranked.call_args_list) < 20_000**2 / 50
    assert items[-1].tolist() == tie_order(20_000).argsort()[:5].tolist()
    np.testing.assert_allclose(similarity, 0.5, rtol=1e-5)
