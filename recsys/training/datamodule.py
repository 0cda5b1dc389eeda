"""The LightningDataModule of every dataset."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule

from recsys.data.locate import locate
from recsys.data.prepare import prepare
from recsys.data.split import Split
from recsys.evaluation.evaluator import scored_users
from recsys.evaluation.ranking import users_per_chunk
from recsys.graph.signed import SignedGraph
from recsys.settings.schema import Settings
from recsys.training.loaders import EdgeLoader, UserLoader


class InteractionDataModule(LightningDataModule):
    """Gives edges to train on and users to rank. Pass `split` for data that is prepared already.

    The LightningModule may say how it wants its edges, as `edge_loader`, and who is scored, as `stage_evaluator`.
    Any other gets all the training edges, shuffled, and the users of this data's own protocol.
    """

    def __init__(self, settings: Settings, split: Split | None = None, choices: Any = None, values: Any = None) -> None:
        super().__init__()
        self.settings, self._given = settings, split
        self.choices, self.values = choices or {}, values or {}  # that made the settings, and that a module inherits

    @cached_property
    def split(self) -> Split:
        return self._given or prepare(self.settings)

    def prepare_data(self) -> None:
        if self._given is None and not self.settings.dataset.generate:
            locate(self.settings)  # which downloads what is missing

    def setup(self, stage: str | None = None) -> None:
        _ = self.split

    def train_dataloader(self) -> EdgeLoader:
        if self.trainer and (loader := getattr(self.trainer.lightning_module, "edge_loader", None)):
            return loader
        split = self.split
        graph = SignedGraph(split.train, split.n_users, split.n_items, like_threshold=split.threshold)
        return EdgeLoader(graph, self.settings.optim.batch_size)

    def val_dataloader(self) -> UserLoader:
        return self._users("valid")

    def test_dataloader(self) -> UserLoader:
        return self._users("test")

    def predict_dataloader(self) -> UserLoader:
        return self._users(None)

    def _users(self, part: str | None) -> UserLoader:
        trainer, split = self.trainer, self.split
        module: Any = trainer.lightning_module if trainer else None
        is_ours = hasattr(module, "stage_evaluator")
        settings = module.settings if is_ours else self.settings
        if part is None:
            users = np.arange(split.n_users)
        else:
            users = module.stage_evaluator(part).users if is_ours else scored_users(split, part, settings)
        device = trainer.strategy.root_device if trainer else torch.device("cpu")
        share = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        return UserLoader(
            torch.from_numpy(users).long(), settings.eval.batch_size or users_per_chunk(split.n_items, device), *share
        )
