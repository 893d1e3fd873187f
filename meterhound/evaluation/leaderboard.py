"""Finished runs side by side, if they sat the same exam and were marked alike."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from meterhound.config.compose import Config
from meterhound.config.objective import direction
from meterhound.runs.description import find_run, read_description
from meterhound.runs.folder import METRICS_FILE

THRESHOLD = ("threshold", "objective.min_dr")
# The settings that a figure's meaning depends on.
MARKED_BY = {
    "dr": THRESHOLD,
    "fpr": THRESHOLD,
    "bdr": (*THRESHOLD, "objective.prior"),
    "false_visits_per_thief": (*THRESHOLD, "prevalence"),
    "dr_at_fpr": ("objective.fpr",),
    "top_n": ("objective.n",),
    "top_n_ceiling": ("objective.n",),
}


@dataclass(frozen=True)
class Entry:
    folder: Path
    config: Config
    facts: dict[str, Any]
    metrics: dict[str, float]
    resamples: pd.DataFrame  # the same draws of customers in every run of one exam

    @classmethod
    def read(cls, folder: Path) -> Self:
        run, description = find_run(folder), read_description(folder)
        try:
            metrics, resamples = json.loads((run / METRICS_FILE).read_bytes()), pd.read_csv(run / "resamples.csv")
            return cls(folder, description["config"], description["facts"], metrics, resamples)
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{run} is unfinished or damaged: {' '.join(str(error).split())}") from error

    @property
    def split(self) -> str:
        return "test" if "test/auroc" in self.metrics else "val"

    def figure(self, metric: str) -> float:
        return self.metrics[f"{self.split}/{metric}"]

    def settings(self, blocks: tuple[str, ...]) -> dict[str, Any]:
        flat = pd.json_normalize(self.config).to_dict("records")[0]
        return {key: value for key, value in flat.items() if any(f"{key}.".startswith(f"{b}.") for b in blocks)}


def differences(first: Entry, other: Entry, blocks: tuple[str, ...]) -> str:
    ours, theirs = first.settings(blocks), other.settings(blocks)
    keys = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
    return ", ".join(
        f"{key} ({json.dumps([ours.get(key), theirs.get(key)], ensure_ascii=False)[1:-1]})" for key in keys
    )


@dataclass(frozen=True)
class Leaderboard:
    entries: dict[str, Entry]  # by name, best first
    metric: str

    @classmethod
    def ranked(cls, entries: list[Entry], metric: str) -> Self:
        first = entries[0]
        for other in entries:
            pair = f"{first.folder} and {other.folder}"
            if other.facts["exam"] != first.facts["exam"]:
                exam = tuple(f"data.{name}" for name in EXAM_SETTINGS)
                cause = differences(first, other, ("data._target_",)) or differences(first, other, exam)
                raise InputError(f"{pair} sat different exams. They differ in {cause or 'the content of their data'}.")
            if metric not in other.resamples:
                raise InputError(f"Cannot rank by {metric}. Choose a --metric from: {', '.join(other.resamples)}.")
            if cause := differences(first, other, MARKED_BY.get(metric, ())):
                raise InputError(f"{pair} mark {metric} differently, in {cause}. Rank by another --metric.")

        ordered = sorted(entries, key=lambda entry: entry.figure(metric), reverse=direction(metric) == "maximize")
        names = [entry.config["name"] for entry in ordered]
        titles = [
            name if names.count(name) == 1 else f"{name} ({entry.folder})"
            for name, entry in zip(names, ordered, strict=True)
        ]
        return cls(dict(zip(titles, ordered, strict=True)), metric)

    @property
    def leader(self) -> Entry:
        return next(iter(self.entries.values()))

    def marked_alike(self, metric: str) -> bool:
        return all(
            metric in entry.resamples and not differences(self.leader, entry, MARKED_BY.get(metric, ()))
            for entry in self.entries.values()
        )

    def gaps(self) -> pd.DataFrame:
        """Each run less the leader: the `gap`, and the central 95% of it over their shared resamples."""
        leader, metric, rows = self.leader, self.metric, {}
        for name, entry in self.entries.items():
            low, high = (entry.resamples[metric] - leader.resamples[metric]).quantile([0.025, 0.975])
            rows[name] = {"gap": entry.figure(metric) - leader.figure(metric), "low": low, "high": high}
        return pd.DataFrame.from_dict(rows, orient="index")
