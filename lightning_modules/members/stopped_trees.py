"""Boosted trees that stop growing when held-out rows stop gaining."""

import lightgbm

from lightning_modules.boosted_trees import BoostedTrees, dataset
from lightning_modules.estimator import Arrays, feature_matrix

PATIENCE = 2.0  # in units of the learning rate: 40 trees at 0.05


class StoppedTrees(BoostedTrees):
    """`trees` is the most. Real labels are noisy, and how soon trees start to learn the noise differs tenfold."""

    scoring_settings = ()

    def fit_against(self, samples: Arrays, held_out: Arrays, seed: int) -> Arrays:
        judged = dataset(feature_matrix(held_out), held_out["label"], held_out["weight"])
        stopping = lightgbm.early_stopping(round(PATIENCE / self.settings.get("learning_rate", 0.1)) + 1, verbose=False)
        return self.grown(samples, seed, valid_sets=[judged], callbacks=[stopping])
