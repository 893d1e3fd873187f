"""W&B's real client, offline: what its files hold is what `wandb sync` would send."""

import json
import shlex
import struct
import subprocess
import sys
import zlib
from glob import glob

import pandas as pd
import pytest
from wandb.proto.wandb_internal_pb2 import Record

from datamodules.errors import InputError
from meterhound.cli import main
from meterhound.commands.dashboard import TABLES, create_dashboard
from meterhound.tracking.loggers import tracked
from tests.search.harness import Sweep

BLOCK, HEADER = 32768, 7


def records(path):
    """A .wandb file is a LevelDB log of protocol buffers."""
    data, position, pending = path.read_bytes(), HEADER, b""
    while position + HEADER <= len(data):
        if (left := BLOCK - position % BLOCK) < HEADER:
            position += left
            continue
        checksum, length, kind = struct.unpack_from("<IHB", data, position)
        part = data[position + HEADER : position + HEADER + length]
        assert zlib.crc32(bytes([kind]) + part) == checksum
        position, pending = position + HEADER + length, pending + part
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(pending)
            pending = b""


def read_run(path):
    def values(items):
        return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}

    found = list(records(path))
    return {
        "run": next(each.run for each in found if each.HasField("run")),
        "config": values(next(each.run for each in found if each.HasField("run")).config.update),
        "kinds": {each.WhichOneof("record_type") for each in found},
        "summary": values(item for each in found for item in each.summary.update),
        "history": [values(each.history.item) for each in found if each.HasField("history")],
        "exit": [each.exit.exit_code for each in found if each.HasField("exit")],
    }


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    sweep = Sweep(tmp_path_factory.mktemp("tracking"))
    sweep.set_faults({"trial-0001": "nan"})
    pruner = ["hydra/sweeper/pruner=median", "hydra.sweeper.pruner.n_startup_trials=1", "hydra.sweeper.n_jobs=1"]
    arguments = ["model.x=interval(2,3)", "logger=wandb", "hydra.sweeper.n_trials=2", "++hydra.job.name=typed_secret"]
    sweep.output = sweep.run(*arguments, *pruner)
    runs = map(read_run, sweep.folder.glob("wandb/offline-run-*/*.wandb"))
    sweep.runs = {run["run"].display_name: run for run in runs}
    return sweep


def test_each_trial_is_a_finished_run_in_the_studys_group_with_its_state(logged):
    states = {name: (run["summary"]["state"], run["exit"]) for name, run in logged.runs.items()}
    assert states == {
        "trial-0000": ("finished", [0]),
        "trial-0001": ("failed", [1]),
        "trial-0002": ("pruned", [0]),
        "best": ("finished", [0]),
        "summary": ("finished", [0]),
    }
    assert {run["run"].run_group for run in logged.runs.values()} == {(logged.folder / "id.txt").read_text()}
    assert logged.runs["trial-0000"]["history"][-1]["objective"] == logged.study().trials[0].value


def test_only_finished_trials_have_the_score_that_importances_use(logged):
    scores = {
        name: run["summary"]["trial_score"] for name, run in logged.runs.items() if "trial_score" in run["summary"]
    }
    assert scores == {"trial-0000": logged.study().trials[0].value}


def test_the_summary_run_has_the_trials_curves_and_tiers(logged):
    history = logged.runs["summary"]["history"]
    assert history[0]["search/best_so_far"] == logged.study().best_value
    tables = {
        path.name.split("_")[0]: json.loads(path.read_text())
        for path in logged.folder.glob("wandb/*/files/media/table/*")
    }
    assert [row[1] for row in tables["trials"]["data"]] == ["complete", "failed", "pruned"]
    assert tables["tiers"]["data"] == [["A", 10, 0.5]]
    assert len(tables["learning"]["data"]) > 5


def test_the_sync_command_names_every_run(logged):
    _, _, pattern = shlex.split(logged.output.split("Upload: ")[1])
    assert len(glob(pattern)) == len(logged.runs)  # noqa: PTH207


def test_no_console_command_line_or_module_arguments_are_recorded(logged):
    for run in logged.runs.values():
        assert not run["kinds"] & {"output", "output_raw", "stats", "environment", "artifact"}
        assert str(logged.home) not in json.dumps(run["config"])
    for path in logged.folder.glob("wandb/offline-run-*/**/*"):
        if path.is_file() and "logs" not in path.parts:
            assert b"typed_secret" not in path.read_bytes() and b"customer-17" not in path.read_bytes()


def test_the_csv_logger_writes_a_row_per_epoch(tmp_path):
    with tracked({"logger": {"kind": "csv"}}, tmp_path) as logger:
        logger.log_metrics({"val/bdr": 0.5}, step=0)
        logger.log_metrics({"val/bdr": 0.75}, step=1)
    assert pd.read_csv(tmp_path / "log" / "metrics.csv")["val/bdr"].tolist() == [0.5, 0.75]


def test_the_dashboard_shows_a_whole_search_under_the_names_that_runs_log(logged, capsys):
    main(["dashboard", "--spec"])
    view = json.loads(capsys.readouterr().out)["section"]
    assert min(view["settings"]["maxRuns"], view["runSets"][0]["runFeed"]["pageSize"]) >= 100
    panels = {section["name"]: section["panels"] for section in view["panelBankConfig"]["sections"]}
    best, _, importance = panels["Search"]
    assert set(best["config"]["metrics"]) <= logged.runs["summary"]["history"][0].keys()
    assert (importance["viewType"], importance["config"]["targetKey"]) == ("Parameter Importance", "trial_score")
    assert len(panels["Tables"]) == len(TABLES) and '"val": "trials"' in json.dumps(panels["Tables"][0])
    (parallel,) = panels["search=lstm_wnn"]
    axes = [column["accessor"] for column in parallel["config"]["columns"]]
    assert "config:model.value.learning_rate" in axes and axes[-1] == "summary:trial_score"
    widths = logged.runs["trial-0000"]["config"]["layers"]["model"]["widths"]
    assert widths == {"count": 2, "first": 8, "mean": 8, "last": 8}
    assert {f"config:layers.value.model.widths.{name}" for name in widths} <= set(axes)


def test_training_outlives_the_trackers_own_process(tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_SERVICE", raising=False)  # or it would share this process's
    script = """if True:
        import psutil
        from pathlib import Path
        from meterhound.config.compose import compose
        from meterhound.tracking.loggers import tracked
        for run in range(2):
            with tracked(compose([]), Path.cwd()) as logger:
                for child in psutil.Process().children():
                    child.kill()
                    child.wait()
                for step in range(20 if logger else 0):
                    logger.log_metrics({"val/bdr": 0.5}, step)
        print("finished")
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "finished\n"), done.stderr
    assert "W&B failed" in done.stderr


def test_saving_a_dashboard_needs_an_entity():
    with pytest.raises(InputError, match="--entity"):
        create_dashboard(None, "meterhound", spec_only=False)
