"""One finished run, as a report reads it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from recsys.reporting.words import GRAPH_NAMES, model_label
from recsys.runs.commands import is_repeated
from recsys.runs.folder import RunFolder
from recsys.runs.ranking import ground_truth
from recsys.settings.evaluation import CLEAN_LEVELS
from recsys.settings.schema import Settings

OTHER_LIMITS = ("max_steps", "max_time", "fast_dev_run")
LAST_SHARE = 0.1  # of the epochs: a run whose best epoch lies in it, at its limit, was still improving
UNPERTURBED = {f"perturb.{key}": level for key, level in CLEAN_LEVELS.items()}
NAMES = ("label", "dataset.title")

Perturbation = tuple[tuple[str, float], ...]  # the keys that differ from UNPERTURBED or, for the draw's seed, from 0
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    settings: Settings
    manifest: dict[str, Any]
    metrics: dict[str, Any]
    row_label: str | None = None  # once it stands in a row

    @classmethod
    def of(cls, folder: RunFolder) -> "Run":
        return cls(folder, folder.settings(), folder.manifest(), folder.metrics())

    @cached_property
    def flat(self) -> dict[str, Any]:
        return self.settings.flat()

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """Returns the recipe, plus a hash of each side input that the model read, and without the perturbation."""
        recipe = {key: value for key, value in self.settings.recipe().items() if not key.startswith("perturb.")}
        return recipe | {f"data.{name}": self.manifest["hashes"].get(name) for name in self.metrics["inputs"]}

    @cached_property
    def choices(self) -> dict[str, Any]:
        """All its settings and inputs, apart from the seed, its label and where the outputs go."""
        return {key: x for key, x in self.flat.items() if is_repeated(key) and key not in NAMES} | self.recipe

    @property
    def ground_truth(self) -> tuple[str, ...]:
        return ground_truth(self.manifest, self.settings)

    @property
    def perturbation(self) -> Perturbation:
        changed = tuple((key, self.flat[key]) for key, usual in UNPERTURBED.items() if self.flat[key] != usual)
        seed = self.settings.perturb.seed
        return changed + (("perturb.seed", seed),) * bool(changed and seed)

    @property
    def dataset(self) -> str:
        return self.manifest["dataset"]["name"]

    @property
    def dataset_label(self) -> str:
        return self.settings.dataset.title or self.dataset

    @property
    def is_given(self) -> bool:
        """Whether it scores another system's lists, so that nothing is known of its training."""
        return "lists" in self.metrics

    @property
    def model_label(self) -> str:
        return model_label(self.settings.model.name, self.settings.label)

    @property
    def method(self) -> str:
        """Returns the run's name for use in a sentence."""
        edges = self.settings.graph.edges
        return self.row_label or self.settings.model.name + f" on {GRAPH_NAMES[edges]}" * (edges != "likes")

    @cached_property
    def _logged(self) -> list[str]:
        return self.folder.history().columns

    @property
    def is_by_gradient(self) -> bool:
        return "train/ranking" in self._logged

    @cached_property
    def cut_short(self) -> str | None:
        """How its training ended before validation had levelled off, if it did."""
        trainer, best, epochs = self.settings.trainer, self.metrics["best_epoch"], self.metrics["epochs"]
        limit, steps = trainer.limit_train_batches, self.metrics["steps_per_epoch"]
        if limit and (taken := int(limit * steps) if isinstance(limit, float) else limit) < steps:
            return f"took {taken:,} of an epoch's {steps:,} steps"
        is_improving = epochs - best <= max(LAST_SHARE * epochs, self.settings.eval.gap(epochs))
        limits = {
            key: x for key, x in trainer.passed_through.items() if key in OTHER_LIMITS and x not in (False, None, -1)
        }
        limits |= {"max_epochs": epochs} if epochs == trainer.max_epochs else {}
        if limits and is_improving and "train/loss" in self._logged:  # a closed form logs no loss
            named = " or ".join(f"trainer.{key}={value}" for key, value in limits.items())
            return f"was at or near its best when {named} stopped it"
        return None
