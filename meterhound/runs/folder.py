"""Claiming a run folder, so that no run overwrites another and a broken one can resume."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from datamodules.errors import InputError
from meterhound.config.compose import Config
from meterhound.runs.output_files import refuse_foreign, whole_or_nothing
from sweeps.overrides import differences

METRICS_FILE = "metrics.json"
PREDICTIONS_FILE = "predictions.parquet"
RESUME_FOLDER = ".resume"
OUTPUTS = (
    "run.json",
    "training.json",
    "model.safetensors",
    "report.html",
    "tiers.csv",
    "curves.csv",
    "resamples.csv",
    PREDICTIONS_FILE,
)
CSV_LOG = "log/metrics.csv"


def write_json(path: Path, content: Any) -> None:
    with whole_or_nothing(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")


def refuse_taken(folder: Path) -> None:
    if (folder / METRICS_FILE).exists() or (folder / "study.db").exists():
        raise InputError(f"{folder} already holds results. Choose another hydra.run.dir, or remove it.")
    # An unfinished run's log is ours, though the logger writes it without a receipt.
    for name in OUTPUTS if (folder / RESUME_FOLDER).exists() else (*OUTPUTS, CSV_LOG):
        refuse_foreign(folder / name)


@contextmanager
def claimed(folder: Path, config: Config, exam: str) -> Iterator[None]:
    """Hold the folder for one run. Its checkpoints are kept only if the run does not finish."""
    resume = folder / RESUME_FOLDER
    resume.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(resume / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is using {folder}. Choose another hydra.run.dir.") from None
    with lock:
        refuse_taken(folder)
        record = resume / "settings.json"
        settings = {key: value for key, value in config.items() if key != "logger"} | {"the data": exam}
        if any(resume.glob("*.ckpt")) and (changed := differences(json.loads(record.read_bytes()), settings)):
            raise InputError(
                f"{folder} holds an unfinished run that differs in {', '.join(changed)}. "
                "Repeat its command to resume it, or choose another hydra.run.dir."
            )
        write_json(record, settings)
        yield
    shutil.rmtree(resume)
