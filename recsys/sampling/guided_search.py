"""Searching one sorted array very many times."""

import torch
from torch import Tensor, nn

CELLS_PER_MARK = 8
MOST_CELLS = 1 << 24


class GuidedSearch(nn.Module):
    """How many marks lie at or below each point of [0, limit).

    The range is cut into equal cells. Most hold no mark, so a table answers for all their points at once.
    """

    marks: Tensor
    answers: Tensor  # −1 for a cell that holds a mark

    def __init__(self, marks: Tensor, limit: int) -> None:
        super().__init__()
        self.shift = (limit // min(CELLS_PER_MARK * (len(marks) + 1), MOST_CELLS)).bit_length()
        counts = torch.bincount(marks >> self.shift, minlength=(limit >> self.shift) + 1)
        self.register_buffer("marks", marks, persistent=False)
        self.register_buffer("answers", counts.cumsum(0).masked_fill_(counts > 0, -1).int(), persistent=False)

    def forward(self, points: Tensor) -> Tensor:
        found, points = self.answers.take(points >> self.shift).long(), points.flatten()
        unsure = (found.view(-1) < 0).nonzero()[:, 0]
        found.view(-1)[unsure] = torch.searchsorted(self.marks, points.index_select(0, unsure), right=True)
        return found
