"""IRGAN's game between a generator and a discriminator, either of which may be the run's model."""

from typing import Any

import torch
from torch import Tensor

from recsys.errors import InputError
from recsys.losses.base import RankingLoss
from recsys.losses.pairwise import BPR
from recsys.models.base import EmbeddingModel
from recsys.models.bprmf import BPRMF
from recsys.sampling.dns import DynamicSampler
from recsys.sampling.irgan import AdversarialSampler
from recsys.settings.schema import Settings
from recsys.training.loaders import EdgeBatch
from recsys.training.objective import Objective


def expected_reward(logits: Tensor, judged: Tensor) -> Tensor:
    """The mean over users of Σ_j π(j) (2σ(f_j) − 1). The authors' REINFORCE estimates its gradient by samples."""
    return (logits.softmax(dim=1) * (2 * torch.sigmoid(judged) - 1)).sum(dim=1).mean()


class Game(Objective):
    """The discriminator, which is `model` here, learns to tell observed items from the generator's. The generator first
    learns by BPR with dynamic negatives, as the authors' starting point did, and then from the reward alone.
    """

    sampler: AdversarialSampler

    def __init__(
        self, model: EmbeddingModel, sampler: AdversarialSampler, loss: RankingLoss, settings: Settings
    ) -> None:
        opponent = BPRMF(model.graph, sampler.dim)
        generator, discriminator = (model, opponent) if sampler.role == "generator" else (opponent, model)
        if not generator.dot_product:
            raise InputError(
                f"sampler.role=generator needs scores that are dot products, and {settings.model.name}'s are not."
            )
        super().__init__(discriminator, sampler, loss, settings)
        self.warmup = Objective(generator, DynamicSampler(model.graph, 1, sampler.pool), BPR(), settings)
        self.warmup_epochs = sampler.warmup_epochs if generator is model else 0
        self.steady_from = sampler.warmup_epochs
        self.generator_rate = sampler.lr / settings.optim.lr

    def parameter_groups(self) -> list[dict[str, Any]]:
        # No parameter is in both losses, so one step on their sum is a step of each player.
        return super().parameter_groups() + self.warmup.parameter_groups()

    def rate_factors(self, epoch: int) -> list[float]:
        factor = 1 if epoch < self.sampler.warmup_epochs else self.generator_rate
        return [1.0] * len(super().parameter_groups()) + [factor] * len(self.warmup.parameter_groups())

    def start_epoch(self, epoch: int) -> None:
        super().start_epoch(epoch)
        self.warmup.start_epoch(epoch)
        self.is_warming_up = epoch < self.sampler.warmup_epochs

    def terms(self, edges: EdgeBatch, share: slice) -> dict[str, Tensor]:
        n_users = self.model.graph.n_users
        users, owners = edges.users.unique_consecutive(return_inverse=True)
        of_generator, of_discriminator = self.warmup.model(), self.model()
        logits = (of_generator.index_select(0, users) @ of_generator[n_users:].T).float()
        fakes = self.sampler.fakes(logits, users, owners)
        terms = self(self.batch(edges._replace(negatives=fakes), share, of_discriminator))
        if self.is_warming_up:
            own = self.warmup(self.warmup.batch(edges, share, of_generator))
            return terms | {f"generator_{name}": term for name, term in own.items()}
        with torch.no_grad():
            judged = self.model.score_all(of_discriminator[n_users:])(of_discriminator[users])
        return terms | {"generator": -expected_reward(logits, judged)}
