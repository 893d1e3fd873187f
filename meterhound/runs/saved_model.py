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
from datamodules.batch import Batch, InputSpec, in_feature_set
from datamodules.errors import InputError
from datamodules.profile import Profile
from datamodules.tables.model import Tables
from lightning_modules.averaging import log_odds
from lightning_modules.detector import Detector
from lightning_modules.registry import SettingError
from meterhound.runs import migrations
from meterhound.runs.description import DESCRIPTION_FILE, FORMAT_VERSION, find_run, read_description
from meterhound.runs.feature_sets import FeatureSet
from meterhound.runs.output_files import replacing
from meterhound.runs.provenance import Provenance, TrainedOn, hash_text

WEIGHTS_FILE = "model.safetensors"
LIBRARIES = ("meterhound", "torch", "lightning", "numpy", "pandas", "PyWavelets", "scikit-learn", "lightgbm")
AS_THEY_ARE = ("name", "threshold", "prevalence", "tiers", "simulated")


def input_spec(feature_sets: list[FeatureSet]) -> InputSpec:
    shapes: dict[str, tuple[int, ...]] = {}
    for number, each in enumerate(feature_sets):
        shapes |= in_feature_set({name: tuple(listed["shape"]) for name, listed in each.listed.items()}, number)
    return InputSpec(shapes, feature_sets[0].data.causes)


def joint_inputs(feature_sets: list[FeatureSet], tables: Tables, rows: pd.DataFrame) -> Batch:
    batches = (in_feature_set(each.inputs(tables, rows), number) for number, each in enumerate(feature_sets))
    return {name: values for batch in batches for name, values in batch.items()}


def weights_file(model: Detector) -> bytes:
    return save({name: values.contiguous() for name, values in model.export().items()})


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, kept as a log likelihood ratio so that it serves any prevalence."""

    slope: float
    intercept: float
    prevalence: float | None = None  # in the training data, unless its thefts were injected

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * log_odds(scores) + self.intercept

    def probability(self, scores: np.ndarray, prevalence: float) -> np.ndarray:
        return expit(self.evidence(scores) + logit(prevalence))


@dataclass(frozen=True)
class SavedModel:
    name: str
    model: Detector
    architecture: dict[str, Any]  # the model's registered name and settings
    feature_sets: list[FeatureSet]  # one, unless an ensemble's members differ in theirs
    threshold: float
    calibration: Calibration
    prevalence: float
    tiers: list[int]
    simulated: bool  # the training data
    training_data: Profile | None
    trained_on: TrainedOn | None
    checksum: str = ""  # of the weights' file, once it has been opened

    @property
    def data(self) -> MeterDataModule:
        """For what does not depend on the features, such as the periods."""
        return self.feature_sets[0].data

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        return {cause: mask for each in self.feature_sets for cause, mask in each.data.exclusions(tables).items()}

    def provenance(self, content: int) -> Provenance:
        """Of a result on data with this `content_hash`."""
        return Provenance.of(self.name, self.checksum, self.trained_on, hash_text(content))

    def save(self, folder: Path) -> None:
        weights = weights_file(self.model)
        description = {
            "format_version": FORMAT_VERSION,
            "versions": {name: version(name) for name in LIBRARIES},
            **{key: getattr(self, key) for key in AS_THEY_ARE},
            "calibration": asdict(self.calibration),
            "training_data": self.training_data and asdict(self.training_data),
            "trained_on": self.trained_on and asdict(self.trained_on),
            "model": self.architecture,
            "weights_sha256": hashlib.sha256(weights).hexdigest(),
            "feature_sets": [each.describe() for each in self.feature_sets],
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
            checksum = hashlib.sha256(weights).hexdigest()
            if saved["format_version"] == 1:
                return cls._built(*migrations.saved_model(saved, load(weights)), checksum)
            if checksum != saved["weights_sha256"]:
                raise ValueError(f"{WEIGHTS_FILE} is not as it was saved")
            return cls._built(saved, load(weights), checksum)
        except (InputError, SettingError) as error:
            raise InputError(str(error)) from error
        except (SafetensorError, OSError, RuntimeError, ValueError, KeyError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"The model in {run} is damaged ({cause}). Restore a copy, or train again.") from error

    @classmethod
    def _built(cls, saved: dict[str, Any], tensors: dict[str, Any], checksum: str) -> Self:
        feature_sets = list(map(FeatureSet.rebuild, saved["feature_sets"]))
        model = Detector.rebuild(saved["model"], input_spec(feature_sets))
        model.restore(tensors)
        return cls(
            **{key: saved[key] for key in AS_THEY_ARE},
            model=model,
            architecture=saved["model"],
            feature_sets=feature_sets,
            calibration=Calibration(**saved["calibration"]),
            training_data=saved["training_data"] and Profile(**saved["training_data"]),
            trained_on=TrainedOn.saved_in(saved),
            checksum=checksum,
        )
