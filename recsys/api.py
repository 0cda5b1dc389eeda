"""The Python interface: `load_data`, `fit`, `tune`, `load` and `evaluate`, or `datamodule` and `module`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from recsys.data.prepare import prepare, prepare_frames
from recsys.data.split import Split
from recsys.devices import unusable_gpu
from recsys.errors import InputError
from recsys.evaluation.list_files import read_lists
from recsys.rescoring import ScoredLists, list_settings, rescore, score_lists
from recsys.runs.folder import RunFolder
from recsys.runs.identity import conflicts, imported_modules, named_files
from recsys.runs.tuned import Tuned, apply_tuned
from recsys.settings.classes import target_of
from recsys.settings.compose import compose
from recsys.settings.dataset import DatasetSettings
from recsys.settings.places import GROUPS, options
from recsys.settings.schema import Settings, flatten
from recsys.trained import Trained, restored
from recsys.training.build import with_choices
from recsys.training.components import class_settings
from recsys.training.progress import Outcome

if TYPE_CHECKING:
    from recsys.training.datamodule import InteractionDataModule
    from recsys.training.module import RecommenderModule

TRAINERS_OWN = ("trainer", "callbacks", "logger", "refit", "eval.every", "eval.patience")
ORIGIN = ("code", "libraries", "hardware", "threads")  # These keys of a manifest describe the training.


@dataclass(frozen=True)
class Data:
    """Holds a split and the settings that made it, including any published protocol."""

    split: Split
    choices: dict[str, str]
    values: dict[str, Any]

    def __repr__(self) -> str:
        split = self.split
        sizes = f"{split.n_users:,} users, {split.n_items:,} items, {split.n_edges:,} edges"
        return "\n".join([f"{split.name}: {sizes}, {split.dislike_share:.1%} dislikes; {split.method}", *split.notes])


def _choices_and_values(given: Mapping[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    choices = {key: value for key, value in given.items() if key in GROUPS and isinstance(value, str)}
    values: dict[str, Any] = {}
    for key, value in given.items():
        if key in (*GROUPS, "optim", "eval", "perturb", "graph", "tune", "search") and isinstance(value, Mapping):
            values |= {f"{key}.{name}": inner for name, inner in value.items()}
        elif key not in choices:
            values[key] = (
                str(value) if isinstance(value, PathLike) else value.item() if isinstance(value, np.generic) else value
            )
    for key in [key for key in values if key.startswith("eval.metrics")]:  # These also take a class in place of a name.
        for name, value in flatten({key: values.pop(key)}).items():
            is_class = isinstance(value, type)
            values |= {f"{name.removesuffix('._target_')}._target_": target_of(value)} if is_class else {name: value}
    return choices, values


def load_data(source: Any, settings: Mapping[str, Any] | None = None, /, **keywords: Any) -> Data:
    """Reads interactions and splits them, for `fit`, `tune` and `evaluate`.

    - `source` is a pandas or Polars DataFrame, a dict of them under "train", "valid" and "test", a path, or the name
      of a dataset.
    - `settings` is a dict with the command line's names, such as `{"split.seed": 1}`.
    - A keyword is a key of `dataset`, such as `threshold=4`, or any other setting, such as `split="time"`. `items`
      and `users` may be DataFrames too.

    For example:

        data = recsys.load_data("ratings.csv", threshold=4, split="time")
        data.split.frame("train")
    """
    composed, split, choices, values = _data_request(source, settings, keywords)
    return Data(split or prepare(composed), choices, values)


def _data_request(
    source: Any, settings: Mapping[str, Any] | None, keywords: dict[str, Any]
) -> tuple[Settings, Split | None, dict[str, str], dict[str, Any]]:
    """Returns the settings of a `load_data` call, its split if it was given DataFrames, and its overrides."""
    sides = [side for side in ("items", "users") if not isinstance(keywords.get(side), str | PathLike | None)]
    tables = {side: keywords.pop(side) for side in sides}
    named = {f"dataset.{key}" if key in DatasetSettings.model_fields else key: x for key, x in keywords.items()}
    is_preset = isinstance(source, str) and source in options("dataset")
    is_path = isinstance(source, str | PathLike) and not is_preset
    where = {"dataset": source if is_preset else "file"} | ({"dataset.path": source} if is_path else {})
    choices, values = _choices_and_values({**where, **(settings or {}), **named})
    composed = compose(choices, values)
    if not (is_preset or is_path):
        return composed, prepare_frames(source, composed, **tables), choices, values
    return composed, prepare(composed, **tables) if tables else None, choices, values


def datamodule(source: Any, settings: Mapping[str, Any] | None = None, /, **keywords: Any) -> "InteractionDataModule":
    """A LightningDataModule, from the arguments of `load_data` or from what that returned.

    Files are downloaded in its `prepare_data` and split in its `setup`, or when a module is made for it.
    """
    from recsys.training.datamodule import InteractionDataModule

    if isinstance(source, Data) and not (settings or keywords):
        return InteractionDataModule(
            compose(source.choices, source.values), source.split, source.choices, source.values
        )
    return InteractionDataModule(*_data_request(source, settings, keywords))


def _require_data(data: Any, example: str) -> None:
    if not (hasattr(data, "choices") and hasattr(data, "values")):
        raise InputError(f"Give what load_data or datamodule returns: {example}.")


def _named(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {key if key in Settings.model_fields else f"model.{key}": value for key, value in keywords.items()}


def _config_dirs(config_dir: str | PathLike | None) -> list[str]:
    return [str(Path(config_dir).resolve())] if config_dir else []


def _model_request(
    model: str | type, data: Any, settings: Mapping[str, Any] | None, config_dir: str | PathLike | None, keywords: Any
) -> Settings:
    """The settings of a call to `fit`, `module` or `tune`, before any tuned ones apply."""
    _require_data(data, "recsys.fit(model, recsys.load_data(frame))")
    named = _named(keywords)
    if not isinstance(model, str | type):
        raise InputError("Give a model's name, or its class itself and not an instance: recsys.fit(MyModel, data).")
    choices, values = _choices_and_values(
        {"model": model if isinstance(model, str) else "_class", **(settings or {}), **named}
    )
    defaults = (
        {} if isinstance(model, str) else {key: x for key, x in class_settings(model).items() if key not in values}
    )
    if late := [key for key in (*choices, *values) if key.partition(".")[0] in ("dataset", "split")]:
        raise InputError(f"{late[0]} belongs to the data. Give it to load_data.")
    config_dirs = _config_dirs(config_dir)
    composed = compose(data.choices | choices, {"tracking.uri": None} | defaults | data.values | values, config_dirs)
    composed = composed.changed({"pinned": [key for key in composed.pinned if key not in defaults]})
    imported_modules(composed)  # now, so that `save` records the code that ran
    return composed


def module(
    model: str | type,
    data: "Data | InteractionDataModule",
    settings: Mapping[str, Any] | None = None,
    /,
    *,
    config_dir: str | PathLike | None = None,
    **keywords: Any,
) -> "RecommenderModule":
    """A LightningModule for a Trainer of your own, from the arguments of `fit`. Its `model` is the nn.Module."""
    from recsys.training.module import RecommenderModule

    composed, _ = apply_tuned(_model_request(model, data, settings, config_dir, keywords), data.split)
    if key := composed.differs(*TRAINERS_OWN):
        raise InputError(f"{key} is for `recsys.fit`. With a module, your Trainer and its callbacks decide that.")
    return RecommenderModule(composed, data)


def fit(
    model: str | type,
    data: "Data | InteractionDataModule",
    settings: Mapping[str, Any] | None = None,
    /,
    *,
    config_dir: str | PathLike | None = None,
    **keywords: Any,
) -> "Trained":
    """Trains a model, chooses its epoch on validation, scores the test part once, and returns a `Trained`.

    - `model` is a name, or a class whose constructor declares its settings.
    - `data` is what `load_data` or `datamodule` returned.
    - `settings` is a dict with the command line's names, such as `{"model.layers": 2, "loss": "softmax"}`.
    - `config_dir` is a folder of your own config files and code.
    - Keywords are settings too. The model's own need no prefix, and a section is a dict.

    For example:

        trained = recsys.fit("sigrec", data, layers=2, optim={"lr": 0.02})
        trained.metrics["test"]["ndcg@20"]
    """
    from recsys.training.loop import Training  # Lightning takes seconds to import, and `load` does without it

    composed, tuned = apply_tuned(_model_request(model, data, settings, config_dir, keywords), data.split)
    if composed.trainer.ranks > 1:
        raise InputError("For several devices, use the command line, or `recsys.module` with a Trainer of your own.")
    if problem := unusable_gpu(composed):
        warnings.warn(problem, stacklevel=2)
    outcome = Training(composed, data.split).run()
    if unmet := composed.eval.unmet_limit(outcome.metrics["valid"]):
        warnings.warn(unmet, stacklevel=2)
    return Trained(composed, data.split, outcome, tuned)


def tune(
    model: str | type,
    data: "Data | InteractionDataModule",
    settings: Mapping[str, Any] | None = None,
    /,
    *,
    config_dir: str | PathLike | None = None,
    **keywords: Any,
) -> Tuned:
    """Searches for settings on validation, and returns the winner. It takes the arguments of `fit`.

    - `tune={"trials": 20}` or `tune={"minutes": 5}` is the budget.
    - `search={"optim.lr": [0.01, 0.1]}` adds to the model's own space.
    - `run_dir` is where the study is kept, by default under `outputs/`. The same call continues it.

    For example:

        winner = recsys.tune("lightgcn", data, tune={"trials": 10})
        trained = recsys.fit("lightgcn", data, winner.settings)
    """
    from recsys.runs.tuning import Study

    study = Study(_model_request(model, data, settings, config_dir, keywords), data.split)
    return study.run(lambda _trial: None, lambda _progress: None)


def load(path: str | PathLike, trust_code: bool = False) -> "Trained":
    """Opens a finished run folder, and returns a `Trained`.

    - `path` is a folder of the command line, or of `Trained.save`.
    - With `trust_code`, a model from outside the package is imported from the copy in that folder.
    """
    folder = RunFolder(Path(path))
    folder.require_finished()
    settings, manifest, metrics = folder.settings(trust_code), folder.manifest(), folder.metrics()
    if "lists" in metrics:
        raise InputError(f"{path} holds the scores of another system's lists, and no model. Give a trained run.")
    split = folder.split()
    if names := conflicts([manifest, {"modules": imported_modules(settings), "files": named_files(settings)}]):
        warnings.warn(
            f"{', '.join(names)} changed since {path} was trained, so its scores may differ. --trust-code, or "
            "trust_code=True, uses the folder's copy of the code.",
            stacklevel=2,
        )
    remedy = f"Has its code changed since {path} was trained?"
    model = restored(with_choices(settings, metrics["chosen"]), split, folder.weights(), remedy)
    outcome = Outcome(model, metrics, folder.per_user(), folder.history().to_dicts())
    return Trained(settings, split, outcome, manifest.get("tuned"), {name: manifest[name] for name in ORIGIN})


def evaluate(
    subject: Any,
    data: "Data | InteractionDataModule | Mapping[str, Any] | None" = None,
    settings: Mapping[str, Any] | None = None,
    /,
    *,
    name: str = "lists",
    config_dir: str | PathLike | None = None,
    **keywords: Any,
) -> "Trained | ScoredLists":
    """Scores with no training. The result has `metrics`, `per_user` and `save`.

    - `subject` is a `Trained` or a run's folder, which has its own data. Or it is the lists of another system, as a
      DataFrame or a file with the columns user, rank and item.
    - `data` is what `load_data` returned, and `name` is the system's name in reports. Only lists need them.
    - Settings are given as to `fit`.

    For example:

        recsys.evaluate(trained, {"eval.k": [5, 50]})
        recsys.evaluate(lists, data, name="als")
    """
    if isinstance(data, Mapping):
        return evaluate(subject, None, {**data, **(settings or {})}, name=name, config_dir=config_dir, **keywords)
    choices, values = _choices_and_values({**(settings or {}), **_named(keywords)})
    if isinstance(subject, str | PathLike) and Path(subject).is_dir():
        subject = load(subject)
    if not isinstance(subject, Trained) or data is not None:
        _require_data(data, "recsys.evaluate(lists, recsys.load_data(frame))")
    if isinstance(subject, Trained):
        if data is not None and data.split.split_hash != subject.split.split_hash:
            raise InputError("This model was trained on another split. Leave the data out, to score it on its own.")
        return rescore(subject, choices | values, _config_dirs(config_dir))
    assert data is not None
    of_data = compose(data.choices, {"tracking.uri": None} | data.values)
    composed = list_settings(name, of_data, choices | values, _config_dirs(config_dir))
    scored = score_lists(read_lists(subject), data.split, composed)
    if scored.notes:
        warnings.warn(" ".join(scored.notes), stacklevel=2)
    return scored
