"""Lightning's Trainer, as the settings describe it."""

import inspect
import logging
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins import CheckpointIO, ClusterEnvironment, Precision
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.profilers import Profiler
from pytorch_lightning.strategies import DDPStrategy, Strategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from recsys.devices import choose_device
from recsys.errors import InputError
from recsys.secrets import revealed
from recsys.settings.classes import import_class
from recsys.settings.messages import unknown_key
from recsys.settings.schema import Settings

# Nothing else is ever built, so the config of a run folder from elsewhere cannot call just any function.
TRAINER_PARTS = (Callback, Logger, Profiler, Strategy, Precision, CheckpointIO, ClusterEnvironment)


def _built(value: Any, key: str, settings: Settings, root: Path | None) -> Any:
    """A setting, with an object in the place of each mapping that has a `_target_`."""
    if isinstance(value, list):
        return [_built(inner, key, settings, root) for inner in value]
    if not isinstance(value, Mapping):
        return str(root or ".") if value is None and key.endswith(".save_dir") else revealed(value)
    arguments = {name: _built(x, f"{key}.{name}", settings, root) for name, x in value.items() if name != "_target_"}
    if "_target_" not in value:
        return arguments
    try:
        return import_class(value["_target_"], key, TRAINER_PARTS, settings)(**arguments)
    except (TypeError, ImportError, MisconfigurationException) as error:
        raise InputError(f"{key} cannot be built: {str(error).strip().splitlines()[0]}") from None


def build_trainer(
    settings: Settings, callbacks: list[Callback], plugins: list[Any], root: Path | None, **fixed: Any
) -> Trainer:
    """`callbacks` and `plugins` are added to those of the settings, and `fixed` arguments replace theirs."""
    given = settings.trainer.model_dump(exclude={"threads", "checkpoint_seconds", "compile"}, exclude_none=True)
    if unknown := set(given) - set(known := inspect.signature(Trainer).parameters):
        raise InputError(unknown_key(f"trainer.{min(unknown)}", [f"trainer.{name}" for name in known]))
    given = _built(given, "trainer", settings, root)
    own, loggers = (
        [*filter(None, _built(getattr(settings, group), group, settings, root).values())]
        for group in ("callbacks", "logger")
    )
    plugins = [*plugins, *(extra if isinstance(extra := given.pop("plugins", []), list) else [extra])]
    if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
        plugins.append(LightningEnvironment())  # `runs.launch` has put what a cluster says into its variables
    ranks, device = settings.trainer.ranks, choose_device(settings)
    arguments: dict[str, Any] = {
        "strategy": DDPStrategy(broadcast_buffers=False, find_unused_parameters=True) if ranks > 1 else "auto",
        "check_val_every_n_epoch": settings.eval.gap(0),
        "num_sanity_val_steps": 0,
        "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in own),
        "enable_model_summary": False,
        "default_root_dir": root,
    }
    arguments |= given | {"accelerator": device.type, "enable_checkpointing": True} | fixed
    if device.type == "cpu":
        arguments["devices"] = ranks // settings.trainer.num_nodes
    try:
        return Trainer(**arguments, callbacks=[*own, *callbacks], logger=loggers or False, plugins=plugins)
    except (TypeError, ValueError, MisconfigurationException) as error:
        raise InputError(f"Lightning's Trainer refuses these settings: {error}") from None


@contextmanager
def quiet_lightning(keep_info: bool = False) -> Iterator[None]:
    """Silences Lightning's banners and hints, and restores the caller's Ctrl-C handler and environment."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))}
    for logger in loggers:
        logger.setLevel(logging.INFO if keep_info else logging.ERROR)
    world = {name: os.environ[name] for name in ("WORLD_SIZE",) if name in os.environ}  # which its teardown deletes
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            warnings.filterwarnings("ignore", message=".*(broadcast_buffers|find_unused_parameters)")
            yield
    except MisconfigurationException as error:
        raise InputError(f"Lightning refuses these settings: {error}") from None
    except SystemExit as stop:  # Lightning turns Ctrl-C into an exit, which would end a notebook's kernel
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise stop.__context__ from None
        raise
    finally:
        os.environ.update(world)
        for logger, level in loggers.items():
            logger.setLevel(level)
