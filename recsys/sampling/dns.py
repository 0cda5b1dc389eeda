from typing import Annotated

from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.sampling.base import AdaptiveSampler, Snapshot, best_of_each_group
from recsys.settings.kinds import Count


class DynamicSampler(AdaptiveSampler):
    """Dynamic negative sampling (Zhang et al., 2013): the best-scored of `pool` uniform draws."""

    def __init__(
        self, graph: SignedGraph, negatives: int, pool: Annotated[Count, "uniform candidates for each negative"]
    ) -> None:
        super().__init__(graph, negatives)
        self.pool = pool

    def choose(self, users: Tensor, items: Tensor, model: Snapshot) -> Tensor:
        candidates = self.unseen.draw(users, self.negatives * self.pool)
        return best_of_each_group(candidates, model.score(users, candidates), self.negatives)
