import math
from typing import Annotated

import torch
from torch import Tensor

from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.sampling.base import AdaptiveSampler, Snapshot
from recsys.settings.kinds import Positive

TRIES = (2, 16, 256)  # in each round, for the draws that have met only seen items so far


class AdaptiveOversampler(AdaptiveSampler):
    """AOBPR (Rendle and Freudenthaler, 2014), in its per-factor form.

    Draw a rank r ∝ exp(−r/λ) and a factor f ∝ |p_uf| · std_f, and take the r-th item by that factor: from the top if
    p_uf > 0, otherwise from the bottom. A seen item is drawn again; after all the tries, the draw is uniform.
    """

    needs_dot_product = True

    def __init__(
        self, graph: SignedGraph, negatives: int, rank_scale: Annotated[Positive, "λ: the mean rank that is drawn"]
    ) -> None:
        super().__init__(graph, negatives)
        self.rank_scale, self.draws_left = rank_scale, 0.0

    def start_epoch(self, epoch: int) -> None:
        self.draws_left = 0  # sort anew, so that a resumed run needs no state

    def choose(self, users: Tensor, items: Tensor, model: Snapshot) -> Tensor:
        if self.draws_left <= 0:
            self.by_factor = model.items.T.contiguous().argsort(dim=1, descending=True, stable=True)
            self.spreads = model.items.std(dim=0, correction=0)
            self.draws_left = self.n_items * math.log(self.n_items)
        self.draws_left -= len(users) * self.negatives
        users = users.repeat_interleave(self.negatives)
        chosen, waiting = torch.empty_like(users), torch.arange(len(users), device=users.device)
        for tries in TRIES:
            some = users[waiting]
            candidates = self._propose(model.users.index_select(0, some), tries)
            all_seen, first = self.unseen.are_seen(some, candidates).min(dim=1)
            chosen[waiting] = candidates.gather(1, first[:, None])[:, 0]
            if not len(waiting := waiting[all_seen]):
                break
        else:
            chosen[waiting] = self.unseen.draw(users[waiting], 1)[:, 0]
        return chosen.view(-1, self.negatives)

    def _propose(self, vectors: Tensor, tries: int) -> Tensor:
        for_rank, for_factor = uniform(2, len(vectors), tries, device=vectors.device)
        ranks = (-self.rank_scale * torch.log1p(for_rank * math.expm1(-self.n_items / self.rank_scale))).long()
        ranks = ranks.clamp(max=self.n_items - 1)
        weights = (vectors.abs() * self.spreads).cpu().cumsum(dim=1).to(vectors.device)  # CUDA's is not repeatable
        factors = torch.searchsorted(weights, for_factor.to(weights.dtype) * weights[:, -1:], right=True)
        factors = factors.clamp(max=weights.shape[1] - 1)
        places = torch.where(vectors.gather(1, factors) > 0, ranks, self.n_items - 1 - ranks)
        return self.by_factor.take(factors * self.n_items + places)
