"""One step's edges with their embeddings: what a loss and a model's own terms are worked out from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from recsys.graph.dense import squared_lengths
from recsys.graph.pairs import pair_scores

PairScore = Callable[[Tensor, Tensor], Tensor]
MANY_PAIRS = 1 << 14  # From this many pairs, dot products are faster without gathering.


def pair_dots(users: Tensor, items: Tensor) -> Tensor:
    return torch.linalg.vecdot(users[:, None], items)


@dataclass
class Batch:
    """B edges with K negatives each. Under DDP they are this rank's share, while `nodes` and `whole` cover all."""

    nodes: Tensor  # N, distinct and ascending: those that the step names, or all. Item i is the node n_users + i
    z: Tensor  # N × d: the final embeddings of `nodes`
    rows: Tensor  # B × (2 + K) places in `nodes`: the user, the item and the negatives of each edge
    liked: Tensor  # B, bool: whether each edge is a like
    whole: Tensor  # `rows` of all ranks together, for terms that do not decompose by edge
    shared_rows: Tensor  # places of the items that serve every edge as negatives, if the loss asks for any
    score: PairScore | None  # the model's own score of pairs, or None for the dot product
    values: Tensor  # B ratings, as in the data
    weights: Tensor | None = None  # B: what each edge counts for in the ranking term; None: 1

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_negatives(self) -> int:
        """K: the number of negatives for each edge."""
        return self.rows.shape[1] - 2

    def with_embeddings(self, z: Tensor) -> "Batch":
        """The same edges, scored by the dot products of another row for each of `nodes`, as from a second table."""
        return replace(self, z=z, score=None)

    def some_rows(self, most: int | None) -> Tensor:
        """Evenly spaced rows of `whole`, for a term that is costly, or whose meaning depends on its number of edges."""
        return self.whole if most is None else self.whole[:: max(1, len(self.whole) // most)][:most]

    def mean(self, x: Tensor) -> Tensor:
        """The mean of B or B × K terms of the ranking loss, each times its edge's weight."""
        return x.mean() if self.weights is None else self.weights @ x.view(len(self), -1).mean(dim=1) / len(self)

    @property
    def item_nodes(self) -> Tensor:
        """B: the node of each edge's item."""
        return self.nodes.index_select(0, self.rows[:, 1])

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
        """B × d: the final embedding of each edge's user."""
        return self.z.index_select(0, self.rows[:, 0]) if self._has_many_pairs else self._gathered[0]

    @cached_property
    def items(self) -> Tensor:
        """B × d: the final embedding of each edge's item."""
        return self.z.index_select(0, self.rows[:, 1]) if self._has_many_pairs else self._gathered[1][:, 0]

    @property
    def negatives(self) -> Tensor:
        """B × K × d: the final embeddings of each edge's negatives."""
        return self._gathered[1][:, 1:]

    @property
    def shared(self) -> Tensor:
        return self.z.index_select(0, self.shared_rows)

    @cached_property
    def _scores(self) -> tuple[Tensor, ...]:
        if self._has_many_pairs:
            scores = pair_scores(self.z, self.rows[:, 0], self.rows[:, 1:])
        else:
            scores = (self.score or pair_dots)(*self._gathered)
        return scores.split([1, scores.shape[1] - 1], dim=1)

    @property
    def positive_scores(self) -> Tensor:
        """B × 1: the score of each edge, whether it is a like or a dislike."""
        return self._scores[0]

    @property
    def negative_scores(self) -> Tensor:
        """B × K: the scores of each edge's negatives."""
        return self._scores[1]

    @cached_property
    def _inverse_lengths(self) -> tuple[Tensor, ...]:
        inverses = squared_lengths(self.z).clamp(min=1e-24).rsqrt().index_select(0, self.rows.flatten())
        return inverses.view(self.rows.shape).split([1, 1, self.n_negatives], dim=1)

    @property
    def positive_cosines(self) -> Tensor:
        """B: the cosine of each edge, for a model whose scores are dot products."""
        of_users, of_items, _ = self._inverse_lengths
        return (self.positive_scores * of_users * of_items)[:, 0]

    @property
    def negative_cosines(self) -> Tensor:
        """B × K: the cosines of each edge's user with its negatives."""
        of_users, _, of_negatives = self._inverse_lengths
        return self.negative_scores * of_users * of_negatives

    @property
    def all_negative_scores(self) -> Tensor:
        """The edge's own negatives, then the shared ones."""
        if not len(self.shared_rows):
            return self.negative_scores
        return torch.cat([self.negative_scores, self.users @ self.shared.T], dim=1)

    def half_mean_square(self, x: Tensor, negatives_weight: float = 1) -> Tensor:
        """(1/2B) Σ (‖x_u‖² + ‖x_i‖² + negatives_weight · mean_k ‖x_jk‖²), for x with a row for each of `nodes`."""
        by_column = x.new_tensor([1, 1] + [negatives_weight / max(1, self.n_negatives)] * self.n_negatives)
        weights = x.new_zeros(len(x)).index_add_(0, self.rows.flatten(), (by_column / len(self)).repeat(len(self)))
        return weights @ squared_lengths(x) / 2
