"""No output replaces a user's file, and no customer's data is left behind."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from datamodules.monthly.module import HISTORY_FEATURES
from datamodules.scratch import LOCK, scratch_folder
from meterhound import InputError, load_run, train
from tests.search.harness import eventually

TREES = "model=lightgbm model.trees=5 data.simulator={customers:40,days:28}"


def test_a_list_replaces_an_untouched_list_and_nothing_else(run, district, meterhound, refusal, tmp_path):
    data = district.write(tmp_path / "data")
    score = f"score --top 5 {run.folder} {data} --out"
    lists = [tmp_path / f"list.{kind}" for kind in ("csv", "xlsx", "parquet", "html")]
    for path in lists * 2:
        meterhound(score, path)

    pd.read_csv(lists[0]).assign(Outcome="clean").to_csv(lists[0], index=False)
    book = openpyxl.load_workbook(lists[1])
    book.create_sheet("Notes", 0)["A1"] = "C03 has a dog"
    book.save(lists[1])
    pd.read_parquet(lists[2]).assign(outcome="clean").to_parquet(lists[2])
    lists[3].write_text(lists[3].read_text() + "<p>Visited.</p>")
    (tmp_path / "link.csv").symlink_to(data / "daily.csv")
    for path in (
        *lists,
        data / "daily.csv",
        tmp_path / "link.csv",
        run.folder / "tiers.csv",
        run.folder / "report.html",
    ):
        before = path.read_bytes()
        assert "would be lost" in refusal(score, path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["report.html", "tiers.csv", "run.json", "log/metrics.csv"])
def test_training_replaces_no_file_of_the_users(name, refusal, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert name in refusal(f"train {TREES} logger=csv", f"hydra.run.dir={tmp_path}")
    assert (tmp_path / name).read_text() == "mine"


def test_scratch_data_goes_when_its_process_is_killed(tmp_path):
    program = (
        "import sys, time; from pathlib import Path; from datamodules.scratch import scratch_folder\n"
        "with scratch_folder(Path(sys.argv[1])) as folder: (folder / 'ids').touch(); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path]) as process:
        eventually(lambda: list(tmp_path.glob("*/ids")))
        process.kill()
    eventually(lambda: not list(tmp_path.iterdir()), seconds=20)


def test_the_next_score_clears_what_a_power_cut_left_but_not_what_is_in_use(run, district, meterhound, tmp_path):
    left = tmp_path / ".meterhound-left"
    left.mkdir()
    (left / LOCK).touch()
    with scratch_folder(tmp_path) as in_use:
        for folder in (left, in_use):
            os.utime(folder / LOCK, (0, 0))
        meterhound("score", run.folder, district.write(tmp_path / "data"), "--out", tmp_path / "list.csv")
        assert list(tmp_path.glob(".*")) == [in_use]


@pytest.mark.parametrize("stored", [None, "format-1/models/lightgbm"])
def test_a_zeroed_block_in_a_model_is_one_line(run, stored, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / stored if stored else run.folder, tmp_path / "run")
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-3000:-2000] = bytes(1000)
    (folder / "model.safetensors").write_bytes(weights)
    with pytest.raises(InputError, match="is damaged"):
        load_run(folder)


def test_a_saved_model_needs_no_training_settings_and_names_no_class(run, district, tmp_path):
    for name in ("run.json", "model.safetensors"):
        shutil.copy(run.folder / name, tmp_path)
    text = (tmp_path / "run.json").read_text()
    assert not any(word in text for word in ("datamodules", "lightning_modules", "learning_rate", "injection", "draws"))
    assert "lasting_drop" in json.loads(text)["feature_sets"][0]["inputs"]["features"]["names"]
    pd.testing.assert_frame_equal(load_run(tmp_path).score(district.tables()), run.score(district.tables()))


def test_features_in_another_order_are_refused(run, district, monkeypatch):
    features = HISTORY_FEATURES["balance"]
    monkeypatch.setitem(HISTORY_FEATURES, "balance", lambda *given: features(*given).iloc[:, ::-1])
    with pytest.raises(InputError, match="their order differ"):
        run.score(district.tables())


def test_no_text_of_a_customers_reaches_the_saved_model(meterhound, tmp_path):
    meterhound("simulate labelled --customers 200 --days 20", tmp_path / "data")
    table = pd.read_csv(tmp_path / "data" / "labelled.csv", dtype={"customer_id": str})
    families = ["Okonkwo", "Lindqvist"] * 100
    overrides = "model=lightgbm data=labelled model.trees=5 logger=none"
    run = train(*overrides.split(), data=table.assign(Surname=families, family=families), folder=tmp_path / "run")
    for path in run.folder.iterdir():
        assert b"okonkwo" not in path.read_bytes().lower()
    names = json.loads((run.folder / "run.json").read_text())["feature_sets"][0]["inputs"]["table"]["names"]
    assert "family_0" in names and not any("surname" in name for name in names)
