"""From what users type to a composed config."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from sweeps.overrides import quoted, uninterpolated

Config = dict[str, Any]

PATH_KEYS = ("data.path", "hydra.run.dir", "hydra.sweep.dir")


def normalised(override: str, multirun: bool = False) -> str:
    """Paths work as typed, and `objective=` takes any reported metric."""
    key, _, value = override.partition("=")
    if not value or value[0] in "'\"" or value == "null":
        return override
    if key.lstrip("+") == "data.path":
        several = multirun and not Path(value).expanduser().exists()
        return f"{key}={','.join(map(quoted, uninterpolated(value.split(',') if several else [value])))}"
    if key in PATH_KEYS:  # output folders may hold interpolations, such as ${now:%H-%M}
        return f"{key}={quoted(value)}"
    if key == "objective" and not all((files("conf") / "objective" / f"{n}.yaml").is_file() for n in value.split(",")):
        return f"objective.metric={value}"
    return override


def compose(overrides: Sequence[str]) -> DictConfig:
    """The config that `meterhound train OVERRIDES` would run."""
    overrides = [normalised(override) for override in overrides]
    if GlobalHydra.instance().is_initialized():
        return hydra.compose("config", overrides)
    with hydra.initialize_config_module("conf", version_base="1.3"):
        return hydra.compose("config", overrides)


def plain(cfg: DictConfig) -> Config:
    """Resolved, in plain values, and without Hydra's own settings."""
    own = OmegaConf.masked_copy(cfg, [str(key) for key in cfg if key != "hydra"])
    return cast(Config, OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
