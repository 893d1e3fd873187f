"""Lightning's loggers. A tracker gets the config and the metrics, and nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lightning.pytorch.loggers import CSVLogger, Logger
from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig

from meterhound.config.compose import Config, plain
from meterhound.tracking.wandb_runs import surviving, wandb_run

if TYPE_CHECKING:
    import wandb


class WandbMetrics(Logger):
    """Unlike Lightning's WandbLogger, it outlives the tracker and sends none of a module's arguments."""

    def __init__(self, run: "wandb.Run", objective: str) -> None:
        super().__init__()
        self.experiment, self.objective = run, objective
        self.last_objective: float | None = None
        self.working = True
        with surviving("Its charts count steps of their own."):
            run.define_metric("*", step_metric="trainer/global_step", step_sync=True)

    @property
    def name(self) -> str:
        return "wandb"

    @property
    def version(self) -> str:
        return self.experiment.id

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """A module's arguments may hold values taken from the data; the run has the config already."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        row = dict(metrics) if step is None else {**metrics, "trainer/global_step": step}
        # One name for whatever is being optimised, so that one dashboard serves every search.
        if self.objective in metrics:
            row["objective"] = self.last_objective = metrics[self.objective]
        if self.working:
            self.working = False
            with surviving("The rest of this run is not tracked."):
                self.experiment.log(row)
                self.working = True


@contextmanager
def tracked(cfg: DictConfig | Config, folder: Path) -> Iterator[Logger | Literal[False]]:
    """The Lightning logger that the config's `logger` asks for."""
    config = plain(cfg) if isinstance(cfg, DictConfig) else cfg
    settings = config["logger"]
    if settings["kind"] == "csv":
        csv = CSVLogger(folder, name="log", version="")
        try:
            yield csv
        finally:
            csv.save()  # the final metrics come after the trainer's own last save
    elif settings["kind"] == "wandb" and getattr(rank_zero_only, "rank", 0) == 0:
        with wandb_run(settings, folder, config) as run:
            if run is None:
                yield False
                return
            logger = WandbMetrics(run, f"val/{config['objective']['metric']}")
            yield logger
            # Scouts and pruned trials never get here: their last value came from a model half trained.
            if settings["job_type"] == "trial":
                with surviving("This trial has no score there."):
                    run.summary["trial_score"] = logger.last_objective
    else:
        yield False
