"""A trained model on disk: JSON and safetensors, so that opening it executes nothing."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save

from datamodules.base import MeterDataModule
from datamodules.batch import InputSpec
from datamodules.errors import InputError
from lightning_modules import format_1
from lightning_modules.detector import Detector
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import Config
from meterhound.evaluation.calibration import Calibration
from meterhound.runs.description import DESCRIPTION_FILE, FORMAT_VERSION, find_run, read_description
from meterhound.runs.folder import write_json

WEIGHTS_FILE = "model.safetensors"
LIBRARIES = ("meterhound", "torch", "lightning", "numpy", "pandas", "PyWavelets", "scikit-learn", "lightgbm")


@dataclass(frozen=True)
class SavedModel:
    config: Config
    data: MeterDataModule  # for its feature code and encoders; it never reads the training data
    model: Detector
    spec: InputSpec
    threshold: float
    calibration: Calibration
    facts: dict[str, Any]  # about the training: exam, simulated, seconds, input_notes

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS_FILE).write_bytes(save({name: t.contiguous() for name, t in self.model.export().items()}))
        description = {
            "format_version": FORMAT_VERSION,
            "versions": {name: version(name) for name in LIBRARIES},
            "facts": self.facts,
            "threshold": self.threshold,
            "calibration": asdict(self.calibration),
            "shapes": self.spec.shapes,
            "config": self.config,
            "encoders": self.data.encoders,
        }
        write_json(folder / DESCRIPTION_FILE, description)

    @classmethod
    def load(cls, folder: Path) -> "SavedModel":
        saved, weights = read_description(folder), find_run(folder) / WEIGHTS_FILE
        stored = saved["config"]["model"]
        saved["config"]["model"] = format_1.model_config(stored)
        data = build_data(saved["config"])
        data.encoders = saved["encoders"]
        spec = InputSpec({name: tuple(shape) for name, shape in saved["shapes"].items()}, data.causes)
        model = build_model(saved["config"], spec)
        try:
            model.restore(format_1.weights(stored, load(weights.read_bytes())))
        except (SafetensorError, OSError, RuntimeError) as error:
            raise InputError(f"{weights} is missing or damaged: {str(error).splitlines()[0]}") from error
        calibration = Calibration(**saved["calibration"])
        return cls(saved["config"], data, model, spec, saved["threshold"], calibration, saved["facts"])
