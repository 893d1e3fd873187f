"""Hydra accepts a sweeper only from this package, and imports it for every run, so it stays light."""

from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from hydra.utils import get_method
from omegaconf import DictConfig

from sweeps.passwords import without_password
from sweeps.request import Request


class SearchSweeper(Sweeper):
    """Hands a search to `hydra.sweeper.driver`, and a plain grid to Hydra."""

    def __init__(self, **settings: Any) -> None:
        """The settings are read from the whole config, which `setup` brings."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.context, self.task, self.whole = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> Any:
        request = Request(self.whole, self.context.config_loader, arguments)
        if request.is_search:
            return get_method(request.settings.driver)(request)
        # Hydra's grid saves the whole config, in multirun.yaml.
        hydra = self.whole.hydra
        hydra.sweeper.storage = None
        hydra.overrides.hydra = [without_password(line) for line in hydra.overrides.hydra]
        grid = BasicSweeper(max_batch_size=None)
        grid.setup(hydra_context=self.context, task_function=self.task, config=self.whole)
        return grid.sweep(arguments)
