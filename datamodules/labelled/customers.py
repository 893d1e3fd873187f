"""What the tasks with real labels share: one sample for each customer, which ends before their catch."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.metrics import roc_auc_score

from datamodules.base import MeterDataModule
from datamodules.batch import feature_matrix
from datamodules.errors import InputError
from datamodules.labelled.labels import UNKNOWN, Labels, ends_before_catches, known_labels, like_ends
from datamodules.labelled.probes import population_weights, quick_trees, trace_table
from datamodules.labelled.shortcuts import find_shortcuts
from datamodules.samples import Samples, Split
from datamodules.settings import DataSettings, ExamSettings, Share
from datamodules.splits import SPLITS, sites
from datamodules.tables.model import Tables

RATE_FOLDS = 5
POPULATION_SAMPLE = 20_000  # customers without a label, that the labelled ones are compared with
FEWEST_UNLABELLED = 200
VISITS = ("cases", "inspections", "events")


class CatchSettings(ExamSettings):
    margin_days: int = Field(30, ge=0)
    training_only: ClassVar[tuple[str, ...]] = ("margin_days",)


class CustomerSettings(DataSettings):
    exam: CatchSettings
    weighting: Share = 0
    training_only: ClassVar[tuple[str, ...]] = ("weighting",)


TaskSettings = TypeVar("TaskSettings", bound=CustomerSettings)


class TraceCheck(NamedTuple):
    kinds: pd.DataFrame  # see `trace_table`
    auroc: dict[str, tuple[float, float]]  # by split, of quick trees with the traces and without; none if none tells


def cut_like_the_traced(traces: pd.DataFrame, rng: np.random.Generator) -> np.ndarray | None:
    """The last time before each customer's first trace, and like times for those with none. No label has a say."""
    first = traces.min(axis=1).to_numpy()
    return None if np.isnan(first).all() else like_ends(first, first[~np.isnan(first)], rng)


