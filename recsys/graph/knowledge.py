"""A knowledge graph as numbers, and EditKG's generator: linking similar items and passing attributes between them."""

import numpy as np
import polars as pl
import scipy.sparse
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.kernels import sampled_dots
from recsys.graph.sparse import SparseMatrix

NO_LINK = -1
ITEMS_PER_BLOCK = 1024


class Triples(nn.Module):
    """Sorted rows of (head, relation, tail), with the matrices that gather from them and sum over them."""

    rows: Tensor
    priors: Tensor  # a logit for each, which is added to that of its gate

    def __init__(self, rows: Tensor, n_entities: int, n_relations: int, backend: str) -> None:
        super().__init__()
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("priors", torch.zeros(len(rows), device=rows.device), persistent=False)
        heads, relations, tails = rows.T
        ones = torch.ones(len(rows), device=rows.device)
        self.tails = SparseMatrix(heads, tails, ones, (n_entities, n_entities), backend)
        self.relations = SparseMatrix(heads, relations, ones, (n_entities, n_relations), backend)
        # Times [for heads ; for relations ; for tails], it gives each triple the sum of its three rows.
        columns = rows + rows.new_tensor([0, n_entities, n_entities + n_relations])
        places, shape = torch.arange(len(rows), device=rows.device), (len(rows), 2 * n_entities + n_relations)
        self.gather = SparseMatrix(places.repeat_interleave(3), columns.flatten(), ones.repeat(3), shape, backend)

    def __len__(self) -> int:
        return len(self.rows)


class Knowledge(nn.Module):
    """The items are the entities 0 to n_items − 1, and the other entities follow them."""

    def __init__(self, table: pl.DataFrame, n_items: int, backend: str) -> None:
        super().__init__()
        ends = pl.concat([table.select(name=end, item=f"{end}_item") for end in ("head", "tail")])
        others = ends.filter(pl.col("item").is_null())["name"].unique().sort()
        entities = ends["item"].fill_null(others.search_sorted(ends["name"]).cast(pl.Int32) + n_items).to_numpy()
        self.entity_names = pl.Series([None] * (n_items + len(others)), dtype=pl.String).scatter(entities, ends["name"])
        self.relation_names = table["relation"].unique().sort()
        relations = self.relation_names.search_sorted(table["relation"]).to_numpy()
        self.n_items, self.backend = n_items, backend
        self.n_entities, self.n_relations = len(self.entity_names), len(self.relation_names)
        self._table = pl.DataFrame(
            {"head": entities[: len(table)], "relation": relations, "tail": entities[len(table) :]}
        )
        self._table = self._table.cast(pl.Int64).unique()
        self.primary = self._triples(self._table)

    def _triples(self, table: pl.DataFrame) -> Triples:
        rows = torch.tensor(table.sort(pl.all()).to_numpy()).reshape(-1, 3)
        return Triples(rows, self.n_entities, self.n_relations, self.backend)

    def potential(self, links: Tensor) -> Triples:
        """Returns the attributes that an item lacks and its linked items have, and the triples that start from them."""
        items, places = (links != NO_LINK).nonzero().T.cpu()
        pairs = pl.DataFrame({"item": items.numpy(), "head": links.cpu()[items, places].numpy()})
        borrowed = pairs.join(self._table, on="head").select(pl.col("item").alias("head"), "relation", "tail")
        new = borrowed.join(self._table, on=["head", "relation", "tail"], how="anti")
        further = self._table.filter(pl.col("head").is_in(new["tail"].implode()) & (pl.col("head") >= self.n_items))
        return self._triples(pl.concat([new, further]).unique()).to(links.device)


def npmi(common: np.ndarray, first: np.ndarray, second: np.ndarray, n_users: int) -> np.ndarray:
    """ln(π_ij / π_i π_j) / −ln π_ij from counts of users, for items with one in common; 1 where all have both."""
    surprise = np.log(n_users / common)
    return np.where(surprise > 0, np.log(common * n_users / first / second) / np.maximum(surprise, 1e-30), 1.0)


def similar_items(
    ratings: scipy.sparse.csr_array,
    vectors: Tensor,
    neighbours: int,
    threshold: float,
    cosine_weight: float,
    min_common: int,
) -> Tensor:
    """For each item, its best few of those whose NPMI + weight · cosine passes the threshold."""
    n_users, n_items = ratings.shape
    degrees, vectors = ratings.sum(axis=0).astype(float), F.normalize(vectors.detach().cpu())
    # Fewer than `min_common` users cannot link a pair by themselves, so the heaviest are only counted on others' pairs.
    by_degree = np.argsort(-np.diff(ratings.indptr))
    heavy, light = ratings[by_degree[: min_common - 1]].toarray(), ratings[by_degree[min_common - 1 :]]
    by_item = light.T.tocsr()
    links = torch.full((n_items, neighbours), NO_LINK)
    for first in range(0, n_items, ITEMS_PER_BLOCK):
        block = by_item[first : first + ITEMS_PER_BLOCK] @ light
        block.sort_indices()
        pointers, columns = torch.from_numpy(block.indptr), torch.from_numpy(block.indices)
        cosines = sampled_dots(pointers, columns, vectors[first : first + ITEMS_PER_BLOCK], vectors).numpy()
        pairs = block.tocoo()
        items, others, common = pairs.row + first, pairs.col, pairs.data.astype(float)
        for user in heavy:
            common += user[items] * user[others]
        similarity = npmi(common, degrees[items], degrees[others], n_users) + cosine_weight * cosines
        passing = np.flatnonzero((similarity > threshold) & (common >= min_common) & (items != others))
        passing = passing[np.lexsort([-similarity[passing], items[passing]])]
        places = np.arange(len(passing)) - np.searchsorted(items[passing], items[passing])
        kept = places < neighbours
        links.numpy()[items[passing][kept], places[kept]] = others[passing][kept]
    return links
