"""What a search asks of its workers."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from sweeps.errors import SweepError
from sweeps.folder import ID_FILE, set_aside
from sweeps.overrides import uninterpolated
from sweeps.workers.worker import Report


def as_config(values: dict[str, Any]) -> DictConfig:
    """They are resolved already, so a ${ that is left in them, as in a path, is text."""
    return DictConfig(uninterpolated(values), flags={"struct": True})


@dataclass
class DescribeExam:
    experiment: str
    config: dict[str, Any]
    folder: Path

    def __call__(self, report: Report) -> dict[str, Any]:
        if not (self.folder / ID_FILE).exists():
            raise SweepError(
                f"A worker cannot see {self.folder}: every node must have the sweep's folder at that path."
            )
        exam = importlib.import_module(self.experiment).describe_exam(as_config(self.config))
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
    job_type: str  # trial, confirm or best. Only a trial is pruned, and only the best is tested.

    def __call__(self, report: Report) -> dict[str, float]:
        experiment, cfg = importlib.import_module(self.experiment), as_config(self.config)
        if experiment.describe_exam(cfg)["fingerprint"] != self.fingerprint:
            raise SweepError(
                "A trial would be evaluated on other data than the default, so their scores cannot be compared: "
                "the search changes the validation data, or the files changed while it ran"
            )
        if self.job_type == "trial":
            return experiment.run_experiment(cfg, self.folder, trial=True, on_epoch=report)
        set_aside(self.folder)  # what an interrupted attempt left
        self.folder.mkdir(parents=True)
        return experiment.run_experiment(cfg, self.folder, trial=self.job_type != "best")
