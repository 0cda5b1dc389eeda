"""Reading run folders of earlier formats. Their files stay as they are, and are brought up to date in memory."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

from recsys.data.split import Split
from recsys.evaluation.warm import has_many_cold_users, has_training_edge, warm_means
from recsys.files import read_json
from recsys.settings.places import CONF
from recsys.settings.schema import Settings, flatten

FORMAT = 2


# Format 1's global defaults, where today's differ or are new.
RECIPE_1 = {
    "sampler.negatives": 1,
    "optim.lr": 0.01,
    "optim.batch_size": 4096,
    "optim.schedule": "constant",
    "optim.beta2": 0.999,
    "optim.eps": 1e-8,
    "graph.precision": 32,
    "eval.every": 2,
    "eval.sample": None,
}
SIGREC = "recsys.models.sigrec.SiGRec"
SIGNED_FILTER = "recsys.models.signed_filter.SignedFilter"
# The same for single models.
MODELS_1: dict[str, dict[str, Any]] = {
    SIGREC: {
        "model.layers": 3,
        "model.negative_layers": 2,
        "model.negative_mean": True,
        "model.mlp": "relu",
        "model.dropout": 0.0,
        "model.sampled_margin": None,
        "model.omega": 1.0,
        "model.balance_signs": False,
        "model.l2_on": "table",
        "model.init": "normal",
        "optim.lr": 0.01,
        "optim.l2": 0.001,
    },
    "recsys.models.bprmf.BPRMF": {"model.init_std": 0.1, "optim.lr": 0.01},
    "recsys.models.dgcf.DGCF": {"optim.lr": 0.01, "optim.l2": 0.01},
    "recsys.models.eals.EALS": {"model.missing_weight": 0.05, "model.ridge": 3.0},
    "recsys.models.ease.EASE": {"model.ridge": 250.0, "model.dislike_weight": 0.0},
    "recsys.models.itemknn.ItemKNN": {"model.neighbours": 500, "model.shrink": 100.0, "model.dislike_weight": 0.0},
    "recsys.models.lightgcn.LightGCN": {"model.init_std": 0.1},
    "recsys.models.neumf.NeuMF": {"optim.lr": 0.003, "optim.shared_factor": 1.0, "optim.l2": 0.01},
    "recsys.models.ngcf.NGCF": {"optim.lr": 0.003, "optim.shared_factor": 1.0, "optim.l2": 0.01},
    "recsys.models.pinsage.PinSAGE": {"optim.lr": 0.003},
    "recsys.models.sigformer.SIGformer": {"optim.lr": 0.01},
    "recsys.models.sgl.SGL": {"model.contrast_edges": None, "optim.l2": 0.000338},
    SIGNED_FILTER: {
        "model.tail_curve": 0.0,
        "model.prior_weight": 0.0,
        "model.half_life": None,
        "model.trend_power": 0.0,
        "model.user_bias": False,
        "model.max_rank": 512,
    },
    "recsys.models.siren.SiReN": {
        "optim.lr": 0.02,
        "eval.patience": 25,
        "sampler.negatives": 40,
        "model.l2_negatives": None,
    },
    "recsys.models.wmf.WMF": {"model.missing_weight": 0.05, "model.ridge": 3.0},
    "recsys.models.xsimgcl.XSimGCL": {"model.contrast_edges": None},
}


def migrate_settings(content: dict[str, Any], version: int, folder: Path) -> dict[str, Any]:
    """The content of a `config.yaml`, with each later setting at the value that gives the stored run's behaviour."""
    if version < 2:
        later = {"schedule": "constant", "milestones": [], "gamma": 0.2, "beta2": 0.999, "eps": 1e-8}
        content["optim"] = later | content["optim"]
        content["trainer"]["precision"], content["graph"]["precision"] = "32-true", 32
        # Format 1 let each model rank the users that it had never seen, and only this one gave them popular items.
        gave_popular_items = content["model"]["_target_"] == SIGNED_FILTER
        content["eval"] |= {"users": "all", "cold_users": "popular" if gave_popular_items else "model"}
        content["eval"] |= {"candidates": "catalogue", "max_dislike_rate": None, "metrics": {}}
        content["perturb"] = {"keep": 1.0, "flip": 0.0, "noise": 0.0, "seed": 0}
        for key, value in MODELS_1.get((model := content["model"])["_target_"], {}).items():
            section, name = key.split(".")
            content[section].setdefault(name, value)
        automatic = [name for name in ("margin", "sign_weight") if model.get(name) == "auto"]
        if automatic and model["_target_"] == SIGREC:
            chosen = _sigrecs_choice(folder, content["graph"]["threshold"])
            model |= {name: chosen[name] for name in automatic}
    return content


def _sigrecs_choice(folder: Path, threshold: float | str | None) -> dict[str, float]:
    """What `auto` stood for in format 1. A run that is not finished has no record of it, so its rule is applied."""
    if (folder / "metrics.json").is_file():
        return read_json(folder / "metrics.json")["chosen"]
    split = Split.load(folder / "data")
    users, items, values = split.train.users, split.train.items, split.train.values
    means = np.bincount(users, values) / np.bincount(users).clip(min=1)
    least = split.threshold if threshold is None else means[users] - 1e-9 if isinstance(threshold, str) else threshold
    liked = values >= least
    degrees = [np.bincount(some, minlength=split.n_items) for some in (items[liked], items)]
    is_swamped = liked.mean() < 0.5 and np.corrcoef(degrees).min() < 0.5
    return {"margin": 0.5, "sign_weight": 30.0} if is_swamped else {"margin": 0.9, "sign_weight": 0.1}


def migrate_tuned(values: dict[str, Any], version: int, settings: Settings, is_gradient_model: bool) -> dict[str, Any]:
    """Tuned settings, with the defaults under which they were chosen."""
    if version >= 2:
        return values
    flat, general = settings.flat(), flatten(yaml.safe_load((CONF / "config.yaml").read_bytes()))
    recipe = RECIPE_1 if is_gradient_model else {}
    earlier = {key: value for key, value in recipe.items() if flat[key] == general[key]}  # not the model's own
    # A file of the user's may name our class, and leave its later settings out.
    earlier |= {key: value for key, value in MODELS_1.get(settings.model.target, {}).items() if key in flat}
    return earlier | {key: value for key, value in values.items() if value != "auto"}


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
