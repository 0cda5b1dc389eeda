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
from recsys.training.modules import GradientModule, build_optimizer
from recsys.training.objective import Draw, Objective


def expected_reward(logits: Tensor, judged: Tensor) -> Tensor:
    """The mean over users of Σ_j π(j) (2σ(f_j) − 1). The authors' REINFORCE estimates its gradient by samples."""
    return (logits.softmax(dim=1) * (2 * torch.sigmoid(judged) - 1)).sum(dim=1).mean()


class GameModule(GradientModule):
    """The discriminator learns to tell observed items from the generator's. The generator first learns by BPR with
    dynamic negatives, as the authors' starting point did, and then from the discriminator's reward alone.
    """

    def __init__(
        self, model: EmbeddingModel, sampler: AdversarialSampler, loss: RankingLoss, settings: Settings
    ) -> None:
        opponent = BPRMF(model.graph, sampler.dim)
        generator, discriminator = (model, opponent) if sampler.role == "generator" else (opponent, model)
        if not generator.dot_product:
            raise InputError(
                f"sampler.role=generator needs scores that are dot products, and {settings.model.name}'s are not."
            )
        if settings.trainer.max_epochs <= sampler.warmup_epochs and generator is model:
            raise InputError("The game would never begin. Raise trainer.max_epochs above sampler.warmup_epochs.")
        super().__init__(Objective(discriminator, sampler, loss, settings), settings)
        self.model, self.sampler = model, sampler
        self.warmup = Objective(generator, DynamicSampler(model.graph, 1, sampler.pool), BPR(), settings)
        self.unvalidated_epochs = sampler.warmup_epochs if generator is model else 0

    def start_epoch(self, epoch: int) -> None:
        super().start_epoch(epoch)
        self.warmup.start_epoch(epoch)
        self.is_warming_up = epoch < self.sampler.warmup_epochs

    def rates(self, epoch: int) -> list[float]:
        rate = self.settings.optim.lr
        return [rate, rate if epoch < self.sampler.warmup_epochs else self.sampler.lr]

    def terms(self, draw: Draw, share: slice) -> dict[str, Tensor]:
        generator, discriminator, graph = self.warmup.model, self.objective.model, self.model.graph
        users, owners = graph.users[draw.edges].unique_consecutive(return_inverse=True)
        of_generator, of_discriminator = generator(), discriminator()
        logits = of_generator.index_select(0, users) @ of_generator[graph.n_users :].T
        fakes = self.sampler.fakes(logits, users, owners)
        terms = self.objective(self.objective.batch(Draw(draw.edges, fakes), share, of_discriminator))
        if self.is_warming_up:
            own = self.warmup(self.warmup.batch(draw, share, of_generator))
            return terms | {f"generator_{name}": term for name, term in own.items()}
        with torch.no_grad():
            judged = discriminator.score_all(of_discriminator[graph.n_users :])(of_discriminator[users])
        return terms | {"generator": -expected_reward(logits, judged)}

    def configure_optimizers(self) -> Any:
        # No parameter is in both losses, so one step on their sum is a step of each player.
        players: Any = [{"params": side.model.parameters()} for side in (self.objective, self.warmup)]
        return build_optimizer(players, self.settings.optim)
