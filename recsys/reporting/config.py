"""The file of `--config`: which rows, datasets and metrics a report has, in which order and under which names."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, field_validator

from recsys.errors import InputError
from recsys.settings.kinds import Count, Section, Switch
from recsys.settings.messages import reasons, suggest
from recsys.settings.schema import flatten

MOST_BYTES = 1 << 20


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, on and off as switches, so put the name in quotes")
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]


class Choice(Section):
    """Some of the runs, and what they are called."""

    label: Name | None = None
    where: dict[str, Any] = Field(default_factory=dict)  # the values that their settings have

    @field_validator("where")
    @classmethod
    def _by_dotted_keys(cls, where: dict[str, Any]) -> dict[str, Any]:
        return {f"{key}.name" if key in ("loss", "sampler", "split") else key: x for key, x in flatten(where).items()}


class RowChoice(Choice):
    model: Name


class DatasetChoice(Choice):
    dataset: Name


class ReportConfig(Section):
    rows: list[RowChoice] = Field(default_factory=list)  # none: every model
    datasets: list[DatasetChoice] = Field(default_factory=list)
    metrics: Names = Field(default_factory=list)
    featured: Name | None = None
    test: Literal["users", "seeds"] = "users"
    stars: Literal["featured", "others"] = "featured"
    caption: Name | None = None
    labels: dict[str, Name] = Field(default_factory=dict)  # of metrics and settings
    digits: Annotated[Count, Field(le=8)] = 4
    spread: Switch = True

    @field_validator("rows", "datasets", mode="before")
    @classmethod
    def _a_name_is_a_choice(cls, entries: Any, about: Any) -> Any:
        key = "model" if about.field_name == "rows" else "dataset"
        if not isinstance(entries := _as_list(entries), list | tuple):
            raise ValueError(f"should be a list, with a line such as `- {{{key}: NAME, label: TEXT}}` for each")
        return [entry if isinstance(entry, Mapping) else {key: entry} for entry in entries]


class ConfigError(InputError):
    """An error in the config's content. `build` adds the file's name."""


def read_config(source: str | PathLike | Mapping[str, Any] | None) -> ReportConfig:
    content = {} if source is None else source if isinstance(source, Mapping) else _read(Path(source))
    if not isinstance(content, Mapping) or (isinstance(source, str | PathLike) and not content):
        raise ConfigError("It should have keys, such as `rows: [NAME, NAME]`. docs/reports.md has an example.")
    try:
        return ReportConfig.model_validate({key: value for key, value in content.items() if value is not None})
    except ValidationError as error:
        raise ConfigError(_explain(error)) from None


def _read(path: Path) -> Any:
    if not path.is_file():
        raise ConfigError("There is no such file. Give the path of a YAML file.")
    if path.stat().st_size > MOST_BYTES:
        raise ConfigError("It is larger than 1 MB. Give the YAML file that names the table's rows.")
    try:  # OmegaConf reads 1e-3 as a number, as the command line does, and refuses a key that stands twice
        return OmegaConf.to_container(OmegaConf.load(path))
    except UnicodeDecodeError:
        raise ConfigError("It is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f"Line {error.problem_mark.line + 1}" if error.problem_mark else "It"
        remedy = "Indent with spaces, and put text that has punctuation in single quotes."
        raise ConfigError(f"{line} is not valid YAML: {error.problem}. {remedy}") from None
    except (yaml.YAMLError, OmegaConfBaseException, OSError) as error:
        raise ConfigError(f"It cannot be read: {str(error).splitlines()[0]}. docs/reports.md has an example.") from None


def _explain(error: ValidationError) -> str:
    # A misspelt key is also reported as a missing one, and the spelling is the cause.
    problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in problem["loc"]]
    place = f" in {', '.join(steps[:-1])}" * (len(steps) > 1)
    if problem["type"] == "extra_forbidden":
        kinds: dict[str, type[Section]] = {"rows": RowChoice, "datasets": DatasetChoice}
        known = list(kinds.get(steps[0], ReportConfig).model_fields)
        remedy = " A setting goes under `where`." * bool(place)
        return (
            f"There is no key {steps[-1]}{place}.{suggest(steps[-1], known)} The keys are: {', '.join(known)}.{remedy}"
        )
    if problem["type"] == "missing":
        return f"The key {steps[-1]} is missing{place}. Add it."
    return f"{', '.join(steps)}: {reasons([problem])}."
