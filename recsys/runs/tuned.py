"""Settings that `tune` chose. They apply by themselves, but only to the model, data and split they were chosen on.

`tuned=paper` applies a paper's own settings in their place.
"""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.settings.kinds import Section
from recsys.settings.places import CONF, options
from recsys.settings.schema import Settings

PAPERS = "papers.yaml"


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
    if settings.tuned == "paper":
        papers = yaml.load((CONF / PAPERS).read_bytes(), yaml.CSafeLoader)
        if settings.model.name not in papers:
            raise InputError(f"tuned=paper knows {', '.join(papers)}. For {settings.model.name}, use tuned=false.")
        return _applied(settings, papers[settings.model.name], file=PAPERS, trials=1, minutes=0)
    model = settings.model.name if settings.tuned is True else settings.tuned
    wanted = (model, settings.loss.name, settings.sampler.name, split.split_hash)
    for path in reversed(options("tuned", settings.config_dirs).values()):  # the user's own come last
        tuned = _read(path)
        if (tuned.model, tuned.loss, tuned.sampler, tuned.split) == wanted:
            return _applied(settings, tuned.settings, file=path.name, trials=tuned.trials, minutes=tuned.minutes)
    return settings, None


def _applied(settings: Settings, wanted: dict[str, Any], **source: Any) -> tuple[Settings, dict[str, Any]]:
    values = {key: value for key, value in wanted.items() if not settings.was_given(key)}
    return settings.changed(values), {**source, "settings": values}


def notice(record: dict[str, Any]) -> str:
    """What a run says of the settings that were applied to it."""
    values = " ".join(f"{key}={value}" for key, value in record["settings"].items())
    if record["file"] == PAPERS:
        return f"The paper's settings: {values}."
    return (
        f"Tuned on this split's validation part ({record['file']}): {values}. "
        "tuned=false gives the defaults, and tuned=paper the paper's settings."
    )
