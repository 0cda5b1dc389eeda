"""Seeds make a setting, a model's settings make a row, and rows on one ground truth make a comparison."""

import math
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np

from recsys.evaluation.metrics import SIGN_AUC
from recsys.reporting import words
from recsys.reporting.config import ReportConfig
from recsys.reporting.run import Run
from recsys.runs.commands import commands_of

HEADLINE_METRICS = ("precision", "recall", "ndcg")
LOWER_IS_BETTER = ("dislike_rate", "gini")
TEST_PARTS = ("test", "like_rate", "popularity")  # of a run's metrics: its own, and the baselines'


@dataclass(frozen=True)
class Setting:
    """The runs of one recipe, a seed each."""

    runs: list[Run]

    def values(self, part: str, metric: str) -> np.ndarray:
        """One for each seed, or none unless every seed has it."""
        found = [run.metrics.get(part, {}).get(metric) for run in self.runs]
        return np.array([] if None in found else found)

    def has(self, metric: str, part: str = "test") -> bool:
        return bool(len(self.values(part, metric)))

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
        """Returns the command that repeats all the seeds."""
        scorings = [run.metrics.get("lists", run.metrics.get("rescored")) for run in self.runs]
        trained = [run.folder for run, scoring in zip(self.runs, scorings, strict=True) if scoring is None]
        commands = list(map(shlex.join, commands_of(trained))) if trained else []
        commands += [
            scoring.get("command", "recsys.evaluate, in Python") for scoring in scorings if scoring is not None
        ]
        return "; ".join(dict.fromkeys(commands))

    @cached_property
    def valid(self) -> dict[str, float]:
        return {
            metric: self.mean("valid", metric) for metric in self.runs[0].metrics["valid"] if self.has(metric, "valid")
        }

    @property
    def merit(self) -> float:
        """Returns the validation score by which settings and rows are chosen. Other systems' lists have none."""
        return self.runs[0].settings.eval.merit(self.valid) if self.valid else -math.inf

    @property
    def unmet_limit(self) -> str | None:
        return self.runs[0].settings.eval.unmet_limit(self.valid) if self.valid else None

    @property
    def seconds(self) -> float:
        """Returns the median training time over the seeds."""
        return median(run.metrics["seconds"]["training"] for run in self.runs)

    def value_of(self, key: str) -> Any:
        """Returns a setting's value, with `auto` replaced by what was chosen."""
        run = self.runs[0]
        value = run.recipe.get(key)
        if value == "auto":
            return run.metrics["chosen"].get(key.removeprefix("model."), value)
        return run.settings.dataset.threshold if key == "graph.threshold" and value is None else value


@dataclass(frozen=True)
class Row:
    name: str  # as it is typed
    label: str  # as it is printed
    position: int  # among the rows of the whole report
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
        """Returns the records of the `tune` studies that its settings came from."""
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
        runs = [
            replace(run, metrics=run.metrics | {part: run.metrics.get(f"{part}_warm", {}) for part in TEST_PARTS})
            for run in self.chosen.runs
        ]
        return replace(self, settings=[Setting(runs), *self.settings[1:]], warm_only=True)

    @cached_property
    def per_user(self) -> dict[str, np.ndarray]:
        """Each user's metrics, averaged over the seeds; NaN where undefined. One split lists its users in one order."""
        sums = {name: np.zeros(1) for name in self.example.metrics["test"] if self.chosen.has(name)}
        for run in self.chosen.runs:
            table = run.folder.per_user().filter("warm" if self.warm_only else True)
            sums = {name: total + table[name].to_numpy() for name, total in sums.items() if name in table.columns}
        return {name: total / len(self.chosen.runs) for name, total in sums.items()}


@dataclass(frozen=True)
class Comparison:
    """The rows on one ground truth that were trained on the same edges."""

    name: str  # as it is typed
    label: str  # as it is printed
    rows: list[Row]
    config: ReportConfig
    perturbed: list["Comparison"] = field(default_factory=list)  # on the same ground truth, with other training edges
    tests: dict[str, Any] = field(default_factory=dict, init=False)  # by metric: made once, and shown in several places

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
    def dislike_rate(self) -> str:
        return self.example.settings.eval.limited

    @property
    def accuracy_metrics(self) -> list[str]:
        cutoffs = sorted({k for row in self.rows for k in row.example.settings.eval.cutoffs})
        return [f"{metric}@{k}" for k in cutoffs for metric in HEADLINE_METRICS]

    @property
    def dislike_metrics(self) -> list[str]:
        """Returns the metrics on dislikes, or an empty list if no dislike is held out."""
        return [metric for metric in (self.dislike_rate, SIGN_AUC) if self.having(metric)]

    @property
    def metrics(self) -> list[str]:
        """The columns of its results."""
        return self.config.metrics or self.accuracy_metrics + self.dislike_metrics

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows for setting in row.settings for run in setting.runs]

    @property
    def chosen_runs(self) -> list[Run]:
        return [run for row in self.rows for run in row.chosen.runs]

    @property
    def like_rate_auc(self) -> float:
        """The sign AUC of ranking by each item's like rate in training, which needs no model."""
        baselines = (run.metrics.get("like_rate", {}).get(SIGN_AUC) for run in self.chosen_runs)
        return next((value for value in baselines if value is not None), math.nan)

    def direction(self, metric: str) -> int:
        """1 where higher is better, and -1 where lower is."""
        own = (name for row in self.rows for name in row.example.metrics.get("lower_is_better", []))
        lower = {*LOWER_IS_BETTER, *own}
        return -1 if lower & {metric, metric.partition("@")[0]} else 1

    def having(self, metric: str) -> list[Row]:
        """The rows with this metric, the best on the test part first."""
        rows = [row for row in self.rows if row.chosen.has(metric)]
        return sorted(rows, key=lambda row: -self.direction(metric) * row.chosen.mean("test", metric))

    def row(self, name: str) -> Row | None:
        return next((row for row in self.rows if row.name == name), None)

    def metric_title(self, metric: str) -> str:
        return words.metric_title(metric, self.config.labels)

    def setting_title(self, key: str) -> str:
        return words.setting_title(key, self.config.labels)

    def in_words(self, setting: Setting, keys: Iterable[str]) -> str:
        """The values that a setting has for these keys."""
        return ", ".join(f"{self.setting_title(key)} = {self._value_title(setting, key)}" for key in keys)

    def _value_title(self, setting: Setting, key: str) -> str:
        value = setting.value_of(key)
        if value is None or not key.startswith("data."):
            return words.value_title(value)
        # A side input is known by its hash, which helps a reader only to tell two of them apart.
        hashes = {other.value_of(key) for row in self.rows for other in row.settings} - {None}
        return f"hash {value}" if len(hashes) > 1 else "given"

    def on_warm_users(self) -> "Comparison":
        rows = [row.on_warm_users() for row in self.rows]
        return Comparison(f"the warm users of {self.name}", f"the warm users of {self.label}", rows, self.config)
