"""An ensemble that finds its own shares, and its boosters' length, by cross-validation within the training rows."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from datamodules.batch import InputSpec
from lightning_modules.ensemble import Ensemble, split_shares, weights_of
from lightning_modules.estimator import Arrays, require_one_cause, take
from lightning_modules.registry import Block, SettingError

FOLDS = 5  # saved models hold this many copies
EVEN_SHARE = 0.25  # of the score is shared evenly, since few thieves measure the best shares poorly


def folds_of(samples: Arrays, seed: int) -> np.ndarray:
    """Stratified, and with all of a customer's rows of one label together."""
    rng, folds = np.random.default_rng(seed), np.zeros(len(samples["label"]), int)
    for rows in (samples["label"] == 0, samples["label"] > 0):
        customers, places = np.unique(samples["customer"][rows], return_inverse=True)
        folds[rows] = rng.permutation(len(customers))[places] % FOLDS
    return folds


def fitted_shares(held_out: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """From [rows, models] of held-out scores: the mix with the least squared error, drawn towards an even one."""
    best = nnls(held_out * np.sqrt(weight)[:, None], label * np.sqrt(weight))[0] + 1e-12
    return (1 - EVEN_SHARE) * best / best.sum() + EVEN_SHARE / len(best)


class BaggedEnsemble(Ensemble):
    """Each of `models` is fitted five times, with a fifth of the rows held out, and all the copies score.

    The models that are given no `NAME_share` divide what is left, by how well they scored the held-out rows.
    """

    def __init__(self, spec: InputSpec, models: dict[str, Block], **settings: Any) -> None:
        shares, shared = split_shares(settings, list(models))
        copies = {f"{name}_{fold}": block for name, block in models.items() for fold in range(FOLDS)}
        super().__init__(spec, copies, **shared)
        require_one_cause(self, spec)
        given = {key: share for key, share in shares.items() if share is not None}
        self.shares = np.array(weights_of(given, list(models)), float)
        self.free = np.array([f"{name}_share" not in given for name in models])

    def fit_models(self, samples: Arrays, seed: int) -> None:
        if len(np.unique(samples["customer"][samples["label"] > 0])) < 2:
            raise SettingError("The training split has one thief, and this model holds some out. Bring more labels.")
        folds, copies = folds_of(samples, seed), list(self.models.values())
        scores = np.zeros((len(folds), len(self.shares)))
        for fold in range(FOLDS):
            held = folds == fold % (folds.max() + 1)
            rest, held_out = take(samples, ~held), take(samples, held)
            for number, model in enumerate(copies[fold::FOLDS]):
                model.learned = model.fit_against(rest, held_out, seed // 2 + 1000 * fold)
                with torch.no_grad():
                    scores[held, number] = model.predict(held_out).ravel()
        if self.free.any():
            found = fitted_shares(scores[:, self.free], samples["label"], samples["weight"])
            self.shares[self.free] = found * self.shares[self.free].sum()
        self.weights = list(self.shares.repeat(FOLDS) / FOLDS)

    def export(self) -> dict[str, Tensor]:
        return super().export() | {"weights": torch.tensor(self.weights, dtype=torch.float64)}

    def restore(self, learned: dict[str, Tensor]) -> None:
        super().restore(learned)
        self.weights = learned["weights"].tolist()
