"""LightGBM, on any task's inputs."""

from functools import lru_cache
from typing import Any

import lightgbm
import numpy as np
import torch
from pydantic import PositiveInt

from datamodules.batch import InputSpec
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix


@lru_cache(maxsize=16)
def _booster(text: bytes) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=text.decode())


def booster_settings(spec: InputSpec) -> dict[str, Any]:
    classes = len(spec.causes) + 1
    goal = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    return {**goal, "verbosity": -1, "deterministic": True, "force_col_wise": True}


def dataset(features: np.ndarray, label: np.ndarray, weight: np.ndarray) -> lightgbm.Dataset:
    return lightgbm.Dataset(features, label, weight=weight, free_raw_data=False)


def grow(settings: dict[str, Any], data: lightgbm.Dataset, trees: int, seed: int, **options: Any) -> lightgbm.Booster:
    fixed = {"seed": seed, "data_random_seed": 0, "num_threads": torch.get_num_threads()}
    return lightgbm.train(settings | fixed, data, trees, **options)


class BoostedTrees(EstimatorDetector):
    """The mean of `members` boosters that differ in their seed. Other settings are LightGBM's own."""

    scoring_settings = ()

    @checked
    def __init__(self, spec: InputSpec, trees: PositiveInt = 300, members: PositiveInt = 1, **settings: Any) -> None:
        super().__init__()
        self.trees, self.members, self.causes = trees, members, len(spec.causes)
        self.settings = booster_settings(spec) | settings

    def shorten(self, share: float, epochs: int) -> int:
        """Fewer rows alone, or fewer steps alone, would rank settings unlike a whole fit. So the steps get longer."""
        trees = max(round(self.trees * share**0.5), 1)
        self.settings["learning_rate"] = min(self.settings.get("learning_rate", 0.1) * self.trees / trees, 1)
        self.trees = trees
        return super().shorten(share**0.5, epochs)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        return self.grown(samples, seed)

    def grown(self, samples: Arrays, seed: int, **options: Any) -> Arrays:
        """`options` are those of `lightgbm.train`."""
        data = dataset(feature_matrix(samples), samples["label"], samples["weight"])
        boosters = (
            grow(self.settings, data, self.trees, seed // 2 + member, **options) for member in range(self.members)
        )
        texts = (booster.model_to_string() for booster in boosters)
        return {f"booster_{member}": np.frombuffer(text.encode(), np.uint8) for member, text in enumerate(texts)}

    def predict(self, samples: Arrays) -> np.ndarray:
        features = feature_matrix(samples)
        boosters = [_booster(self.learned[name].tobytes()) for name in sorted(self.learned)]
        outputs = np.mean([each.predict(features, num_threads=torch.get_num_threads()) for each in boosters], axis=0)
        return outputs if self.causes == 1 else outputs[:, 1:]
