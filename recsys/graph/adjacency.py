"""The normalised user–item graph S = D^-½ A D^-½, LightGCN's propagation over it, and its thinned views."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from recsys.graph.kernels import widened
from recsys.graph.sparse import SomeRows, SparseMatrix, inverse_root, take


class Adjacency(SparseMatrix):
    """Users are the nodes 0 to n_users − 1, and items follow them."""

    symmetric = True

    def __init__(self, rows: Tensor, columns: Tensor, weights: Tensor, n_users: int, n_nodes: int, backend: str):
        degrees = weights.new_zeros(n_nodes).index_add_(0, rows, weights.abs())
        scale = inverse_root(degrees)
        values = weights * (scale.index_select(0, rows) * scale.index_select(0, columns))
        super().__init__(rows, columns, values, (n_nodes, n_nodes), backend)
        self.n_users = n_users

    def propagate(self, x: Tensor, layers: int, nodes: Tensor) -> Tensor:
        """The given rows of (x + Sx + … + Sᴸx) / (L + 1)."""
        return propagate([self] * layers, x, nodes)

    def without_edges(self, rate: float) -> "Adjacency":
        """Exactly ⌊(1 − rate) · edges⌋ of the edges, at random."""
        n_edges = len(self.rows) // 2
        kept = (torch.randperm(n_edges) < int((1 - rate) * n_edges + 1e-9)).to(self.rows.device)
        # The users' rows come first and list each edge once. The items' rows list them again, by item.
        return self._only(torch.cat([kept, kept[self.columns[:n_edges].argsort(stable=True)]]))

    def without_nodes(self, rate: float) -> "Adjacency":
        sizes = (self.n_users, self.shape[0] - self.n_users)
        kept = torch.cat([torch.randperm(size) >= int(rate * size) for size in sizes]).to(self.rows.device)
        return self._only(kept[self.rows] & kept[self.columns])

    def _only(self, kept: Tensor) -> "Adjacency":
        rows, columns = self.rows[kept], self.columns[kept]
        thinned = Adjacency(rows, columns, self.values.new_ones(len(rows)), self.n_users, self.shape[0], self.backend)
        thinned.trains_in_16_bits = self.trains_in_16_bits
        return thinned

    @property
    def degrees(self) -> Tensor:
        """Each node's number of edges."""
        return self.pointers.diff().to(self.values.dtype)

    def with_loops(self) -> "Adjacency":
        """The normalised A + I."""
        loops = torch.arange(self.shape[0], dtype=torch.int32)
        rows, order = torch.cat([self.rows, loops]).sort(stable=True)
        columns = torch.cat([self.columns, loops])[order]
        return Adjacency(rows, columns, self.values.new_ones(len(rows)), self.n_users, self.shape[0], self.backend)

    def with_loops_by_row(self) -> SparseMatrix:
        """A + I with each row scaled to sum to 1, which is not symmetric."""
        looped = self.with_loops()
        return SparseMatrix(looped.rows, looped.columns, 1 / looped.degrees[looped.rows], self.shape, self.backend)

    def repeated(self, copies: int) -> SparseMatrix:
        """A block-diagonal matrix of copies, so that one product serves several weightings of the graph."""
        size = self.shape[0]
        shift = torch.arange(copies)[:, None] * size
        rows, columns = (self.rows + shift).flatten(), (self.columns + shift).flatten()
        return SparseMatrix(rows, columns, self.values.repeat(copies), (copies * size, copies * size), self.backend)


def propagate(hops: Sequence[SparseMatrix], x: Tensor, nodes: Tensor) -> Tensor:
    """The given rows of the mean of x, S₁x, S₂S₁x, …, for a matrix S a layer."""
    is_narrow = hops and all(hop.is_narrow() for hop in hops)
    return (_NarrowLayerMean if is_narrow else _LayerMean).apply(hops, widened(x), nodes)


class _NarrowLayerMean(torch.autograd.Function):
    """Computes the layer mean with the hops in bfloat16. The table's own term stays in 32 bits."""

    @staticmethod
    def forward(ctx: Any, hops: Sequence[SparseMatrix], x: Tensor, nodes: Tensor) -> Tensor:
        ctx.hops, ctx.nodes, ctx.shape = hops, nodes, x.shape
        total = take(reached := hops[0].multiply_narrow(x), nodes)
        for hop in hops[1:]:
            total = total.add_(take(reached := hop.multiply_narrow(reached), nodes))
        return total.float().add_(take(x, nodes)).div_(len(hops) + 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, None]:
        total = narrow = (grad := grad / (len(ctx.hops) + 1)).bfloat16()
        if len(grad) < ctx.shape[0]:
            total = narrow = narrow.new_zeros(ctx.shape).index_copy_(0, ctx.nodes, narrow)
        for hop in ctx.hops[:0:-1]:  # Horner's form
            total = hop.multiply_narrow(total).add_(narrow)
        return None, _add_rows(ctx.hops[0].multiply_narrow(total).float(), ctx.nodes, grad), None


def _add_rows(x: Tensor, nodes: Tensor, rows: Tensor) -> Tensor:
    return x.add_(rows) if len(rows) == len(x) else x.index_add_(0, nodes, rows)


class _LayerMean(torch.autograd.Function):
    """Computes the layer mean. Being linear, it saves no activations, and it sums only the rows asked for."""

    @staticmethod
    def forward(ctx: Any, hops: Sequence[SparseMatrix], x: Tensor, nodes: Tensor) -> Tensor:
        ctx.hops, ctx.nodes, ctx.shape = hops, nodes, x.shape
        total = x.index_select(0, nodes)
        for hop in hops[:-1]:
            x = hop.multiply(x)
            total += take(x, nodes)
        if hops:
            ctx.last = SomeRows(hops[-1], nodes)
            total += ctx.last.multiply(x)
        return total.div_(len(hops) + 1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, None]:
        grad = grad / (len(ctx.hops) + 1)
        total = ctx.last.multiply_transposed(grad) if ctx.hops else grad.new_zeros(ctx.shape)
        for hop in ctx.hops[-2::-1]:  # Horner's form
            total = hop.multiply(_add_rows(total, ctx.nodes, grad), transposed=True)
        return None, _add_rows(total, ctx.nodes, grad), None
