"""Where the shipped YAML files lie, in a checkout and in a wheel."""

import sys
from collections.abc import Sequence
from pathlib import Path

from recsys.errors import InputError
from recsys.settings.messages import suggest

PACKAGE = Path(__file__).resolve().parents[1]
_IS_WHEEL = (PACKAGE / "_conf").is_dir()
CONF = PACKAGE / "_conf" if _IS_WHEEL else PACKAGE.parent / "conf"
SWEEPS = PACKAGE / "_multirun" if _IS_WHEEL else PACKAGE.parent / "multirun"
# In the order of conf/config.yaml.
GROUPS = ("tracking", "trainer", "callbacks", "logger", "split", "loss", "sampler", "dataset", "model")


def option_files(group: str, config_dirs: Sequence[str] = ()) -> list[Path]:
    """Returns a group's files: the shipped ones, and then those of each config folder."""
    folders = [SWEEPS if group == "sweep" else CONF / group, *(Path(folder) / group for folder in config_dirs)]
    return [path for folder in folders for path in sorted(folder.glob("*.yaml"))]


def options(group: str, config_dirs: Sequence[str] = ()) -> dict[str, Path]:
    return {path.stem: path for path in option_files(group, config_dirs) if not path.name.startswith("_")}


def find_option(group: str, name: str, config_dirs: Sequence[str] = ()) -> Path:
    found = list(dict.fromkeys(path for path in option_files(group, config_dirs) if path.stem == name))
    if not found:
        known = options(group, config_dirs)
        raise InputError(
            f"There is no {group} '{name}'.{suggest(name.lower(), known)} Choose from: {', '.join(known)}."
        )
    if len(found) > 1:
        raise InputError(f"{found[1]} has the name of {found[0]}, which Hydra would take in its place. Rename it.")
    return found[0]


def make_importable(config_dirs: Sequence[str]) -> None:
    """Puts the config folders on the import path, since a user's classes lie beside their YAML files."""
    sys.path.extend(folder for folder in config_dirs if folder not in sys.path)
