"""Reproducible research on sign-aware recommendation. docs/python.md describes the Python interface."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# MLflow reads these as it is imported; without them it sends telemetry.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "1")

_HOMES = {
    "load_data": "recsys.api",
    "fit": "recsys.api",
    "tune": "recsys.api",
    "load": "recsys.api",
    "evaluate": "recsys.api",
    "report": "recsys.reporting.report",
    "datamodule": "recsys.api",
    "module": "recsys.api",
    "RecommenderModule": "recsys.training.module",
    "Trained": "recsys.trained",
    "InputError": "recsys.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Import on first use, so that `--help` does not wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'recsys' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
