"""Train, choose the epoch on validation, refit if asked, and score the test part once."""

import logging
import os
import statistics
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer, popularity_scorer
from recsys.evaluation.evaluator import Evaluator, require_held_out_likes
from recsys.evaluation.warm import warm_means
from recsys.models.base import EmbeddingModel, SolvedModel
from recsys.sampling.irgan import AdversarialSampler
from recsys.settings.schema import Settings
from recsys.training.build import (
    build_loss,
    build_model,
    build_sampler,
    choose_device,
    repeatable,
    with_choices,
    with_cold_start,
)
from recsys.training.game import GameModule
from recsys.training.modules import GradientModule, InteractionData, SolverModule, TrainingModule
from recsys.training.objective import Objective
from recsys.training.outcome import Outcome
from recsys.training.progress import Progress
from recsys.training.supervisor import Observer, Supervisor


def build_module(settings: Settings, split: Split) -> TrainingModule:
    model = build_model(settings, split)
    if isinstance(model, SolvedModel):
        return SolverModule(model, settings)
    if not isinstance(model, EmbeddingModel):
        raise InputError(f"{settings.model.target} must extend EmbeddingModel or SolvedModel, of recsys.models.base.")
    sampler, loss = build_sampler(settings, model), build_loss(settings, model.graph)
    if isinstance(sampler, AdversarialSampler):
        return GameModule(model, sampler, loss, settings)
    return GradientModule(Objective(model, sampler, loss, settings), settings)


class Training:
    """Making one checks that the settings suit the data, before anything is written."""

    def __init__(self, settings: Settings, split: Split) -> None:
        require_held_out_likes(split, settings)
        self.settings, self.split = settings, split
        self.device = choose_device(settings, int(os.environ.get("LOCAL_RANK", 0)) if settings.trainer.ranks > 1 else 0)
        if self.device.type == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is repeatable only with this
        with repeatable(settings.trainer.threads):
            self.module = build_module(settings, split)

    def select(self, observer: Observer = lambda _: None) -> Progress:
        """Only the first phase, which never touches the test part."""
        with repeatable(self.settings.trainer.threads):
            return self._phase(Progress(), observer, None, {})

    def run(self, observer: Observer = lambda _: None, checkpoint: Path | None = None) -> Outcome:
        """Where the checkpoint exists, go on from it."""
        started, settings, steps = time.perf_counter(), self.settings, self.module.steps
        saved = torch.load(checkpoint, "cpu", weights_only=True) if checkpoint and checkpoint.exists() else {}
        progress = Progress(**saved.get("progress", {}))
        earlier = sum(value for record in progress.history for name, value in record.items() if "seconds" in name)
        with repeatable(settings.trainer.threads):
            if not progress.refitting:
                self._phase(progress, observer, checkpoint, saved)
                self.module.model.load_state_dict(progress.best_weights)
                progress.best_weights, saved = {}, {}
                if settings.refit:
                    progress.refitting, progress.epoch = True, 0
            trained_on = self.split.refitted() if progress.refitting else self.split
            if progress.refitting:
                del self.module  # first, to free its memory
                self.module = build_module(with_choices(settings, progress.chosen), trained_on)
                self._phase(progress, observer, checkpoint, saved)
            model = self.module.model.to(self.device).eval()
            evaluator = Evaluator(self.split, "test", settings, self.device)
            scorer = with_cold_start(model.scorer(), model, trained_on, settings)
            test, popularity = evaluator(scorer), evaluator(popularity_scorer(trained_on, self.device))
        is_cold = scorer.is_cold.cpu().numpy()[evaluator.users] if isinstance(scorer, ColdStartScorer) else []

        def timings(name: str) -> list[float]:
            return [record[name] for record in progress.history if name in record]

        metrics = {
            "valid": progress.best_metrics,
            "test": test.metrics,
            "test_warm": warm_means(test.per_user),
            "best_epoch": progress.best_epoch,
            "epochs": len(progress.history),
            "steps_per_epoch": steps,
            "seconds": {
                "train_epoch": statistics.median(timings("seconds/train_epoch")),
                "evaluation": statistics.median(timings("seconds/evaluation")),
                "training": sum(timings("seconds/train_epoch")),
                "total": earlier + time.perf_counter() - started,
            },
            "popularity": popularity.metrics,
            "popularity_warm": warm_means(popularity.per_user),
            "counts": evaluator.counts() | {"users_given_popular_items": int(sum(is_cold))},
            "parameters": model.count_parameters(),
            "chosen": progress.chosen,
            "trials": int(progress.history[0].get("train/trials", 1)),
        }
        return Outcome(model, metrics, test.per_user, progress.history)

    def _phase(
        self, progress: Progress, observer: Observer, checkpoint: Path | None, saved: dict[str, Any]
    ) -> Progress:
        module, settings = self.module, self.settings
        if saved:
            module.load_state_dict(saved["module"])
        else:
            torch.manual_seed(settings.seed)
            module.model.prepare()
        evaluator = Evaluator(self.split, "valid", settings, self.device)
        if isinstance(module, SolverModule):
            users = module.model.search_users
            sample = Evaluator(self.split, "valid", settings, self.device, users) if users else evaluator
            module.validate = lambda scorer: sample(
                with_cold_start(scorer, module.model, self.split, settings)
            ).metrics[settings.eval.select]
        supervisor = Supervisor(
            module, settings, progress, evaluator, observer, checkpoint, saved.get("optimizers", [])
        )
        devices = settings.trainer.devices
        is_parallel = settings.trainer.ranks > 1
        with _quiet_lightning():
            Trainer(
                accelerator=self.device.type,
                devices=len(devices) if isinstance(devices, list) and self.device.type == "cpu" else devices,
                num_nodes=settings.trainer.num_nodes,
                strategy=DDPStrategy(broadcast_buffers=False, find_unused_parameters=True) if is_parallel else "auto",
                plugins=[LightningEnvironment()],  # the ranks exist already, so Lightning is to detect no cluster
                max_epochs=supervisor.last_epoch - progress.epoch,
                callbacks=[supervisor],
                use_distributed_sampler=False,
                barebones=True,
            ).fit(module, datamodule=InteractionData(module))
        return progress


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        # Lightning's teardown deletes WORLD_SIZE, which may belong to a distributed job of the caller's.
        with warnings.catch_warnings(), patch.dict(os.environ):
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            warnings.filterwarnings("ignore", message=".*(broadcast_buffers|find_unused_parameters)")
            yield
    except SystemExit as stop:  # Lightning turns Ctrl-C into an exit, which would end a notebook's kernel
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise stop.__context__ from None
        raise
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
