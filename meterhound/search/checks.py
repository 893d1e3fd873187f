"""What a search refuses, or warns of, before its first trial."""

from typing import Any

from meterhound.config.objective import changes_exam
from meterhound.search.plan import Plan
from sweeps.errors import SweepError
from sweeps.space import Space

# Below this, one customer moves a detection rate by over 0.05, which is more than good trials differ by.
FEW_POSITIVES = 20
# These say where a search runs and is logged. The data itself is known by its fingerprint, wherever it lies.
FREE_ON_RESUME = ("logger.", "data.path", "trainer.accelerator", "trainer.devices", "trainer.enable_progress_bar")


def flattened(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def lasting_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that must stay the same for old and new trials to be comparable."""
    return {key: value for key, value in flattened(config).items() if not key.startswith(FREE_ON_RESUME)}


def check_request(plan: Plan, space: Space) -> None:
    if (plan.folder / "metrics.json").exists():
        raise SweepError(f"{plan.folder} holds a run's results. Choose another hydra.sweep.dir.")
    for entry in space.entries:
        if changes_exam(key := entry.key.lstrip("+")):
            raise SweepError(
                f"A search over {key} would let each trial change its own exam. Fix its value, "
                "or compare values in a plain grid, without search=."
            )
    for key in ("folds", "repeats"):
        if (plan.config["data"].get(key) or 1) > 1:
            raise SweepError(
                f"A search needs data.{key}=1: one split's validation customers are another's test customers. "
                f"Search first, then run the winner with data.{key}."
            )
    space.check()


def check_metrics(plan: Plan) -> None:
    reported = {name.removeprefix("val/") for name in plan.exam["metrics"]}
    for metric in (*plan.objectives, plan.watched[0]):
        if (name := metric.removeprefix("val/")) not in reported:
            raise SweepError(f"This data has no metric {name}. It has: {', '.join(sorted(reported))}.")


def few_positives_warning(exam: dict[str, Any]) -> str | None:
    if exam["val_positives"] >= FEW_POSITIVES:
        return None
    return (
        f"Too few positives to tell trials apart: validation has {exam['val_positives']} positive customers, "
        f"and under {FEW_POSITIVES} the ranking is mostly luck. Add cases, or use a larger validation share."
    )
