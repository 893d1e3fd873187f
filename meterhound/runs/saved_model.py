"""A trained model on disk: JSON and safetensors, so that opening it executes nothing. It holds what scoring needs."""

import hashlib
import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.torch import load, save
from scipy.special import expit, logit

from datamodules.base import MeterDataModule
from datamodules.batch import Batch, InputSpec
from datamodules.errors import InputError
from datamodules.profile import Profile
from datamodules.samples import feature_list
from datamodules.tables.model import Tables
from lightning_modules.detector import Detector
from lightning_modules.registry import SettingError, find_class
from meterhound.runs import migrations
from meterhound.runs.description import DESCRIPTION_FILE, FORMAT_VERSION, find_run, read_description
from meterhound.runs.output_files import replacing
from meterhound.tasks import task_named, tasks

WEIGHTS_FILE = "model.safetensors"
LIBRARIES = ("meterhound", "torch", "lightning", "numpy", "pandas", "PyWavelets", "scikit-learn", "lightgbm")
AS_THEY_ARE = ("name", "threshold", "prevalence", "tiers", "simulated")


def log_odds(scores: np.ndarray) -> np.ndarray:
    return logit(np.clip(scores, 1e-12, 1 - 1e-12))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, kept as a log likelihood ratio so that it serves any prevalence."""

    slope: float
    intercept: float

    def probability(self, scores: np.ndarray, prevalence: float) -> np.ndarray:
        return expit(self.slope * log_odds(scores) + self.intercept + logit(prevalence))


@dataclass(frozen=True)
class SavedModel:
    name: str
    model: Detector
    architecture: dict[str, Any]  # the model's registered name and settings
    data: MeterDataModule  # for its feature code and encoders
    features: dict[str, Any]  # each input's shape and names
    threshold: float
    calibration: Calibration
    prevalence: float
    tiers: list[int]
    simulated: bool  # the training data
    training_data: Profile | None

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        """The same features as in training, and in the same order."""
        inputs = self.data.inputs(tables, rows)
        given = feature_list(inputs)
        for name in sorted(given | self.features):
            if name not in self.features or not self.features[name].items() <= given.get(name, {}).items():
                raise InputError(
                    f"The model's input {name!r} is not what data.features={self.data.settings.features} gives now: "
                    "its features or their order differ. Score with the code that trained it, or train again."
                )
        return inputs

    def save(self, folder: Path) -> None:
        weights, kind = save({name: t.contiguous() for name, t in self.model.export().items()}), type(self.data)
        path = f"{kind.__module__}:{kind.__qualname__}"
        registered = kind.task.name in tasks() and task_named(kind.task.name).data_module == path
        description = {
            "format_version": FORMAT_VERSION,
            "versions": {name: version(name) for name in LIBRARIES},
            **{key: getattr(self, key) for key in AS_THEY_ARE},
            "calibration": asdict(self.calibration),
            "training_data": self.training_data and asdict(self.training_data),
            "model": self.architecture,
            "weights_sha256": hashlib.sha256(weights).hexdigest(),
            "task": kind.task.name,
            "data_module": None if registered else path,
            "data": self.data.settings.for_scoring(),
            "inputs": self.features,
            "encoders": self.data.encoders,
        }
        text = json.dumps(description, indent=2, ensure_ascii=False)
        for name, content in {WEIGHTS_FILE: weights, DESCRIPTION_FILE: text.encode()}.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved, run = read_description(folder), find_run(folder)
        try:
            weights = (run / WEIGHTS_FILE).read_bytes()
            if saved["format_version"] == 1:
                return cls._built(*migrations.saved_model(saved, load(weights)))
            if hashlib.sha256(weights).hexdigest() != saved["weights_sha256"]:
                raise ValueError(f"{WEIGHTS_FILE} is not as it was saved")
            return cls._built(saved, load(weights))
        except (InputError, SettingError) as error:
            raise InputError(str(error)) from error
        except (SafetensorError, OSError, RuntimeError, ValueError, KeyError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"The model in {run} is damaged ({cause}). Restore a copy, or train again.") from error

    @classmethod
    def _built(cls, saved: dict[str, Any], tensors: dict[str, Any]) -> Self:
        target = saved["data_module"] or task_named(saved["task"]).data_module
        data = find_class({"_target_": target}, MeterDataModule)[0].for_scoring(saved["data"], saved["encoders"])
        spec = InputSpec({name: tuple(each["shape"]) for name, each in saved["inputs"].items()}, data.causes)
        model = Detector.rebuild(saved["model"], spec)
        model.restore(tensors)
        return cls(
            **{key: saved[key] for key in AS_THEY_ARE},
            model=model,
            architecture=saved["model"],
            data=data,
            features=saved["inputs"],
            calibration=Calibration(**saved["calibration"]),
            training_data=saved["training_data"] and Profile(**saved["training_data"]),
        )
