"""The weighted mean of several models' outputs. Their mistakes differ."""

import inspect
from abc import ABC, abstractmethod
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from datamodules.batch import InputSpec, of_feature_set
from lightning_modules.averaging import Average, averaged
from lightning_modules.detector import Detector, checked
from lightning_modules.estimator import Arrays, EstimatorDetector
from lightning_modules.registry import Block, Component, SettingError, find_class

OPINION = "opinion"  # a step's own outputs, [rows, causes], among the samples that it passes on


class Step(nn.Module, Component, ABC):
    """What is done to samples before an ensemble's models see them. It learns into its `state_dict`."""

    spec: InputSpec  # of what it passes on
    share = 0.0  # of the ensemble's score, which goes to its OPINION

    @abstractmethod
    def fit_transform(self, samples: Arrays, seed: int) -> Arrays:
        """Learn from the training samples, and pass them on."""

    def transform(self, samples: Arrays) -> Arrays:
        return samples

    def shorten(self, share: float) -> None:
        """Learn in this share of the steps, if their number is set."""

    def export(self) -> dict[str, Tensor]:
        return {name: values.cpu().clone() for name, values in self.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        self.load_state_dict(learned)


def distributed(shared: Block, members: dict[str, Block]) -> dict[str, Block]:
    """A shared setting goes to the members that name it or, if none does, to those that take any. Their own win."""
    classes = {name: find_class(block, Component)[0] for name, block in members.items()}
    takes = {name: inspect.signature(found.__init__).parameters for name, found in classes.items()}
    takes_any = [name for name in members if any(each.kind is each.VAR_KEYWORD for each in takes[name].values())]
    blocks = dict(members)
    for key, value in shared.items():
        if not (takers := [name for name in members if key in takes[name]] or takes_any):
            raise SettingError(f"model.{key} is a setting of none of {', '.join(members)}.")
        blocks |= {name: {key: value} | blocks[name] for name in takers}
    return blocks


def split_shares(settings: Block, names: list[str]) -> tuple[Block, Block]:
    """The models' `NAME_share` settings, and the rest."""
    shares = {key: value for key, value in settings.items() if key in [f"{name}_share" for name in names]}
    return shares, {key: value for key, value in settings.items() if key not in shares}


def weights_of(shares: Block, names: list[str]) -> list[float]:
    """The models that are given no share divide what is left."""
    if all(isinstance(share, int | float) and share >= 0 for share in shares.values()):
        left, others = 1 - sum(shares.values()), len(names) - len(shares)
        if left > -1e-6 and (others or left < 1e-6):
            return [shares.get(f"{name}_share", max(left, 0) / max(others, 1)) for name in names]
    given = ", ".join(f"model.{key}={share}" for key, share in shares.items())
    raise SettingError(f"{given}: the models' shares must lie between 0 and 1, and add up to 1.")


class Ensemble(EstimatorDetector):
    """Samples pass through the steps in `before`, in order, and then to each of `models`.

    It fits those models that are fitted in one step. A network is trained apart, and restored into `models[name]`.
    `feature_sets` numbers the set of inputs that a model reads, where they differ. See `in_feature_set`.
    """

    @checked
    def __init__(
        self,
        spec: InputSpec,
        models: Annotated[dict[str, Block], Field(min_length=1)],
        before: dict[str, Block] | None = None,
        average: Average = "probability",
        cause_weight: PositiveFloat = 1,
        feature_sets: dict[str, int] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        before = before or {}
        if both := before.keys() & models.keys():
            raise SettingError(f"A step in model.before and one of model.models are both named {min(both)}.")
        shares, shared = split_shares(settings, list(models))
        blocks = distributed(shared, before | models)
        self.weights, self.average, self.cause_weight = weights_of(shares, list(models)), average, cause_weight
        self.before: Any = nn.ModuleDict()
        for name in before:
            self.before[name] = step = Step.build(blocks[name], spec)
            spec = step.spec
        self.feature_sets = dict.fromkeys(models, 0) | (feature_sets or {})
        self.models: Any = nn.ModuleDict()
        for name in models:
            own = InputSpec(of_feature_set(spec.shapes, self.feature_sets[name]), spec.causes)
            self.models[name] = Detector.build(blocks[name], own)

    @classmethod
    def for_scoring(cls, settings: Block) -> Block:
        rest = dict(settings)
        groups = {"before": rest.pop("before", None) or {}, "models": rest.pop("models")}
        own = {key: rest.pop(key) for key in ("average", "cause_weight", "feature_sets") if key in rest}
        shares, shared = split_shares(rest, list(groups["models"]))
        blocks = distributed(shared, groups["before"] | groups["models"])
        described = {name: Component.describe(block) for name, block in blocks.items()}
        narrow = {name: {"_target_": each["name"], **each["settings"]} for name, each in described.items()}
        return own | shares | {group: {name: narrow[name] for name in names} for group, names in groups.items()}

    def shorten(self, share: float, epochs: int) -> int:
        """The rows are thinned here, for all, and as far as boosted trees expect."""
        for step in self.before.values():
            step.shorten(share)
        for model in self.models.values():
            model.shorten(share, epochs)
        return super().shorten(share**0.5, epochs)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        if networks := [name for name, model in self.models.items() if not isinstance(model, EstimatorDetector)]:
            raise SettingError(f"model.models.{networks[0]} trains in epochs, and an ensemble is fitted in one step.")
        for step in self.before.values():
            samples = step.fit_transform(samples, seed)
        self.fit_models(samples, seed)
        return {}

    def fit_models(self, samples: Arrays, seed: int) -> None:
        for model in self.models.values():
            model.learned = model.fit(samples, seed)

    def predict(self, samples: Arrays) -> np.ndarray:
        outputs, weights = [], []
        for step in self.before.values():
            samples = step.transform(samples)
            if step.share:
                outputs.append(samples.pop(OPINION))
                weights.append(step.share)
        batch = {name: torch.from_numpy(values) for name, values in samples.items()}
        outputs += [
            model(of_feature_set(batch, self.feature_sets[name])).numpy() for name, model in self.models.items()
        ]
        weights += [(1 - sum(weights)) * weight for weight in self.weights]
        return averaged(np.stack(outputs), weights, self.average)

    def verdicts(self, outputs: Tensor) -> Tensor:
        return torch.cat([1 - outputs.sum(1, keepdim=True), self.cause_weight * outputs], dim=1).argmax(1)

    def export(self) -> dict[str, Tensor]:
        members = [*self.before.items(), *self.models.items()]
        return {f"{name}.{key}": values for name, member in members for key, values in member.export().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        for name, member in [*self.before.items(), *self.models.items()]:
            prefix = f"{name}."
            member.restore({key.removeprefix(prefix): each for key, each in learned.items() if key.startswith(prefix)})
