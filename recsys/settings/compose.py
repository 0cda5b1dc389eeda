"""Composition, by Hydra for every caller, and the step from what it composed to checked settings."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recsys.errors import InputError
from recsys.settings.messages import unknown_key
from recsys.settings.overrides import OPEN_KEYS, SWEEP_CHOICE, TUNED, as_typed, each_value, parsed, quoted
from recsys.settings.places import CONF, GROUPS, find_option
from recsys.settings.schema import Settings, check, flatten

VERSION_BASE = "1.3"
_NOT_SETTINGS = ("hydra", "grids", "defaults")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise InputError(" ".join(str(error).split("\n\n")[0].split()) or repr(error.__cause__)) from None


def search_path(config_dirs: Sequence[str]) -> str:
    return f"hydra.searchpath=[{','.join(quoted(f'file://{folder}') for folder in config_dirs)}]"


def hydra_config_dirs(about: Any) -> list[str]:
    """The reverse of `search_path`, from Hydra's own config."""
    return [folder.removeprefix("file://") for folder in about.searchpath if folder.startswith("file://")]


def _run_hydra(words: Sequence[str], config_dirs: Sequence[str]) -> DictConfig:
    """Composes with Hydra, and then restores its global state, since the caller may be a Hydra application."""
    outer, version, job = GlobalHydra.instance().hydra, VersionBase.instance().getbase(), copy.copy(JobRuntime().conf)
    GlobalHydra.instance().clear()
    try:
        with explained(), hydra.initialize_config_dir(str(CONF), version_base=VERSION_BASE):
            return hydra.compose("config", [*words, search_path(config_dirs)], return_hydra_config=True)
    finally:
        JobRuntime().conf, VersionBase.instance().version_base = job, version
        if outer is not None:
            GlobalHydra.instance().initialize(outer)


def _plain(config: Any, resolve: bool = False) -> dict[str, Any]:
    with explained():
        if not resolve:
            return {key: x for key, x in cast(dict, OmegaConf.to_container(config)).items() if key not in _NOT_SETTINGS}
        nodes = {key: config[key] for key in config if key not in _NOT_SETTINGS}  # Hydra's own cannot be resolved yet
        return {
            key: OmegaConf.to_container(x, resolve=True) if OmegaConf.is_config(x) else x for key, x in nodes.items()
        }


def _files_only(words: Sequence[str], config_dirs: Sequence[str]) -> DictConfig:
    """Composes these group choices alone. That takes 0.1 s, so the result is cached until a file is edited."""
    files = sorted(path for folder in (str(CONF), *config_dirs) for path in Path(folder).glob("[!.]*/*.yaml"))
    edits = tuple((path, path.stat().st_mtime_ns) for path in files if path.parent.name != "tuned")
    return _cached_files(tuple(words), tuple(config_dirs), edits)


@lru_cache(256)
def _cached_files(words: tuple[str, ...], config_dirs: tuple[str, ...], _edits: Any) -> DictConfig:
    return _run_hydra(words, config_dirs)


def _chooses_file(override: Override, config_dirs: Sequence[str]) -> bool:
    key = override.key_or_group
    is_group = key == "sweep" or any(Path(folder, key).is_dir() for folder in (str(CONF), *config_dirs))
    return is_group and not isinstance(override.value(), dict)


def hydras_settings(words: Sequence[str], config_dirs: Sequence[str]) -> DictConfig:
    """Returns Hydra's own settings, such as its mode and sweeper, which an override or a chosen file may set."""
    require_choices(words, config_dirs)
    single = [(word, override) for word in words if not (override := parsed(word)).is_sweep_override()]
    telling = [word for word, one in single if one.is_hydra_override() or _chooses_file(one, config_dirs)]
    return _files_only(telling, config_dirs).hydra


def require_choices(words: Sequence[str], config_dirs: Sequence[str]) -> None:
    """Refuses an unknown choice with a suggestion, and a user's file that Hydra would silently pass over."""
    for override in map(parsed, words):
        if override.key_or_group in (*GROUPS, "sweep") and not override.is_delete():
            for choice in each_value(override.input_line or ""):
                if isinstance(name := parsed(choice).value(), str | int | float):
                    find_option(override.key_or_group, str(name), config_dirs)


def compose(choices: Mapping[str, str], values: Mapping[str, Any], config_dirs: Sequence[str] = ()) -> Settings:
    """For Python: the settings that the command line gives for these group choices and dotted keys."""
    words = [f"{group}={name}" for group, name in choices.items()]
    for group, name in choices.items():
        find_option(group, name, config_dirs)
    config = OmegaConf.create(_plain(_files_only(words, config_dirs)))
    with explained():
        for key, value in values.items():
            OmegaConf.update(config, key, value)
    # Lightning's own classes check their arguments, and a class without a file is checked against its constructor.
    is_open = ("trainer.", "callbacks.", "logger.", *["model."] * (choices.get("model") == "_class"))
    checked = [key for key in values if not key.startswith(is_open)]
    typed = [*words, *(f"{key}={value}" for key, value in values.items())]
    return _to_settings(config, words, choices, flatten(values), checked, typed, config_dirs)


