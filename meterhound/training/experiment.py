"""A config as the things that it names: typed settings, a DataModule for each fold, and a model."""

import pandas as pd
from omegaconf import DictConfig, OmegaConf

from datamodules.base import MeterDataModule
from datamodules.cache import DataCache
from datamodules.errors import InputError
from datamodules.samples import Split
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.config.components import build_data, build_model, settings_of
from meterhound.config.compose import plain
from meterhound.config.settings import Comparison, RunSettings
from meterhound.evaluation.evaluator import Evaluator
from meterhound.evaluation.folds import count_thieves
from sweeps.overrides import uninterpolated


class Experiment:
    """Making one finds the mistakes that would otherwise show only after training."""

    def __init__(
        self, cfg: DictConfig, cache: DataCache | None = None, source: Source | None = None, val_fold: int = 0
    ) -> None:
        self.val_fold = val_fold
        self.config, self.cache, self.source = plain(cfg), cache or DataCache(), source
        with settings_of(""):
            self.settings = RunSettings(**self.config)
        self.data = self.fold(0)
        with settings_of("data.simulator"):
            self.val_thieves = count_thieves(self.data, "val")
        objective = self.settings.objective
        self.metric_names = self.data.prepared("metric names", self._metric_names, objective.map_at)
        for metric in [objective.metric] if isinstance(objective.metric, str) else objective.metric:
            if metric not in self.metric_names:
                known = ", ".join(name for name in self.metric_names if "/" not in name)
                raise InputError(f"objective={metric} is not one of this task's metrics: {known}.")

    def _metric_names(self) -> list[str]:
        data, unseen = self.data, self.data.unseen_split("val")

        def blank(split: Split) -> pd.DataFrame:
            rows = split.rows.assign(score=0.0, theft=split.rows["label"] == len(data.causes))
            return rows.assign(verdict=0) if len(data.causes) > 1 else rows

        rows = blank(data.split("val"))
        return list(Evaluator.fitted(self.settings, rows).everything(rows, data.breakdowns, unseen and blank(unseen)))

    def fold(self, number: int) -> MeterDataModule:
        return build_data(self.config, number, cache=self.cache, source=self.source, val_fold=self.val_fold)

    def new_model(self, data: MeterDataModule) -> Detector:
        return build_model(self.config, data)

    def beside(self, name: str, comparison: Comparison) -> "Experiment":
        config = OmegaConf.merge(*map(uninterpolated, (self.config, comparison.settings, {"name": name})))
        return Experiment(DictConfig(config), self.cache, self.source)
