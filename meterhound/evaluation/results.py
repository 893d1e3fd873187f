"""The metrics of a whole run: its folds, their intervals, and the protocols set beside it."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from meterhound.config.settings import RunSettings
from meterhound.evaluation.evaluator import Metrics, prefixed
from meterhound.evaluation.folds import FoldResult
from meterhound.evaluation.intervals import intervals, resampled_metrics
from meterhound.evaluation.tiers import tier_table


@dataclass(frozen=True)
class Results:
    settings: RunSettings
    folds: list[FoldResult]  # the first one's model is saved, and drawn in the report
    comparisons: dict[str, "Results"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the report

    @property
    def first(self) -> FoldResult:
        return self.folds[0]

    @cached_property
    def per_fold(self) -> pd.DataFrame:
        return pd.DataFrame([fold.metrics() for fold in self.folds])

    @cached_property
    def resampled(self) -> pd.DataFrame:
        """The final split's headline metrics in each resample, as a mean over the folds."""
        split = self.first.final_split
        metrics = [resampled_metrics(fold.rows[split], fold.evaluator) for fold in self.folds]
        # Repeated splits share their customers, so averaging over them would narrow the interval unduly.
        return pd.concat(metrics[: self.first.data.settings.folds]).groupby(level=0).mean()

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.concat(fold.predictions().assign(fold=number) for number, fold in enumerate(self.folds))

    @cached_property
    def tiers(self) -> pd.DataFrame:
        return tier_table(self.first.rows[self.first.final_split], self.settings.tiers)

    @cached_property
    def metrics(self) -> Metrics:
        metrics = {**self.per_fold.mean().to_dict(), **prefixed(self.first.final_split, intervals(self.resampled))}
        metrics |= self.first.data.data_metrics()
        if len(self.folds) > 1:
            metrics |= self.per_fold.std().dropna().add_suffix("_std").to_dict()
        for name, results in self.comparisons.items():
            metrics |= prefixed(name, results.metrics)
        return metrics
