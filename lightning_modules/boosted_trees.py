"""LightGBM, on any task's inputs."""

from functools import lru_cache
from typing import Any, ClassVar

import lightgbm
import numpy as np
import torch
from pydantic import PositiveInt

from datamodules.batch import InputSpec
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix
from lightning_modules.network import checked


@lru_cache(maxsize=16)
def _booster(text: bytes) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=text.decode())


class BoostedTrees(EstimatorDetector):
    """The mean of `members` boosters that differ in their seed. Other settings are LightGBM's own."""

    tasks: ClassVar[tuple[str, ...]] = ("weekly", "monthly", "tou", "labelled")

    @checked
    def __init__(self, spec: InputSpec, trees: PositiveInt, members: PositiveInt = 1, **settings: Any) -> None:
        super().__init__()
        self.trees, self.members, self.causes = trees, members, len(spec.causes)
        goal = (
            {"objective": "binary"} if self.causes == 1 else {"objective": "multiclass", "num_class": self.causes + 1}
        )
        self.settings = {**goal, "verbosity": -1, "deterministic": True, "force_col_wise": True, **settings}

    def dataset(self, features: np.ndarray, label: np.ndarray, weight: np.ndarray) -> lightgbm.Dataset:
        return lightgbm.Dataset(features, label, weight=weight, free_raw_data=False)

    def grow(self, data: lightgbm.Dataset, trees: int, seed: int, **changes: Any) -> lightgbm.Booster:
        fixed = {"seed": seed, "data_random_seed": 0, "num_threads": torch.get_num_threads()}
        return lightgbm.train(self.settings | fixed | changes, data, trees)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        data = self.dataset(feature_matrix(samples), samples["label"], samples["weight"])
        texts = (self.grow(data, self.trees, seed // 2 + member).model_to_string() for member in range(self.members))
        return {f"booster_{member}": np.frombuffer(text.encode(), np.uint8) for member, text in enumerate(texts)}

    def predict(self, samples: Arrays) -> np.ndarray:
        features = feature_matrix(samples)
        boosters = [_booster(self.learned[name].tobytes()) for name in sorted(self.learned)]
        outputs = np.mean([each.predict(features, num_threads=torch.get_num_threads()) for each in boosters], axis=0)
        return outputs if self.causes == 1 else outputs[:, 1:]
