"""What our sweeper does: plan the jobs from the values given, run them through Hydra's launcher, and rank them."""

import math
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from recsys.errors import InputError
from recsys.files import hash_json
from recsys.secrets import concealed
from recsys.settings.compose import from_words, hydra_config_dirs, require_choices
from recsys.settings.overrides import MAX_JOBS, SCALE, SWEEP_CHOICE, THRESHOLD, Axes, as_typed, each_value, for_hydra
from recsys.settings.schema import Settings, flatten

MACHINE_AXES = ("trainer.accelerator", "trainer.devices", "trainer.num_nodes")  # a sweep may go on with other values


def _grids(config: DictConfig, arguments: list[str]) -> list[Axes]:
    """Returns the axes of each grid. The sweeper's `params` override a grid, and the command line overrides both."""

    def words(values: Mapping[str, Any]) -> list[str]:
        spelt = (f"{key}={'null' if x is None else x}" for key, x in concealed(flatten(values)).items())
        return [for_hydra(word, may_sweep=True) for word in spelt]

    content: Any = OmegaConf.to_container(
        OmegaConf.create([config.hydra.sweeper.params or {}, *(config.grids or [{}])])
    )
    grids = []
    for grid in content[1:]:
        axes = [list(map(as_typed, each_value(word))) for word in [*words(grid), *words(content[0]), *arguments]]
        grids.append({axis[0].partition("=")[0]: [word.partition("=")[2] for word in axis] for axis in axes})
    return grids


def run_sweep(context: HydraContext, config: DictConfig, arguments: list[str]) -> None:
    grids, folders = _grids(config, arguments), hydra_config_dirs(config.hydra)
    name = config.hydra.runtime.choices.get(SWEEP_CHOICE) or "sweep"
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids)) > MAX_JOBS:
        raise InputError(f"This sweep has {count:,} jobs, above the limit of {MAX_JOBS:,}. Split it, or use `tune`.")
    keys = dict.fromkeys(key for grid in grids for key in grid)
    axes = {key: list(dict.fromkeys(value for grid in grids for value in grid.get(key, []))) for key in keys}
    varying = [
        key for key in keys if len(axes[key]) > 1 or axes[key] == [SCALE] or any(key not in grid for grid in grids)
    ]

    def settings_of(point: dict[str, str]) -> Settings:
        typed = (f"{key}={x}".removesuffix("=") for key, x in point.items() if (key, x) != (THRESHOLD, SCALE))
        require_choices(words := [for_hydra(word, may_sweep=False) for word in typed], folders)
        return from_words(words, folders, context.config_loader.load_sweep_config(config, words))

    # Every job's settings are checked before the first one starts.
    points = [dict(zip(grid, values, strict=True)) for grid in grids for values in product(*grid.values())]
    composed = list(map(settings_of, points))

    from recsys.cli.launchers import is_serial, launch
    from recsys.cli.planning import plan
    from recsys.cli.results import show_sweep
    from recsys.runs.folder import OUTPUTS, slug
    from recsys.runs.launch import once_for_all_ranks

    # The same command finds the same folder, and so does one with more values on an axis.
    fixed = {key: axes[key] for key in axes if key not in varying and key not in MACHINE_AXES}
    default = OUTPUTS / f"{slug(name)}-{hash_json([name, sorted(varying), fixed])[:8]}"
    hydras = Path(config.hydra.sweep.dir)
    path = Path(composed[0].run_dir or (default if hydras.parent == OUTPUTS / "multirun" else hydras))
    path = path.expanduser().absolute()
    title = f"{name}: {', '.join(varying)}" if varying else name

    def run() -> None:
        sweep = plan(path, title, {key: axes[key] for key in varying}, list(zip(points, composed, strict=True)))
        show_sweep(sweep, launch(sweep, context, config))

    if is_serial(config):
        once_for_all_ranks(max(composed, key=lambda settings: settings.trainer.ranks), run)
    else:  # the launcher's tasks are the ranks
        run()
