"""The LightningModules for gradient training and for solvers, and the LightningDataModule that feeds them all."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from pytorch_lightning import LightningDataModule, LightningModule
from torch import Tensor, nn

from recsys.errors import InputError
from recsys.models.base import EmbeddingModel, Recommender, SolvedModel, Validate
from recsys.settings.schema import OptimSettings, Settings
from recsys.training.gradient_match import add_matched_gradient
from recsys.training.objective import Draw, Objective, total
from recsys.training.sparse_gathers import SparseGathers

STEPS_AT_ONCE = 8  # in one of Lightning's batches, each of which costs as much as a small step


class TrainingModule(LightningModule):
    """What the loop needs of any module. It logs nothing through Lightning, which costs as much as a small step."""

    model: Recommender
    steps: int
    unvalidated_epochs = 0  # at the start, whose weights are not to be chosen

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.automatic_optimization = settings, False
        self._records: dict[str, list[Tensor]] = {}

    def start_epoch(self, epoch: int) -> None:
        self._records = {}

    def batches(self) -> Iterable[Any]:
        raise NotImplementedError

    def step(self, batch: Any) -> None:
        raise NotImplementedError

    def training_step(self, batches: list[Any], _index: int) -> None:
        for batch in batches:
            self.step(batch)

    def record(self, terms: dict[str, Tensor]) -> None:
        for name, term in terms.items():
            self._records.setdefault(name, []).append(term.detach())

    def epoch_means(self) -> dict[str, float]:
        means = {name: torch.stack(terms).mean().to(self.device) for name, terms in self._records.items()}
        return {name: float(self.trainer.strategy.reduce(mean)) for name, mean in means.items()}

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it is a slice of a tensor that is there already


def build_optimizer(parameters: Iterable[nn.Parameter], settings: OptimSettings) -> torch.optim.Optimizer:
    if settings.name == "adagrad":
        return torch.optim.Adagrad(parameters, lr=settings.lr)
    if settings.name == "sgd":
        return torch.optim.SGD(parameters, lr=settings.lr, fused=True)
    kind = torch.optim.Adam if settings.name == "adam" else torch.optim.AdamW
    return kind(parameters, lr=settings.lr, betas=(0.9, settings.beta2), eps=settings.eps, fused=True)


class GradientModule(TrainingModule):
    model: EmbeddingModel

    def __init__(self, objective: Objective, settings: Settings) -> None:
        super().__init__(settings)
        self.model, self.objective, self.steps = objective.model, objective, objective.steps

    def on_fit_start(self) -> None:
        # DDP cannot reduce a sparse gradient.
        self._tables = SparseGathers(self.model, self.device.type == "cpu" and self.trainer.world_size == 1)

    def on_fit_end(self) -> None:
        self._tables.close()

    def start_epoch(self, epoch: int) -> None:
        super().start_epoch(epoch)
        self.objective.start_epoch(epoch)
        # Over max_epochs in a refit too, so that it has the same rates.
        factor = 1 - epoch / self.settings.trainer.max_epochs if self.settings.optim.schedule == "linear" else 1
        for group, rate in zip(self.trainer.optimizers[0].param_groups, self.rates(epoch), strict=True):
            group["lr"] = rate * factor

    def rates(self, epoch: int) -> list[float]:
        """The rate of each group of parameters, before the schedule."""
        return [self.settings.optim.lr]

    def batches(self) -> Iterable[Draw]:
        return self.objective.batches()

    def terms(self, draw: Draw, share: slice) -> dict[str, Tensor]:
        return self.objective(self.objective.batch(draw, share))

    def step(self, draw: Draw) -> None:
        edges, rank, ranks = draw.edges, self.global_rank, self.trainer.world_size
        start, stop = len(edges) * rank // ranks, len(edges) * (rank + 1) // ranks
        terms = self.terms(draw, slice(start, max(stop, start + 1)))
        if ranks > 1:  # DDP averages the ranks; this makes it an average over the edges, even of uneven shares
            terms = {name: term * ((stop - start) * ranks / len(edges)) for name, term in terms.items()}
        loss = total(terms)
        self.record({"loss": loss, **terms})
        self.manual_backward(loss)
        self._tables.make_dense()
        if side := self.model.side_loss():
            add_matched_gradient(*side)
            self.record({"side_loss": side.loss})
        if limit := self.settings.trainer.gradient_clip_val:
            nn.utils.clip_grad_norm_(self.parameters(), limit)
        optimizer = self.trainer.optimizers[0]
        optimizer.step()
        optimizer.zero_grad()

    def configure_optimizers(self) -> Any:
        return build_optimizer(self.model.parameters(), self.settings.optim)


class SolverModule(TrainingModule):
    model: SolvedModel
    validate: Validate

    def __init__(self, model: SolvedModel, settings: Settings) -> None:
        super().__init__(settings)
        given = [text for text in settings.overrides if text.lstrip("+").startswith(("sampler", "loss", "optim"))]
        if given:
            raise InputError(f"{settings.model.name} has no sampler, loss or optimiser. Leave out {given[0]}.")
        if settings.trainer.ranks > 1:
            raise InputError(f"{settings.model.name} is solved on one device. Leave trainer.devices at 1.")
        self.model, self.steps = model, 1

    def batches(self) -> Iterable[int]:
        return [0]

    def step(self, _everything: int) -> None:
        with torch.no_grad():
            self.record({name: torch.tensor(value) for name, value in self.model.solve(self.validate).items()})

    def configure_optimizers(self) -> None:
        return None


class _Epoch:
    def __init__(self, draw: Callable[[], Iterable[Any]], steps: int) -> None:
        self.draw, self.steps = draw, steps

    def __len__(self) -> int:
        return math.ceil(self.steps / STEPS_AT_ONCE)

    def __iter__(self) -> Iterator[list[Any]]:
        batches = islice(self.draw(), self.steps)  # at the first step, and so after the epoch has been seeded
        while some := list(islice(batches, STEPS_AT_ONCE)):
            yield some


class InteractionData(LightningDataModule):
    """Serves every dataset. Batches are slices of tensors on the device, never rows fetched one by one."""

    def __init__(self, module: TrainingModule) -> None:
        super().__init__()
        self._epoch = _Epoch(
            module.batches, min(module.steps, module.settings.trainer.limit_train_batches or module.steps)
        )

    def train_dataloader(self) -> _Epoch:
        return self._epoch
