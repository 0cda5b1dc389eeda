"""A whole run: train, choose the epoch on validation, refit if asked, and score the test part once."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.metrics import logged_name
from recsys.evaluation.protocol import scored_users
from recsys.settings.schema import Settings
from recsys.training.build import repeatable, with_choices
from recsys.training.callbacks import KeepSigtermHandler, PaceValidation, RecordProgress
from recsys.training.checkpoints import AtomicCheckpointIO, read_checkpoint
from recsys.training.datamodule import InteractionDataModule
from recsys.training.module import MERIT, RecommenderModule
from recsys.training.progress import Observer, Outcome, Progress
from recsys.training.trainer import build_trainer, quiet_lightning


class Training:
    """Trains one run. The constructor checks the settings against the data. `folder` gets logs and checkpoints."""

    def __init__(self, settings: Settings, split: Split, folder: Path | None = None) -> None:
        self.settings, self.folder = settings, folder
        self.checkpoint = folder / "checkpoint.pt" if folder else None
        self.module = RecommenderModule(settings, split)
        with self._running():
            self.trainer = self._trainer(Progress())

    @contextmanager
    def _running(self) -> Iterator[None]:
        trainer = self.settings.trainer
        prints_reports = any(map(trainer.passed_through.get, ("profiler", "enable_model_summary")))
        with repeatable(trainer.threads), quiet_lightning(keep_info=prints_reports):
            yield

    def _trainer(self, progress: Progress) -> Trainer:
        settings = self.settings
        monitor = logged_name(f"valid/{settings.eval.select if settings.eval.max_dislike_rate is None else MERIT}")
        stopping = EarlyStopping(monitor, patience=settings.eval.patience, mode="max", check_on_train_epoch_end=False)
        is_saved = settings.trainer.passed_through.get("enable_checkpointing", True)
        self.recorder = RecordProgress(progress, lambda _: None, self.checkpoint if is_saved else None)
        self.module.schedule_epochs = settings.trainer.max_epochs  # so that a refit has the same rates
        self.module.log_only = None if settings.callbacks or settings.logger else monitor
        refit: dict[str, Any] = (
            {"max_epochs": progress.best_epoch, "limit_val_batches": 0} if progress.refitting else {}
        )
        is_paced = "check_val_every_n_epoch" not in settings.trainer.passed_through
        callbacks = [KeepSigtermHandler(), *[PaceValidation()] * is_paced, stopping, self.recorder]
        return build_trainer(settings, callbacks, [AtomicCheckpointIO(self.module, stopping)], self.folder, **refit)

    def _fit(self, progress: Progress, observer: Observer, resumes: bool) -> InteractionDataModule:
        data = InteractionDataModule(self.settings, self.module.split)
        self.recorder.progress, self.recorder.observer = progress, observer
        self.trainer.fit(self.module, data, ckpt_path=self.checkpoint if resumes else None)
        return data

    def _choose(self, progress: Progress, observer: Observer, resumes: bool) -> InteractionDataModule:
        """The first phase. It leaves the best weights in the model, and their figures for all users in `progress`."""
        module, data = self.module, self._fit(progress, observer, resumes)
        if progress.history and "seconds/evaluation" not in progress.history[-1]:  # a limit of Lightning's ended it
            module.validates_sample = True
            self.trainer.validate(module, data, verbose=False)
        if not progress.best_metrics:
            raise InputError("No epoch was validated, so none can be chosen. Check the limits under `trainer`.")
        module.model.load_state_dict(progress.best_weights)
        module.validates_sample = self.recorder.is_choosing = False
        progress.best_weights = {}
        everyone = scored_users(module.split, "valid", self.settings)
        if module.evaluation is None or len(module.evaluation.per_user) < len(everyone):
            self.trainer.validate(module, data, verbose=False)
            assert module.evaluation is not None
            progress.best_metrics = module.evaluation.metrics
        return data

    def select(self, observer: Observer = lambda _: None) -> Progress:
        """Only the first phase, which never touches the test part."""
        with self._running():
            self._choose(progress := Progress(), observer, resumes=False)
        return progress

    def run(self, observer: Observer = lambda _: None) -> Outcome:
        """Trains and tests, and resumes from the checkpoint if there is one."""
        started, settings, steps = time.perf_counter(), self.settings, len(self.module.edge_loader)
        saved = read_checkpoint(self.checkpoint)["progress"] if self.checkpoint and self.checkpoint.exists() else {}
        progress = Progress(**{field.name: saved[field.name] for field in fields(Progress) if saved})
        earlier = sum(value for record in progress.history for name, value in record.items() if "seconds" in name)
        with self._running():
            if not progress.refitting:
                data = self._choose(progress, observer, resumes=bool(saved))
                saved, progress.refitting = {}, settings.refit
            if progress.refitting:
                split, schedule = self.module.split.refitted(), self.module.schedule
                del self.module, self.trainer  # first, so that their memory can be freed
                self.module = RecommenderModule(with_choices(settings, progress.chosen), split)
                self.module.schedule, self.trainer = schedule, self._trainer(progress)  # so that it has the same rates
                data = self._fit(progress, observer, resumes=bool(saved))
            self.trainer.limit_test_batches = 1.0  # even under fast_dev_run, so that every run scores the same users
            self.trainer.test(self.module, data, verbose=False)
            module = self.module.to(self.trainer.strategy.root_device).eval()
            test = module.evaluation
            assert test is not None
            summary = module.evaluator("test").summary(test, module.scorer)

        def timings(name: str) -> list[float]:
            return [record[name] for record in progress.history if name in record]

        metrics = {
            "valid": progress.best_metrics,
            **summary,
            "best_epoch": progress.best_epoch,
            "epochs": len(progress.history),
            "steps_per_epoch": steps,
            "seconds": {
                "train_epoch": statistics.median(timings("seconds/train_epoch")),
                "evaluation": statistics.median(timings("seconds/evaluation")),
                "training": sum(timings("seconds/train_epoch")),
                "total": earlier + time.perf_counter() - started,
            },
            "parameters": module.model.count_parameters(),
            "inputs": sorted(module.model.graph.inputs_read),
            "chosen": progress.chosen,
            "trials": int(progress.history[0].get("train/trials", 1)),
        }
        return Outcome(module.model, metrics, test.per_user, progress.history)
