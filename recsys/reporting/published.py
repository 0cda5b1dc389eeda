"""Published sizes and results, kept as data with their source."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True)
class Published:
    source: str
    citation: str
    protocol: str
    sizes: dict[str, Any]
    results: dict[str, dict[str, float]]  # by model, then by metric
    caveat: str | None


@cache
def published(dataset: str) -> list[Published]:
    found = []
    for paper in yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader):
        if entry := paper["datasets"].get(dataset):
            results = {model: dict(zip(entry["metrics"], row, strict=True)) for model, row in entry["models"].items()}
            about = (paper["source"], paper["citation"], paper["protocol"])
            found.append(Published(*about, entry["sizes"], results, entry.get("caveat")))
    return found


def published_sizes(dataset: str) -> dict[str, dict[str, Any]]:
    """A synthetic stand-in is shown beside the sizes that it imitates, though never beside their results."""
    return {entry.source: entry.sizes for entry in published(dataset.removeprefix("synthetic_"))}
