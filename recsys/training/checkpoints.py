"""How our runs write and read Lightning's checkpoints: atomically, without running code, and from format 1 too."""

from pathlib import Path
from typing import Any

import pytorch_lightning
import torch
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.plugins.io import TorchCheckpointIO

from recsys.files import atomic
from recsys.training.module import RecommenderModule


def read_checkpoint(path: Any) -> dict[str, Any]:
    return torch.load(path, "cpu", weights_only=True)


class AtomicCheckpointIO(TorchCheckpointIO):
    def __init__(self, module: RecommenderModule, stopping: EarlyStopping) -> None:
        self.module, self.stopping = module, stopping

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        saved = read_checkpoint(path)
        return saved if "state_dict" in saved else self._from_format_1(saved)

    def _from_format_1(self, saved: dict[str, Any]) -> dict[str, Any]:
        module, progress = self.module, saved["progress"]
        epoch, optimizers = progress["epoch"], saved["optimizers"] or [{"state": {}, "param_groups": [{"params": []}]}]
        groups = optimizers[0]["param_groups"]
        for number, group in enumerate(groups if module.objective else []):
            rate = module.settings.optim.lr
            group |= {"initial_lr": rate, "lr": rate * module.rate_factor(number, epoch)}
        stopping = self.stopping.state_dict() | {"wait_count": progress["misses"]}
        if best := progress["best_metrics"]:
            stopping["best_score"] = torch.tensor(best[module.settings.eval.select], dtype=torch.float64)
        weights = {f"objective.{key}" if key.startswith("warmup.") else key: x for key, x in saved["module"].items()}
        counts = dict.fromkeys(("ready", "started", "processed", "completed"), epoch)
        return {
            "pytorch-lightning_version": pytorch_lightning.__version__,
            "recsys": {"split": module.split.split_hash, "chosen": {}, "scores": {}},
            "state_dict": {key: weights[key] for key in module.state_dict()},
            "optimizer_states": optimizers if module.objective else [],
            "lr_schedulers": [{"last_epoch": epoch, "lr_lambdas": [None] * len(groups)}],
            "callbacks": {self.stopping.state_key: stopping},
            "loops": {"fit_loop": {"epoch_progress": {"total": counts, "current": counts}}},
        }
