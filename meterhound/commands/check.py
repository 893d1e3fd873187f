"""`meterhound check`: what was read, what was dropped, and what to run next."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from datamodules.tables import ReadOptions
from datamodules.tables.notes import listed
from datamodules.tables.summary import Summary, summarise
from meterhound.tasks import fitting_tasks, tasks
from sweeps.overrides import as_override, uninterpolated

MOST = 0.8  # of the customers and the energy; with less, a task can train only "in part"


def _read_overrides(options: ReadOptions) -> Iterator[str]:
    defaults = ReadOptions().model_dump(mode="json")
    for key, value in options.model_dump(mode="json").items():
        if isinstance(value, dict):
            changed = {name: one for name, one in value.items() if one != defaults[key].get(name)}
            yield from (as_override(f"+data.read.{key}.{name}", uninterpolated(one)) for name, one in changed.items())
        elif value != defaults[key]:
            yield as_override(f"+data.read.{key}", uninterpolated(value))


def _next_commands(summary: Summary, path: Path, options: ReadOptions) -> Iterator[str]:
    for task in fitting_tasks(summary.obstacles):
        overrides = [*task.overrides, f"data.path={path}", *_read_overrides(options), *task.advice(summary.days)]
        yield shlex.join(["meterhound", "train", *overrides])


def _verdict(task: str, summary: Summary) -> Iterator[str]:
    """Whether the task can train, and on how much."""
    if obstacle := summary.obstacles[task]:
        yield f"{task:<9} no: {obstacle}"
        return
    supply = summary.training[task]
    everyone, share = supply.customers + supply.left_out, supply.kwh / (supply.total_kwh or 1)
    most = supply.customers >= MOST * everyone and (share >= MOST or not supply.total_kwh)
    yield f"{task:<9} {'yes' if most else 'in part'}: {', '.join(tasks()[task].models)}"
    yield f"{'':<9} training gets {supply.customers:,} of {everyone:,} customers and {share:.0%} of the energy"
    for cause, kwh in supply.dropped_kwh.items():
        if kwh >= 0.005 * supply.total_kwh:
            yield f"{'':<9} {kwh:,} kWh dropped: {cause}"


def _in_words(summary: Summary, path: Path, commands: list[str]) -> str:
    counts = ", ".join(f"{count:,} {name.replace('_', '-')}" for name, count in summary.counts().items())
    facts = {
        "Data": f"{path}{' (simulated)' if summary.simulated else ''}",
        "Layout": summary.layout,
        "Customers": f"{summary.customers:,}",
        "Span": f"{summary.first} to {summary.last}".replace("T", " "),
        "Interval": summary.interval,
        "Energy": f"{summary.total_kwh:,} kWh",
        "Tables": ", ".join(f"{name} ({rows:,} rows)" for name, rows in summary.tables.items()) or "readings only",
        "Found": counts,
    }
    costs = {note: f" ({kwh:,} kWh)" for note, kwh in summary.dropped_kwh.items()}
    sections = {
        "Columns": [f"{ours:<14} {listed(theirs, 3)}" for ours, theirs in summary.columns.items()],
        "Dropped, changed or noticed": [
            f"{count:>10,}  {note}{costs.get(note, '')}" for note, count in summary.notes.items()
        ],
        "Models": [line for task in tasks() for line in _verdict(task, summary)],
        "Next": commands,
    }
    lines = [f"{name:<10} {fact}" for name, fact in facts.items()]
    for title, entries in sections.items():
        lines += ["", title, *(f"  {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)


def check(path: Path, read: list[str], as_json: bool) -> None:
    options = ReadOptions().with_overrides(read)
    summary = summarise(
        path, options, {name: task.table for name, task in tasks().items()}, progress=sys.stderr.isatty()
    )
    commands = list(_next_commands(summary, path, options))
    if not as_json:
        print(_in_words(summary, path, commands))
        return
    models = [model for task, obstacle in summary.obstacles.items() if not obstacle for model in tasks()[task].models]
    print(json.dumps({**asdict(summary), **summary.counts(), "models": models, "next": commands}, indent=2))
