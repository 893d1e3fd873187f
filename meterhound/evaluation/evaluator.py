"""From a model's outputs to reported metrics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.samples import Samples
from lightning_modules.detector import Detector
from lightning_modules.metrics.detection import DetectionMetrics, threshold_reaching
from lightning_modules.metrics.ranking import mean_average_precision
from lightning_modules.metrics.verdicts import verdict_metrics
from meterhound.config.objective import Objective
from meterhound.config.settings import EvaluationSettings
from meterhound.scoring.adjust import lowered
from meterhound.scoring.predict import predict

Metrics = dict[str, float]
OTHER_OUTPUT = "output_"  # before the number of a cause other than theft, in a column's name


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}


def suffixed(metrics: Metrics, suffix: str) -> Metrics:
    return {f"{name}/{suffix}": value for name, value in metrics.items()}


def with_scores(rows: pd.DataFrame, outputs: Tensor, model: Detector) -> pd.DataFrame:
    """A split's rows with `score`, `theft` and, where there are several causes, `verdict` and the other outputs."""
    if not outputs.isfinite().all():
        raise FloatingPointError("The model's scores are not finite. Lower model.learning_rate.")
    scores = lowered(outputs[:, -1].numpy(), rows.get("explained", False))
    rows = rows.assign(score=scores, theft=rows["label"] == outputs.shape[1])
    if outputs.shape[1] == 1:
        return rows
    others = {f"{OTHER_OUTPUT}{cause}": values for cause, values in enumerate(outputs[:, :-1].T.numpy())}
    return rows.assign(verdict=model.verdicts(outputs).numpy(), **others)


def scored_rows(model: Detector, samples: Samples) -> pd.DataFrame:
    return with_scores(samples.rows, predict(model, samples.inputs), model)


def headline_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Confirmed thefts among injected ones are reported apart."""
    return rows[~rows["confirmed"]] if "confirmed" in rows else rows


def pooled(rows: pd.DataFrame, unseen: pd.DataFrame | None) -> pd.DataFrame:
    """A split's headline rows, and then those of its copy with the kinds that training left out."""
    pieces = [headline_rows(each) for each in (rows, unseen) if each is not None]
    return pd.concat(pieces, join="inner", ignore_index=True)


def columns(rows: pd.DataFrame, *names: str) -> list[Tensor]:
    return [torch.tensor(rows[name].to_numpy()) for name in names]


def has_both_classes(rows: pd.DataFrame) -> bool:
    return 0 < rows["theft"].sum() < len(rows)


@dataclass(frozen=True)
class Evaluator:
    """How scored rows are measured. The threshold comes from validation, and is then frozen."""

    objective: Objective
    prevalence: float
    threshold: float

    @classmethod
    def fitted(cls, settings: EvaluationSettings, validation: pd.DataFrame) -> "Evaluator":
        objective, threshold = settings.objective, settings.threshold
        if threshold is None:
            threshold = threshold_reaching(objective.min_dr, *columns(headline_rows(validation), "score", "theft"))
        return cls(objective, settings.prevalence, threshold)

    def _detection(self, rows: pd.DataFrame) -> Metrics:
        goal = self.objective
        metric = DetectionMetrics(self.threshold, goal.prior, goal.fpr, goal.n, sync_on_compute=False)
        metric.update(*columns(rows, "score", "theft", "customer"))
        return metric.compute()

    def headline(self, rows: pd.DataFrame) -> Metrics:
        rows = headline_rows(rows)
        metrics = self._detection(rows)
        # A detector that finds nobody counts as if it had found one, which keeps the figure finite.
        found = self.prevalence * max(metrics["dr"], 1 / rows["theft"].sum())
        metrics["false_visits_per_thief"] = float((1 - self.prevalence) * metrics["fpr"] / found)
        for n in self.objective.map_at:
            metrics[f"map_at_{n}"] = mean_average_precision(n, *columns(rows, "score", "theft"))
        if "verdict" in rows:
            metrics |= verdict_metrics(*columns(rows, "verdict", "label"))
        return metrics

    def breakdown(self, rows: pd.DataFrame, column: str) -> Metrics:
        """Metrics for each value of a column. A value that only thefts have is set against all honest rows."""
        metrics: Metrics = {}
        for value, own in rows.groupby(column, observed=True):
            only_thefts = own["theft"].all()
            own = pd.concat([own, rows[~rows["theft"]]]) if only_thefts else headline_rows(own)
            if has_both_classes(own):
                found = self._detection(own)
                names = ("dr", "dr_at_fpr", "auroc", *(() if only_thefts else ("fpr", "bdr", "average_precision")))
                metrics |= {f"{name}/{column}/{value}": found[name] for name in names}
        return metrics

    def on_unseen_kinds(self, rows: pd.DataFrame, unseen: pd.DataFrame) -> Metrics:
        """The headline metrics on the kinds that training left out, on each kind, and on both splits pooled."""
        metrics = suffixed(self.headline(unseen), "unseen") | suffixed(self.headline(pooled(rows, unseen)), "both")
        if "verdict" not in unseen:
            return metrics | self.breakdown(unseen, "kind")
        events = unseen[unseen["label"] > 0]
        named = (events["verdict"] == events["label"]).groupby(events["kind"], observed=True).mean()
        return metrics | {f"sensitivity/kind/{kind}": share for kind, share in named.items()}

    def everything(self, rows: pd.DataFrame, breakdowns: tuple[str, ...], unseen: pd.DataFrame | None) -> Metrics:
        metrics = self.headline(rows) | ({} if unseen is None else self.on_unseen_kinds(rows, unseen))
        for column in breakdowns:
            metrics |= self.breakdown(rows, column)
        honest = rows[~rows["theft"]]
        flagged = (honest["score"] >= self.threshold).groupby(honest["customer"]).any()
        return metrics | {"honest_customers_flagged": float(np.mean(flagged))}
