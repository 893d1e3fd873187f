"""DataModules and models, built from plain config."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from datamodules.base import MeterDataModule
from datamodules.batch import InputSpec
from datamodules.errors import InputError
from lightning_modules.detector import Detector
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


def _component(block: Config, base: type) -> tuple[Any, Config]:
    """Unlike Hydra's instantiate, this calls nothing but our own kinds of class: a saved run's config is input."""
    settings = dict(block)
    target = settings.pop("_target_")
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {target}: {error}. Install its package, or add it to PYTHONPATH.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{target} is not a {base.__name__}.")
    return found, settings


def build_data(config: Config, fold: int = 0) -> MeterDataModule:
    data_type, settings = _component(config["data"], MeterDataModule)
    model_type, _ = _component(config["model"], Detector)
    if model_type.tasks and data_type.task.name not in model_type.tasks:
        fits = " or ".join(model_type.tasks)
        raise InputError(
            f"model={config['name']} fits {fits} data, not {data_type.task.name}. Leave data= out, or change it."
        )
    with settings_of("data"):
        return data_type(seed=config["seed"], fold=fold, **settings)


def build_model(config: Config, spec: InputSpec) -> Detector:
    model_type, settings = _component(config["model"], Detector)
    if missing := [name for name in model_type.needs if name not in spec.shapes]:
        features = config["data"]["features"]
        raise InputError(
            f"model={config['name']} needs the input {missing[0]!r}, which data.features={features} lacks."
        )
    with settings_of("model"):
        return model_type(spec, **settings)
