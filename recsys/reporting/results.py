"""Runs → comparisons. Seeds make a setting, a model's settings make a row, and rows on one ground truth compare."""

import shlex
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.runs.folder import FINISHED, INDEX, RunFolder, find_runs, read_index
from recsys.runs.identity import conflicts
from recsys.settings.schema import Settings

HEADLINE_METRICS = ("precision", "recall", "ndcg")
NOT_REPEATED = ("seed", "run_dir", "cache_dir", "tracking", "dataset.download")  # a repeat need not share these
OTHER_LIMITS = ("max_steps", "max_time", "fast_dev_run")
LAST_SHARE = 0.1  # of the epochs: a run whose best epoch lies in it, at its limit, was still improving
GRAPH_NAMES = {
    "likes": "G(0)",
    "dislikes": "G(−1)",
    "all": "G(1)",
    "all_plus_noise": "G(2)",
    "likes_plus_noise": "G(0) + noise",
}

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

    @classmethod
    def of(cls, folder: RunFolder) -> "Run":
        return cls(folder, folder.settings(), folder.manifest(), folder.metrics())

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """With a hash for each further input that the model read, such as the items' features."""
        hashes = self.manifest["hashes"]
        return self.settings.recipe() | {f"data.{name}": hashes.get(name) for name in self.metrics["inputs"]}

    @cached_property
    def choices(self) -> dict[str, Any]:
        """All its settings and inputs, apart from the seed and where the outputs go."""
        return {key: x for key, x in self.settings.flat().items() if _is_repeated(key)} | self.recipe

    @property
    def ground_truth(self) -> tuple[str, ...]:
        hashes = self.manifest["hashes"]
        return hashes["data"], hashes["split"], hashes["protocol"], self.settings.eval.select

    @property
    def method(self) -> str:
        edges = self.settings.graph.edges
        return self.settings.model.name + f" on {GRAPH_NAMES[edges]}" * (edges != "likes")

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
        is_improving = epochs - best <= max(LAST_SHARE * epochs, self.settings.eval.every)
        limits = {
            key: x for key, x in trainer.passed_through.items() if key in OTHER_LIMITS and x not in (False, None, -1)
        }
        limits |= {"max_epochs": epochs} if epochs == trainer.max_epochs else {}
        if limits and is_improving and "train/loss" in self._logged:  # a closed form logs no loss
            named = " or ".join(f"trainer.{key}={value}" for key, value in limits.items())
            return f"was at or near its best when {named} stopped it"
        return None


def _is_repeated(key: str) -> bool:
    return not any(key == name or key.startswith(f"{name}.") for name in NOT_REPEATED)


@dataclass(frozen=True)
class Setting:
    """The runs of one recipe, a seed each."""

    runs: list[Run]

    def values(self, part: str, metric: str) -> np.ndarray:
        """One for each seed, or none unless every seed has it."""
        found = [run.metrics[part].get(metric) for run in self.runs]
        return np.array([] if None in found else found)

    def mean(self, part: str, metric: str) -> float:
        values = self.values(part, metric)
        return float(values.mean()) if len(values) else float("nan")

    def spread(self, part: str, metric: str) -> float | None:
        values = self.values(part, metric)
        return float(values.std(ddof=1)) if len(values) > 1 else None

    @property
    def is_cut_short(self) -> bool:
        return any(run.cut_short for run in self.runs)

    @property
    def command(self) -> str:
        """What repeats every seed. A run from Python may have had its data from memory, so its folder stands in."""
        run = self.runs[0]
        if "mlflow_run_id" not in run.manifest:
            return "; ".join(shlex.join(["recsys", "rerun", str(one.folder.path)]) for one in self.runs)
        words = [text for text in run.settings.overrides if _is_repeated(text.partition("=")[0])]
        folders = [word for folder in run.settings.config_dirs for word in ("--config-dir", folder)]
        seeds = ",".join(str(one.settings.seed) for one in self.runs)
        return shlex.join(["recsys", "-m", *folders, *words, f"seed={seeds}"])

    def value_of(self, key: str) -> Any:
        """What a setting came to, where it was left to the model or to the data."""
        run = self.runs[0]
        value = run.recipe.get(key)
        if value == "auto":
            return run.metrics["chosen"].get(key.removeprefix("model."), value)
        return run.settings.dataset.threshold if key == "graph.threshold" and value is None else value


