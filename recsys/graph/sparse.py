"""The one sparse matrix that every model uses, with gradients for its operand and for its values."""

from typing import Any

import scipy.sparse
import torch
from torch import Tensor, nn

from recsys.graph.kernels import KERNELS, sampled_dots, weighted_bags

FEW_ROWS = 0.3  # of a matrix


def row_pointers(rows: Tensor, n_rows: int) -> Tensor:
    if rows.device.type == "cpu":
        return nn.functional.pad(torch.bincount(rows, minlength=n_rows).cumsum(0), (1, 0)).int()
    # bincount would wait for the device, to learn the largest value.
    return rows.new_zeros(n_rows + 1).index_add_(0, rows + 1, torch.ones_like(rows)).cumsum(0).int()


def expand_ranges(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Every place in the ranges [start, start + length), after the number of the range that it is in."""
    owners = torch.repeat_interleave(lengths)
    return owners, torch.arange(len(owners), device=starts.device) + (starts - lengths.cumsum(0) + lengths)[owners]


class SparseMatrix(nn.Module):
    """A fixed pattern of entries, sorted by row, with a value for each.

    It is held as dense buffers, which follow the model to its device, stay out of its weights, and suit DDP.
    """

    pointers: Tensor
    rows: Tensor
    columns: Tensor
    values: Tensor
    by_column: Tensor | None  # the order of the entries in the transpose, worked out on first use
    column_pointers: Tensor
    rows_by_column: Tensor
    values_by_column: Tensor
    symmetric = False
    trains_in_16_bits = False  # whether products that need a gradient round their operand to bfloat16
    _narrow_values: Tensor | None = None

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int], backend: str = "auto"):
        super().__init__()
        self.shape, self.backend = shape, backend
        self._keep(pointers=row_pointers(rows, shape[0]), rows=rows.int(), columns=columns.int(), values=values)
        self._keep(by_column=None)

    def _keep(self, **tensors: Tensor | None) -> None:
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)

    def stored(self) -> "SparseMatrix":
        """Save the columns and values with the weights, for a matrix that was drawn at random."""
        for name in ("columns", "values"):
            self.register_buffer(name, getattr(self, name))
        self.register_load_state_dict_post_hook(lambda matrix, _keys: matrix._keep(by_column=None))
        return self

    def to_scipy(self) -> scipy.sparse.csr_array:
        arrays = (self.values.cpu().numpy(), self.columns.cpu().numpy(), self.pointers.cpu().numpy())
        return scipy.sparse.csr_array(arrays, shape=self.shape)

    def __matmul__(self, x: Tensor) -> Tensor:
        return _Product.apply(self, None, x, self.is_narrow())

    def is_narrow(self) -> bool:
        return self.trains_in_16_bits and torch.is_grad_enabled() and KERNELS[self.backend] is KERNELS["auto"]

    def multiply_narrow(self, x: Tensor) -> Tensor:
        """The bare product of a symmetric matrix, from and to bfloat16. The kernel adds in 32 bits."""
        if self._narrow_values is None or self._narrow_values.device != x.device:
            self._narrow_values = self.values.bfloat16()
        return weighted_bags(self.pointers, self.columns, self._narrow_values, x.detach().bfloat16().contiguous())

    def weighted(self, values: Tensor, x: Tensor) -> Tensor:
        """The product with `values` in place of the matrix's own. Gradients reach them too."""
        return _Product.apply(self, values, x, False)

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """⟨left[r], right[c]⟩ for each entry (r, c)."""
        return _Dots.apply(self, left, right)

    def row_sums(self, values: Tensor) -> Tensor:
        return _RowSums.apply(self, values)

    def multiply(self, x: Tensor, values: Tensor | None = None, transposed: bool = False) -> Tensor:
        """The bare product, which autograd does not see."""
        kernel, x = KERNELS[self.backend], x.detach().contiguous()
        if not transposed or (self.symmetric and values is None):
            return kernel(
                self.pointers, self.columns, self.values if values is None else values.detach().contiguous(), x
            )
        self._transpose()
        assert self.by_column is not None
        ordered = self.values_by_column if values is None else values.detach().index_select(0, self.by_column)
        return kernel(self.column_pointers, self.rows_by_column, ordered, x)

    def _transpose(self) -> None:
        if self.by_column is None:
            order = self.columns.argsort(stable=True).int()
            self._keep(by_column=order, column_pointers=row_pointers(self.columns, self.shape[1]))
            self._keep(
                rows_by_column=self.rows.index_select(0, order), values_by_column=self.values.index_select(0, order)
            )


class SomeRows:
    """Bare products with some distinct, ascending rows of a matrix. On the CPU, a few are worth cutting out first."""

    def __init__(self, matrix: SparseMatrix, rows: Tensor) -> None:
        self.matrix, self.rows = matrix, rows
        are_few = rows.device.type == "cpu" and len(rows) <= FEW_ROWS * matrix.shape[0]
        self.part = matrix.to_scipy()[rows.numpy()] if are_few else None

    def _times(self, part: Any, x: Tensor) -> Tensor:
        pointers, columns, values = map(torch.from_numpy, (part.indptr, part.indices, part.data))
        return KERNELS[self.matrix.backend](pointers, columns, values, x.detach().contiguous())

    def multiply(self, x: Tensor) -> Tensor:
        return take(self.matrix.multiply(x), self.rows) if self.part is None else self._times(self.part, x)

    def multiply_transposed(self, x: Tensor) -> Tensor:
        if self.part is not None:
            return self._times(self.part.tocsc(), x)
        if len(x) < self.matrix.shape[0]:
            x = x.new_zeros(self.matrix.shape[0], x.shape[1]).index_add_(0, self.rows, x)
        return self.matrix.multiply(x, transposed=True)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor | None, x: Tensor, is_narrow: bool) -> Tensor:
        ctx.matrix, ctx.is_narrow = matrix, is_narrow
        ctx.save_for_backward(values, x if ctx.needs_input_grad[1] else None)
        return matrix.multiply_narrow(x).float() if is_narrow else matrix.multiply(x, values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None, None]:
        matrix, (values, x), (_, for_values, for_x, _) = ctx.matrix, ctx.saved_tensors, ctx.needs_input_grad
        if ctx.is_narrow:
            return None, None, matrix.multiply_narrow(grad).float(), None
        grad_values = sampled_dots(matrix.pointers, matrix.columns, grad, x) if for_values else None
        return None, grad_values, matrix.multiply(grad, values, transposed=True) if for_x else None, None


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, left: Tensor, right: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(left, right)
        return sampled_dots(matrix.pointers, matrix.columns, left.detach(), right.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = ctx.saved_tensors
        return None, ctx.matrix.multiply(right, grad), ctx.matrix.multiply(left, grad, transposed=True)


class _RowSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.multiply(values.new_ones(matrix.shape[1], 1), values).squeeze(1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, grad.index_select(0, ctx.matrix.rows)


def take(x: Tensor, nodes: Tensor) -> Tensor:
    """Returns the rows of x for distinct, ascending nodes. Asking for all rows makes no copy."""
    return x if len(nodes) == len(x) else x.index_select(0, nodes)


def rows_of(table: nn.Embedding, nodes: Tensor) -> Tensor:
    """`take` for a table, whose gradient is sparse while only some rows are read."""
    return table.weight if len(nodes) == table.num_embeddings else table(nodes)


def inverse_root(degrees: Tensor) -> Tensor:
    """1/√degree, and 0 for degree 0."""
    return degrees.clamp(min=1e-12).rsqrt() * (degrees > 0)
