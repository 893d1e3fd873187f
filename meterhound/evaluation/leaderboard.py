"""Finished runs side by side, if they were evaluated on the same data, and alike."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from meterhound.config.compose import Config
from meterhound.config.objective import direction
from meterhound.config.settings import RunSettings
from meterhound.runs.description import DESCRIPTION_FILE, find_run, read_training
from meterhound.runs.folder import METRICS_FILE
from sweeps.overrides import differences

THRESHOLD = ("threshold", "objective.min_dr")
# The settings that a metric's meaning depends on.
MEASURED_BY = {
    "dr": THRESHOLD,
    "fpr": THRESHOLD,
    "bdr": (*THRESHOLD, "objective.prior"),
    "false_visits_per_thief": (*THRESHOLD, "prevalence"),
    "dr_at_fpr": ("objective.fpr",),
    "top_n": ("objective.n",),
    "top_n_ceiling": ("objective.n",),
}


def _runs_in(folder: Path) -> list[Path]:
    """A run, a search's winner, or each run of a plain grid or other folder of runs."""
    inside = sorted(path.parent for path in folder.glob(f"*/{DESCRIPTION_FILE}"))
    is_single = (folder / DESCRIPTION_FILE).exists() or folder / "best" in inside
    return [folder] if is_single or not inside else inside


def run_folders(given: Sequence[Path]) -> list[Path]:
    return list({find_run(run).resolve(): run for folder in given for run in _runs_in(folder)}.values())


def distinct_names(names: list[str], folders: list[Path]) -> list[str]:
    return [name if names.count(name) == 1 else f"{name} ({at})" for name, at in zip(names, folders, strict=True)]


@dataclass(frozen=True)
class FinishedRun:
    folder: Path
    config: Config
    facts: dict[str, Any]
    metrics: dict[str, float]
    resamples: pd.DataFrame  # the same draws of customers in every run on the same data

    @classmethod
    def read(cls, folder: Path) -> Self:
        run, training = find_run(folder), read_training(folder)
        try:
            metrics, resamples = json.loads((run / METRICS_FILE).read_bytes()), pd.read_csv(run / "resamples.csv")
            return cls(folder, training["config"], training["facts"], metrics, resamples)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{run} is unfinished or damaged: {' '.join(str(error).split())}") from error

    @property
    def settings(self) -> RunSettings:
        return RunSettings(**self.config)

    @property
    def split(self) -> str:
        return "test" if "test/auroc" in self.metrics else "val"

    def value(self, metric: str) -> float:
        return self.metrics[f"{self.split}/{metric}"]


def differing(first: FinishedRun, other: FinishedRun, blocks: tuple[str, ...]) -> str:
    """The settings in these blocks that the two runs do not share."""
    return ", ".join(
        f"{key} ({json.dumps(values, ensure_ascii=False, default=repr)[1:-1]})"
        for key, values in differences(first.config, other.config).items()
        if f"{key}.".startswith(tuple(f"{block}." for block in blocks))
    )


@dataclass(frozen=True)
class Leaderboard:
    entries: dict[str, FinishedRun]  # by name, best first
    metric: str

    @classmethod
    def of(cls, folders: Sequence[Path], metric: str | None) -> Self:
        """By default, by the first run's objective."""
        entries = list(map(FinishedRun.read, run_folders(folders)))
        goal = entries[0].settings.objective.metric
        metric = metric or (goal if isinstance(goal, str) else goal[0])
        return cls.ranked(entries, metric.removeprefix(f"{entries[0].split}/"))

    @classmethod
    def ranked(cls, entries: list[FinishedRun], metric: str) -> Self:
        first = entries[0]
        for other in entries:
            pair = f"{first.folder} and {other.folder}"
            if other.facts["exam"] != first.facts["exam"]:
                exam = tuple(f"data.{name}" for name in EXAM_SETTINGS)
                cause = differing(first, other, ("data._target_",)) or differing(first, other, exam)
                raise InputError(
                    f"{pair} were evaluated on different data. They differ in {cause or 'the content of their data'}. "
                    "To judge both on later outcomes, add --on DATA."
                )
            if metric not in other.resamples:
                raise InputError(f"Cannot rank by {metric}. Choose a --metric from: {', '.join(other.resamples)}.")
            if cause := differing(first, other, MEASURED_BY.get(metric, ())):
                raise InputError(f"{pair} measure {metric} differently, in {cause}. Rank by another --metric.")

        ordered = sorted(entries, key=lambda entry: entry.value(metric), reverse=direction(metric) == "maximize")
        titles = distinct_names([entry.settings.name for entry in ordered], [entry.folder for entry in ordered])
        return cls(dict(zip(titles, ordered, strict=True)), metric)

    @property
    def leader(self) -> FinishedRun:
        return next(iter(self.entries.values()))

    def measured_alike(self, metric: str) -> bool:
        return all(
            metric in entry.resamples and not differing(self.leader, entry, MEASURED_BY.get(metric, ()))
            for entry in self.entries.values()
        )

    def gaps(self) -> pd.DataFrame:
        """Each run less the leader: the `gap`, and the central 95% of it over their shared resamples."""
        leader, metric, rows = self.leader, self.metric, {}
        for name, entry in self.entries.items():
            low, high = (entry.resamples[metric] - leader.resamples[metric]).quantile([0.025, 0.975])
            rows[name] = {"gap": entry.value(metric) - leader.value(metric), "low": low, "high": high}
        return pd.DataFrame.from_dict(rows, orient="index")
