"""Waiting threads sleep, so that another busy program does not stall a run.

OpenMP's threads spin for milliseconds while they wait for each other. When one of them shares its core with another
program, the rest spin through each of its turns off that core, and training takes many times as long.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from threadpoolctl import LibController, ThreadpoolController

# For GNU's runtime, and for LLVM's and Intel's. With fewer spins, an idle machine loses time in waking threads.
SHORT_WAITS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0"}
WATCH_SECONDS = 0.25
BUSY_CORES = 0.3


def set_thread_defaults() -> None:
    """For the libraries that have yet to load, here or in a child process."""
    if os.environ.keys().isdisjoint({"OMP_WAIT_POLICY", *SHORT_WAITS}):
        os.environ.update(SHORT_WAITS)
    # On macOS, torch and LightGBM each load an OpenMP runtime, and the threads of one crash in the other.
    # https://github.com/pytorch/pytorch/issues/191933
    if sys.platform == "darwin" and "OMP_NUM_THREADS" not in os.environ:
        os.environ["OMP_NUM_THREADS"] = "1"
        ThreadpoolController().limit(limits=1, user_api="openmp")


@contextmanager
def sharing_cores() -> Iterator[None]:
    """For the libraries that are loaded, even those that loaded too early to see our defaults."""
    import scipy.linalg  # noqa: F401  # it has an OpenBLAS of its own

    loaded, done = ThreadpoolController(), Event()
    if "OMP_WAIT_POLICY" not in os.environ and SHORT_WAITS.items() <= os.environ.items():
        for runtime in loaded.select(prefix=["libomp", "libiomp"]).lib_controllers:
            runtime.dynlib.kmp_set_blocktime(0)
        if sys.platform == "linux":
            Thread(target=_watch, args=[loaded.select(prefix="libgomp").lib_controllers, done], daemon=True).start()
    # OpenBLAS spins within each operation, whatever it is told, and our matrices gain little from its threads.
    chosen = not os.environ.keys().isdisjoint({"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"})
    try:
        with loaded.select(internal_api="openblas").limit(limits=None if chosen else 1):
            yield
    finally:
        done.set()


def _watch(runtimes: list[LibController], done: Event) -> None:
    """GNU's runtime has no call that shortens the spin, but all but drops it while it has more threads than cores.

    See GOMP_SPINCOUNT in libgomp's manual. That costs an idle machine a fifth, so it lasts only while others are busy.
    """

    def others_are_busy() -> bool:
        before = _others_cpu_seconds()
        return not done.wait(WATCH_SECONDS) and _others_cpu_seconds() - before > BUSY_CORES * WATCH_SECONDS

    def hold_idle_teams() -> None:
        for runtime in (each.dynlib for each in runtimes):
            do_nothing = runtime.omp_get_thread_num
            runtime.GOMP_parallel(do_nothing, None, runtime.omp_get_num_procs() + 1, 0)
        while others_are_busy():  # a team lives as long as the thread that began it
            pass

    while not done.is_set():
        if others_are_busy():
            holder = Thread(target=hold_idle_teams, daemon=True)
            holder.start()
            holder.join()


def _others_cpu_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split(maxsplit=4)[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - time.process_time()