@dataclass(frozen=True)
class Row:
    label: str
    settings: list[Setting]  # in the order of validation, the chosen one first
    warm_only: bool = False  # whether its test figures are those of the users with a training edge

    @property
    def chosen(self) -> Setting:
        return self.settings[0]

    @property
    def example(self) -> Run:
        return self.chosen.runs[0]

    @property
    def searches(self) -> list[dict[str, Any]]:
        """Those of `tune` that its settings came from."""
        tunings = [setting.runs[0].manifest.get("tuned") for setting in self.settings]
        return list({tuned["file"]: tuned for tuned in tunings if tuned}.values())

    @property
    def budget(self) -> int:
        """How many settings were tried, the trials of `tune` and of a model's own search among them."""
        own = sum(setting.runs[0].metrics.get("trials", 1) for setting in self.settings)
        return own + sum(search["trials"] - 1 for search in self.searches)

    @cached_property
    def varied(self) -> list[str]:
        """The keys whose values differ between its settings."""
        keys = dict.fromkeys(key for setting in self.settings for key in setting.runs[0].recipe)
        return [key for key in keys if len({str(setting.runs[0].recipe.get(key)) for setting in self.settings}) > 1]

    def on_warm_users(self) -> "Row":
        runs = [replace(run, metrics=run.metrics | {"test": run.metrics["test_warm"]}) for run in self.chosen.runs]
        return Row(self.label, [Setting(runs), *self.settings[1:]], warm_only=True)

    @cached_property
    def per_user(self) -> dict[str, np.ndarray]:
        """Each user's headline metrics, averaged over the seeds. One split lists its users in one order."""
        runs = self.chosen.runs
        names = [name for name in runs[0].metrics["test"] if name.startswith(HEADLINE_METRICS)]
        names = [name for name in names if len(self.chosen.values("test", name))]
        tables = (run.folder.per_user() for run in runs)
        total: Any = sum((table.filter("warm") if self.warm_only else table)[names].to_numpy() for table in tables)
        return dict(zip(names, total.T / len(runs), strict=True))


@dataclass(frozen=True)
class Comparison:
    name: str
    rows: list[Row]

    @property
    def example(self) -> Run:
        return self.rows[0].example

    @property
    def select(self) -> str:
        return self.example.settings.eval.select

    @property
    def cutoff(self) -> int:
        return int(self.select.partition("@")[2])

    @property
    def metrics(self) -> list[str]:
        cutoffs = sorted({k for row in self.rows for k in row.example.settings.eval.cutoffs})
        return [f"{metric}@{k}" for k in cutoffs for metric in HEADLINE_METRICS]

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows for setting in row.settings for run in setting.runs]


def collect(paths: Iterable[Path]) -> tuple[list[Run], list[tuple[Path, str]]]:
    """The finished runs under these folders, and the others with the reason why each is left out."""
    runs, left_out = [], []
    folders: dict[Path, RunFolder] = {}
    outdated: set[Path] = set()  # in a sweep's folder, but not among the jobs of its latest command
    for path in paths:
        found = find_runs(path)
        for index in path.rglob(INDEX):  # a job that was refused, or never reached, has no folder
            jobs = dict.fromkeys(read_index(index.parent)["jobs"].values())
            left_out += [(index.parent / job, "never started") for job in jobs if not (index.parent / job).exists()]
            outdated |= {entry.resolve() for entry in index.parent.iterdir() if entry.name not in jobs}
        if not found and not (path / INDEX).exists():
            left_out.append((path, "holds no run"))
        folders |= {folder.path.resolve(): folder for folder in found}
    for folder in folders.values():
        try:
            manifest = folder.manifest()
            if manifest["status"] == FINISHED:
                runs.append(Run(folder, folder.settings(), manifest, folder.metrics()))
            else:
                reason = "unfinished" if manifest["status"] == "running" else manifest["status"]
                left_out.append((folder.path, f"{reason}: {manifest['error']}" if manifest.get("error") else reason))
        except InputError as error:
            left_out.append((folder.path, str(error)))

    kept: list[Run] = []
    runs.sort(key=lambda run: (run.folder.path.resolve() not in outdated, run.manifest["created"]))
    for alike in grouped(reversed(runs), lambda run: (run.ground_truth, _recipe_key(run))).values():
        seeds: dict[int, Run] = {}
        for run in alike:  # from the most current
            if names := conflicts([run.manifest, alike[0].manifest]):
                left_out.append((run.folder.path, f"used another version of {', '.join(names)}"))
            elif (repeat := seeds.setdefault(run.settings.seed, run)) is not run:  # a repeat is no further seed
                left_out.append((run.folder.path, f"repeated by {repeat.folder.path.name}"))
        kept += seeds.values()
    return sorted(kept, key=lambda run: run.manifest["created"]), left_out


def _recipe_key(run: Run) -> str:
    return hash_json(run.recipe)


def compare(runs: list[Run]) -> list[Comparison]:
    groups = list(grouped(runs, lambda run: run.ground_truth).values())
    names = [alike[0].manifest["dataset"]["name"] for alike in groups]
    return [
        Comparison(f"{name} ({names[: place + 1].count(name)})" if names.count(name) > 1 else name, _rows(alike))
        for place, (name, alike) in enumerate(zip(names, groups, strict=True))
    ]


def _rows(runs: list[Run]) -> list[Row]:
    """Another sampler, loss or training graph makes a row of its own; all else is a setting of the row."""
    rows, select = [], runs[0].settings.eval.select
    for model, own in grouped(runs, lambda run: run.settings.model.name).items():
        told_apart = [key for key in ("sampler", "loss") if len({run.recipe[f"{key}.name"] for run in own}) > 1]
        shows_graph = any(run.settings.graph.edges != "likes" for run in own)
        for alike in grouped(
            own, lambda run: (run.settings.sampler.name, run.settings.loss.name, run.settings.graph.edges)
        ).values():
            words = [model, *(alike[0].recipe[f"{key}.name"] for key in told_apart)]
            words += [GRAPH_NAMES[alike[0].settings.graph.edges]] * shows_graph
            by_seed = sorted(alike, key=lambda run: run.settings.seed)
            settings = [Setting(seeds) for seeds in grouped(by_seed, _recipe_key).values()]
            rows.append(Row(", ".join(words), sorted(settings, key=lambda setting: -setting.mean("valid", select))))
    return rows
