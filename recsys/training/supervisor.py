"""The Lightning callback that seeds each epoch, validates, keeps the best weights, stops and checkpoints."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluator
from recsys.files import atomic
from recsys.settings.schema import Settings
from recsys.training.build import seed_for, with_cold_start
from recsys.training.modules import TrainingModule
from recsys.training.progress import Progress

Observer = Callable[[Progress], None]
CHECKPOINT_TIME_SHARE = 0.03  # of a run, at most


class Supervisor(Callback):
    def __init__(
        self,
        module: TrainingModule,
        settings: Settings,
        progress: Progress,
        evaluator: Evaluator,
        observer: Observer,
        checkpoint: Path | None,
        optimizer_states: list[dict[str, Any]],
    ) -> None:
        self.module, self.settings, self.progress, self.evaluator = module, settings, progress, evaluator
        self.observer, self.checkpoint, self.optimizer_states = observer, checkpoint, optimizer_states
        self.last_epoch = progress.best_epoch if progress.refitting else settings.trainer.max_epochs
        self.checkpoint_due = 0.0

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for optimizer, state in zip(trainer.optimizers, self.optimizer_states, strict=False):
            optimizer.load_state_dict(state)

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.started = time.perf_counter()
        # All chance in an epoch follows from the seed and its number, so a checkpoint needs no generator's state.
        torch.manual_seed(seed_for(self.settings.seed, 1, self.progress.epoch))
        self.module.train()
        self.module.start_epoch(self.progress.epoch)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        progress, rules = self.progress, self.settings.eval
        means = self.module.epoch_means()
        progress.epoch += 1
        if not all(map(math.isfinite, means.values())):
            raise InputError(f"Training diverged: the loss of epoch {progress.epoch} is not finite. Lower optim.lr.")
        progress.done = progress.epoch >= self.last_epoch
        if not progress.refitting:
            record = {"epoch": progress.epoch, "seconds/train_epoch": time.perf_counter() - self.started}
            record |= {f"train/{name}": mean for name, mean in means.items()}
            if progress.done or (progress.epoch % rules.every == 0 and progress.epoch > self.module.unvalidated_epochs):
                record |= self._validate()
                progress.done |= progress.misses >= rules.patience
            progress.history.append(record)
        if trainer.is_global_zero:
            # A last checkpoint would only repeat the weights, which are about to be written.
            if not progress.done and (
                time.monotonic() >= self.checkpoint_due or not self.settings.trainer.checkpoint_seconds
            ):
                self._save(trainer)
            self.observer(progress)  # which may end the phase, by setting `done`
        trainer.should_stop = progress.done

    def _validate(self) -> dict[str, float]:
        started, model, progress = time.perf_counter(), self.module.model, self.progress
        scorer = with_cold_start(model.eval().scorer(), model, self.evaluator.split, self.settings)
        metrics = self.evaluator(scorer).metrics
        if progress.consider(metrics, self.settings.eval.select):
            progress.chosen = dict(model.chosen)
            weights = model.state_dict()
            progress.best_weights = weights if progress.done else {name: x.clone() for name, x in weights.items()}
        return {"seconds/evaluation": time.perf_counter() - started} | {f"valid/{n}": v for n, v in metrics.items()}

    def _save(self, trainer: Trainer) -> None:
        if self.checkpoint is None:
            return
        started = time.monotonic()
        optimizers = [optimizer.state_dict() for optimizer in trainer.optimizers]
        with atomic(self.checkpoint) as draft:
            torch.save(
                {"progress": vars(self.progress), "module": self.module.state_dict(), "optimizers": optimizers}, draft
            )
        pause = max(self.settings.trainer.checkpoint_seconds, (time.monotonic() - started) / CHECKPOINT_TIME_SHARE)
        self.checkpoint_due = time.monotonic() + pause
