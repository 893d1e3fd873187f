"""Boosted trees that stop growing when held-out rows stop gaining."""

import lightgbm
import numpy as np
import torch

from lightning_modules.boosted_trees import BoostedTrees, dataset
from lightning_modules.estimator import Arrays, feature_matrix

PATIENCE = 2.0  # in units of the learning rate: 40 trees at 0.05


class StoppedTrees(BoostedTrees):
    """`trees` is the most. Real labels are noisy, and how soon trees start to learn the noise differs tenfold."""

    scoring_settings = ()

    def fit_against(self, samples: Arrays, held_out: Arrays, seed: int) -> Arrays:
        data, judged = (dataset(feature_matrix(each), each["label"], each["weight"]) for each in (samples, held_out))
        patience = round(PATIENCE / self.settings.get("learning_rate", 0.1)) + 1
        learned = {}
        for member in range(self.members):
            fixed = {"seed": seed // 2 + member, "data_random_seed": 0, "num_threads": torch.get_num_threads()}
            stopping = lightgbm.early_stopping(patience, verbose=False)
            booster = lightgbm.train(self.settings | fixed, data, self.trees, [judged], callbacks=[stopping])
            learned[f"booster_{member}"] = np.frombuffer(booster.model_to_string().encode(), np.uint8)
        return learned
