"""`search=auto`: finds the task that the data fits, and stands for that task's search over all its models."""

import sys
from pathlib import Path

from datamodules.errors import InputError
from datamodules.tables import ReadOptions
from datamodules.tables.summary import summarise
from datamodules.task import Task
from meterhound.config.compose import compose, plain
from meterhound.tasks import fitting_tasks, tasks


def _key(argument: str) -> str:
    return argument.partition("=")[0].lstrip("+")


def _task(arguments: list[str]) -> tuple[Task, list[str]]:
    """With the overrides that it advises for this data."""
    about_data = [
        each for each in arguments if _key(each) in ("data", "data.path") or _key(each).startswith("data.read")
    ]
    data = plain(compose(about_data))["data"]
    candidates = tasks()
    if not data["path"] or "data" in map(_key, arguments):
        candidates = {
            name: task for name, task in tasks().items() if task.data_module.replace(":", ".") == data["_target_"]
        }
    if not candidates:
        raise InputError(f"search=auto knows no task of {data['_target_']}. Name a model's own search.")
    if not data["path"]:
        return next(iter(candidates.values())), []
    specs = {name: task.table for name, task in candidates.items()}
    summary = summarise(Path(data["path"]).expanduser(), ReadOptions(**data["read"]), specs, sys.stderr.isatty())
    if not (fitting := fitting_tasks(summary.obstacles)):
        causes = "; ".join(f"{name} {obstacle}" for name, obstacle in summary.obstacles.items())
        raise InputError(f"{data['path']} fits no task: {causes}.")
    others = f" It also fits {' and '.join(f'search=auto/{task.name}' for task in fitting[1:])}." * (len(fitting) > 1)
    print(f"The data fits the {fitting[0].name} task.{others}")
    return fitting[0], fitting[0].advice(summary.days)


def with_task_found(arguments: list[str]) -> list[str]:
    task, advice = _task(arguments)
    advised = [each for each in advice if _key(each) not in map(_key, arguments)]
    return [f"search=auto/{task.name}" if each == "search=auto" else each for each in arguments] + advised