class CustomerData(MeterDataModule[TaskSettings]):
    """Times are places in the series."""

    @abstractmethod
    def has_history(self, tables: Tables) -> np.ndarray:
        """[customers]: those of whom anything can be learned."""

    @abstractmethod
    def ending_at(self, split: Split, ends: np.ndarray) -> Split:
        """Each row's history up to its time in `ends`. The rows that this leaves too little of are dropped."""

    @abstractmethod
    def likely_traces(self, split: Split) -> dict[str, np.ndarray]:
        """For each kind of trace that a catch may leave: the last time before each row first shows it, or NaN."""

    def labels(self, tables: Tables) -> Labels:
        labels = known_labels(tables, use_dates=self.settings.exam.rules > 1)
        if (labels.label == UNKNOWN).all():
            raise InputError(
                f"{self.settings.path or 'The data'} has no labels. Add a column named label: 1 for a thief, else 0. "
                "Or add a table of cases or of inspections."
            )
        return labels._replace(label=np.where(self.has_history(tables), labels.label, UNKNOWN))

    def strata(self, tables: Tables) -> np.ndarray:
        return self.labels(tables).label[:, None]

    def _rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.settings.exam.seed, SPLITS.index(name), 11])

    def _everyone(self, name: str) -> Split:
        """A row for each of the split's customers, with a label or not."""
        tables, mask = self.known_to(name)
        labels, customers = self.labels(tables), np.flatnonzero(mask.any(axis=1) & self.has_history(tables))
        rows = pd.DataFrame({"customer": customers, "period": mask.shape[1] - 1, "label": labels.label[customers]})
        if not (labels.dated and (rows["label"] == 1).any()):
            return Split(without(tables, VISITS), rows)
        times, days = tables.series.times, labels.day[customers]
        before = (days - self.settings.exam.margin_days).astype(times.dtype)
        visited = np.where(np.isnat(days), np.nan, np.searchsorted(times, before) - 1)
        # A visit for which the split has no history gives no sample, and no date to the others.
        start = mask[customers].argmax(axis=1)
        kept = ~(visited < start)
        rows, visited = rows[kept].reset_index(drop=True), visited[kept]
        if not (rows["label"] == 1).any():
            return Split(tables, rows)
        ends = ends_before_catches(rows["label"].to_numpy(), visited, self._rng(name))
        return self.ending_at(Split(tables, rows), ends)

    def make_split(self, name: str) -> Split:
        split = self._everyone(name)
        rows = split.rows[split.rows["label"] != UNKNOWN].reset_index(drop=True)
        if name == "train":
            site = sites(split.tables)
            rows["fold"] = self._rng(name).integers(RATE_FOLDS, size=len(site))[site[rows["customer"]]]
        return Split(split.tables, rows)

    def _without_rates(self, split: Split) -> np.ndarray:
        inputs = self.inputs(split.tables, split.rows[["customer", "period"]])
        return feature_matrix({name: values.numpy() for name, values in inputs.items() if name != "rates"})

    def _weights(self) -> np.ndarray | None:
        everyone = self._everyone("train")
        others = everyone.rows[everyone.rows["label"] == UNKNOWN]
        if len(others) < FEWEST_UNLABELLED:
            return None
        sample = others.sample(min(len(others), POPULATION_SAMPLE), random_state=0)
        labelled, unlabelled = map(self._without_rates, (self.split("train"), Split(everyone.tables, sample)))
        return population_weights(labelled, unlabelled, len(others) / len(sample), self.settings.weighting)

    def weights(self) -> np.ndarray | None:
        """For the training rows, where the data also holds customers without a label."""
        power = self.settings.weighting
        return self.prepared("weights", self._weights, self.feature_key(), power) if power else None

    def draw_training(self, rng: np.random.Generator) -> Samples:
        samples, size, weights = self.samples("train"), self.settings.epoch_size, self.weights()
        samples = samples if weights is None else Samples(samples.rows.assign(weight=weights), samples.inputs)
        return samples if size is None else samples.take(rng.permutation(len(samples))[:size])

    def _aurocs(self, splits: dict[str, Split]) -> dict[str, float]:
        if splits["train"].rows["label"].nunique() < 2:
            return dict.fromkeys(splits, 0.5)
        trees = quick_trees(self._without_rates(splits["train"]), splits["train"].rows["label"].to_numpy())
        return {
            name: roc_auc_score(split.rows["label"], trees(self._without_rates(split)))
            if split.rows["label"].nunique() == 2
            else 0.5
            for name, split in splits.items()
            if name != "train"
        }

    def _check_traces(self) -> TraceCheck:
        splits = {name: self.split(name) for name in SPLITS[: 2 + self.has_test]}
        traces = {name: pd.DataFrame(self.likely_traces(split)) for name, split in splits.items()}
        kinds = trace_table(traces["train"], splits["train"].rows["label"].to_numpy())
        if not kinds["telling"].any():
            return TraceCheck(kinds, {})
        cut = {}
        for name, split in splits.items():
            ends = cut_like_the_traced(traces[name].reindex(columns=kinds.index[kinds["telling"]]), self._rng(name))
            cut[name] = split if ends is None else self.ending_at(split, ends)
        whole, before = self._aurocs(splits), self._aurocs(cut)
        return TraceCheck(kinds, {name: (whole[name], before[name]) for name in splits if name != "train"})

    def trace_check(self) -> TraceCheck | None:
        """None where the catches are dated, so that no history reaches one."""
        if self.labels(self.tables).dated:
            return None
        return self.prepared("traces", self._check_traces, self.feature_key())

    def data_metrics(self) -> dict[str, float]:
        if (check := self.trace_check()) is None:
            return {}
        drops = {name: max(whole - before, 0.0) for name, (whole, before) in check.auroc.items()}
        return {f"{name}/auroc/traces": drops.get(name, 0.0) for name in SPLITS[1 : 2 + self.has_test]}

    def shortcuts(self) -> pd.DataFrame:
        train = self.split("train")
        return self.prepared("shortcuts", lambda: find_shortcuts(train.tables, train.rows, self.task.table))

    def _trace_finding(self) -> str:
        if (check := self.trace_check()) is None:
            return (
                f"The catches are dated, so each thief's history ends at least {self.settings.exam.margin_days} days "
                "before theirs, and honest histories end at like dates. No trace of a catch is seen."
            )
        if not check.auroc:
            return "The labels have no dates, and no likely trace of a catch is much commoner among the thieves."
        whole, before = list(check.auroc.values())[-1]
        kinds = check.kinds.query("telling").nlargest(3, "thieves").index
        return (
            f"The labels have no dates, and thieves more often show what a catch leaves, chiefly: {'; '.join(kinds)}. "
            f"Quick trees reach AUROC {whole:.2f} on whole histories, and {before:.2f} on histories that end before "
            "any such trace. The difference is finding those who were caught already, and will not hold for thieves "
            "who are still at it. Give the catches' dates in a cases table, and training keeps clear of the traces."
        )

    def findings(self) -> list[str]:
        label, used = self.labels(self.tables).label, sum(len(self.split(n).rows) for n in SPLITS[: 2 + self.has_test])
        notes = [
            self._trace_finding(),
            f"{(label == 1).sum():,} of {(label != UNKNOWN).sum():,} labelled customers are thieves. "
            "If a thief who was never caught is labelled honest, precision is a lower bound.",
        ]
        if left_out := (label == UNKNOWN).sum():
            notes.append(f"{left_out:,} customers have no label or no readings, and were left out.")
        if self.settings.split != "time" and (unused := (label != UNKNOWN).sum() - used):
            notes.append(
                f"{unused:,} labelled customers gave no sample: they have no history before their date, or a list "
                "would hold them back."
            )
        if (weights := self.weights()) is not None:
            notes.append(
                f"Training weighs the labelled customers towards all customers, which leaves them worth "
                f"{weights.sum() ** 2 / np.square(weights).sum():,.0f} of {len(weights):,}. Metrics are unweighted."
            )
        return notes + [
            f"{source} alone can predict the label, with AUROC {auroc:.2f}. {advice}"
            for source, auroc, advice in self.shortcuts().itertuples(index=False)
            if advice
        ]


def without(tables: Tables, names: tuple[str, ...]) -> Tables:
    """Undated labels come from the visits on record, and a list would hold those very customers back."""
    return replace(tables, side={name: table for name, table in tables.side.items() if name not in names})
