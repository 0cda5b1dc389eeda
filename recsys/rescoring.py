"""Scoring with no training: a trained model under other settings, or the lists of another system."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
import torch
from omegaconf import OmegaConf

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.evaluation.evaluator import Evaluator
from recsys.evaluation.list_files import GivenLists
from recsys.evaluation.lists import place_lists
from recsys.evaluation.protocol import require_measurable
from recsys.runs.folder import RunFolder
from recsys.runs.identity import imported_modules
from recsys.settings.compose import compose, explained
from recsys.settings.messages import unknown_key
from recsys.settings.schema import Settings, check, flatten, is_under
from recsys.trained import Trained, restored
from recsys.training.build import repeatable, with_choices
from recsys.training.components import with_checked_components

OWN_METRICS = "eval.metrics"
SAME_ON_VALIDATION = ("eval.k", OWN_METRICS, "eval.batch_size", "eval.mask_valid", "label")
RESCORED_KEYS = (*SAME_ON_VALIDATION, "eval.candidates", "eval.mask_dislikes", "eval.users", "eval.cold_users")
# For lists, `refit` says that their system was trained on the validation part too.
LIST_KEYS = (*RESCORED_KEYS, "eval.select", "perturb", "refit", "seed")
DATA_KEYS = ("dataset", "split", "data_dir", "cache_dir", "tracking")
LISTS_TARGET = "recsys.evaluation.lists.GivenLists"


def _changed(settings: Settings, values: Mapping[str, Any], config_dirs: Iterable[str]) -> Settings:
    """Like `Settings.changed`, but own metrics may be added, and the record of what was set is kept up."""
    content = OmegaConf.create({"eval": {"metrics": settings.eval.model_dump()["metrics"]}})
    with explained():
        for key in filter(lambda key: is_under(key, [OWN_METRICS]), values):
            OmegaConf.update(content, key, values[key])
    plain = {key: value for key, value in values.items() if not is_under(key, [OWN_METRICS])}
    record = {
        "overrides": [*settings.overrides, *(f"{key}={value}" for key, value in values.items())],
        "pinned": sorted({*settings.pinned, *values}),
        "non_default": list(dict.fromkeys([*settings.non_default, *values])),
        "config_dirs": list(dict.fromkeys([*settings.config_dirs, *config_dirs])),
    }
    changed = settings.changed(plain | record | {OWN_METRICS: OmegaConf.to_container(content.eval.metrics)})
    imported_modules(changed)  # now, so that `save` records the code that ran
    return changed


def _require_among(keys: Iterable[str], allowed: Iterable[str], settings: Settings, problem: str) -> None:
    for key in keys:
        if not is_under(key, allowed):
            if key not in (known := settings.flat()) and key not in Settings.model_fields:
                raise InputError(unknown_key(key, known))
            raise InputError(f"{key} {problem}. `evaluate` takes {', '.join(allowed)}.")


def rescore(trained: Trained, values: Mapping[str, Any], config_dirs: Iterable[str] = (), **record: Any) -> Trained:
    """The same weights, scored under these dotted keys. `record` is kept in its metrics, under "rescored"."""
    split, values = trained.split, flatten(values)
    of_model = [f"model.{name}" for name in trained.model.ranking_settings]
    _require_among(values, [*RESCORED_KEYS, *of_model], trained.settings, "cannot be changed without training again")
    if searched := [key for key in of_model if values.get(key) == "auto"]:
        raise InputError(f"{searched[0]}=auto is a search, which is part of training. Give it a value.")
    settings, model, metrics = trained.settings, trained.model, dict(trained.metrics)
    if values.keys() & of_model:
        # The settings then say what was chosen: with `auto`, they would stand for a search that was never made.
        settings = with_checked_components(_changed(with_choices(settings, metrics["chosen"]), values, config_dirs))
        remedy = "Train anew for these settings."
        model, metrics["chosen"] = restored(settings, split, model.state_dict(), remedy), {}
    else:
        settings = _changed(settings, values, config_dirs)
    again = replace(trained, settings=settings, outcome=replace(trained.outcome, model=model))

    def evaluator(part: str) -> Evaluator:
        require_measurable(split, part, settings)
        return Evaluator(split, part, settings, model.graph.users.device)

    with repeatable(settings.trainer.threads), torch.no_grad():
        if not settings.refit:
            metrics["valid"] = evaluator("valid")(again.scorer).metrics
        elif not all(is_under(key, SAME_ON_VALIDATION) for key in values):
            metrics["valid"] = {}  # the weights have seen that part, and the stored figures are of other settings
        test = (tester := evaluator("test"))(again.scorer)
        metrics |= tester.summary(test, again.scorer)
    changes = metrics.get("rescored", {}).get("changes", {}) | values
    metrics["rescored"] = {"run": None, **record, "changes": changes}
    return replace(again, outcome=replace(again.outcome, metrics=metrics, per_user=test.per_user))


@dataclass(frozen=True, repr=False)
class ScoredLists:
    """Another system's lists under our protocol. `notes` are on what was missing from them."""

    settings: Settings
    split: Split
    metrics: dict[str, Any]
    per_user: pl.DataFrame
    history: list[dict[str, float]] = field(default_factory=list)
    model = None

    def __repr__(self) -> str:
        select = self.settings.eval.select
        result = " ".join([f"test {select} {self.metrics['test'][select]:.4f}", *self.notes])
        return f"<{self.settings.model.name}'s lists on {self.split.name}: {result}>"

    @property
    def notes(self) -> list[str]:
        return self.metrics["lists"]["notes"]

    def save(self, path: str | PathLike) -> None:
        RunFolder.create(Path(path), self.settings, self.split, self, tuned=None)


