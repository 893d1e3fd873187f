"""Workers as processes on this machine."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from joblib import cpu_count
from tqdm import tqdm

from sweeps.settings import Settings
from sweeps.workers.pool import Pool
from sweeps.workers.worker import DIED, EpochReport, Outcome, serve

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
# glibc would hand each step's tensors back to the system, and fault them in again for the next.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20)}
# Each worker holds a copy of the data, and a sampler learns nothing from trials that run side by side.
MOST_BY_DEFAULT = 8


def visible_gpus() -> list[str]:
    """Found without PyTorch, which would delay the workers' start by seconds."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in listed.split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return query.stdout.split() if query.returncode == 0 else []


@contextmanager
def inherited(variables: dict[str, str]) -> Iterator[None]:
    """What a child must have from its first instruction: these variables, and deafness to Ctrl-C."""
    before = os.environ.copy()
    os.environ.update(variables)
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        os.environ.clear()
        os.environ.update(before)


def work(connection: Connection) -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    tqdm.set_lock(threading.RLock())  # its own lock is a named semaphore, which a killed worker would leak
    threading.Thread(target=die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        serve(connection.recv, connection.send)


class ProcessPool(Pool):
    def __init__(self, settings: Settings, module: str, use_gpus: bool) -> None:
        self.gpus, cores = visible_gpus(), cpu_count()
        by_cores = min(max(cores // (settings.cpus_per_trial or 1), 1), MOST_BY_DEFAULT)
        size = settings.n_jobs or (len(self.gpus) if self.gpus and use_gpus else by_cores)
        # On macOS, the threads of two libraries' OpenMP runtimes crash each other.
        threads = 1 if sys.platform == "darwin" else max(cores // size, 1)
        super().__init__(size, settings.cpus_per_trial or threads, module)
        self.workers: dict[int, tuple[BaseProcess, Connection]] = {}

    def _start(self, slot: int) -> None:
        variables = dict.fromkeys(THREAD_VARIABLES, str(self.threads)) | KEEP_FREED_MEMORY
        variables["OPENBLAS_NUM_THREADS"] = "1"  # its threads spin, whatever they are told
        if self.gpus:
            variables["CUDA_VISIBLE_DEVICES"] = self.gpus[slot % len(self.gpus)]
        # A forked child hangs once its parent has used OpenMP.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=work, args=(theirs,))
        with inherited(variables), theirs:
            process.start()
        self.workers[slot] = process, ours

    def _send(self, slot: int, message: Any) -> None:
        with suppress(ConnectionError):  # `_receive` reports the death
            self.workers[slot][1].send(message)

    def _receive(self, timeout: float) -> list[tuple[int, EpochReport | Outcome]]:
        ready = wait([connection for _, connection in self.workers.values()], timeout)
        events = []
        for slot, (process, connection) in self.workers.items():
            if connection in ready or not process.is_alive():
                try:
                    events.append((slot, connection.recv() if connection.poll() else DIED))
                except (EOFError, ConnectionError):
                    events.append((slot, DIED))
        return events

    def kill(self, slot: int) -> None:
        self.workers[slot][0].kill()

    def close(self) -> None:
        # Idle workers have finished their files and tracker runs, and Python takes a second to unload PyTorch.
        for process, _ in self.workers.values():
            process.kill()
        for process, connection in self.workers.values():
            process.join()
            connection.close()
