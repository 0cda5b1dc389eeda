from typing import Annotated

import torch
from torch import Tensor

from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.sampling.base import AdaptiveSampler, Snapshot, best_of_each_group
from recsys.settings.kinds import Count, Natural, Positive, Weight

HISTORY = 5  # epochs


class MemorySampler(AdaptiveSampler):
    """SRNS (Ding et al., 2020). False negatives keep steady scores, so it prefers high and unsteady ones.

    From the user's memory it takes argmax_k π_k + α_t · δ_k, with π_k = σ(s_uk − s_ui) and δ_k its deviation over the
    last five epochs. Fresh uniform items then compete with the memory, each in proportion to exp(s_uk/τ).
    """

    remembered: Tensor
    past: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        negatives: int,
        width: int,
        memory: Annotated[Count, "S₁: the items that a user's memory holds for each negative"],
        fresh: Annotated[Count, "S₂: the uniform items that compete with them"],
        temperature: Annotated[Positive, "τ of that competition"],
        variance_weight: Annotated[Weight, "α: the weight of a score's deviation"],
        warmup_epochs: Annotated[Natural, "T₀: the epochs over which α grows"],
    ) -> None:
        super().__init__(graph, negatives)
        self.fresh, self.temperature, self.n_users = fresh * negatives, temperature, graph.n_users
        self.variance_weight, self.warmup_epochs = variance_weight, warmup_epochs
        self.register_buffer("remembered", self.unseen.draw(torch.arange(graph.n_users), memory * negatives))
        self.register_buffer("past", torch.zeros(HISTORY, graph.n_nodes, width))  # embeddings: δ is found on demand

    def start_epoch(self, epoch: int) -> None:
        self.epoch, self.must_record = epoch, epoch > 0

    def choose(self, users: Tensor, items: Tensor, model: Snapshot) -> Tensor:
        if self.must_record:  # an epoch's first step sees the embeddings with which the last one ended
            torch.cat([model.users, model.items], out=self.past[(self.epoch - 1) % HISTORY])
            self.must_record = False
        candidates = self.remembered.index_select(0, users)
        lists = torch.cat([items[:, None], candidates], dim=1)

        def hardness(snapshot: Snapshot) -> Tensor:
            scores = snapshot.score(users, lists)
            return torch.sigmoid(scores[:, 1:] - scores[:, :1])

        merits = hardness(model)
        if self.epoch > 1 and self.variance_weight:
            earlier = (
                Snapshot(z[: self.n_users], z[self.n_users :], model.pair_score) for z in self.past[: self.epoch]
            )
            history = torch.stack(list(map(hardness, earlier)))
            deviations = (history - history.mean(dim=0)).square().mean(dim=0).sqrt()
            merits += self.variance_weight * min(1, self.epoch / max(1, self.warmup_epochs)) * deviations
        self._refresh(users.unique(), model)
        return best_of_each_group(candidates, merits, self.negatives)

    def _refresh(self, users: Tensor, model: Snapshot) -> None:
        pool = torch.cat([self.remembered.index_select(0, users), self.unseen.draw(users, self.fresh)], dim=1)
        # The top few after Gumbel noise are a weighted draw without replacement.
        gumbel = -uniform(*pool.shape, device=pool.device).float().log().neg().log()
        keys = model.score(users, pool) / self.temperature + gumbel
        kept = pool.gather(1, keys.topk(self.remembered.shape[1], dim=1, sorted=False).indices)
        self.remembered.index_copy_(0, users, kept)
