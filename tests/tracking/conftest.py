import os
import subprocess
import sys
import threading

import psutil
import pytest

from tests.tracking.mock_wandb import MockWandb


@pytest.fixture
def server():
    if [name for name, state in psutil.net_if_stats().items() if state.isup] != ["lo"]:
        pytest.skip("goes online only in a loopback-only namespace: .ci/cluster pytest tests/tracking")
    with MockWandb() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield mock
        mock.closing.set()
        mock.shutdown()


@pytest.fixture
def client(server, tmp_path):
    """Runs Python, logged in to the mock, in a home of its own."""
    home = tmp_path / "alice"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("WANDB_", "XDG_"))}
    environment |= {"HOME": str(home), "WANDB_BASE_URL": server.url, "WANDB_API_KEY": "0" * 40}
    environment["WANDB_ERROR_REPORTING"] = "false"

    def run(*arguments, status=0, **variables):
        command = [sys.executable, *map(str, arguments)]
        options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": 25}
        done = subprocess.run(command, cwd=home, env=environment | variables, **options)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done

    run.home = home
    return run
