"""How much one other busy program slows training, on simulated data. Run it on an idle machine.

    python benchmarks/busy_machine.py model=lstm_wnn trainer.max_epochs=2
    python benchmarks/busy_machine.py --import-first torch,lightgbm model=lightgbm    # as a notebook may

Imports and a first run, which fills the caches, are not timed.
"""

import argparse
import contextlib
import importlib
import statistics
import subprocess
import sys
import tempfile
import time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--import-first", default="", help="modules to import before meterhound")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--idle-only", action="store_true")
    options = parser.parse_args()
    for name in filter(None, options.import_first.split(",")):
        importlib.import_module(name)
    from meterhound.cli import main as command

    quiet = ["logger=none", "trainer.enable_progress_bar=false"]

    def seconds() -> float:
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            with contextlib.redirect_stdout(None):
                command(["train", *quiet, *options.overrides, f"hydra.run.dir={folder}"])
            return time.perf_counter() - started

    seconds()
    idle = statistics.median(seconds() for _ in range(options.repeats))
    print(f"idle: {idle:.2f} s", flush=True)
    if options.idle_only:
        return
    # In a session of its own, as in another terminal: Linux shares the cores between sessions first.
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
    with subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) as other:
        try:
            busy = statistics.median(seconds() for _ in range(options.repeats))
        finally:
            other.kill()
    print(f"beside one busy program: {busy:.2f} s, {busy / idle:.2f} times as long")


if __name__ == "__main__":
    main()
