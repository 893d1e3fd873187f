"""What a search asks of its workers."""

import importlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from meterhound.config.compose import uninterpolated
from sweeps.errors import SweepError
from sweeps.worker import Report


def literal(value: Any) -> Any:
    """The config is resolved already, so a ${ that is left in it, as in a path, is text."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    return uninterpolated(value) if isinstance(value, str) else value


def as_config(values: dict[str, Any]) -> DictConfig:
    return DictConfig(literal(values), flags={"struct": True})


@dataclass
class DescribeExam:
    experiment: str
    config: dict[str, Any]
    folder: Path

    def __call__(self, report: Report) -> dict[str, Any]:
        if not (self.folder / "id.txt").exists():
            raise SweepError(
                f"A worker cannot see {self.folder}: every node must have the sweep's folder at that path."
            )
        exam = importlib.import_module(self.experiment).describe_exam(as_config(self.config))
        if not (path := self.config["data"]["path"]):
            return exam | {"files": "simulated"}
        # The exam's fingerprint says nothing of the training customers. The search's own process needs no pandas yet.
        from datamodules.tables.cache import fingerprint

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
                "A trial would sit another exam than the default does, so their scores cannot be compared: "
                "the search changes the data or the exam, or the data changed while it ran"
            )
        if self.job_type == "trial":
            return experiment.run_experiment(cfg, self.folder, trial=True, on_epoch=report)
        shutil.rmtree(self.folder, ignore_errors=True)  # what an interrupted attempt left
        self.folder.mkdir(parents=True)
        return experiment.run_experiment(cfg, self.folder, trial=self.job_type != "best")
