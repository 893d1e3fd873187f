"""A search as the user asked for it, and the config of each of its trials."""

import copy
import json
from pathlib import Path
from typing import Any, cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sweeps.errors import SweepError
from sweeps.passwords import without_password
from sweeps.settings import Settings

ABSENT = object()


def as_override(key: str, value: Any) -> str:
    """`key=value` in Hydra's grammar."""

    def spell(value: Any) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(spell, value))}]"
        if isinstance(value, dict):
            return "{" + ",".join(f"{name}:{spell(item)}" for name, item in value.items()) + "}"
        if isinstance(value, str):
            bare = (
                value.isascii()
                and value.isidentifier()
                and value.lower() not in ("true", "false", "null", "nan", "inf")
            )
            return value if bare else QuotedString(value, Quote.double).with_quotes()
        return json.dumps(value)

    return f"{key}={spell(value)}"


class Request:
    def __init__(self, config: DictConfig, loader: ConfigLoader, arguments: list[str]) -> None:
        self.config = config
        self.loader = loader
        self.arguments = arguments
        self.parser = OverridesParser.create(config_loader=loader)
        self.settings = Settings.read(config.hydra.sweeper)
        self.folder = Path(config.hydra.sweep.dir).absolute()
        self.overrides = self.parser.parse_overrides(arguments)
        self.fixed = [str(each.input_line) for each in self.overrides if not each.is_sweep_override()]
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    @property
    def is_search(self) -> bool:
        """False for what Hydra's own grid can do: lists of values on the command line, and no search space."""
        chosen = any(line.startswith("hydra/sweeper/sampler=") for line in self.config.hydra.overrides.hydra)
        continuous = any(each.is_interval_sweep() or getattr(each.value(), "tags", None) for each in self.overrides)
        return bool(self.settings.params) or chosen or continuous

    def resume_arguments(self) -> list[str]:
        own = [
            line for line in self.config.hydra.overrides.hydra if not line.startswith(("hydra.mode", "hydra.sweep.dir"))
        ]
        folder = as_override("hydra.sweep.dir", str(self.folder))
        return ["-m", *self.arguments, *map(without_password, own), folder]

    def is_group(self, key: str) -> bool:
        return key.lstrip("+") in self.config.hydra.runtime.choices or (
            key.startswith("+") and bool(self.loader.get_group_options(key.lstrip("+")))
        )

    def default(self, key: str) -> Any:
        """What `key` is when the search leaves it alone, or ABSENT."""
        config = self._compose(())
        if self.is_group(key):
            return config.hydra.runtime.choices.get(key.lstrip("+"), ABSENT)
        value = OmegaConf.select(config, key.lstrip("+"), default=ABSENT)
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value

    def fix(self, values: dict[str, Any]) -> None:
        """Make these the defaults, as if they had been typed."""
        if changed := [as_override(key, value) for key, value in values.items() if self.default(key) != value]:
            self.fixed += changed
            self._composed.clear()

    def configure(self, values: dict[str, Any]) -> dict[str, Any]:
        """The resolved config, less the hydra node, with `values` in place.

        Hydra takes a large part of a second to compose, so that is done once for each set of config groups.
        """
        groups = tuple(as_override(key, value) for key, value in values.items() if self.is_group(key))
        composed = self._compose(groups)
        config = copy.deepcopy(OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"]))
        OmegaConf.set_struct(config, True)
        for key, value in values.items():
            if not self.is_group(key):
                try:
                    OmegaConf.update(config, key.lstrip("+"), value, force_add=key.startswith("+"))
                except OmegaConfBaseException:
                    under = f" with {' '.join(groups)}" if groups else ""
                    raise SweepError(f"The search sets {key}, but there is no such setting{under}.") from None
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))

    def _compose(self, groups: tuple[str, ...]) -> DictConfig:
        if groups not in self._composed:
            unchanged = not groups and self.fixed == self.arguments
            config = self.config if unchanged else self.loader.load_sweep_config(self.config, [*self.fixed, *groups])
            if not HydraConfig.initialized():
                HydraConfig.instance().set_config(config)
            self._composed[groups] = config
        return self._composed[groups]
