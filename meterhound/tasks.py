"""The one place that lists the tasks. Another package adds its own in the entry point group `meterhound.tasks`."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from datamodules.errors import InputError
from datamodules.task import Task

BUILT_IN = (
    "datamodules.weekly.task:TASK",
    "datamodules.monthly.task:TASK",
    "datamodules.tou.task:TASK",
    "datamodules.billing.task:TASK",
    "datamodules.labelled.task:TASK",
)


@cache
def tasks() -> dict[str, Task]:
    found = map(resolve_name, [*BUILT_IN, *(entry.value for entry in entry_points(group="meterhound.tasks"))])
    return {task.name: task for task in found}


def fitting_tasks(obstacles: dict[str, str | None]) -> list[Task]:
    """Those that the data can train, the most telling first: real labels, and then the finest readings."""
    fitting = [tasks()[name] for name, obstacle in obstacles.items() if obstacle is None]
    return sorted(fitting, key=lambda task: not task.table.needs_label)


def task_named(name: str) -> Task:
    if name not in tasks():
        raise InputError(f"There is no task called {name}. Choose from {', '.join(tasks())}, or install its package.")
    return tasks()[name]
