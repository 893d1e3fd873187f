"""Comparing and combining runs by their validation outputs.

BDR, Top-N and their kin turn on a few rows, so a smoother measure steers: average precision, or the objective itself
where that is AUROC or macro F1.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lightning_modules.averaging import average_for, averaged
from meterhound.runs.trial_files import Validated

Runs = Sequence[Validated]  # one model's, each on its own validation fold
RESAMPLES = 100
BEYOND_NOISE = 0.9  # of the resamples, in which one model must be ahead of the other
ROUNDS = 16  # of the greedy choice, each of which adds one share
UNSTEERED = ("self_fault_rate", "top_n_ceiling")


def can_steer(metric: str) -> bool:
    """Not for a metric of one mode or group, or one that says nothing of how well thieves are found."""
    name = metric.removeprefix("val/")
    return "/" not in name and name not in UNSTEERED


class Selection:
    def __init__(self, metric: str) -> None:
        self.metric = metric.removeprefix("val/")

    def _measure(self, run: Validated) -> Callable[[np.ndarray], float]:
        """As a function of the rows' weights, so that a resample costs no sorting."""
        causes = run.outputs.shape[1]
        theft, level = run.label == causes, np.unique(-run.outputs[:, -1], return_inverse=True)[1]

        def macro_f1(weight: np.ndarray) -> float:
            right, true, named = (
                np.bincount(index, each, causes + 1)[1 : causes + 1]
                for index, each in (
                    (run.label, weight * (run.verdict == run.label)),
                    (run.label, weight),
                    (run.verdict, weight),
                )
            )
            return float(np.mean(2 * right / (true + named).clip(1)))

        def ranking(weight: np.ndarray) -> float:
            thefts, honest = np.bincount(level, weight * theft), np.bincount(level, weight * ~theft)
            if self.metric == "auroc":
                each = 1 - (honest.cumsum() - honest / 2) / max(honest.sum(), 1)
            else:
                each = thefts.cumsum() / (thefts + honest).cumsum().clip(1)
            return float(thefts @ each / max(thefts.sum(), 1))

        return macro_f1 if self.metric == "macro_f1" else ranking

    def value(self, runs: Runs) -> float:
        return float(np.mean([self._measure(run)(np.ones(len(run.label))) for run in runs]))

    def _resampled(self, runs: Runs) -> np.ndarray:
        """Whole customers are drawn, and the same ones for every model."""
        values = np.zeros(RESAMPLES)
        for run in runs:
            rng, customer = (
                np.random.default_rng(int(run.label.sum()) + len(run.label)),
                np.unique(run.customer, return_inverse=True)[1],
            )
            measure = self._measure(run)
            values += [measure(rng.poisson(size=customer.max() + 1)[customer]) for _ in range(RESAMPLES)]
        return values

    def beats(self, one: Runs, other: Runs) -> bool:
        """Whether `one` is ahead beyond noise."""
        return bool((self._resampled(one) > self._resampled(other)).mean() >= BEYOND_NOISE)

    @staticmethod
    def mixture(models: Sequence[Runs], weights: np.ndarray) -> Runs:
        mixed, used = [], np.flatnonzero(weights)
        for runs in zip(*models, strict=True):
            causes = runs[0].outputs.shape[1]
            outputs = averaged(np.stack([runs[each].outputs for each in used]), weights[used], average_for(causes))
            verdict = np.column_stack([1 - outputs.sum(1), outputs]).argmax(1)
            mixed.append(runs[0]._replace(outputs=outputs, verdict=verdict))
        return mixed

    def weights(self, models: Sequence[Runs], anchor: int | None = None) -> np.ndarray:
        """Caruana's greedy selection: each round gives one more share to the model that helps most.

        The `anchor` starts with as many shares as there are rounds, and so keeps at least half.
        """
        shares, rounds = ROUNDS * (np.arange(len(models)) == anchor), []
        for _ in range(ROUNDS):
            options = shares + np.eye(len(models))
            values = [self.value(self.mixture(models, option)) for option in options]
            shares = options[np.argmax(values)]
            rounds.append((max(values), shares))
        best = max(rounds, key=lambda each: each[0])[1]
        return best / best.sum()
