"""A low-pass filter on the item graph, exact on its leading eigenvectors and a polynomial beyond them."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn

from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SomeRows

USERS_IN_CACHE = 64  # the sparse products are fastest on so many columns at a time


class ItemGraph(nn.Module):
    """G = MᵀM, which is never formed.  M = D_u^-a R D_i^-b,  R = R⁺ + w R⁻,  and each degree has 1 added."""

    def __init__(self, graph: SignedGraph, dislike_weight: float, user_power: float, item_power: float) -> None:
        super().__init__()
        self.dislike_weight, ratings = dislike_weight, graph.ratings(dislike_weight=dislike_weight)
        of_users, self.degrees = (abs(ratings).sum(axis=axis) + 1 for axis in (1, 0))
        self.average = ratings.sum(axis=0) / max(1, (of_users > 1).sum())
        scales = map(scipy.sparse.diags_array, (of_users**-user_power, self.degrees**-item_power))
        normalised = next(scales) @ ratings @ next(scales)
        self.by_user, self.by_item = graph.matrix(normalised), graph.matrix(normalised.T)

    def histories(self, guests: SignedGraph, power: float) -> scipy.sparse.csr_array:
        """R D_i^-power, for the users of any graph."""
        return guests.ratings(dislike_weight=self.dislike_weight) @ scipy.sparse.diags_array(self.degrees**-power)

    def average_history(self, power: float) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array((self.average * self.degrees**-power)[None])

    def _half_steps(self, histories: scipy.sparse.csr_array) -> Iterator[tuple[slice, Tensor]]:
        """M xᵀ for some of the histories x at a time. They name few of the items, so only those columns are read."""
        for first in range(0, histories.shape[0], USERS_IN_CACHE):
            some = histories[users := slice(first, first + USERS_IN_CACHE)]
            named = np.unique(some.indices)
            rows = SomeRows(self.by_item, torch.from_numpy(named).long().to(self.by_item.values.device))
            columns = torch.from_numpy(some[:, named].T.toarray("C")).to(self.by_item.values)
            yield users, rows.multiply_transposed(columns)

    def add_polynomial(self, total: Tensor, histories: scipy.sparse.csr_array, first: float, second: float) -> Tensor:
        """Adds (first · G + second · G²) historiesᵀ to a tensor of items × users, in place."""
        for users, x in self._half_steps(histories) if first or second else ():
            if second:
                x = self.by_user.multiply(self.by_item.multiply(x)).add_(x, alpha=first / second)
            total[:, users].add_(self.by_item.multiply(x), alpha=second or first)
        return total

    def two_steps_at(self, histories: scipy.sparse.csr_array, items: Tensor) -> tuple[Tensor, Tensor]:
        """The histories times G and times G², each at the user's own row of `items`."""
        once, twice = self.by_user.values.new_empty(2, *items.shape)
        for users, x in self._half_steps(histories):
            once[users] = (x := self.by_item.multiply(x)).T.gather(1, items[users])
            twice[users] = self.by_item.multiply(self.by_user.multiply(x)).T.gather(1, items[users])
        return once, twice


def filter_weights(eigenvalues: Tensor, power: float, tail: float, curve: float) -> tuple[float, float, Tensor]:
    """c₁, c₂ and g of F = c₁ G + c₂ G² + V diag(g) Vᵀ.

    With λ scaled so that the last given one is 1, F is λ^power on V, and tail · ((1 − curve) λ + curve λ²) beyond it.
    """
    scale = float(eigenvalues[-1]) or 1.0
    first, second = tail * (1 - curve) / scale, tail * curve / scale**2
    return first, second, (eigenvalues / scale) ** power - first * eigenvalues - second * eigenvalues**2
