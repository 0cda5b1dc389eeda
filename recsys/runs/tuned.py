"""Settings that `tune` chose. They apply by themselves, but only to the model, data and split they were chosen on."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.settings.places import options
from recsys.settings.schema import Section, Settings


class Tuned(Section):
    model: str
    loss: str
    sampler: str
    dataset: str
    split: str  # its hash
    select: str
    validation: float
    trials: int
    minutes: float
    settings: dict[str, Any]

    def to_yaml(self) -> str:
        return "# Chosen on validation by `recsys tune`.\n" + yaml.safe_dump(self.model_dump(), sort_keys=False)


def _read(path: Path) -> Tuned:
    try:
        return Tuned.model_validate(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    except (ValidationError, yaml.YAMLError):
        raise InputError(f"{path} is not a file that `recsys tune` wrote. Mend or remove it.") from None


def apply_tuned(settings: Settings, split: Split) -> tuple[Settings, dict[str, Any] | None]:
    """The settings to run with, and what to record of their tuning. The command line and a sweep come first."""
    if not settings.tuned:
        return settings, None
    model = settings.model.name if settings.tuned is True else settings.tuned
    wanted = (model, settings.loss.name, settings.sampler.name, split.split_hash)
    for path in reversed(options("tuned", settings.config_dirs).values()):  # the user's own come last
        tuned = _read(path)
        if (tuned.model, tuned.loss, tuned.sampler, tuned.split) == wanted:
            values = {key: value for key, value in tuned.settings.items() if not settings.was_given(key)}
            record = {"file": path.name, "trials": tuned.trials, "minutes": tuned.minutes, "settings": values}
            return settings.changed(values), record
    return settings, None
