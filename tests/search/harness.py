"""Runs searches as a user does, and reads back what they left."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import optuna

TOY = Path(__file__).parent / "toy"


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class Sweep:
    def __init__(self, home, program=TOY / "train.py", name="sweep"):
        self.home, self.program, self.folder = home, program, home / name
        self.storage = f"sqlite:///{self.folder / 'study.db'}"
        self.environment = os.environ | {"HYDRA_FULL_ERROR": "1"}
        self.name = "search"

    def start(self, *arguments):
        command = [sys.executable, self.program, "-m", *arguments, f"hydra.sweep.dir='{self.folder}'"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        # A shell starts its background jobs deaf to Ctrl-C, and their children inherit that.
        hears = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(
            command, cwd=self.home, env=self.environment, start_new_session=True, preexec_fn=hears, **pipes
        )

    def finish(self, process, status=0, seconds=240):
        try:
            output, _ = process.communicate(timeout=seconds)
        finally:
            process.kill()
        assert process.returncode == status, output
        assert "Traceback" not in output and "Warning" not in output, output
        return output

    def run(self, *arguments):
        return self.finish(self.start(*arguments))

    def refusal(self, *arguments):
        return self.finish(self.start(*arguments), status=1).splitlines()[-1]

    def set_faults(self, faults):
        (self.home / "faults.tmp").write_text(json.dumps(faults))
        (self.home / "faults.tmp").replace(self.home / "faults.json")

    def calls(self, prefix=""):
        log = self.home / "calls.jsonl"
        calls = [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []
        return [call for call in calls if call["name"].startswith(prefix)]

    def study(self):
        return optuna.load_study(study_name=self.name, storage=self.storage)

    def states(self):
        return Counter(trial.state.name for trial in self.study().trials)

    def finished(self):
        states = self.states()
        assert states.keys() <= {"COMPLETE", "PRUNED", "FAIL"}
        return states["COMPLETE"] + states["PRUNED"]

    def winner(self):
        return json.loads((self.folder / "winner.json").read_text())
