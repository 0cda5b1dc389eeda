"""The sweeper of recsys. Hydra imports every plugin in every application, so this imports recsys only to sweep."""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class PlanningSweeper(Sweeper):
    def __init__(self, params: dict[str, Any] | None) -> None:
        self.params = params

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.config = hydra_context, config

    def sweep(self, arguments: list[str]) -> None:
        from recsys.cli.sweep import run_sweep

        assert self.hydra_context is not None and self.config is not None
        run_sweep(self.hydra_context, self.config, arguments)