def list_settings(name: str, of_data: Settings, values: Mapping[str, Any], config_dirs: Iterable[str] = ()) -> Settings:
    """Returns the settings for another system's lists: the data and protocol of `of_data`, plus `values`."""
    if not name.strip():
        raise InputError("The lists need a name for their row in a report. Give one.")
    blank = compose({"model": "popularity"}, {"tuned": False})
    _require_among(values := flatten(values), LIST_KEYS, blank, "cannot be set for these lists")
    taken = of_data.model_dump(include={"config_dirs", "eval", *LIST_KEYS, *DATA_KEYS})
    model: dict[str, Any] = {"model": {"name": name, "_target_": LISTS_TARGET}, "label": None, "overrides": []}
    taken["non_default"] = [key for key in of_data.non_default if is_under(key, (*LIST_KEYS, *DATA_KEYS))]
    settings = check(blank.model_dump() | taken | model).changed({"eval.max_dislike_rate": None})
    return _changed(settings, values, config_dirs)


def score_lists(given: GivenLists, split: Split, settings: Settings, **record: Any) -> ScoredLists:
    """Scores the lists on the test part. `record` is kept in the metrics, under "lists"."""
    started = time.perf_counter()
    require_measurable(split, "test", settings)
    evaluator = Evaluator(split, "test", settings, torch.device("cpu"))
    placed = place_lists(given, evaluator)
    summary = evaluator.summary(test := evaluator.evaluate([placed.ranked]))
    about = {"source": given.source, "hash": given.hash, "understood": given.understood, "notes": placed.notes}
    metrics = {
        "valid": {},
        **summary,
        "counts": summary["counts"] | placed.counts,
        **dict.fromkeys(("best_epoch", "epochs", "steps_per_epoch", "parameters"), 0),
        "seconds": {"train_epoch": 0, "evaluation": 0, "training": 0, "total": time.perf_counter() - started},
        "inputs": [],
        "chosen": {},
        "trials": 1,
        "lists": about | record,
    }
    return ScoredLists(settings, split, metrics, test.per_user)
