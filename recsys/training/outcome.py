from dataclasses import dataclass
from typing import Any

import polars as pl

from recsys.models.base import Recommender


@dataclass(frozen=True)
class Outcome:
    model: Recommender  # with its best weights, ready to score
    metrics: dict[str, Any]  # the content of metrics.json
    per_user: pl.DataFrame
    history: list[dict[str, float]]
