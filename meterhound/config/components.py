"""DataModules and models, built from plain config."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pydantic import ValidationError

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from lightning_modules.detector import Detector
from lightning_modules.registry import find_class
from meterhound.config.compose import Config
from meterhound.config.messages import settings_problem


@contextmanager
def settings_of(block: str) -> Iterator[None]:
    """Report a bad setting under the name that the user typed."""
    try:
        yield
    except ValidationError as error:
        raise InputError(settings_problem(error, block)) from error
    except ValueError as error:
        raise InputError(str(error)) from error


def build_data(config: Config, fold: int = 0, **arguments: Any) -> MeterDataModule:
    """`arguments` are the DataModule's other own: its cache, source and validation fold."""
    with settings_of("data"):
        data_type, settings = find_class(config["data"], MeterDataModule)
        fits, task = find_class(config["model"], Detector)[0].tasks, data_type.task.name
        if fits and task not in fits:
            raise InputError(
                f"model={config['name']} fits {' or '.join(fits)} data, not {task}. Leave data= out, or change it."
            )
        return data_type(seed=config["seed"], fold=fold, **arguments, **settings)


def build_model(config: Config, data: MeterDataModule) -> Detector:
    with settings_of("data.simulator"):
        spec = data.input_spec()
    torch.manual_seed(config["seed"])
    with settings_of("model"):
        return Detector.build(config["model"], spec)
