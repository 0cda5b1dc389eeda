"""A trained model, with its lists, embeddings and metrics in the data's own ids."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from recsys import case_studies
from recsys.case_studies import Ids
from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.evaluator import ranker_for
from recsys.evaluation.protocol import scored_users, trained_on
from recsys.evaluation.ranking import Ranker, Scorer, lists_frame
from recsys.evaluation.warm import describe_cold_users, gets_popular_items, has_many_cold_users
from recsys.memory import checking_against
from recsys.models.base import Recommender
from recsys.runs.folder import RunFolder
from recsys.runs.identity import imported_modules, named_files
from recsys.settings.schema import Settings
from recsys.training.build import build_model, repeatable, with_cold_start
from recsys.training.progress import Outcome

ROWS_PER_CHUNK = 1 << 19


def restored(settings: Settings, split: Split, weights: Mapping[str, torch.Tensor], remedy: str) -> Recommender:
    """The model of these settings, with weights that were trained before. `remedy` is for those that do not fit."""
    settings = settings.changed({"graph.backend": "auto"})  # another may not be installed here
    with repeatable(None), checking_against("memory", lambda: math.inf):  # a model's estimates are of its training
        model = build_model(settings, trained_on(split, "test", settings))
    try:
        model.load_state_dict(weights, assign=True)
    except RuntimeError:
        raise InputError(f"The stored weights do not fit {settings.model.target}. {remedy}") from None
    return model.eval()


@dataclass(frozen=True, repr=False)
class Trained:
    """What `fit` and `load` return. Its methods take the data's own ids, and give Polars DataFrames."""

    settings: Settings
    split: Split
    outcome: Outcome
    tuned: dict[str, Any] | None = None  # the tuned settings that were applied, if any were
    origin: dict[str, Any] = field(default_factory=dict)  # the code and machine that trained it, if it was loaded

    def __repr__(self) -> str:
        select = self.settings.eval.select
        how = ", with tuned settings" if self.tuned else ""
        result = f"test {select} {self.metrics['test'][select]:.4f}"
        if has_many_cold_users(counts := self.metrics["counts"]):
            cold = describe_cold_users(counts, gets_popular_items(counts, self.settings))
            result += f". {cold} On the others: {self.metrics['test_warm'][select]:.4f}"
        if unmet := self.settings.eval.unmet_limit(self.metrics["valid"]):
            result = f"{result}. {unmet}"
        return f"<{self.settings.model.name} on {self.split.name}{how}: {result}>"

    @property
    def model(self) -> Recommender:
        """The `nn.Module`, with its best weights."""
        return self.outcome.model

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of the run's `metrics.json`, as in `metrics["test"]["ndcg@20"]`."""
        return self.outcome.metrics

    @property
    def per_user(self) -> pl.DataFrame:
        """A row for each user who was scored on the test part, with their metrics."""
        return self.outcome.per_user

    @cached_property
    def scorer(self) -> Scorer:
        """From users' numbers to their scores for all items, as they were ranked on the test part."""
        split = trained_on(self.split, "test", self.settings)
        return with_cold_start(self.model.scorer(), self.model, split, self.settings)

    def save(self, path: str | PathLike) -> None:
        """Writes a run folder, which `load` and the command line take. It never overwrites one."""
        facts = self.origin | {"modules": imported_modules(self.settings), "files": named_files(self.settings)}
        RunFolder.create(Path(path), self.settings, self.split, self.outcome, tuned=self.tuned, **facts)

    def ranker(self, split: str | None = None) -> Ranker:
        """Returns the ranker of valid or test. By default, it returns one that hides all that a user has seen."""
        if split not in (None, "valid", "test"):
            raise InputError(f"The split must be valid or test, not {split}.")
        if split == "valid" and self.settings.refit:
            raise InputError(
                "This run was refitted on its validation rows, so their lists are gone. Use the test split."
            )
        data, device = self.split, self.model.graph.users.device
        if split:
            return ranker_for(data, split, self.settings, device)
        return Ranker(data.train | data.valid | data.test, data.n_items, device, self.settings.eval.batch_size)

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        split: str | None = None,
        *,
        likes: Ids | None = None,
        dislikes: Ids | None = None,
    ) -> pl.DataFrame:
        """The top `k` items for each user, in the columns user, rank, item and score.

        - `users` is one id or several. By default, it is all of them.
        - `split` is "valid" or "test" for the very lists that were scored there. By default, all that a user is known
          to have seen is hidden.
        - `likes` and `dislikes` are the items of a user who is not in the data. That list has no column `user`.
        """
        if likes is not None or dislikes is not None:
            if users is not None or split:
                raise InputError("Likes and dislikes stand for a new user. Leave out the users and the split.")
            return case_studies.newcomers_list(self.model, self.settings, self.split, likes, dislikes, k)
        return pl.concat(self.recommendations(users, k, split))

    def recommendations(self, users: Ids | None, k: int, split: str | None) -> Iterator[pl.DataFrame]:
        """`recommend` in chunks, for memory that does not grow with the users."""
        case_studies.require_count(k)
        ranker, data = self.ranker(split), self.split
        if users is not None:
            numbers = case_studies.numbers_of(users, data, "user")
        elif split:
            numbers = scored_users(data, split, self.settings)
        else:
            numbers = np.arange(data.n_users)
        # A multiple of the ranker's batch keeps the batches, and so the rounding, as in the evaluation.
        step = ranker.batch_size * max(1, ROWS_PER_CHUNK // (min(k, data.n_items) * ranker.batch_size))
        for first in range(0, max(1, len(numbers)), step):
            yield lists_frame(data, ranker, self.scorer, numbers[first : first + step], k)

    def similar_items(self, item: str | int, k: int = 10) -> pl.DataFrame:
        """rank, item and similarity: the cosine of embeddings, or for a linear model what a like of this item adds."""
        return case_studies.similar_items(self.model, self.settings, self.split, item, k)

    def explain(self, user: str | int, item: str | int, k: int | None = None) -> pl.DataFrame:
        """item, liked and contribution, for the user's training edges, from the largest. They sum to the score.

        A last row with no item holds what the model gives the item whatever the history, if it gives any.
        """
        return case_studies.explanation(self.model, self.settings, self.split, self.scorer, user, item, k)

    def embeddings(self) -> pl.DataFrame:
        """kind (user or item), id, and the final embedding as the columns e0, e1, …"""
        if type(self.model).forward is torch.nn.Module.forward:
            raise InputError(f"{self.settings.model.name} has no embeddings to export.")
        with torch.no_grad():
            vectors = self.model().cpu().numpy()
        kinds = pl.Series("kind", ["user"] * self.split.n_users + ["item"] * self.split.n_items)
        ids = pl.concat([self.split.user_ids, self.split.item_ids]).alias("id")
        return pl.DataFrame([kinds, ids]).hstack(pl.from_numpy(vectors, [f"e{at}" for at in range(vectors.shape[1])]))

    def edits(self) -> pl.DataFrame:
        """The model's verdict on each attribute of each item: item, relation, attribute, gate and edit."""
        if (edits := self.model.edits()) is None:
            raise InputError(f"{self.settings.model.name} edits no knowledge graph.")
        return edits.with_columns(item=self.split.item_ids.gather(edits["item"]))
