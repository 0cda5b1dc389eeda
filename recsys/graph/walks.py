"""Random walks on the user–item graph."""

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn

from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SparseMatrix

WALKERS_PER_CHUNK = 1 << 20


def next_entries(graph: SparseMatrix, nodes: Tensor, draws: Tensor) -> Tensor:
    """For each node, which must have an edge, the entry of its row that a number in [0, 1) picks."""
    starts, degrees = graph.pointers.index_select(0, nodes), graph.pointers.diff().index_select(0, nodes)
    return starts + torch.minimum((draws * degrees).int(), degrees - 1)


def important_neighbours(graph: SparseMatrix, neighbours: int, walks: int, hops: int) -> SparseMatrix:
    """For each node, the others that its walks visit most, weighted by their visits, which sum to 1."""
    size = graph.shape[0]
    neighbours = min(neighbours, walks * hops)
    columns, visits = torch.zeros(size, neighbours, dtype=torch.int32), torch.zeros(size, neighbours)
    for starts in graph.pointers.diff().nonzero()[:, 0].split(max(1, WALKERS_PER_CHUNK // (walks * hops))):
        nodes, trail = starts.repeat_interleave(walks), []
        for _ in range(hops):
            nodes = graph.columns.index_select(0, next_entries(graph, nodes, torch.rand(len(nodes))))
            trail.append(nodes.view(len(starts), walks))
        visited = torch.cat(trail, dim=1).sort(dim=1).values
        counts = torch.searchsorted(visited, visited, right=True) - torch.searchsorted(visited, visited)
        is_repeat = nn.functional.pad(visited[:, 1:] == visited[:, :-1], (1, 0))
        counts = counts.masked_fill(is_repeat | (visited == starts[:, None]), 0)
        best = (counts + torch.rand(counts.shape) / 2).topk(neighbours, dim=1).indices  # ties at random, not by id
        columns[starts], visits[starts] = visited.gather(1, best), counts.gather(1, best).to(visits.dtype)
    weights = nn.functional.normalize(visits, p=1)
    rows = torch.arange(size).repeat_interleave(neighbours)
    return SparseMatrix(rows, columns.flatten(), weights.flatten(), graph.shape, graph.backend).stored()


class PageRank(nn.Module):
    """Users' personalised PageRank of the items, with restart ½, over walks of up to five hops."""

    def __init__(self, graph: SignedGraph) -> None:
        super().__init__()
        ratings = graph.ratings()
        self.to_items, self.to_users = (graph.matrix(_by_column(side)) for side in (ratings.T, ratings))

    def forward(self, users: Tensor) -> Tensor:
        start = self.to_items.values.new_zeros(self.to_items.shape[1], len(users))
        start[users, torch.arange(len(users), device=users.device)] = 1
        total = first = self.to_items @ start
        for _ in range(2):
            total = first + (self.to_items @ (self.to_users @ total)) / 4
        return total.T.contiguous()


def _by_column(matrix: scipy.sparse.sparray) -> scipy.sparse.sparray:
    return matrix @ scipy.sparse.diags_array(1 / np.maximum(matrix.sum(axis=0), 1))


def signed_paths(graph: SparseMatrix, liked: Tensor, draws: Tensor) -> tuple[SparseMatrix, Tensor]:
    """One walk from every directed edge, of 1 + len(draws) hops; `liked` has the sign of each entry.

    Each node reached without a revisit pairs up with the start. Returns the pairs, and a number for each one's signs.
    """
    entries = torch.arange(len(liked), device=liked.device)
    trail, kinds, fresh = [graph.rows], [torch.ones_like(graph.rows)], [torch.ones_like(liked)]
    for hop in range(len(draws) + 1):
        if hop:
            entries = next_entries(graph, trail[-1], draws[hop - 1])
        nodes, is_fresh = graph.columns.index_select(0, entries), fresh[-1]
        for earlier in trail[-2::-2]:  # on the same side of the graph
            is_fresh = is_fresh & (nodes != earlier)
        trail.append(nodes)
        fresh.append(is_fresh)
        kinds.append(2 * kinds[-1] + liked.index_select(0, entries))
    kept = torch.stack(fresh[1:], dim=1).flatten().nonzero()[:, 0]
    rows = graph.rows.index_select(0, kept // (len(draws) + 1))
    columns, kind = (torch.stack(steps[1:], dim=1).flatten().index_select(0, kept) for steps in (trail, kinds))
    return SparseMatrix(rows, columns, graph.values.new_ones(len(kept)), graph.shape, graph.backend), kind - 2
