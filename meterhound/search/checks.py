"""What a search refuses, or warns of, before its first trial."""

from pathlib import Path
from typing import Any

from meterhound.config.objective import changes_exam
from meterhound.runs.folder import METRICS_FILE
from meterhound.search.plan import Plan
from meterhound.search.record import WinnerRecord
from sweeps.errors import SweepError
from sweeps.folder import ID_FILE, refuse_taken
from sweeps.space import Space
from sweeps.storage import STUDY_FILE

# Below this, one customer moves a detection rate by over 0.05, which is more than good trials differ by.
FEW_POSITIVES = 20


def check_folder(folder: Path) -> None:
    """A search writes over nothing but its own files."""
    if (folder / METRICS_FILE).exists():
        raise SweepError(f"{folder} holds a run's results. Choose another hydra.sweep.dir.")
    if not ((folder / ID_FILE).exists() or (folder / STUDY_FILE).exists()):
        refuse_taken([folder / "confirm"])
    if WinnerRecord(folder).held["trial"] is None:
        refuse_taken([folder / "best", folder / "report.html"])


def check_request(plan: Plan, space: Space) -> None:
    preset_keys = [key for values in plan.request.settings.presets for key in values]
    for searched in [*(entry.key for entry in space.entries), *preset_keys]:
        if changes_exam(key := searched.lstrip("+")):
            raise SweepError(
                f"A search over {key} would let each trial change how it is evaluated. Fix its value, "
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
    for metric in (*plan.objectives, plan.watched[0]):
        if not plan.reports(metric):
            name = metric.removeprefix("val/")
            raise SweepError(f"This data has no metric {name}. It has: {', '.join(plan.reported)}.")


def few_positives_warning(exam: dict[str, Any]) -> str | None:
    if exam["val_positives"] >= FEW_POSITIVES:
        return None
    return (
        f"Too few positives to tell trials apart: validation has {exam['val_positives']} positive customers, "
        f"and under {FEW_POSITIVES} the ranking is mostly luck. Add cases, or use a larger validation share."
    )
