import json
import os
import shlex

import pytest
from hypothesis import settings

from meterhound.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["METERHOUND_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def meterhound():
    """Run a command line as users type it, in this process, to spare each test Lightning's import."""
    return lambda command, *arguments: main([*shlex.split(command), *map(str, arguments)])


@pytest.fixture(scope="session")
def train(meterhound, tmp_path_factory):
    """Train with these overrides; returns the run folder and its metrics."""

    def run(overrides, *arguments):
        folder = tmp_path_factory.mktemp("run")
        meterhound(f"train logger=none {overrides}", *arguments, f"hydra.run.dir={folder}")
        return folder, json.loads((folder / "metrics.json").read_text())

    return run


@pytest.fixture(scope="session")
def refusal(meterhound):
    """The one line that a refused command ends with."""

    def run(command, *arguments):
        with pytest.raises(SystemExit) as stop:
            meterhound(command, *arguments)
        assert isinstance(stop.value.code, str)
        assert "\n" not in stop.value.code
        return stop.value.code

    return run
