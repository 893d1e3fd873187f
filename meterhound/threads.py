"""Idle threads sleep, so that another busy program does not stall a run.

OpenMP's threads spin for milliseconds while they wait for each other. When one of them shares its core with another
program, the rest spin through each of its turns off that core, and training takes many times as long.
"""

import ctypes
import os
import sys
import time
from pathlib import Path
from threading import Thread

from threadpoolctl import ThreadpoolController

# For GNU's runtime, and for LLVM's and Intel's. With no spin at all, an idle machine loses time in waking threads.
SHORT_WAITS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0"}
WATCH_SECONDS = 0.25
BUSY_CORES = 0.3


def share_cores() -> None:
    """A library reads its variables as it loads, so one that is loaded already is told in another way."""
    loaded = ThreadpoolController().select(user_api="openmp")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2^16 cycles
    if os.environ.keys().isdisjoint({"OMP_WAIT_POLICY", *SHORT_WAITS}):
        os.environ.update(SHORT_WAITS)
        for runtime in loaded.select(prefix=["libomp", "libiomp"]).lib_controllers:
            runtime.dynlib.kmp_set_blocktime(0)
        if sys.platform == "linux" and (gnu := loaded.select(prefix="libgomp").lib_controllers):
            Thread(target=_watch, args=[[each.dynlib for each in gnu]], name="meterhound cores", daemon=True).start()
    # On macOS, torch and LightGBM each load an OpenMP runtime, and the threads of one crash in the other.
    # https://github.com/pytorch/pytorch/issues/191933
    if sys.platform == "darwin" and "OMP_NUM_THREADS" not in os.environ:
        os.environ["OMP_NUM_THREADS"] = "1"
        loaded.limit(limits=1)


def _watch(runtimes: list[ctypes.CDLL]) -> None:
    """GNU's runtime has no call that shortens the spin, but all but drops it while it has more threads than cores.

    See GOMP_SPINCOUNT in libgomp's manual. That costs an idle machine a fifth, so it lasts only while others are busy.
    """

    def hold_idle_teams() -> None:
        for runtime in runtimes:
            do_nothing = runtime.omp_get_thread_num
            runtime.GOMP_parallel(do_nothing, None, runtime.omp_get_num_procs() + 1, 0)
        while _others_are_busy():  # a team lives as long as the thread that began it
            pass

    while True:
        if _others_are_busy():
            holder = Thread(target=hold_idle_teams, daemon=True)
            holder.start()
            holder.join()


def _others_are_busy() -> bool:
    """Whether other programs use the processor during the next moment."""

    def their_seconds() -> float:
        user, nice, system = map(int, Path("/proc/stat").read_text().split(maxsplit=4)[1:4])
        return (user + nice + system) / os.sysconf("SC_CLK_TCK") - time.process_time()

    before = their_seconds()
    time.sleep(WATCH_SECONDS)
    return their_seconds() - before > BUSY_CORES * WATCH_SECONDS
