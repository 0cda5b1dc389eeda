"""Hydra: from the command line's overrides to checked settings, or to the axes of a sweep."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recsys.errors import InputError
from recsys.secrets import concealed
from recsys.settings.library import find_option
from recsys.settings.messages import unknown_key
from recsys.settings.places import CONF, GROUPS
from recsys.settings.schema import Range, Settings, check, flatten

Axes = dict[str, list[str]]  # each key, with its values as the command line would spell them

# Their values are text, in which Hydra's grammar would trip over `~`, `=`, `,` or a letter outside ASCII.
_TEXT_KEYS = re.compile(
    r"\w+_dir|tracking\.\w+"
    r"|dataset\.(path|url|name|knowledge(_links)?|items|users|sheet|separator|decimal|time_format|(columns|parts)\.\w+)"
    r"|dataset\.(item|user)_table\.(id|title|separator|sheet)"
)
_OUTSIDE_HYDRA = re.compile(r"tuned=|\+*search\.")
_parser = cache(OverridesParser.create)


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _values(key: str, text: str, may_sweep: bool) -> list[str]:
    is_text = _TEXT_KEYS.fullmatch(key) is not None
    try:
        override = _parser().parse_override(f"{key}={text}")
    except HydraException:
        if is_text:
            return [quoted(text)]
        raise InputError(f"{key}={text} cannot be read. Put a value with unusual characters in quotes.") from None
    if not override.is_sweep_override():
        return [text]
    if is_text and (not may_sweep or Path(text).exists()):
        return [quoted(text)]
    if not may_sweep:
        raise InputError(f"{key}={text} gives several values. Add -m to run each, or write a list as [a,b].")
    if not override.is_discrete_sweep():
        raise InputError(f"{key}={text} is not a list of values. To search a range, use `recsys tune`.")
    return list(dict.fromkeys(override.sweep_string_iterator()))


def _sweep_file(name: str, config_dirs: Sequence[str]) -> list[dict[str, str]]:
    """A sweep's file as overrides, so that all that it sets comes before tuned settings.

    Each entry of its `grids`, if it has any, is added to the rest in turn: not every study is one product.
    """
    content = cast(dict, concealed(OmegaConf.to_container(OmegaConf.load(find_option("sweep", name, config_dirs)))))
    choices = [entry for entry in content.pop("defaults", []) if isinstance(entry, dict)]
    grids = content.pop("grids", [{}])
    flat = {key.removeprefix("override /"): value for entry in choices for key, value in entry.items()}
    flat |= {key.removeprefix("hydra.sweeper.params."): value for key, value in flatten(content).items()}
    flat.pop("hydra.mode", None)
    return [{key: "null" if x is None else str(x) for key, x in (flatten(grid) | flat).items()} for grid in grids]


def read_grids(overrides: Sequence[str], config_dirs: Sequence[str], multirun: bool) -> tuple[list[Axes], str | None]:
    """The values of each key in each grid, and the name of the sweep if there is one."""
    given = dict(override.partition("=")[::2] for override in overrides)
    name = given.pop("+sweep", None) or given.pop("sweep", None)
    with _explained():
        grids = [grid | given for grid in (_sweep_file(name, config_dirs) if name else [{}])]
    name = name or ("sweep" if multirun else None)
    for key in (key.lstrip("+~") for grid in grids for key in grid):
        if key.startswith("hydra") and not (name and key[len("hydra.") :].startswith("launcher")):
            raise InputError(f"{key} would have no effect. run_dir=FOLDER sets the output, and a launcher needs -m.")
    return [{key: _values(key, text, name is not None) for key, text in grid.items()} for grid in grids], name


def search_folders(config_dirs: Sequence[Path]) -> list[str]:
    for folder in config_dirs:
        if not folder.is_dir():
            raise InputError(f"--config-dir {folder} is not a folder.")
    return [str(folder.resolve()) for folder in config_dirs]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError(" ".join(str(error).split("\n\n")[0].split()) or repr(error.__cause__)) from None


class Composer:
    """Use it in a `with` block, which is when Hydra knows where the files are."""

    def __init__(self, config_dirs: Sequence[str]) -> None:
        self.config_dirs = list(config_dirs)

    def __enter__(self) -> "Composer":
        self._hydra = hydra.initialize_config_dir(str(CONF), version_base="1.3")
        return self

    def __exit__(self, *raised: Any) -> None:
        self._hydra.__exit__(*raised)

    def config(self, overrides: Sequence[str]) -> DictConfig:
        folders = ",".join(quoted(f"file://{folder}") for folder in self.config_dirs)
        with _explained():
            return hydra.compose("config", [*overrides, f"hydra.searchpath=[{folders}]"], return_hydra_config=True)

    def settings(self, values: dict[str, str]) -> Settings:
        choices = [
            f"{group}={find_option(group, values[group], self.config_dirs).stem}"
            for group in GROUPS
            if group in values and "[" not in values[group]
        ]
        overrides = [f"{key}={value}" for key, value in values.items()]
        # The labels are the user's own words, so Hydra must not hold them to the keys that it knows.
        forced = [f"++{text}" if text.startswith("dataset.labels") else text for text in overrides]
        try:
            content = _plain(self.config([text for text in forced if not _OUTSIDE_HYDRA.match(text)]))
        except InputError as error:
            if mistyped := re.match(r"Could not override '([^']+)'", str(error)):
                message = unknown_key(mistyped[1], [*flatten(_plain(self.config(choices))), *GROUPS])
                if mistyped[1].startswith(("trainer.", "callbacks.", "logger.")):
                    message += f" An argument of Lightning's is added with a plus: +{mistyped[1]}=VALUE."
                raise InputError(message) from None
            raise
        for key, text in values.items():
            if key == "tuned":  # Hydra would take it for a choice among the files of conf/tuned/
                content[key] = _parsed(text)
            elif _OUTSIDE_HYDRA.match(key):  # and cannot reach a key that has dots in it
                content["search"] = _with_choice(content["search"] or {}, key.partition(".")[2], _parsed(text))
        own = [text for text in overrides if not text.startswith("hydra")]
        return check({**content, "overrides": own, "config_dirs": self.config_dirs})


def _parsed(text: str) -> Any:
    return _parser().parse_override(f"key={text}").value()


def _with_choice(search: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """The search space with one setting's list or range replaced, or one field of its range."""
    setting, _, field = key.rpartition(".")
    if field not in Range.model_fields:
        return search | {key: value}
    old = search.get(setting)
    return search | {setting: (old if isinstance(old, dict) else {}) | {field: value}}


def _plain(config: DictConfig) -> dict[str, Any]:
    keys = [str(key) for key in config if key != "hydra"]
    with _explained():
        return cast(dict, OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=True))


def single_settings(overrides: Sequence[str], config_dirs: Sequence[Path]) -> Settings:
    folders = search_folders(config_dirs)
    grids, sweep = read_grids(overrides, folders, multirun=False)
    if sweep:
        raise InputError("This command takes one set of settings. Leave +sweep out.")
    with Composer(folders) as composer:
        return composer.settings({key: values[0] for key, values in grids[0].items()})
