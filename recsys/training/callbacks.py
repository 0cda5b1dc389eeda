"""The callbacks of our own runs. Early stopping is Lightning's."""

import signal
import threading
import time
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint

from recsys.training.progress import Observer, Progress

CHECKPOINT_TIME_SHARE = 0.03  # of a run, at most


class RecordProgress(Checkpoint):
    """Keeps the history and the best weights in `progress`, and saves all that a resume needs at the end of an epoch.

    ModelCheckpoint would write the best weights to disk at every gain, and cannot pace itself by its own cost.
    As a Checkpoint, this runs after every other hook of an epoch.
    """

    def __init__(self, progress: Progress, observer: Observer, path: Path | None) -> None:
        self.progress, self.observer, self.path = progress, observer, path
        self.is_choosing = True
        self._record: dict[str, float] = {}
        self._due, self._started = 0.0, time.perf_counter()

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self._record, self._started = {}, time.perf_counter()

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        self._validation_started = time.perf_counter()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking or module.evaluation is None or not self.is_choosing:
            return
        progress, metrics, is_fitting = self.progress, module.evaluation.metrics, trainer.state.fn == "fit"
        progress.epoch = trainer.current_epoch + 1 if is_fitting else progress.epoch
        if progress.consider(metrics, module.settings.eval.merit):
            weights, progress.chosen = module.model.state_dict(), dict(module.model.chosen)
            progress.best_weights = {name: x.clone() for name, x in weights.items()} if is_fitting else weights
        record = self._record if is_fitting else progress.history[-1]
        record["seconds/evaluation"] = (
            record.get("seconds/evaluation", 0) + time.perf_counter() - self._validation_started
        )
        record |= {f"valid/{name}": value for name, value in metrics.items()}

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        progress = self.progress
        progress.epoch = trainer.current_epoch + 1
        progress.done = trainer.should_stop or progress.epoch == trainer.max_epochs
        if not progress.refitting:
            seconds = time.perf_counter() - self._started - self._record.get("seconds/evaluation", 0)
            progress.history.append(
                {"epoch": progress.epoch, "seconds/train_epoch": seconds, **module.train_metrics, **self._record}
            )
        # A last checkpoint would only repeat the weights, which are about to be written.
        if self.path and not progress.done and trainer.strategy.broadcast(time.monotonic() >= self._due):
            started, pause = time.monotonic(), module.settings.trainer.checkpoint_seconds
            trainer.save_checkpoint(self.path, weights_only=False)
            self._due = pause and time.monotonic() + max(pause, (time.monotonic() - started) / CHECKPOINT_TIME_SHARE)
        self.observer(progress)  # which may end the phase, by setting `done`
        trainer.should_stop |= progress.done

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["progress"] = vars(self.progress)


class PaceValidation(Callback):
    """Validates as often as `eval.every` says for the epoch at hand, and after the last one."""

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        epochs = trainer.current_epoch + 1
        is_last = epochs == trainer.max_epochs or module.schedule.is_over(epochs)
        trainer.check_val_every_n_epoch = 1 if is_last else module.settings.eval.gap(epochs)


class KeepSigtermHandler(Callback):
    """Lightning answers SIGTERM by exiting with code 0. Slurm sends it before the signal that has a job requeued."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def _restore(self, trainer: Trainer, module: Any) -> None:
        if threading.current_thread() is threading.main_thread() and self._handler is not None:
            signal.signal(signal.SIGTERM, self._handler)

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._restore(trainer, module)

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        self._restore(trainer, module)

    def on_test_start(self, trainer: Trainer, module: Any) -> None:
        self._restore(trainer, module)
