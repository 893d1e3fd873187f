"""What `hydra.sweeper` holds. The defaults, and what each means, are in conf/hydra/sweeper."""

from dataclasses import dataclass, field, fields
from typing import Any, Self, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ValidationError

from sweeps.errors import SweepError


@dataclass
class Settings:
    driver: str
    params: Any
    sampler: Any
    pruner: Any
    n_trials: int | None
    timeout: float | None
    n_jobs: int | None
    default_first: bool
    presets: list[dict[str, Any]]
    scouts: int | None
    scout_share: float
    scout_with: dict[str, Any]
    prune_on: str | None
    confirm_top: int
    confirm_seeds: int
    ensemble: bool
    study_name: str | None
    ray_address: str | None
    cpus_per_trial: int | None
    gpus_per_trial: float
    storage: str | None = field(repr=False)

    @classmethod
    def read(cls, node: DictConfig) -> Self:
        given = cast(dict[str, Any], OmegaConf.to_container(node, resolve=True))
        if unknown := given.keys() - {each.name for each in fields(cls)} - {"_target_", "_recursive_"}:
            raise SweepError(f"hydra.sweeper has no setting {min(unknown)}.")
        try:
            typed = OmegaConf.merge(OmegaConf.structured(cls), {each.name: given[each.name] for each in fields(cls)})
        except ValidationError as error:
            raise SweepError(f"hydra.sweeper.{error.full_key}: {str(error).splitlines()[0]}.") from None
        settings = cast(Self, OmegaConf.to_object(typed))
        if settings.n_jobs == -1:
            settings.n_jobs = None
        for name in ("n_trials", "timeout", "n_jobs", "scout_share", "confirm_top", "confirm_seeds", "cpus_per_trial"):
            if (value := getattr(settings, name)) is not None and value <= 0:
                raise SweepError(f"hydra.sweeper.{name} must be above 0, not {value}.")
        if settings.sampler and not (settings.n_trials or settings.timeout):
            raise SweepError("The search would never end: set hydra.sweeper.n_trials or hydra.sweeper.timeout.")
        return settings

    def follow_launcher(self, launcher: DictConfig) -> None:
        """A launcher's jobs cannot report each epoch, so a search takes from it only the number of workers."""
        kind = launcher["_target_"].rpartition(".")[2]
        if kind not in ("BasicLauncher", "JoblibLauncher"):
            raise SweepError(
                f"A search runs its own workers, and cannot use {kind}. Leave hydra/launcher out, "
                "and set hydra.sweeper.n_jobs, or hydra.sweeper.ray_address for a cluster."
            )
        if (workers := launcher.get("n_jobs", -1)) != -1:
            if workers < 1 or self.n_jobs not in (None, workers):
                raise SweepError(
                    f"hydra.launcher.n_jobs={workers} must be above 0, and agree with hydra.sweeper.n_jobs."
                )
            self.n_jobs = workers
