"""W&B's real client against a mock server."""

import json
import shlex
import socket
import sys
from pathlib import Path

import pytest

TRIALS = Path(__file__).with_name("two_trials.py")
ONLINE = "logger.online=true"
IMPATIENT = {"WANDB_INIT_TIMEOUT": "1", "WANDB_FINISH_TIMEOUT": "1"}


def offline_runs(client):
    return list(client.home.glob("sweep/wandb/offline-run-*"))


def test_variables_place_the_runs_but_do_not_merge_them_and_no_path_is_sent(client, server):
    variables = {"WANDB_PROJECT": "theft", "WANDB_ENTITY": "team", "WANDB_RUN_GROUP": "june"}
    identity = {"WANDB_RUN_ID": "fixed", "WANDB_RESUME": "must", "WANDB_SWEEP_ID": "theirs"}
    paths = [f"data.path={client.home}/meters.csv", f"logger.dir={client.home}/logs", "+model.start='~/alice/a.pt'"]
    assert "W&B failed" not in client(TRIALS, ONLINE, *paths, **variables, **identity).stderr
    places = [(run["entity"], run["project"], run["groupName"]) for run in server.runs.values()]
    assert places == [("team", "theft", "june")] * 2
    sent = json.dumps(server.requests)
    assert "0.625" in sent and "meters.csv" in sent
    for private in ("alice", str(TRIALS.parent), TRIALS.name, sys.prefix, f'"{socket.gethostname()}\\"'):
        assert private not in sent


def test_a_single_run_takes_its_id_from_the_variable_and_settings_beat_variables(client, server):
    client(TRIALS, ONLINE, "logger.job_type=train", "logger.project=typed", WANDB_RUN_ID="fixed", WANDB_PROJECT="set")
    assert {name: run["project"] for name, run in server.runs.items()} == {"fixed": "typed"}


@pytest.mark.parametrize(
    ("online", "mode", "kept"), [(True, "disabled", 0), (True, "offline", 2), (False, "online", 2)]
)
def test_nothing_is_sent_unless_both_the_setting_and_the_variable_allow_it(client, server, online, mode, kept):
    client(TRIALS, f"logger.online={online}", WANDB_MODE=mode)
    assert (server.requests, len(offline_runs(client))) == ([], kept)


@pytest.mark.parametrize("failure", [401, 500, "silence"])
def test_runs_that_cannot_start_online_are_kept_offline(client, server, failure):
    server.failure = failure
    done = client(TRIALS, ONLINE, **IMPATIENT)
    assert done.stdout == "finished\n" and len(offline_runs(client)) == 2
    assert done.stderr.count("Upload later with: wandb sync") == 1


def test_a_server_that_fails_during_a_run_does_not_hold_up_its_end(client, server):
    server.failure, server.failing = 500, "file_stream"
    done = client(TRIALS, ONLINE, WANDB_FINISH_TIMEOUT="1")
    assert done.stdout == "finished\n" and len(offline_runs(client)) == 1
    server.failure, server.requests = 200, []
    client("-m", *shlex.split(done.stderr.split("Upload the rest with: ")[1].splitlines()[0]))
    assert any("file_stream" in path and "0.625" in body for path, body in server.requests)


def test_a_moved_sweep_syncs_with_its_whole_tables(client, server, tmp_path):
    client(TRIALS)
    assert not list(client.home.rglob("staging/*"))
    moved = (client.home / "sweep").rename(tmp_path / "moved")
    client("-m", "wandb", "sync", *moved.glob("wandb/offline-run-*"))
    tables = [json.loads(body)["data"] for name, body in server.uploads().items() if name.startswith("media/table/")]
    assert sorted(tables) == [[[0]] * 10_001, [[1]] * 10_001]
    assert "alice" not in json.dumps(server.requests)


def test_the_dashboard_is_saved_where_the_variables_say(client, server):
    done = client("-m", "meterhound", "dashboard", WANDB_ENTITY="team", WANDB_PROJECT="theft")
    assert [(view["entityName"], view["projectName"]) for view in server.views] == [("team", "theft")]
    assert "/team/theft?nw=" in done.stdout


@pytest.mark.parametrize(("failure", "failing"), [(401, ""), (500, "upsertView")])
def test_a_dashboard_that_is_not_saved_gets_one_line(client, server, failure, failing):
    server.failure, server.failing = failure, failing
    done = client("-m", "meterhound", "dashboard", "--entity=team", status=1, WANDB_HTTP_TIMEOUT="1")
    assert done.stderr.splitlines()[-1].startswith("meterhound: W&B did not save the dashboard")
