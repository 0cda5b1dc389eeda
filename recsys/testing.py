"""The contract that every model keeps, as tests for pytest. For a model of your own:

class TestMine(ModelContract):
    model = "mine"
    config_dir = "my_models"
"""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint

from recsys.api import TRAINERS_OWN, Data, Trained, datamodule, fit, load, load_data, module
from recsys.evaluation.metrics import logged_name
from recsys.runs.folder import hash_weights
from recsys.training.module import RecommenderModule
from recsys.training.trainer import quiet_lightning


class ModelContract:
    model: str | type  # a name, or a class
    config_dir: str | PathLike | None = None
    settings: Mapping[str, Any] = {}  # with which it is to beat popularity
    brief: Mapping[str, Any] = {"trainer.max_epochs": 2}  # added in the tests that need no good model

    def data(self) -> Data:
        return load_data("demo")

    def fit(self, data: Data | None = None, changes: Mapping[str, Any] | None = None) -> Trained:
        settings = {**self.settings, **self.brief, **(changes or {})}
        return fit(self.model, data or self.data(), settings, config_dir=self.config_dir)

    @staticmethod
    def scores(trained: Trained) -> torch.Tensor:
        users = torch.arange(trained.split.n_users, device=trained.model.graph.users.device)
        with torch.no_grad():
            return trained.model.scorer()(users).cpu()

    def test_beats_popularity(self) -> None:
        metrics = fit(self.model, self.data(), self.settings, config_dir=self.config_dir).metrics
        ours, popularity = metrics["test"]["recall@20"], metrics["popularity"]["recall@20"]
        assert ours > popularity, f"Recall@20 is {ours:.4f}, and popularity's is {popularity:.4f}"

    def test_same_seed_gives_same_weights(self) -> None:
        first = hash_weights(self.fit().model.state_dict())
        torch.rand(3)  # whatever the caller draws in between
        assert hash_weights(self.fit().model.state_dict()) == first, "the model draws numbers that are not seeded"

    def test_save_and_load_give_same_scores(self, tmp_path: Path) -> None:
        trained = self.fit()
        trained.save(tmp_path / "run")
        before, after = self.scores(trained), self.scores(load(tmp_path / "run"))
        exact = trained.model.graph.users.device.type == "cpu"  # `load` scores on the CPU
        assert torch.allclose(before, after, rtol=0, atol=0 if exact else 1e-3), "some state is not in its state_dict"

    def test_a_plain_trainer_gives_the_results_of_fit(self, tmp_path: Path) -> None:
        trained = self.fit(changes={"eval.every": 1, "eval.patience": 1, "trainer.accelerator": "cpu"})
        settings, data = trained.settings, datamodule(self.data())
        own = {key: x for key, x in {**self.settings, **self.brief}.items() if not key.startswith(TRAINERS_OWN)}
        monitor = logged_name(f"valid/{settings.eval.select}")
        best = ModelCheckpoint(tmp_path, monitor=monitor, mode="max")
        with quiet_lightning():
            trainer = Trainer(
                **settings.trainer.model_dump(include={"max_epochs", "gradient_clip_val", "limit_train_batches"}),
                callbacks=[EarlyStopping(monitor, patience=1, mode="max"), best],
                accelerator="cpu",
                logger=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            )
            trainer.fit(module(self.model, data, own, config_dir=self.config_dir), data)
            loaded = RecommenderModule.load_from_checkpoint(best.best_model_path, data=data)
            (found,) = trainer.test(loaded, data, verbose=False)
        for name, value in trained.metrics["test"].items():
            assert abs(found[logged_name(f"test/{name}")] - value) < 1e-6, f"{name} differs from that of fit"

    def test_copes_with_users_and_items_that_have_no_edges(self) -> None:
        data = self.data()
        split = data.split
        lonely = replace(
            split,
            user_ids=pl.concat([split.user_ids, pl.Series(["~nobody"])]),
            item_ids=pl.concat([split.item_ids, pl.Series(["~nothing"])]),
            train=split.train[(split.train.users > 0) & (split.train.items > 0)],  # these keep their held-out rows
        )
        trained = self.fit(replace(data, split=lonely))
        assert self.scores(trained).isfinite().all(), "some scores are NaN or infinite"
        assert trained.recommend("~nobody", k=5)["item"].n_unique() == 5

    def test_depth_changes_the_ranking(self) -> None:
        if "layers" not in self.fit(changes={"trainer.max_epochs": 1}).settings.model.arguments:
            import pytest

            pytest.skip("not a graph model")
        shallow, deep = (self.fit(changes={"model.layers": layers}).recommend()["item"] for layers in (0, 2))
        assert not shallow.equals(deep), "the graph has no effect"
