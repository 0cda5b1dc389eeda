"""Turns overrides into settings, for the commands that do not run through Hydra's main."""

from collections.abc import Sequence
from pathlib import Path

from recsys.errors import InputError
from recsys.settings.compose import from_words
from recsys.settings.overrides import for_hydra
from recsys.settings.schema import Settings


def search_folders(config_dirs: Sequence[Path]) -> list[str]:
    for folder in config_dirs:
        if not folder.is_dir():
            raise InputError(f"--config-dir {folder} is not a folder.")
    return [str(folder.resolve()) for folder in config_dirs]


def single_settings(overrides: Sequence[str], config_dirs: Sequence[Path]) -> Settings:
    return from_words([for_hydra(word, may_sweep=False) for word in overrides], search_folders(config_dirs))
