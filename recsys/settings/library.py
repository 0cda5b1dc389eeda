"""Composing the YAML files for Python callers, who do not go through Hydra."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from recsys.errors import InputError
from recsys.settings.messages import suggest, unknown_key
from recsys.settings.places import CONF, GROUPS, options
from recsys.settings.schema import Settings, check, flatten


def find_option(group: str, name: str, config_dirs: Sequence[str] = ()) -> Path:
    known = options(group, config_dirs)
    if name not in known:
        raise InputError(
            f"There is no {group} '{name}'.{suggest(name.lower(), known)} Choose from: {', '.join(known)}."
        )
    return known[name]


def compose(choices: Mapping[str, str], values: Mapping[str, Any], config_dirs: Sequence[str] = ()) -> Settings:
    """The settings that the command line gives for these group choices and dotted keys."""
    root = cast(DictConfig, OmegaConf.load(CONF / "config.yaml"))
    chosen = {key: name for entry in root.pop("defaults") if entry != "_self_" for key, name in entry.items()}
    chosen |= choices
    fixed = set(choices)
    layers: list[DictConfig] = []
    for group in reversed(GROUPS):  # a later group, such as the model, may choose an earlier one
        found, wishes = _layers(group, chosen[group], config_dirs)
        layers = found + layers
        chosen |= {other: name for other, name in wishes.items() if other not in fixed}
        fixed |= set(wishes)
    config = OmegaConf.merge(root, *layers)
    known = flatten(cast(dict, OmegaConf.to_container(config)))
    for key, value in values.items():
        is_open = key.startswith(("trainer.", "callbacks.", "logger."))  # Lightning's own classes check these
        if not is_open and not any(name == key or name.startswith(f"{key}.") for name in known):
            raise InputError(unknown_key(key, known))
        OmegaConf.update(config, key, value)
    overrides = [f"{key}={value}" for key, value in {**choices, **values}.items()]
    content = cast(dict, OmegaConf.to_container(config, resolve=True))
    content.pop("hydra")
    return check({**content, "overrides": overrides, "config_dirs": list(config_dirs)})


def _layers(group: str, name: str, config_dirs: Sequence[str]) -> tuple[list[DictConfig], dict[str, str]]:
    """A file's content after that of the files which it extends, and the options that it picks in other groups."""
    path = find_option(group, name, config_dirs)
    content = cast(DictConfig, OmegaConf.load(path))
    layers: list[DictConfig] = []
    wishes: dict[str, str] = {}
    for entry in content.pop("defaults", []):
        if not isinstance(entry, str):
            wishes |= {key.removeprefix("override /"): option for key, option in entry.items()}
        elif entry != "_self_":
            layers, wishes = _layers(group, entry, config_dirs)
    is_global = "@package _global_" in path.read_text(encoding="utf-8")
    return [*layers, content if is_global else OmegaConf.create({group: content})], wishes


def variant_keys(settings: Settings) -> set[str]:
    """The keys that the model's file sets itself, if it is a variant: one that extends or borrows from another."""
    chosen = [text.partition("=")[2] for text in settings.overrides if text.partition("=")[0] == "model"]
    return _variant_keys(chosen[-1], settings.config_dirs) if chosen else set()


def _variant_keys(name: str, config_dirs: Sequence[str]) -> set[str]:
    defaults = cast(DictConfig, OmegaConf.load(find_option("model", name, config_dirs))).get("defaults", [])
    parents = [entry for entry in defaults if isinstance(entry, str) and entry != "_self_"]
    own = cast(dict, OmegaConf.to_container(_layers("model", name, config_dirs)[0][-1]))
    if not parents and not isinstance(own.get("tuned"), str):
        return set()
    # What its own search space lists is only a starting point.
    searched = {key for key, space in (own.pop("search", None) or {}).items() if space is not None}
    return set(flatten(own)).union(*(_variant_keys(parent, config_dirs) for parent in parents)) - searched


def default_tracking_uri() -> str:
    return str(OmegaConf.load(CONF / "tracking" / "default.yaml").uri)
