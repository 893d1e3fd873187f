"""The migration of a study that 0.3.0 stored."""

from typing import Any

from lightning_modules.format_1 import model_config
from sweeps.overrides import flattened
from sweeps.study import Study
from sweeps.tags import FULL

# Format 1 did not record which configs were chosen. A change in one of these means that another was.
NAMING_KEYS = ("name", "data._target_", "objective.metric")


def settings(stored: dict[str, Any]) -> dict[str, Any]:
    """The study's settings under today's keys, from its user attributes."""
    began = {key: value for key, value in stored["settings"].items() if not key.startswith("model.")}
    model = {key.removeprefix("model."): value for key, value in stored["settings"].items() if key not in began}
    began |= flattened(model_config(model), "model.")
    began["data.exam.rules"] = 1  # so that a new trial is measured as the others were
    if len(metrics := stored["objectives"]["objective"].split(", ")) > 1:  # the settings hold only the first
        began["objective.metric"] = [metric.removeprefix("val/") for metric in metrics]
    return began


def rename_tags(study: Study) -> None:
    study.rename_tag("lead", FULL)
