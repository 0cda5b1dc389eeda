"""Gradients for a few rows of a large table, without a fresh table of zeros for each gather."""

import torch
from torch import Tensor, nn


class SparseGathers:
    """Embeddings give sparse gradients until `close`. The optimiser gets dense ones, and so updates every row."""

    def __init__(self, model: nn.Module, enabled: bool) -> None:
        self.tables = [module for module in model.modules() if isinstance(module, nn.Embedding) and enabled]
        self.last: dict[nn.Embedding, tuple[Tensor, Tensor]] = {}  # a dense gradient, and its rows that are not zero
        for table in self.tables:
            table.sparse = True

    def make_dense(self) -> None:
        for table in self.tables:
            if (grad := table.weight.grad) is not None and grad.is_sparse:
                rows = grad._indices()[0]
                dense, stale = self.last.get(table) or (torch.zeros_like(table.weight), rows[:0])
                table.weight.grad = dense.index_fill_(0, stale, 0).index_add_(0, rows, grad._values())
                self.last[table] = dense, rows

    def close(self) -> None:
        self.last.clear()
        for table in self.tables:
            table.sparse = False
