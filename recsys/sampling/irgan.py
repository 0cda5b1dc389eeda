from typing import Annotated, Literal

import torch
from torch import Tensor

from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.sampling.base import Sampler
from recsys.settings.kinds import Count, Dim, Natural, Positive

RESOLUTION = 2**36  # probabilities become integers, so that no rounding can land on a seen item


class AdversarialSampler(Sampler):
    """IRGAN (Wang et al., 2017): negatives come from a generator, softmax(g/T) over the unseen items.

    training/game.py plays the game. `role` is the part that the run's model takes, and so the side that is
    evaluated; the other side is a matrix factorisation of width `dim`.
    """

    adaptive = True
    by_user = True  # a user's distribution over the catalogue is then worked out once an epoch

    def __init__(
        self,
        graph: SignedGraph,
        negatives: int,
        role: Annotated[Literal["discriminator", "generator"], "the part of the run's model"],
        dim: Annotated[Dim, "the width of the other side"],
        temperature: Annotated[Positive, "T of the generator's softmax"],
        warmup_epochs: Annotated[Natural, "epochs of BPR for the generator, before the game"],
        pool: Annotated[Count, "candidates for each negative in those epochs"],
        lr: Annotated[Positive, "the generator's rate in the game"],
    ) -> None:
        super().__init__(graph, negatives)
        self.role, self.dim, self.temperature = role, dim, temperature
        self.warmup_epochs, self.pool, self.lr = warmup_epochs, pool, lr

    def fakes(self, logits: Tensor, users: Tensor, owners: Tensor) -> Tensor:
        """Negatives for each edge. `logits` has a row for each of `users`, and `owners` names each edge's row."""
        probabilities = self.unseen.hide_seen(users, logits.detach() / self.temperature).softmax(dim=1)
        ends = (probabilities.nan_to_num() * RESOLUTION).long().flatten().cumsum(0)
        bounds = torch.nn.functional.pad(ends[self.n_items - 1 :: self.n_items], (1, 0))
        points = (uniform(len(owners), self.negatives, device=ends.device) * bounds.diff()[owners, None]).long()
        return torch.searchsorted(ends, points + bounds[owners, None], right=True) % self.n_items
