"""Commands as processes: signals, launchers, working folders and threads."""

import os
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from meterhound.signals import interruptible
from tests.search.harness import eventually

ROOT = Path(__file__).parents[2]
SMALL = "model=lstm_wnn data.simulator={customers:60,days:56} model.widths=[48] data.batch_size=64 logger=none"
TREES = "model=lightgbm model.trees=5"
STORAGE = "hydra.sweeper.storage=postgresql://me:hunter2@127.0.0.1/studies"
THREAD_VARIABLES = ("OMP_", "GOMP_", "KMP_", "OPENBLAS_")


def test_sigterm_ends_training_with_143_and_a_command_that_resumes_it(tmp_path, meterhound):
    overrides = [*SMALL.split(), "trainer.max_epochs=30", "patience=null", STORAGE, f"hydra.run.dir={tmp_path}"]
    command = [sys.executable, "-m", "meterhound", "train", *overrides]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: any(tmp_path.glob(".resume/*.ckpt")))
        process.terminate()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 143 and not (tmp_path / "metrics.json").exists()
    assert "Traceback" not in errors and "hunter2" not in errors
    meterhound(errors.split("To resume: meterhound ")[1].splitlines()[0])
    assert (tmp_path / "metrics.json").exists()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
@pytest.mark.parametrize("library_raises", [SystemExit(), SystemExit(1), duckdb.InterruptException("Interrupted")])
def test_a_signalled_command_cleans_up_and_exits_with_the_signals_status(
    meterhound, monkeypatch, sent, status, library_raises
):
    cleaned = []

    def command(arguments):
        try:
            signal.raise_signal(sent)
        except KeyboardInterrupt:
            raise library_raises from None
        finally:
            signal.raise_signal(signal.SIGTERM)  # as `timeout` sends a second
            cleaned.append(True)

    monkeypatch.setattr("meterhound.cli.dispatch", command)
    before = signal.signal(sent, signal.default_int_handler if sent == signal.SIGINT else signal.SIG_DFL)
    with pytest.raises(SystemExit) as stop:
        meterhound("check data")
    assert signal.signal(sent, before) in (signal.SIG_DFL, signal.default_int_handler)
    assert (stop.value.code, cleaned) == (status, [True])


def test_a_programs_own_choices_about_signals_hold():
    heard = []
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN), signal.signal(signal.SIGTERM, lambda n, _: heard.append(n))
    try:
        with pytest.raises(SystemExit, match="143"), interruptible():
            signal.raise_signal(signal.SIGHUP)  # as under nohup
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGHUP, before[0])
        signal.signal(signal.SIGTERM, before[1])
    assert heard == [signal.SIGTERM]
    with ThreadPoolExecutor() as pool:  # only the main thread may set a handler
        assert pool.submit(interruptible()(lambda: "done")).result() == "done"


def test_a_grid_under_joblib_finishes_its_other_runs_and_then_fails_in_one_line(tmp_path):
    grid = f"-m {SMALL} trainer.max_epochs=1 data.val_share=7,0.2 {STORAGE} hydra.sweep.dir=grid"
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "trainer.enable_progress_bar=false"]
    command = [sys.executable, "-m", "meterhound", "train", *shlex.split(grid), *launcher]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "hunter2" not in done.stdout + done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith("meterhound: 1 of the grid's runs failed. Run 0: data.val_share")
    assert (tmp_path / "grid" / "1" / "metrics.json").exists()


@pytest.mark.parametrize(("how", "run"), [("hydra.run.dir=out", "out"), ("-m hydra.sweep.dir=out", "out/0")])
def test_relative_paths_survive_hydras_change_of_folder(meterhound, tmp_path, monkeypatch, how, run):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METERHOUND_CACHE", "cache")
    meterhound(f"simulate weekly meters --customers 60 --days 56 --seed {len(run)}")  # data that is in no cache
    meterhound(f"train {TREES} data.path=meters logger.dir=logs hydra.job.chdir=true {how}")
    assert (tmp_path / run / "metrics.json").exists()
    assert list(tmp_path.glob("logs/wandb/offline-run-*")) and (tmp_path / "cache").exists()


def printed(script, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(THREAD_VARIABLES)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, env=environment | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


# torch's own runtime, without the seconds that torch takes to import.
LOAD_OPENMP = """
import ctypes, importlib.util, pathlib
torch = pathlib.Path(importlib.util.find_spec("torch").origin).parent
runtime = ctypes.CDLL(str(next(torch.glob("lib/libgomp*"))))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="asks GNU's OpenMP runtime")


@on_linux
@pytest.mark.parametrize(
    ("variables", "spins"), [({}, 1000), ({"GOMP_SPINCOUNT": "77"}, 77), ({"OMP_WAIT_POLICY": "ACTIVE"}, 30 * 10**9)]
)
def test_openmp_spins_briefly_unless_the_user_says_otherwise(variables, spins):
    settings = printed("import meterhound" + LOAD_OPENMP, OMP_DISPLAY_ENV="VERBOSE", **variables)
    assert f"GOMP_SPINCOUNT = '{spins}'" in settings


@on_linux
def test_a_runtime_that_loaded_first_has_more_threads_than_cores_only_while_another_program_is_busy():
    script = """
import os, subprocess, sys, scipy.linalg
from meterhound import threads
from tests.search.harness import eventually
count = lambda: len(os.listdir("/proc/self/task"))
before = count()
with threads.sharing_cores():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            eventually(lambda: count() > before + 1 + runtime.omp_get_num_procs(), seconds=20)
        finally:
            other.kill()
    threads._others_cpu_seconds = lambda: 0  # other tests may be running
    eventually(lambda: count() == before + 1, seconds=20)
eventually(lambda: count() == before, seconds=20)
print("let go")
"""
    assert printed(LOAD_OPENMP + script) == "let go\n"


@on_linux
def test_on_macos_openmp_gets_one_thread_unless_the_user_says_otherwise():
    script = LOAD_OPENMP + (
        "import os; from meterhound import threads\n"
        "threads.sys = type('Mac', (), {'platform': 'darwin'}); threads.set_thread_defaults()\n"
        "print(os.environ['OMP_NUM_THREADS'], runtime.omp_get_max_threads())"
    )
    assert (printed(script), printed(script, OMP_NUM_THREADS="3")) == ("1 1\n", "3 3\n")


@on_linux
def test_openblas_has_one_thread_while_we_train_unless_the_user_says_otherwise():
    script = """
import scipy.linalg, threadpoolctl
from meterhound.threads import sharing_cores
threadpoolctl.threadpool_limits(2)
threads = lambda: {each["num_threads"] for each in threadpoolctl.threadpool_info()}
with sharing_cores():
    print(threads())
print(threads())
"""
    assert (printed(script), printed(script, OPENBLAS_NUM_THREADS="2")) == ("{1}\n{2}\n", "{2}\n{2}\n")
