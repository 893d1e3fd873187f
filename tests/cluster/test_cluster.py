import itertools
import time
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest

from datamodules.errors import InputError
from sweeps.cluster import map_on_ray
from tests.cluster.servers import DATABASE, add_node, control_database
from tests.search.harness import Sweep, eventually


@pytest.fixture
def sweep(cluster, tmp_path):
    sweep = Sweep(tmp_path)
    sweep.storage = DATABASE.replace("postgresql", "postgresql+psycopg", 1)
    sweep.name = tmp_path.name
    sweep.arguments = [
        "search=bowl",
        f"hydra.sweeper.ray_address={cluster.address}",
        f"hydra.sweeper.storage={DATABASE}",
        f"hydra.sweeper.study_name={sweep.name}",
    ]
    return sweep


def test_map_keeps_order_and_takes_items_only_as_needed(cluster):
    items = itertools.count()
    results = map_on_ray(cluster.address, lambda item: (time.sleep(0.2 * (item == 0)), item * item)[1], items)
    assert list(itertools.islice(results, 10)) == [item * item for item in range(10)]
    results.close()
    assert next(items) <= 10 + 4


def test_map_raises_the_functions_own_error(cluster):
    def refuse(item):
        raise InputError("No such column.")

    with pytest.raises(InputError, match=r"^No such column\.$"):
        list(map_on_ray(cluster.address, refuse, [1]))


def test_a_trial_that_no_node_can_hold_is_refused(sweep):
    assert "No Ray node has" in sweep.refusal(*sweep.arguments, "hydra.sweeper.gpus_per_trial=1")


def test_a_database_restart_loses_and_repeats_nothing(sweep, cluster):
    sweep.set_faults({"trial-0003": "wait", "trial-0004": "wait"})
    process = sweep.start(*sweep.arguments)
    eventually(lambda: len(sweep.calls()) == 5)
    control_database("stop", "-m", "immediate")
    sweep.set_faults({})  # both trials now report to a database that is down
    time.sleep(1.5)
    control_database("start")
    output = sweep.finish(process)

    assert (sweep.finished(), sweep.states()["FAIL"]) == (8, 0)
    assert sorted(call["name"] for call in sweep.calls("trial")) == [f"trial-000{number}" for number in range(8)]
    assert (sweep.folder / "best" / "metrics.json").exists() and (sweep.folder / "report.html").exists()
    password = urlsplit(DATABASE).password
    assert "PGPASSWORD" in output and password not in output + str(sweep.study().user_attrs)
    assert not [path for path in sweep.home.rglob("*") if path.is_file() and password.encode() in path.read_bytes()]

    jobs = [job["Entrypoint"] for job in cluster.global_state.job_table()]
    assert "train.py" in jobs and password not in str(jobs)

    sweep.environment["PGPASSWORD"] = password
    sweep.run(*(argument.replace(f":{password}", "") for argument in sweep.arguments), "hydra.sweeper.n_trials=9")
    assert sweep.finished() == 9
    assert "belongs to another folder" in Sweep(sweep.home, name="other").refusal(*sweep.arguments)
    assert "study.db is missing" in sweep.refusal("search=bowl")


def test_a_killed_node_loses_and_repeats_no_finished_trial(sweep, cluster):
    sweep.set_faults({"trial-0003": "wait", "trial-0004": "wait"})
    process = sweep.start(*sweep.arguments)
    eventually(lambda: len(sweep.calls()) == 5)
    before = sweep.study().trials
    (node,) = cluster.worker_nodes
    its_workers = psutil.Process(node.all_processes["raylet"][0].process.pid).children(recursive=True)
    (lost,) = [call for call in sweep.calls()[3:] if call["pid"] in {worker.pid for worker in its_workers}]
    cluster.remove_node(node, allow_graceful=False)
    try:
        eventually(lambda: sweep.states()["FAIL"])
        sweep.set_faults({})
        sweep.finish(process)
    finally:
        add_node(cluster)

    after = sweep.study().trials
    assert (sweep.finished(), sweep.states()["FAIL"]) == (8, 1)
    assert after[:3] == before[:3]
    assert after[5].params == after[int(lost["name"].removeprefix("trial-"))].params
    assert len({trial.params["model.x"] for trial in after}) == 8


def test_sigterm_stops_a_search_on_ray_as_it_does_a_local_one(sweep):
    sweep.set_faults({"*": "wait"})
    process = sweep.start(*sweep.arguments)
    eventually(sweep.calls)
    process.terminate()
    assert "Resume with" in sweep.finish(process, status=143)


def test_a_wrong_password_is_one_line_that_does_not_hold_it(tmp_path):
    wrong = DATABASE.replace(urlsplit(DATABASE).password, "hunter2")
    line = Sweep(tmp_path).refusal("search=bowl", f"hydra.sweeper.storage={wrong}")
    assert "authentication failed" in line and "hunter2" not in line


def test_scoring_on_ray_gives_the_same_list_as_one_machine(cluster, meterhound, train, tmp_path, monkeypatch, capsys):
    run, _ = train("model=lenet_dnn data.simulator.customers=1000 trainer.max_epochs=2 data.epoch_size=512")
    meterhound("simulate monthly --customers 600 --days 240", tmp_path / "fleet")
    meterhound("score", run, tmp_path / "fleet", "--out", tmp_path / "local.csv")
    monkeypatch.setattr("datamodules.tables.fleet.MIN_CUSTOMERS", 200)
    monkeypatch.setattr("datamodules.tables.fleet.PARTITION_CELLS", 1)
    meterhound("score", run, tmp_path / "fleet", "--out", tmp_path / "ray.csv", "--ray", cluster.address)

    assert "3/3" in capsys.readouterr().err  # partitions
    local, remote = (pd.read_csv(tmp_path / name) for name in ("local.csv", "ray.csv"))
    assert local["rank"].count() > 500
    pd.testing.assert_frame_equal(remote, local, rtol=1e-5)
