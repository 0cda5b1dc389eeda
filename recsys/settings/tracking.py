"""The types of the settings that say where a run is tracked."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from recsys.secrets import concealed
from recsys.settings.kinds import Section, Switch, Text

AUTO, DEFAULT_STORE, VARIABLE = "auto", "mlflow.db", "MLFLOW_TRACKING_URI"


def uri_from_environment() -> str | None:
    if not (uri := os.environ.get(VARIABLE)):
        return None
    # The variable is MLflow's own, and there a bare path is a folder of runs.
    is_folder = ":" not in uri and uri != "databricks" and not uri.endswith((".db", ".sqlite", ".sqlite3"))
    return f"file:{uri}" if is_folder else concealed(uri)


def default_uri() -> str:
    return uri_from_environment() or DEFAULT_STORE


class TrackingSettings(Section):
    uri: Text | None
    experiment: Annotated[Text, Field(min_length=1, max_length=250)]
    upload_data: Switch | Literal["auto"] = "auto"

    @model_validator(mode="before")
    @classmethod
    def _resolve_auto(cls, given: Any) -> Any:
        """Resolves `auto`. A server that only the environment names gets no data unless the user asks."""
        if not isinstance(given, dict) or given.get("uri") != AUTO:
            return given
        is_withheld = uri_from_environment() and given.get("upload_data", AUTO) == AUTO
        return given | {"uri": default_uri()} | ({"upload_data": False} if is_withheld else {})
