"""The default command, a Hydra application: one run, or a sweep."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from recsys.cli.overrides import search_folders, single_settings
from recsys.cli.process import prepare_process
from recsys.errors import InputError
from recsys.settings.compose import VERSION_BASE, explained, from_words, hydra_config_dirs, hydras_settings, search_path
from recsys.settings.overrides import for_hydra
from recsys.settings.places import CONF, options
from recsys.settings.schema import PROVENANCE, Settings

HYDRAS_FLAGS = ("multirun", "cfg", "info", "package", "resolve", "hydra-help", "shell-completion")
OUR_SWEEPER = "hydra_plugins.recsys_sweeper.PlanningSweeper"


def run(given: Namespace) -> int:
    if given.help:
        from recsys.cli.help import show_settings

        return show_settings(given)
    if given.cfg == "job" and not given.package:
        _print_settings(single_settings(given.overrides, given.config_dir))
        return 0
    for name, file in options("sweep").items():  # they lie outside conf/
        ConfigStore.instance().store(name, OmegaConf.load(file), group="sweep")
    folders = search_folders(given.config_dir)
    words = given.overrides if given.shell_completion else _for_hydras_main(given.overrides, folders, given.multirun)
    flags = {name: getattr(given, name.replace("-", "_")) for name in HYDRAS_FLAGS}
    words += [f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items() if value]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach our main, which knows those that need no traceback
    errors: list[Exception] = []

    def task(config: DictConfig) -> float | None:
        try:
            return job(config)
        except Exception as error:
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                raise
            errors.append(error)  # Hydra would put a line of its own above it
            return None

    with patch.object(sys, "argv", ["recsys", *words]), explained():
        hydra.main(str(CONF), "config", VERSION_BASE)(task)()
        if errors:
            raise errors[0]
    return 0


def _for_hydras_main(typed: list[str], folders: list[str], multirun: bool) -> list[str]:
    about = hydras_settings([for_hydra(word, may_sweep=True) for word in typed], folders)
    may_sweep = multirun or about.mode == RunMode.MULTIRUN
    # Another sweeper would not see that ++seed replaces the seed of its own parameters.
    force = OmegaConf.select(about, "sweeper._target_") == OUR_SWEEPER
    return [*(for_hydra(word, may_sweep, force) for word in typed), search_path(folders)]


def job(config: DictConfig) -> float | None:
    """Trains one run, and returns its validation score, which a sweeper other than ours can optimise."""
    prepare_process()
    about = HydraConfig.get()
    words: Any = OmegaConf.to_container(about.overrides.task, resolve=False)
    with_hydra = OmegaConf.merge({"hydra": about}, config)
    settings = from_words(words, hydra_config_dirs(about), with_hydra)
    if about.mode == RunMode.MULTIRUN:
        if config.grids:
            raise InputError("This sweep has `grids`, which only our sweeper reads. Leave hydra/sweeper out.")
        folder = Path(settings.run_dir or about.sweep.dir, str(about.sweep.subdir))
        settings = settings.changed({"run_dir": str(folder)})
    elif about.run.dir != "." and not settings.run_dir:
        settings = settings.changed({"run_dir": about.run.dir})
    from recsys.runs.launch import once_for_all_ranks  # only now, since a mistyped option is to be answered at once

    return once_for_all_ranks(settings, lambda: _train(settings))


def _train(settings: Settings) -> float:
    from recsys.cli import terminal
    from recsys.cli.results import show_result
    from recsys.data.prepare import prepare
    from recsys.runs import job
    from recsys.runs.folder import new_run_path, require_vacant
    from recsys.runs.tuned import apply_tuned, notice

    split = prepare(settings)
    settings, tuned = apply_tuned(settings, split)
    path = new_run_path(settings, split)
    require_vacant(path)
    terminal.show_data(split)
    terminal.show_protocol(settings)
    if text := notice(settings, tuned):
        terminal.say(text)
    terminal.show_device(settings)
    with terminal.progress_bar(settings, settings.model.name) as observer:
        folder = job.start(settings, split, path, observer, tuned=tuned)
    show_result(folder)
    return settings.eval.merit(folder.metrics()["valid"])


def _print_settings(settings: Settings) -> None:
    """Prints the settings that would run. To match tuned files it may read the data, but it never downloads."""
    from recsys.data.prepare import prepare
    from recsys.runs.tuned import apply_tuned, candidates, notice

    split = problem = None
    if candidates(settings):
        try:
            split = prepare(settings.changed({"dataset.download": False}))
        except (InputError, OSError) as error:
            problem = f"Tuned settings may apply, and are not shown, since the data is not at hand: {error}"
    settings, tuned = apply_tuned(settings, split)
    for line in (problem or notice(settings, tuned) or "").splitlines():
        print(f"# {line}")
    print(yaml.safe_dump(settings.model_dump(mode="json", exclude=PROVENANCE), sort_keys=False))
