"""Runs as format 1 stored them, in today's terms. Its run.json held the whole training config, and no feature names."""

from typing import Any

from lightning_modules import format_1


def training_record(old: dict[str, Any]) -> dict[str, Any]:
    config, data = old["config"], old["config"]["data"]
    data = data | {"exam": data["exam"] | {"rules": 1}}
    return {"config": config | {"model": format_1.model_config(config["model"]), "data": data}, "facts": old["facts"]}


def _encoders(old: dict[str, Any], task: str) -> dict[str, Any]:
    from datamodules.features.categories import digest

    def digested(columns: dict[str, Any]) -> dict[str, Any]:
        return {name: shares and {digest(text): shares[text] for text in shares} for name, shares in columns.items()}

    if task == "monthly":
        return old | digested({name: old[name] for name in ("industry", "usage_class")})
    return old | {"attributes": digested(old["attributes"])} if task == "labelled" else old


def saved_model(old: dict[str, Any], tensors: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The description and the tensors."""
    from datamodules.base import MeterDataModule
    from lightning_modules.detector import Detector
    from lightning_modules.registry import find_class

    # There was no checksum. A zeroed block would make LightGBM abort, and can be told, since its models are text.
    if not all(values.all() for name, values in tensors.items() if name.startswith("booster_")):
        raise ValueError("a stretch of its trees is blank")
    config = old["config"]
    data_type, settings = find_class(config["data"], MeterDataModule)
    features = {
        "data_module": config["data"]["_target_"],
        "settings": settings,
        "encoders": _encoders(old["encoders"], data_type.task.name),
        "inputs": {name: {"shape": shape} for name, shape in old["shapes"].items()},
    }
    description = {
        **{key: config[key] for key in ("name", "prevalence", "tiers")},
        **{key: old[key] for key in ("threshold", "calibration")},
        "simulated": old["facts"]["simulated"],
        "training_data": None,
        "model": Detector.describe(format_1.model_config(config["model"])),
        "feature_sets": [features],
    }
    return description, format_1.weights(config["model"], tensors)
