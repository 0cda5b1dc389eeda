"""The names that a reader sees: of models, metrics, settings and their values."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import yaml

from recsys.settings.places import options

GRAPH_NAMES = {
    "likes": "G(0)",
    "dislikes": "G(−1)",
    "all": "G(1)",
    "all_plus_noise": "G(2)",
    "likes_plus_noise": "G(0) + noise",
}
_METRICS = {
    "precision": "P",
    "recall": "R",
    "ndcg": "nDCG",
    "dislike_rate": "Dislikes",
    "mrr": "MRR",
    "hit_rate": "HR",
    "sign_auc": "Sign AUC",
    "coverage": "Coverage",
    "novelty": "Novelty",
    "gini": "Gini",
}
# Any other key is read as its own words.
_SETTINGS = {
    "model.dim": "embedding width",
    "graph.threshold": "threshold τ",
    "graph.edges": "training graph",
    "optim.name": "optimiser",
    "optim.lr": "learning rate",
    "optim.l2": "L2 weight",
    "trainer.max_epochs": "epoch limit",
    "eval.every": "epochs between validations",
    "eval.max_dislike_rate": "limit on the dislike rate",
    "perturb.flip": "signs flipped",
    "perturb.keep": "edges kept",
    "perturb.noise": "random likes added",
    "perturb.seed": "draw",
    "data.items": "item features",
    "data.users": "user features",
}


def metric_title(metric: str, labels: Mapping[str, str]) -> str:
    """`labels` are the user's own, for a metric at one cut-off or at all."""
    name, at, cutoff = metric.partition("@")
    return labels.get(metric) or labels.get(name, _METRICS.get(name, name)) + at + cutoff


def setting_title(key: str, labels: Mapping[str, str]) -> str:
    own_words = key.rpartition(".")[2].replace("_", " ").strip()
    return labels.get(key) or _SETTINGS.get(key, own_words)


def value_title(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    return "none" if value is None else str(value).replace("_", " ")


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def perturbation_title(perturbation: Iterable[tuple[str, float]], labels: Mapping[str, str]) -> str:
    titles = {key: (setting_title(key, labels), value) for key, value in perturbation}
    return ", ".join(f"{x} {n}" if key == "perturb.seed" else f"{percent(n)} {x}" for key, (x, n) in titles.items())


def joined(names: Iterable[str]) -> str:
    """Such as "a, b and c". Names that have commas of their own are parted by semicolons."""
    *first, last = dict.fromkeys(names) or [""]
    if len(first) > 1 and any("," in name for name in [*first, last]):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}" if first else last


@cache
def _shipped_labels() -> dict[str, str]:
    files = {name: yaml.load(path.read_bytes(), yaml.CSafeLoader) for name, path in options("model").items()}
    return {name: file["label"] for name, file in files.items() if file.get("label")}


def model_label(name: str, label: str | None) -> str:
    """A model's proper name. A variant that sets none inherits its parent's `label`, and must not pass for it."""
    shipped = _shipped_labels()
    return label if label and label not in shipped.values() else shipped.get(name, name)
