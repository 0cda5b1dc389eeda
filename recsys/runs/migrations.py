"""Reading run folders of earlier formats. Their files stay as they are, and are brought up to date in memory."""

from collections.abc import Callable
from typing import Any

import polars as pl

from recsys.data.split import Split
from recsys.evaluation.warm import has_many_cold_users, has_training_edge, warm_means
from recsys.settings.schema import Settings

FORMAT = 2


def migrate_settings(content: dict[str, Any], version: int) -> dict[str, Any]:
    """The content of a `config.yaml`, with each later setting at the value that gives the stored run's behaviour."""
    if version < 2:
        later = {"schedule": "constant", "milestones": [], "gamma": 0.2, "beta2": 0.999, "eps": 1e-8}
        content["optim"] = later | content["optim"]
        content["trainer"]["precision"] = "32-true"
        # Format 1 let each model rank the users that it had never seen, and only this one gave them popular items.
        gave_popular_items = content["model"]["_target_"] == "recsys.models.signed_filter.SignedFilter"
        content["eval"] |= {"users": "all", "cold_users": "popular" if gave_popular_items else "model"}
        content["eval"] |= {"candidates": "catalogue", "max_dislike_rate": None, "metrics": {}}
        content["perturb"] = {"keep": 1.0, "flip": 0.0, "noise": 0.0, "seed": 0}
    return content


def migrate_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one hash for the package and the user's class together."""
    return {"modules": {}, "files": {}} | manifest


def migrate_metrics(
    metrics: dict[str, Any], per_user: Callable[[], pl.DataFrame], settings: Callable[[], Settings]
) -> dict[str, Any]:
    """Format 1 has no figures for the warm users. They are worked out where a report would show them."""
    if "test_warm" in metrics:
        return metrics
    metrics["parameters_include_buffers"] = True
    metrics["inputs"] = ["knowledge"] * bool(settings().model.arguments.get("use_knowledge"))
    if has_many_cold_users(metrics["counts"]):
        table = per_user()
        metrics["counts"]["users_without_training_edge"] = int((~table["warm"]).sum())
        metrics["test_warm"] = warm_means(table)
    return metrics


def with_warm_column(per_user: pl.DataFrame, split: Split, refit: bool) -> pl.DataFrame:
    warm = split.user_ids.filter(has_training_edge(split, with_valid=refit))
    return per_user.with_columns(warm=pl.col("user").is_in(warm.implode()))
