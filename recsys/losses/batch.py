"""One step's edges with their embeddings: what a loss and a model's own terms are worked out from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from recsys.graph.dense import squared_lengths
from recsys.graph.sparse import SparseMatrix

PairScore = Callable[[Tensor, Tensor], Tensor]
MANY_PAIRS = 1 << 14  # from which on dot products are faster without gathering the vectors


def pair_dots(users: Tensor, items: Tensor) -> Tensor:
    return torch.linalg.vecdot(users[:, None], items)


@dataclass
class Batch:
    """B edges with K negatives each. Under DDP they are this rank's share, while `nodes` and `whole` cover all."""

    nodes: Tensor  # the distinct nodes of the step, ascending; item i is the node n_users + i
    z: Tensor  # their final embeddings
    rows: Tensor  # B × (2 + K) places in `nodes`: the user, the item and the negatives of each edge
    liked: Tensor  # B
    whole: Tensor  # `rows` of all ranks together, for terms that do not decompose by edge
    shared_rows: Tensor  # of items that serve every edge as negatives, if the loss asks for any
    score: PairScore | None  # None: the dot product

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _gathered(self) -> tuple[Tensor, Tensor]:
        """The users, and B × (1 + K) × d for the items and negatives: one gather, since each makes a gradient."""
        order = torch.cat([self.rows[:, 0], self.rows[:, 1:].flatten()])
        users, listed = self.z.index_select(0, order).split([len(self), len(order) - len(self)])
        return users, listed.view(len(self), -1, self.z.shape[1])

    @property
    def _has_many_pairs(self) -> bool:
        return self.score is None and self.rows[:, 1:].numel() >= MANY_PAIRS

    @cached_property
    def users(self) -> Tensor:
        """B × d"""
        return self.z.index_select(0, self.rows[:, 0]) if self._has_many_pairs else self._gathered[0]

    @cached_property
    def items(self) -> Tensor:
        """B × d"""
        return self.z.index_select(0, self.rows[:, 1]) if self._has_many_pairs else self._gathered[1][:, 0]

    @property
    def negatives(self) -> Tensor:
        """B × K × d"""
        return self._gathered[1][:, 1:]

    @property
    def shared(self) -> Tensor:
        return self.z.index_select(0, self.shared_rows)

    @cached_property
    def _scores(self) -> tuple[Tensor, ...]:
        if self._has_many_pairs:
            scores = SparseMatrix.of_lists(self.rows[:, 1:], len(self.z)).dots(self.users, self.z).view(len(self), -1)
        else:
            scores = (self.score or pair_dots)(*self._gathered)
        return scores.split([1, scores.shape[1] - 1], dim=1)

    @property
    def positive_scores(self) -> Tensor:
        """B × 1"""
        return self._scores[0]

    @property
    def negative_scores(self) -> Tensor:
        """B × K"""
        return self._scores[1]

    @property
    def positive_cosines(self) -> Tensor:
        """B, for a model whose scores are dot products"""
        squares = squared_lengths(self.z).index_select(0, self.rows[:, :2].flatten()).view(-1, 2)
        return self.positive_scores[:, 0] * (squares[:, 0] * squares[:, 1]).clamp(min=1e-24).rsqrt()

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
        return weights @ squared_lengths(x) / 2