def from_words(words: Sequence[str], config_dirs: Sequence[str], config: Any = None) -> Settings:
    """For the command line: the settings of these words. `config` is what Hydra's main made of them, if it ran."""
    given, words = words, [word for word in words if not word.lstrip("+~").startswith("hydra")]
    require_choices(words, config_dirs)
    if config is None:
        config = _run_hydra(words, config_dirs)
        if config.hydra.mode == RunMode.MULTIRUN or len(words) < len(given):
            raise InputError("This command starts no sweep. Leave the sweep's file and hydra's keys out.")
    files: list[str] = []
    values: dict[str, Any] = {}
    checked: list[str] = []
    for word, override in zip(words, map(parsed, words), strict=True):
        if _chooses_file(override, config_dirs):
            files.append(word)
        elif not override.is_delete():
            values |= (flat := flatten({override.key_or_group: override.value()}))
            checked += [] if override.is_add() else flat
    choices = config.hydra.runtime.choices  # which a file may have made too
    return _to_settings(config, files, choices, values, checked, list(map(as_typed, words)), config_dirs)


def _to_settings(
    config: DictConfig,
    files: Sequence[str],
    choices: Mapping[str, str],
    values: Mapping[str, Any],
    checked: Sequence[str],
    typed: list[str],
    config_dirs: Sequence[str],
) -> Settings:
    """`files` are the words that chose files, `values` what was set by key, and `checked` the keys that must exist."""
    content = _plain(config, resolve=True)
    content["tuned"] = content.pop(TUNED, content["tuned"])
    known = flatten(_plain(_files_only(files, config_dirs))) if checked else {}
    for key in checked:
        is_known = any(
            name == key or name.startswith(f"{key}.") or (key.startswith(f"{name}.") and x is None)
            for name, x in known.items()
        )
        if not is_known and not key.startswith(OPEN_KEYS):
            raise InputError(unknown_key(key, [*known, *GROUPS]))
    settings = check({**content, "config_dirs": list(config_dirs)})

    flat = flatten(content | {"search": settings.model_dump(exclude_unset=True)["search"] or {}})

    def differing_from(*groups: str) -> list[str]:
        words = [f"{group}={choices[group]}" for group in groups if group in choices]
        words = list(files) if set(files) <= set(words) else words  # the same config, which is composed already
        defaults = flatten(_plain(_files_only(words, config_dirs), resolve=True))
        return [key for key, value in flat.items() if value != defaults.get(key)]

    changed, pinned = differing_from("dataset", "model"), {*values, *_variant_keys(choices.get("model"), config_dirs)}
    if any(word.partition("=")[0] not in GROUPS for word in files):  # such as +experiment=mine
        pinned.update(differing_from("dataset", "model", "loss", "sampler"))
    if sweep := choices.get(SWEEP_CHOICE):
        # Its file is part of the job, so what that sets is also among the words that repeat the job.
        file: Any = OmegaConf.load(find_option("sweep", sweep, config_dirs))
        groups = [
            f"{key.removeprefix('override /')}={x}"
            for entry in file.get("defaults", [])
            if not isinstance(entry, str)
            for key, x in entry.items()
        ]
        pinned |= set(body := flatten(_plain(file)))
        typed = [*groups, *(f"{key}={x}" for key, x in body.items()), *(x for x in typed if "+sweep=" not in x)]
    return settings.changed({"overrides": typed, "pinned": sorted(pinned), "non_default": changed})


def _variant_keys(name: str | None, config_dirs: Sequence[str]) -> set[str]:
    """What a model's file sets itself, if it is a variant: one that extends another model, or borrows its tuning."""
    if name is None:
        return set()
    file: Any = OmegaConf.load(find_option("model", name, config_dirs))
    parents = [entry for entry in file.get("defaults", []) if isinstance(entry, str) and entry != "_self_"]
    if not parents and not isinstance(file.get("tuned"), str):
        return set()
    own = _plain(file)
    searched = {key for key, space in (own.pop("search", None) or {}).items() if space is not None}  # starting points
    inherited = (_variant_keys(parent, config_dirs) for parent in parents if parent.isidentifier())
    return set(flatten(own)).union(*inherited) - searched


def paper_settings(model: str, config_dirs: Sequence[str]) -> dict[str, Any]:
    """By key: what conf/paper/MODEL.yaml sets."""
    return flatten(_plain(OmegaConf.load(find_option("paper", model, config_dirs))))
