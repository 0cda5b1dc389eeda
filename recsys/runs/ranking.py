"""A sweep's finished jobs in the order of validation, for the terminal and for MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import mean, stdev
from typing import Any

from recsys.evaluation.warm import has_many_cold_users
from recsys.runs.folder import RunFolder
from recsys.settings.evaluation import PAST_LIMIT, EvalSettings
from recsys.settings.schema import Settings


@dataclass(frozen=True)
class Entry:
    """The seeds of one setting."""

    label: str
    rules: EvalSettings
    runs: dict[RunFolder, dict[str, Any]]  # each with its metrics

    def mean(self, part: str, metric: str) -> float:
        return mean(metrics[part][metric] for metrics in self.runs.values())

    @property
    def merit(self) -> float:
        """Returns the validation score of the mean over its seeds."""
        names = [self.rules.select] + [self.rules.limited] * (self.rules.max_dislike_rate is not None)
        return self.rules.merit({name: self.mean("valid", name) for name in names})

    @property
    def marked_label(self) -> str:
        return self.label + f" ({PAST_LIMIT})" * (self.merit < 0)

    def cell(self, part: str, metric: str) -> str:
        values = [metrics[part][metric] for metrics in self.runs.values()]
        return f"{mean(values):.4f}" + (f" ± {stdev(values):.4f}" if len(values) > 1 else "")


@dataclass(frozen=True)
class Ranking:
    """Ranks the settings on one ground truth and one perturbation. The first entry is the winner."""

    select: str
    perturbation: str
    entries: list[Entry]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The header, and a row for each entry."""
        select, (folder, metrics) = self.select, next(iter(self.entries[0].runs.items()))
        columns = [("valid", select), ("test", select), ("test", f"recall@{select.partition('@')[2]}")]
        columns = list(dict.fromkeys(columns)) + [("test_warm", select)] * has_many_cold_users(metrics["counts"])
        limited = [one.rules.limited for one in self.entries if one.rules.max_dislike_rate is not None]
        columns[1:1] = [("valid", name) for name in limited[:1]]
        title = ", ".join(
            filter(None, [folder.manifest()["dataset"]["name"], self.perturbation, "ranked on validation"])
        )
        header = [title, "seeds", *(f"{part.removeprefix('test_')} {name}" for part, name in columns)]
        return header, [
            [one.marked_label, str(len(one.runs)), *(one.cell(*x) for x in columns)] for one in self.entries
        ]


def ground_truth(manifest: Mapping[str, Any], settings: Settings) -> tuple[str, ...]:
    """What runs must share to be compared."""
    hashes = manifest["hashes"]
    return hashes["data"], hashes["split"], hashes["protocol"], settings.eval.select


def rankings(labels: Mapping[RunFolder, str]) -> list[Ranking]:
    """Ranks finished jobs, given with labels. Jobs on perturbed edges compete only with those at the same level."""
    truths: dict[tuple[str, ...], dict[str, Entry]] = {}
    for folder, label in labels.items():
        settings = folder.settings()
        entries = truths.setdefault((*ground_truth(folder.manifest(), settings), settings.perturb.in_words()), {})
        name = " ".join(word for word in label.split(" ") if not word.startswith("seed=")) or settings.model.name
        entries.setdefault(name, Entry(name, settings.eval, {})).runs[folder] = folder.metrics()
    return [
        Ranking(select, perturbation, sorted(entries.values(), key=lambda entry: -entry.merit))
        for (*_, select, perturbation), entries in truths.items()
    ]
