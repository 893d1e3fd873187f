"""What a search asks of its workers."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from datamodules.cache import DataCache
from meterhound.runs.trial_files import Member
from sweeps.errors import SweepError
from sweeps.folder import ID_FILE, set_aside
from sweeps.overrides import uninterpolated
from sweeps.workers.worker import Worker


def as_config(values: dict[str, Any]) -> DictConfig:
    """They are resolved already, so a ${ that is left in them, as in a path, is text."""
    return DictConfig(uninterpolated(values), flags={"struct": True})


def data_cache(worker: Worker) -> DataCache:
    return worker.kept.setdefault("data", DataCache())


@dataclass
class DescribeExam:
    experiment: str
    config: dict[str, Any]
    folder: Path

    def __call__(self, worker: Worker) -> dict[str, Any]:
        if not (self.folder / ID_FILE).exists():
            raise SweepError(
                f"A worker cannot see {self.folder}: every node must have the sweep's folder at that path."
            )
        exam = importlib.import_module(self.experiment).describe_exam(as_config(self.config), data_cache(worker))
        if not (path := self.config["data"]["path"]):
            return exam | {"files": "simulated"}
        # That fingerprint says nothing of the training customers. The search's own process needs no pandas yet.
        from datamodules.tables import fingerprint

        return exam | {"files": fingerprint(path)}


@dataclass
class Train:
    experiment: str
    config: dict[str, Any]
    folder: Path
    fingerprint: str
    job_type: str  # trial, scout, confirm or best. Only the first two are pruned, and only the best is tested.
    val_fold: int
    keep_model: bool
    scout_share: float

    def __call__(self, worker: Worker) -> dict[str, float]:
        experiment, cfg = importlib.import_module(self.experiment), as_config(self.config)
        cache = data_cache(worker)
        # Another fold is a trial that was checked, and the check would drop that fold from the cache.
        if not self.val_fold and experiment.describe_exam(cfg, cache)["fingerprint"] != self.fingerprint:
            raise SweepError(
                "A trial would be evaluated on other data than the default, so their scores cannot be compared: "
                "the search changes the validation data, or the files changed while it ran"
            )
        if self.job_type == "scout" and self.scout_share < 1:
            return experiment.run_scout(cfg, self.folder, worker.report, cache, self.scout_share)
        if self.job_type in ("trial", "scout"):
            return experiment.run_trial(cfg, self.folder, worker.report, cache, 0, self.keep_model)
        set_aside(self.folder)  # what an interrupted attempt left
        self.folder.mkdir(parents=True)
        if self.job_type == "confirm":
            return experiment.run_trial(cfg, self.folder, None, cache, self.val_fold, self.keep_model)
        return experiment.run_experiment(cfg, self.folder, cache=cache)


@dataclass
class Combine:
    experiment: str
    config: dict[str, Any]
    members: list[Member]
    folder: Path

    def __call__(self, worker: Worker) -> dict[str, float]:
        set_aside(self.folder)
        self.folder.mkdir(parents=True)
        experiment = importlib.import_module(self.experiment)
        return experiment.run_ensemble(as_config(self.config), self.members, self.folder, data_cache(worker))
