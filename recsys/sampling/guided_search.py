"""Searching many short sorted arrays very many times."""

import torch
from torch import Tensor, nn

CELLS_PER_MARK = 32
MOST_CELLS = 1 << 26


class GuidedSearch(nn.Module):
    """Searches lines that carry marks. A point's answer is `answers[n]`, where n counts the marks on earlier lines
    and those at or below the point on its own.

    Each line is cut into equal cells, in proportion to its marks. Most cells hold none, and need only a lookup.
    """

    keys: Tensor
    answers: Tensor
    line_starts: Tensor
    shifts: Tensor
    first_cells: Tensor
    table: Tensor  # −1 for a cell that holds a mark

    def __init__(self, lines: Tensor, marks: Tensor, lengths: Tensor, answers: Tensor) -> None:
        """Marks are sorted by line and place, and lie within [0, its length]. No answer is negative."""
        super().__init__()
        density = min(CELLS_PER_MARK, MOST_CELLS / (len(marks) + 1))
        wanted = density * torch.bincount(lines, minlength=len(lengths)) + 1
        shifts = ((lengths + 1) / wanted).log2().ceil().clamp(min=0).long()
        n_cells = (lengths >> shifts) + 1
        first_cells, line_starts = n_cells.cumsum(0) - n_cells, (lengths + 1).cumsum(0) - lengths - 1
        cells = first_cells[lines] + (marks >> shifts[lines])
        answers = answers.int() if answers.max() < 2**31 else answers  # This halves the memory that a lookup reads.
        spans = cells.diff(prepend=cells.new_zeros(1), append=n_cells.sum()[None])
        table = answers.repeat_interleave(spans).index_fill_(0, cells, -1)
        tensors = {"keys": line_starts[lines] + marks, "answers": answers, "line_starts": line_starts}
        for name, tensor in (tensors | {"shifts": shifts, "first_cells": first_cells, "table": table}).items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, lines: Tensor, points: Tensor) -> Tensor:
        """Returns the B × K answers for B lines and B × K points on them."""
        if points.device.type != "cpu":  # picking out the unsure points would wait for the device
            return self._searched(lines[:, None], points)
        cells = (points >> self.shifts.index_select(0, lines)[:, None]).add_(
            self.first_cells.index_select(0, lines)[:, None]
        )
        found = self.table.index_select(0, cells.flatten())
        unsure = (found < 0).nonzero()[:, 0]
        found[unsure] = self._searched(lines[unsure // points.shape[1]], points.take(unsure))
        return found.view(points.shape)

    def _searched(self, lines: Tensor, points: Tensor) -> Tensor:
        return self.answers.take(torch.searchsorted(self.keys, self.line_starts.take(lines) + points, right=True))
