"""A search as the user asked for it, and the config of each of its trials."""

import copy
import itertools
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from sweeps.errors import SweepError
from sweeps.overrides import ABSENT, as_override, flattened, uninterpolated
from sweeps.passwords import without_password
from sweeps.settings import Settings


class SweepRequest:
    def __init__(self, config: DictConfig, loader: ConfigLoader, arguments: list[str]) -> None:
        self.started = time.monotonic()
        self.config = config
        self.loader = loader
        self.arguments = arguments
        self.parser = OverridesParser.create(config_loader=loader)
        self.settings = Settings.read(config.hydra.sweeper)
        self.folder = Path(config.hydra.sweep.dir).absolute()
        self.overrides = self.parser.parse_overrides(arguments)
        self.fixed = [str(each.input_line) for each in self.overrides if not each.is_sweep_override()]
        self.choices = dict(config.hydra.runtime.choices)  # of each config group
        self.kept: dict[str, Any] = {}  # a resumed study's values, where today's defaults differ
        self.dropped: list[str] = []  # today's settings and blocks that it never had
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    @property
    def is_search(self) -> bool:
        """False for what Hydra's own grid can do: lists of values on the command line, and no search space."""
        chosen = any(line.startswith("hydra/sweeper/sampler=") for line in self.config.hydra.overrides.hydra)
        continuous = any(each.is_interval_sweep() or getattr(each.value(), "tags", None) for each in self.overrides)
        return bool(self.settings.params) or chosen or continuous

    def grid_jobs(self) -> list[tuple[str, ...]]:
        """The overrides of each run of a plain grid."""
        lines = {
            each.get_key_element(): [f"{each.get_key_element()}={value}" for value in each.sweep_string_iterator()]
            if each.is_sweep_override()
            else [str(each.input_line)]
            for each in self.overrides
        }
        return list(itertools.product(*lines.values()))

    def typed_keys(self) -> tuple[str, ...]:
        """The settings and blocks to which the command line gives one value."""
        single = [each for each in self.overrides if not each.is_sweep_override()]
        return tuple(
            flattened({each.key_or_group: each.value() for each in single if not self.is_group(each.key_or_group)})
        )

    def resume_arguments(self) -> list[str]:
        own = [
            line for line in self.config.hydra.overrides.hydra if not line.startswith(("hydra.mode", "hydra.sweep.dir"))
        ]
        folder = as_override("hydra.sweep.dir", uninterpolated(str(self.folder)))
        return ["-m", *self.arguments, *map(without_password, own), folder]

    def is_group(self, key: str) -> bool:
        return key.lstrip("+") in self.choices or (
            key.startswith("+") and bool(self.loader.get_group_options(key.lstrip("+")))
        )

    def ready_space(self, name: str) -> dict[str, Any]:
        """The space of `search=name`."""
        config = self.loader.load_sweep_config(self.config, [as_override("search", name)])
        return cast(dict[str, Any], OmegaConf.to_container(config.hydra.sweeper.params))

    def groups(self, values: dict[str, Any]) -> dict[str, Any]:
        """Those of `values` that choose another config than the default."""
        return {key: value for key, value in values.items() if self.is_group(key) and value != self.default(key)}

    def default(self, key: str, values: dict[str, Any] | None = None) -> Any:
        """What `key` is when the search leaves it alone, or ABSENT. Of `values`, only the choices of configs count."""
        if self.is_group(key):
            return self.choices.get(key.lstrip("+"), ABSENT)
        value = OmegaConf.select(self._chosen(values or {}), key.lstrip("+"), default=ABSENT)
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value

    def keep(self, values: dict[str, Any]) -> None:
        """Make these the defaults. A setting that only interpolates one of them goes on following it."""
        config = self._compose(())
        unresolved = flattened(cast(dict[str, Any], OmegaConf.to_container(config)))
        for key in sorted(values, key=lambda key: "${" in str(unresolved.get(key))):
            if self.default(key) != values[key]:
                self.kept[key] = values[key]
                OmegaConf.update(config, key, uninterpolated(values[key]), merge=False, force_add=True)
        self._composed = {(): config}

    def drop(self, keys: Iterable[str]) -> None:
        self.dropped = sorted(keys)
        for key in self.dropped:
            parent, _, name = key.rpartition(".")
            with open_dict(block := OmegaConf.select(self._compose(()), parent)):
                del block[name]

    def kept_overrides(self, values: dict[str, Any]) -> list[str]:
        """What a trial with `values` keeps. Where it chooses another config, that config's own block is left alone."""
        own = [key.lstrip("+") for key in values if not self.is_group(key) or key in self.groups(values)]
        lines = {key: as_override(f"++{key}", uninterpolated(value)) for key, value in self.kept.items()}
        lines |= {key: f"~{key}" for key in self.dropped}
        return [line for key, line in lines.items() if key not in own and key.split(".")[0] not in own]

    def configure(self, values: dict[str, Any]) -> dict[str, Any]:
        """The resolved config, less the hydra node, with `values` in place.

        Hydra takes a large part of a second to compose, so that is done once for each set of config groups.
        """
        composed = self._chosen(values)
        config = copy.deepcopy(OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"]))
        OmegaConf.set_struct(config, True)
        for key, value in values.items():
            if not self.is_group(key):
                try:
                    OmegaConf.update(config, key.lstrip("+"), value, force_add=key.startswith("+"))
                except OmegaConfBaseException:
                    groups = [as_override(*item) for item in values.items() if self.is_group(item[0])]
                    under = f" with {' '.join(groups)}" if groups else ""
                    raise SweepError(f"The search sets {key}, but there is no such setting{under}.") from None
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))

    def _chosen(self, values: dict[str, Any]) -> DictConfig:
        chosen = {key: value for key, value in sorted(values.items()) if self.is_group(key)}
        groups = [as_override(*item) for item in chosen.items()]
        return self._compose((*groups, *self.kept_overrides(chosen)) if groups else ())

    def _compose(self, extra: tuple[str, ...]) -> DictConfig:
        if extra not in self._composed:
            unchanged = not extra and self.fixed == self.arguments
            config = self.config if unchanged else self.loader.load_sweep_config(self.config, [*self.fixed, *extra])
            if not HydraConfig.initialized():
                HydraConfig.instance().set_config(config)
            self._composed[extra] = config
        return self._composed[extra]
