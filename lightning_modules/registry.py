"""Models by name, built from plain values. A saved model holds a name, so its class is free to move."""

from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from datamodules.batch import InputSpec

Block = dict[str, Any]  # `_target_`, which is a registered name or an import path, beside the settings

# Saved models hold these names, so none may change.
REGISTERED = {
    name: f"lightning_modules.{path}"
    for name, path in {
        "bagged_ensemble": "bagged_ensemble.BaggedEnsemble",
        "boosted_trees": "boosted_trees.BoostedTrees",
        "cause_networks": "members.causes.CauseNetworks",
        "cause_trees": "members.causes.CauseTrees",
        "compare_weeks": "members.changes.CompareWeeks",
        "decision_tree": "baselines.decision_tree.DecisionTree",
        "dense_network": "members.dense_network.DenseNetwork",
        "drop_suspects": "members.drop_suspects.DropSuspects",
        "ensemble": "ensemble.Ensemble",
        "forecast": "members.forecast.ForecastDepartures",
        "forest": "members.forest.Forest",
        "fuzzy": "baselines.fuzzy.Fuzzy",
        "hierarchical_nn": "baselines.hierarchical_nn.HierarchicalNn",
        "lenet_dnn": "lenet_dnn.LenetDnn",
        "lstm_wnn": "lstm_wnn.LstmWnn",
        "multi_column": "multi_column.MultiColumn",
        "os_elm": "baselines.os_elm.OsElm",
        "scikit_learn": "scikit_learn.ScikitLearn",
        "stopped_trees": "members.stopped_trees.StoppedTrees",
        "svm": "baselines.svm.Svm",
        "wide_deep": "baselines.wide_deep.WideDeep",
    }.items()
}


class SettingError(ValueError):
    """Settings that cannot work, in one line for the user."""


def find_class(block: Block, base: type) -> tuple[Any, Block]:
    """The class that a block names, and its settings. Unlike Hydra, this finds only a `base`: a saved run is input."""
    if "_target_" not in block:
        raise SettingError(f"{block} names no {base.__name__}. Give it a _target_.")
    settings = dict(block)
    target = settings.pop("_target_")
    try:
        found = resolve_name(REGISTERED.get(target, target))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise SettingError(f"Cannot import {target}: {error}. Install its package, or add it to PYTHONPATH.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise SettingError(f"{target} is not a {base.__name__}.")
    return found, settings


class Component:
    """Built as `Class(spec, **settings)`, from an InputSpec and plain values."""

    needs: ClassVar[tuple[str, ...]] = ()  # the inputs that it cannot do without
    # The settings that scoring depends on. The rest must have defaults. A class that lists none saves them all.
    scoring_settings: ClassVar[tuple[str, ...]]

    @classmethod
    def build(cls, block: Block, spec: InputSpec) -> Self:
        found, settings = find_class(block, cls)
        if missing := [name for name in found.needs if name not in spec.shapes]:
            raise SettingError(f"{found.__name__} needs the input {missing[0]!r}, which this data.features lacks.")
        return found(spec, **settings)

    @classmethod
    def for_scoring(cls, settings: Block) -> Block:
        kept = vars(cls).get("scoring_settings", settings)  # not inherited, since a subclass may add settings
        return {key: value for key, value in settings.items() if key in kept}

    @classmethod
    def describe(cls, block: Block) -> dict[str, Any]:
        """What a saved model holds of a block: a name, and the settings that scoring depends on."""
        found, settings = find_class(block, cls)
        names = {path: name for name, path in REGISTERED.items()}
        name = names.get(f"{found.__module__}.{found.__qualname__}", block["_target_"])
        return {"name": name, "settings": found.for_scoring(settings)}

    @classmethod
    def rebuild(cls, description: dict[str, Any], spec: InputSpec) -> Self:
        """The inverse of `describe`, ready for `restore`."""
        named = {"_target_": description["name"]}
        return cls.build(named | find_class(named, cls)[0].for_scoring(description["settings"]), spec)
