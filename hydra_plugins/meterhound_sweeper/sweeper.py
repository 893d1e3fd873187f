"""Hydra accepts a sweeper only from this package, and imports it for every run, so it stays light."""

from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from sweeps.passwords import without_password
from sweeps.request import SweepRequest


class SearchSweeper(Sweeper):
    """Hands a search to `hydra.sweeper.driver`, and a plain grid to Hydra's launcher."""

    config: DictConfig

    def __init__(self, **settings: Any) -> None:
        """The settings are read from the whole config, which `setup` brings."""

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.task_function, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> Any:
        assert self.hydra_context
        request = SweepRequest(self.config, self.hydra_context.config_loader, arguments)
        if request.is_search:
            return get_method(request.settings.driver)(request)
        from meterhound.runs.output_files import replacing  # every Hydra program imports this module

        jobs, hydra = request.grid_jobs(), self.config.hydra
        self.validate_batch_is_legal(jobs)
        hydra.sweeper.storage = None
        hydra.overrides.hydra = [without_password(line) for line in hydra.overrides.hydra]
        request.folder.mkdir(parents=True, exist_ok=True)
        with replacing(request.folder / "multirun.yaml") as draft:
            OmegaConf.save(self.config, draft)
        launcher = Plugins.instance().instantiate_launcher(self.hydra_context, self.task_function, self.config)
        # Reading a failed job's value raises its error.
        return [job.return_value for job in launcher.launch(jobs, initial_job_idx=0)]
