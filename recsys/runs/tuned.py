"""Settings that `tune` chose. They apply by themselves, but only to the model, data and split they were chosen on.

`tuned=paper` applies a paper's own settings in their place, and `tuned=MODEL` borrows another model's.
"""

from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError

from recsys.data.split import Split
from recsys.errors import InputError
from recsys.models.base import EmbeddingModel
from recsys.runs.migrations import migrate_tuned
from recsys.runs.names import spelt
from recsys.settings.compose import compose, paper_settings
from recsys.settings.kinds import Section
from recsys.settings.messages import suggest
from recsys.settings.places import option_files, options
from recsys.settings.schema import Settings
from recsys.training.components import find_class, with_checked_components

OBJECTIVE = ("loss.name", "sampler.name")
SELECTION = ("eval.select", "eval.max_dislike_rate")  # All the models of a table must share these.
Record = dict[str, Any]  # the file, its trials and minutes, and the settings that were applied


class Tuned(Section):
    format: int = 1  # A file of format 1 has no `defaults`, so migrations.py supplies them.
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
    target: str | None = None  # The model's class.
    defaults: dict[str, Any] = Field(default_factory=dict)  # All the other settings that the winning trial ran with.

    def to_yaml(self) -> str:
        return "# Chosen on validation by `recsys tune`.\n" + yaml.safe_dump(self.model_dump(), sort_keys=False)


def _read(path: Path) -> Tuned:
    try:
        return Tuned.model_validate(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    except (ValidationError, yaml.YAMLError):
        raise InputError(f"{path} is not a file that `recsys tune` wrote. Mend or remove it.") from None


def candidates(settings: Settings) -> list[tuple[Path, Tuned]]:
    """Returns the tuned files that would apply on their own split, in order of precedence."""
    if settings.tuned in (False, "paper"):
        return []
    files = [(path, _read(path)) for path in reversed(option_files("tuned", settings.config_dirs))]  # the user's first
    objective = (settings.loss.name, settings.sampler.name)
    wanted = [(settings.model.name, *objective)]
    if isinstance(name := settings.tuned, str):
        if settings.differs("tuned"):  # a lender that the model's file does not name comes before the model's own file
            wanted = []
        if name in (models := options("model", settings.config_dirs)):
            lender = compose({"model": name}, {}, settings.config_dirs)
            wanted.append((lender.model.name, *objective))
            if not settings.differs(*OBJECTIVE):  # a variant may have another loss or sampler than its lender
                wanted.append((lender.model.name, lender.loss.name, lender.sampler.name))
        elif any(tuned.model == name for _, tuned in files):
            wanted.append((name, *objective))
        else:
            raise InputError(
                f"tuned={name} is unknown.{suggest(name, ['paper', 'true', 'false', *models])} "
                "It may be true, false, paper, or the model whose tuned settings are borrowed."
            )
    return [
        (path, tuned)
        for method in dict.fromkeys(wanted)
        for path, tuned in files
        if (tuned.model, tuned.loss, tuned.sampler) == method
    ]


def apply_tuned(settings: Settings, split: Split | None) -> tuple[Settings, Record | None]:
    """The settings to run with, and what to record of their tuning. Without a split, only a paper's can apply.

    The command line, a sweep and a variant's own file come first. The ranges of the result are checked.
    """
    if settings.tuned == "paper":
        if settings.model.name not in (papers := options("paper", settings.config_dirs)):
            raise InputError(f"tuned=paper knows {', '.join(papers)}. For {settings.model.name}, use tuned=false.")
        values = paper_settings(settings.model.name, settings.config_dirs)
        if settings.differs(*OBJECTIVE):  # the paper's way of sampling goes with its own loss and sampler
            values = {key: value for key, value in values.items() if not key.startswith("sampler.")}
        return _applied(settings, values, file=f"paper/{settings.model.name}.yaml", trials=1, minutes=0)
    for path, tuned in candidates(settings):
        if split and tuned.split == split.split_hash:
            values, flat = tuned.settings, settings.flat()
            values = migrate_tuned(
                values, tuned.format, settings, issubclass(find_class(settings, "model"), EmbeddingModel)
            )
            if tuned.model != settings.model.name:  # a borrower need not have every setting of its lender
                values = {key: value for key, value in values.items() if key in flat}
            earlier = _changed_defaults(tuned, settings)
            source = {"file": path.name, "trials": tuned.trials, "minutes": tuned.minutes}
            return _applied(settings, earlier | values, **source, **{"restored": list(earlier)} if earlier else {})
    return with_checked_components(settings), None


def _changed_defaults(tuned: Tuned, settings: Settings) -> dict[str, Any]:
    """Returns the defaults that have changed since the tuning. Only the same model and its variants take them back."""
    is_own_or_variant = tuned.model == settings.model.name or not settings.differs("tuned")
    method = (settings.model.target, settings.loss.name, settings.sampler.name)
    if not is_own_or_variant or (tuned.target, tuned.loss, tuned.sampler) != method:
        return {}
    flat, kept = settings.flat(), (*settings.pinned, *SELECTION)
    return {key: x for key, x in tuned.defaults.items() if flat.get(key, x) != x and key not in kept}


def _applied(settings: Settings, wanted: dict[str, Any], **source: Any) -> tuple[Settings, Record]:
    values = {key: value for key, value in wanted.items() if key not in settings.pinned}
    return with_checked_components(settings.changed(values)), {**source, "settings": values}


def notice(settings: Settings, record: Record | None) -> str | None:
    """What a run says of the settings that were applied to it, or that were asked for and do not exist."""
    if record is None:
        if settings.tuned is False or not (settings.search or isinstance(settings.tuned, str)):
            return None
        lender = f" or {settings.tuned}" if isinstance(settings.tuned, str) else ""
        return f"Default settings: none were tuned for {settings.model.name}{lender} on this split, loss and sampler."
    values = spelt(record["settings"]) or "it changes no setting here"
    if settings.tuned == "paper":
        return f"The paper's settings: {values}."
    if restored := record.get("restored"):
        values += f". That undoes later changes to the defaults of {', '.join(restored)}"
    return (
        f"Tuned on this split's validation part ({record['file']}): {values}. "
        "tuned=false gives the defaults, and tuned=paper the paper's settings."
    )
