"""One step's edges with their embeddings: what a loss and a model's own terms are worked out from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

PairScore = Callable[[Tensor, Tensor], Tensor]


@dataclass
class Batch:
    """B edges with K negatives each. Under DDP they are this rank's share, while `nodes` and `whole` cover all."""

    nodes: Tensor  # the distinct nodes of the step, ascending; item i is the node n_users + i
    z: Tensor  # their final embeddings
    rows: Tensor  # B × (2 + K) places in `nodes`: the user, the item and the negatives of each edge
    liked: Tensor  # B
    whole: Tensor  # `rows` of all ranks together, for terms that do not decompose by edge
    shared_rows: Tensor  # of items that serve every edge as negatives, if the loss asks for any
    score: PairScore

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _gathered(self) -> tuple[Tensor, ...]:
        # One gather, since each makes a gradient of its own.
        order = torch.cat([self.rows[:, 0], self.rows[:, 1], self.rows[:, 2:].flatten()])
        return self.z.index_select(0, order).split([len(self), len(self), len(order) - 2 * len(self)])

    @property
    def users(self) -> Tensor:
        """B × d"""
        return self._gathered[0]

    @property
    def items(self) -> Tensor:
        """B × d"""
        return self._gathered[1]

    @property
    def negatives(self) -> Tensor:
        """B × K × d"""
        return self._gathered[2].view(len(self), self.rows.shape[1] - 2, self.z.shape[1])

    @property
    def shared(self) -> Tensor:
        return self.z.index_select(0, self.shared_rows)

    @cached_property
    def positive_scores(self) -> Tensor:
        """B × 1"""
        return self.score(self.users, self.items[:, None])

    @cached_property
    def negative_scores(self) -> Tensor:
        """B × K"""
        return self.score(self.users, self.negatives)

    @property
    def all_negative_scores(self) -> Tensor:
        """The edge's own negatives, then the shared ones."""
        if not len(self.shared_rows):
            return self.negative_scores
        return torch.cat([self.negative_scores, self.users @ self.shared.T], dim=1)

    def half_mean_square(self, x: Tensor, negatives_summed: bool = False) -> Tensor:
        """(1/2B) Σ (‖x_u‖² + ‖x_i‖² + mean_k ‖x_jk‖²), for x with a row for each of `nodes`."""
        n_negatives = self.rows.shape[1] - 2
        by_column = x.new_tensor([1, 1] + [1 if negatives_summed else 1 / max(1, n_negatives)] * n_negatives)
        weights = x.new_zeros(len(x)).index_add_(0, self.rows.flatten(), (by_column / len(self)).repeat(len(self)))
        return _HalfSquares.apply(x, weights)


class _HalfSquares(torch.autograd.Function):
    """½ Σ_a weights[a] ‖x_a‖², in half the passes over x that autograd would make."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(weighted := x * weights[:, None])
        return torch.dot(weighted.flatten(), x.flatten()) / 2

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad * ctx.saved_tensors[0], None
