"""What a search optimises, and the jobs that it hands out."""

import math
from pathlib import Path
from typing import Any

from meterhound.config.objective import direction
from meterhound.runs.trial_files import Member
from meterhound.search.commands import train_command
from meterhound.search.jobs import Combine, Train
from meterhound.search.selection import Selection, can_steer
from sweeps.errors import SweepError
from sweeps.folder import sweep_id
from sweeps.overrides import as_override
from sweeps.request import SweepRequest

TRIALS_SHARE = 0.4  # of a timeout


def on_validation(metric: str) -> tuple[str, str]:
    """A metric's key in a trial's results, and its direction."""
    name = metric.removeprefix("val/")
    return f"val/{name}", direction(name)


class Plan:
    exam: dict[str, Any]  # known once a worker has read the data

    def __init__(self, request: SweepRequest, experiment: str) -> None:
        self.request, self.experiment, self.folder = request, experiment, request.folder
        asked = request.default("objective.metric")
        if not asked:
            raise SweepError("objective.metric is empty: name the metric to search for.")
        self.objectives = dict(map(on_validation, asked if isinstance(asked, list) else [asked]))
        self.asked = next(iter(self.objectives))
        self.sign = 1 if self.objectives[self.metric] == "maximize" else -1
        self.watched = on_validation(request.settings.prune_on or self.metric)
        # A run has one objective. Of several, it gets the first.
        self.in_every_run = {"objective.metric": asked[0]} if isinstance(asked, list) else {}
        self.config = request.configure(self.in_every_run)

    def take_exam(self, exam: dict[str, Any]) -> None:
        """Where kinds of event are kept from training, a trial is measured on those and the familiar ones together."""
        self.exam = exam
        self.objectives = {
            f"{metric}/both" if self.reports(f"{metric}/both") else metric: way
            for metric, way in self.objectives.items()
        }

    @property
    def reported(self) -> list[str]:
        return sorted({name.removeprefix("val/") for name in self.exam["metrics"]})

    def reports(self, metric: str) -> bool:
        return metric.removeprefix("val/") in self.reported

    @property
    def metric(self) -> str:
        return next(iter(self.objectives))

    @property
    def selection(self) -> Selection:
        return Selection(self.asked)

    def logger(self, name: str, job_type: str) -> dict[str, Any]:
        logger = self.config["logger"]
        if logger["kind"] != "wandb":
            return logger
        shared = {"group": logger["group"] or sweep_id(self.folder), "dir": logger["dir"] or str(self.folder)}
        return logger | shared | {"name": name, "job_type": job_type}

    @property
    def steers(self) -> bool:
        """Whether validation outputs have a say in the winner. A format 1 study's trials kept none."""
        as_released = self.config["data"]["exam"].get("rules") == 1
        return "val_folds" in self.exam and len(self.objectives) == 1 and can_steer(self.asked) and not as_released

    @property
    def scouted(self) -> str | None:
        """A model in miniature ranks customers long before its thresholds and verdicts mean anything."""
        return "val/average_precision" if self.steers and self.watched[0] != "val/auroc" else None

    @property
    def combines(self) -> bool:
        return self.steers and self.request.settings.ensemble

    @property
    def last_start(self) -> float:
        """When the last trial may start. The rest of the time is for confirmation."""
        share = TRIALS_SHARE if self.request.settings.confirm_seeds > 1 else 1
        return self.request.started + share * (self.request.settings.timeout or math.inf)

    @property
    def deadline(self) -> float:
        return self.request.started + (self.request.settings.timeout or math.inf)

    def val_fold(self, run: int) -> int:
        return run % self.exam["val_folds"] if self.steers else 0

    def run_config(self, values: dict[str, Any]) -> dict[str, Any]:
        return self.request.configure(self.in_every_run | values)

    def job(self, values: dict[str, Any], folder: Path, job_type: str = "trial", run: int = 0) -> Train:
        config = self.run_config(values) | {"logger": self.logger(folder.name, job_type)}
        fold, share = self.val_fold(run), self.request.settings.scout_share
        return Train(self.experiment, config, folder, self.exam["fingerprint"], job_type, fold, self.combines, share)

    def ensemble_job(self, members: list[Member], folder: Path) -> Combine:
        config = members[0].config | {"logger": self.logger(folder.name, "best")}
        return Combine(self.experiment, config, members, folder)

    def repeat_command(self, values: dict[str, Any], threads: int) -> str:
        """Sums over another number of threads round differently, so the command fixes that too."""
        values = self.in_every_run | values
        fixed = [line for line in self.request.fixed if line.split("=")[0] not in values]
        drawn = [as_override(*item) for item in values.items()]
        return f"OMP_NUM_THREADS={threads} {train_command([*fixed, *self.request.kept_overrides(values), *drawn])}"
