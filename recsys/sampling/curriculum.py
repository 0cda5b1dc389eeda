from typing import Annotated

import torch
from torch import Tensor

from recsys.errors import InputError
from recsys.evaluation.ranking import CHUNK_CELLS
from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.graph.walks import PageRank
from recsys.sampling.base import Sampler
from recsys.settings.kinds import Count, Fraction, Natural


class CurriculumSampler(Sampler):
    """PinSAGE's curriculum: besides the uniform negatives, epoch n has n − 1 hard ones, up to `most_hard`.

    They come from a window of the user's personalised PageRank over unseen items, given as shares of the catalogue.
    Each user keeps `pool` draws from that window.
    """

    hard: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        negatives: int,
        window: Annotated[tuple[Fraction, Fraction], "the ranks of hard negatives, as shares of the catalogue"],
        most_hard: Annotated[Natural, "the most hard negatives of an edge"],
        pool: Annotated[Count, "the draws from the window that each user keeps"],
    ) -> None:
        super().__init__(graph, negatives)
        if window[0] >= window[1]:
            raise InputError(f"sampler.window={list(window)} must run from a lower share to a higher one.")
        self.page_rank, self.window, self.most_hard, self.n_hard = PageRank(graph), window, most_hard, 0
        self.register_buffer("hard", torch.zeros(graph.n_users, pool, dtype=torch.int64))

    def start_epoch(self, epoch: int) -> None:
        self.n_hard = min(epoch, self.most_hard)
        if epoch == 0 and self.most_hard:
            everyone = torch.arange(len(self.hard), device=self.hard.device)
            for users in everyone.split(max(64, CHUNK_CELLS // self.n_items)):
                self.hard[users] = self._from_window(users)

    def _from_window(self, users: Tensor) -> Tensor:
        first = int(self.window[0] * self.n_items)
        last = max(first + 1, int(self.window[1] * self.n_items))
        ranked = self.unseen.hide_seen(users, self.page_rank(users)).topk(last, dim=1).indices
        places = first + (uniform(len(users), self.hard.shape[1], device=users.device) * (last - first)).long()
        return ranked.gather(1, places % self.unseen.room[users, None].clamp(min=1))  # a user may have few unseen

    def draw(self, users: Tensor, items: Tensor) -> Tensor:
        places = (uniform(len(users), self.n_hard, device=users.device) * self.hard.shape[1]).long()
        return torch.cat([super().draw(users, items), self.hard[users[:, None], places]], dim=1)
