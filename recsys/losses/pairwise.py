"""Losses on an observed item against each of its negatives. sp is the softplus, −log σ(−x)."""

from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.losses.base import RankingLoss
from recsys.losses.batch import Batch
from recsys.settings.kinds import Auto, Natural, Number, Weight


class BPR(RankingLoss):
    """sp(s_uj − s_ui)"""

    is_mean_over_negatives = True

    def forward(self, batch: Batch) -> Tensor:
        return batch.mean(F.softplus(batch.negative_scores - batch.positive_scores))


def _dislikes_mislead(graph: SignedGraph) -> bool:
    """Checks whether dislikes are the majority, and the most seen items are not the most liked ones."""
    degrees = torch.stack([graph.item_degrees("likes"), graph.item_degrees()]).double()
    return graph.dislike_share > 0.5 and bool(degrees.corrcoef()[0, 1] < 0.5)


class SignedBPR(RankingLoss):
    """sp(κ · (s_uj − c · s_ui)), with c = κ = 1 for a like.

    For a dislike, c is `dislike_scale` (SiReN's 2) and κ is `dislike_direction` (SIGformer's β).
    """

    is_mean_over_negatives = True

    def __init__(
        self,
        dislike_scale: Annotated[Number, "what multiplies a disliked item's score"],
        dislike_direction: Annotated[Number | Auto, "β: what multiplies a dislike's difference of scores"],
        graph: SignedGraph | None = None,
    ) -> None:
        super().__init__()
        if dislike_direction == "auto":  # SIGformer's values for KuaiRec and for KuaiRand
            dislike_direction = -0.2 if graph is not None and _dislikes_mislead(graph) else 1.0
        self.dislike_scale, self.dislike_direction = dislike_scale, dislike_direction

    def forward(self, batch: Batch) -> Tensor:
        scale = torch.where(batch.liked, 1.0, self.dislike_scale)[:, None]
        direction = torch.where(batch.liked, 1.0, self.dislike_direction)[:, None]
        return batch.mean(F.softplus(direction * (batch.negative_scores - scale * batch.positive_scores)))


class BinaryCrossEntropy(RankingLoss):
    """The mean over all B · (1 + K) pairs of sp(−s_ui) for an observed item and sp(s_uj) for a negative."""

    def forward(self, batch: Batch) -> Tensor:
        return batch.mean(F.softplus(torch.cat([-batch.positive_scores, batch.negative_scores], dim=1)))


class MaxMargin(RankingLoss):
    """max(0, s_uj − s_ui + Δ), averaged over the edge's own negatives and the shared ones."""

    def __init__(
        self,
        gap: Annotated[Weight, "the margin by which an item is to lead a negative"],
        shared_negatives: Annotated[Natural, "uniform items that serve every edge of a step as negatives"],
    ) -> None:
        super().__init__()
        self.gap, self.shared_negatives = gap, shared_negatives

    def forward(self, batch: Batch) -> Tensor:
        return batch.mean(F.relu(batch.all_negative_scores - batch.positive_scores + self.gap))
