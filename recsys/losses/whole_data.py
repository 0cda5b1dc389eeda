"""The squared loss over every user–item pair, in its Gram form, which never lists the unobserved ones."""

from typing import Annotated

from torch import Tensor

from recsys.graph.kernels import in_full_precision
from recsys.graph.signed import SignedGraph
from recsys.losses.base import RankingLoss
from recsys.losses.batch import Batch
from recsys.settings.kinds import Positive, Power


def missing_weights(graph: SignedGraph, mean: float, power: float) -> Tensor:
    """c_i, the weight of item i's unobserved pairs: in proportion to degree^power, with the given mean."""
    popularity = graph.item_degrees().float() ** power
    return mean * popularity / popularity.mean()


def observed_terms(scores: Tensor, weights: Tensor) -> Tensor:
    """(1 − s)² for each observed pair, less the c·s² that `all_pairs_term` counts for it."""
    return (1 - scores).square() - weights * scores.square()


@in_full_precision
def all_pairs_term(users: Tensor, items: Tensor, weights: Tensor) -> Tensor:
    """Σ_u Σ_i c_i ⟨p_u, q_i⟩² = Σ (PᵀP) ⊙ (Qᵀ diag(c) Q)"""
    return ((users.T @ users) * (items.T @ (weights[:, None] * items))).sum()


class WholeData(RankingLoss):
    """Σ_observed (1 − s_ui)² + Σ_unobserved c_i s_ui² over the users of the batch, divided by their edges."""

    uses_sampler = False
    shared_negatives = "all"
    by_user = True
    weights: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        missing_weight: Annotated[Positive, "the mean weight of an unobserved pair"],
        power: Annotated[Power, "that weight grows with an item's degree to this power"],
    ) -> None:
        super().__init__()
        self.register_buffer("weights", missing_weights(graph, missing_weight, power), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        n_users = len(batch.nodes) - len(self.weights)  # the batch's nodes are its users, then all the items
        users, items = batch.z.split([n_users, len(self.weights)])
        observed = observed_terms(batch.positive_scores[:, 0], self.weights[batch.rows[:, 1] - n_users])
        return batch.mean(observed) + all_pairs_term(users, items, self.weights) / len(batch.whole)
