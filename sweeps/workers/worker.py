"""What runs in a worker, on this machine or on Ray. Every message that it takes gets exactly one event back."""

import errno
import gc
import importlib
import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import cloudpickle

from sweeps.errors import SweepError, TrialPruned, one_line


@dataclass
class Worker:
    """What a job gets from the worker that runs it."""

    report: Callable[[int, dict[str, float]], None]  # an epoch's metrics; it raises if the trial is pruned
    kept: dict[str, Any]  # for the worker's later jobs


Job = Callable[[Worker], Any]


@dataclass
class EpochReport:
    """The worker now waits to hear whether to stop."""

    step: int
    metrics: dict[str, float]


@dataclass
class Done:
    result: Any


@dataclass
class Pruned:
    pass


@dataclass
class Failed:
    message: str
    # "died" and "unlucky" say nothing about other jobs, and "error" may. "refused" and "no space" end the sweep.
    kind: Literal["died", "unlucky", "error", "refused", "no space"]
    details: str = ""


Outcome = Done | Pruned | Failed
DIED = Failed("its worker died, perhaps for lack of memory", "died")


def failure(error: Exception) -> Failed:
    text = one_line(error)
    explained = text and isinstance(error, SweepError | ValueError | FloatingPointError)
    failed = partial(Failed, text if explained else f"{type(error).__name__}: {text}", details=traceback.format_exc())
    # PyTorch reports a failed allocation as a RuntimeError.
    no_memory = isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text
    if no_memory or isinstance(error, FloatingPointError):
        return failed("unlucky")
    # Libraries wrap these in errors of their own.
    if any(os.strerror(number) in text for number in (errno.ENOSPC, errno.EDQUOT)):
        return failed("no space")
    return failed("refused" if isinstance(error, SweepError) else "error")


def preload(module: str, worker: Worker) -> None:
    """Import `module` for good. Frozen objects cost the garbage collector nothing after each job."""
    gc.disable()
    try:
        importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def lasting(job: Job, worker: Worker) -> Any:
    """Run a job whose objects, such as prepared data, stay for the worker's life."""
    result = job(worker)
    gc.collect()
    gc.freeze()
    return result


def serve(receive: Callable[[], Any], send: Callable[[Any], None]) -> None:
    """Run jobs until told None."""

    def report(step: int, metrics: dict[str, float]) -> None:
        send(EpochReport(step, metrics))
        if receive():
            raise TrialPruned

    worker = Worker(report, {})
    while (job := receive()) is not None:
        outcome: Outcome
        try:
            outcome = Done(cloudpickle.loads(job)(worker))
        except TrialPruned:
            outcome = Pruned()
        except Exception as error:
            outcome = failure(error)
        send(outcome)
        # A trainer and its model refer to each other. They are freed while the next trial is being drawn.
        gc.collect()
