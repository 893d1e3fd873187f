"""Models as format 1 stored them, in today's terms. Each kind of ensemble then had a class of its own."""

from typing import Any, TypeVar

Values = TypeVar("Values")


def _blocks(**paths: str) -> dict[str, Any]:
    return {name: {"_target_": f"lightning_modules.{path}"} for name, path in paths.items()}


_TREES = "boosted_trees.BoostedTrees"
_CAUSES = _blocks(networks="members.causes.CauseNetworks", trees="members.causes.CauseTrees")
_ENSEMBLES: dict[str, dict[str, Any]] = {
    "lightning_modules.blend.Blend": {
        "before": _blocks(suspects="members.drop_suspects.DropSuspects"),
        "models": _blocks(network="members.dense_network.DenseNetwork", trees=_TREES),
        "average": "log_odds",
        "bfloat16": False,
        "bin_construct_sample_cnt": 200_000,
    },
    "lightning_modules.cause_blend.CauseBlend": {"models": _CAUSES},
    "lightning_modules.forecast_blend.ForecastBlend": {
        "before": _blocks(forecast="members.forecast.ForecastDepartures"),
        "models": _CAUSES,
        "bfloat16": False,
    },
    "lightning_modules.forest_blend.ForestBlend": {"models": _blocks(forest="members.forest.Forest", trees=_TREES)},
}


def model_config(old: dict[str, Any]) -> dict[str, Any]:
    """The `model` block of a stored run or study. Any other model's, or one that is migrated already, is kept."""
    if old["_target_"] not in _ENSEMBLES:
        return old
    return _ENSEMBLES[old["_target_"]] | old | {"_target_": "lightning_modules.ensemble.Ensemble"}


def weights(old: dict[str, Any], tensors: dict[str, Values]) -> dict[str, Values]:
    """A stored model's tensors, each under the name of the member that now owns it."""
    if old["_target_"] not in _ENSEMBLES:
        return tensors
    first = next(iter(_ENSEMBLES[old["_target_"]]["models"]))

    def renamed(name: str) -> str:
        if name.startswith("booster_"):
            return f"trees.{name}"
        return f"forecast.{name}" if name.startswith("forecasters.") else f"{first}.{name.removeprefix('network.')}"

    return {renamed(name): values for name, values in tensors.items()}
