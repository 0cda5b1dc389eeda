"""Where the shipped YAML files lie, in a checkout and in a wheel."""

import sys
from collections.abc import Sequence
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
_IS_WHEEL = (PACKAGE / "_conf").is_dir()
CONF = PACKAGE / "_conf" if _IS_WHEEL else PACKAGE.parent / "conf"
SWEEPS = PACKAGE / "_multirun" if _IS_WHEEL else PACKAGE.parent / "multirun"
# In the order of conf/config.yaml.
GROUPS = ("tracking", "trainer", "callbacks", "logger", "split", "loss", "sampler", "dataset", "model")


def option_files(group: str, config_dirs: Sequence[str] = ()) -> list[Path]:
    """The shipped ones, then those of each config folder."""
    folders = [SWEEPS if group == "sweep" else CONF / group, *(Path(folder) / group for folder in config_dirs)]
    return [path for folder in folders for path in sorted(folder.glob("*.yaml"))]


def options(group: str, config_dirs: Sequence[str] = ()) -> dict[str, Path]:
    return {path.stem: path for path in option_files(group, config_dirs)}


def make_importable(config_dirs: Sequence[str]) -> None:
    """A user's classes lie beside their YAML files."""
    sys.path.extend(folder for folder in config_dirs if folder not in sys.path)
