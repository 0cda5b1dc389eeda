"""Each item's nearest items by shrunk cosine, found without forming the items × items matrix."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import scipy.sparse
import torch
from torch import Tensor

from recsys.evaluation.ranking import CHUNK_CELLS, NO_ITEM, tie_order, top_k

# A user with d items makes d² pairs. Past either of these sizes, a dense product is the cheaper way to count them.
HEAVY_SHARE, HEAVY_ITEMS = 1 / 6, 5_000


def nearest_items(ratings: scipy.sparse.csr_array, k: int, shrink: float) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Yields blocks of items, each with its neighbours and their ⟨r_i, r_j⟩ / (‖r_i‖ ‖r_j‖ + shrink), as `top_k` does.

    `ratings` is users × items. The result is exact, and an item whose inner product is 0 is no neighbour.
    """
    n_items = ratings.shape[1]
    is_heavy = np.diff(ratings.indptr) > min(HEAVY_SHARE * n_items, HEAVY_ITEMS)
    light, heavy = ratings[~is_heavy], torch.from_numpy(ratings[is_heavy].T.toarray(order="C"))
    by_item, norms = light.T.tocsr(), torch.from_numpy(np.sqrt(ratings.power(2).sum(axis=0)))
    ties, step = tie_order(n_items), max(1, CHUNK_CELLS // n_items)
    ranks = _ranks_among_equals(heavy.numpy(), norms.numpy(), ties.numpy())
    for first in range(0, n_items, step):
        block = slice(first, first + step)
        pairs = by_item[block] @ light
        # The item itself is no neighbour, and each negative pair may push one more item out of the list.
        negatives = np.diff(np.searchsorted((pairs.data < 0).nonzero()[0], pairs.indptr))
        is_candidate = ranks <= k + negatives.max()
        is_candidate[pairs.indices] = is_candidate[block] = True
        columns, places = torch.from_numpy(is_candidate.nonzero()[0]), is_candidate.cumsum(dtype=np.int32) - 1
        arrays = (pairs.data, places[pairs.indices], pairs.indptr)
        dots = torch.from_numpy(scipy.sparse.csr_array(arrays, shape=(pairs.shape[0], len(columns))).toarray())
        dots.addmm_(heavy[block], heavy[columns].T).diagonal(int(places[first])).zero_()
        cosines = dots.div_(torch.outer(norms[block], norms[columns]).add_(shrink + 1e-6))
        found, similarity = top_k(cosines.masked_fill_(cosines == 0, -torch.inf), k, ties[columns])
        yield block, torch.where(found == NO_ITEM, NO_ITEM, columns[found]), similarity


def _ranks_among_equals(heavy: np.ndarray, norms: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Each item's rank by norm, from the nearer end, among the items that the heavy users all rated as they did it.

    Through the heavy users alone, such items have one inner product with any item. So the shortest of them are its
    nearest, or the longest if that product is negative, and the rest need no score.
    """
    if not heavy.size:
        return np.full(len(norms), np.inf)
    items = pl.DataFrame({"ratings": heavy, "norm": norms, "tie": ties})
    ends = [pl.struct(sign * pl.col("norm"), "tie").rank("ordinal").over("ratings") for sign in (1, -1)]
    return np.where(heavy.any(axis=1), items.select(pl.min_horizontal(ends) - 1).to_series(), np.inf)
