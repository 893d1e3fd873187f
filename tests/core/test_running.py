"""Training as users start it: repeatable, resumable, and clear about mistakes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from meterhound.config.compose import compose
from meterhound.evaluation.evaluator import Evaluator, scored_rows
from meterhound.runs.saved_model import SavedModel
from meterhound.training.experiment import Experiment
from meterhound.training.run import run_experiment

ROOT = Path(__file__).parents[2]
SMALL = "model=lstm_wnn data.simulator={customers:60,days:56} model.widths=[48] trainer.max_epochs=4 data.batch_size=64"
STAGED = "model=lenet_dnn data.simulator={customers:700,days:420} model.first_stage_epochs=2 trainer.max_epochs=5"


def typed(*arguments, cwd, **environment):
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


def test_train_py_runs_anywhere_quietly_and_offline(tmp_path):
    done = typed(ROOT / "train.py", *SMALL.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stdout and "BDR" in done.stdout
    assert all(line.startswith("lstm_wnn") for line in done.stderr.splitlines() if line)  # the progress bar alone
    (folder,) = (tmp_path / "runs").iterdir()
    assert list(folder.glob("wandb/offline-run-*"))
    report = (folder / "report.html").read_text()
    assert all(text in report for text in ("Simulated data", "By mode", "By group", "Example weeks", "Tiers"))
    assert "http" not in report


def test_help_imports_nothing_heavy(tmp_path):
    imported = typed("-X", "importtime", "-m", "meterhound", "--help", cwd=tmp_path).stderr
    assert "argparse" in imported
    assert not any(name in imported for name in ("torch", "pandas", "hydra"))


def test_the_same_seed_gives_the_same_metrics(train):
    first, again, other = (train(SMALL, f"seed={seed}")[1] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("overrides", "last_epoch"), [(SMALL, 2), (STAGED, 2), (STAGED, 3)])
def test_a_resumed_run_equals_an_unbroken_one(overrides, last_epoch, train, meterhound, refusal, tmp_path, monkeypatch):
    def stop(epoch, _):
        if epoch == last_epoch:
            raise RuntimeError("power cut")

    config = compose([*overrides.split(), "logger=csv"])
    with pytest.raises(RuntimeError, match="power cut"):
        run_experiment(config, tmp_path, on_epoch=stop)
    assert "differs in seed" in refusal(f"train {overrides} seed=1", f"hydra.run.dir={tmp_path}")

    epochs = []
    resumed = run_experiment(config, tmp_path, on_epoch=lambda epoch, _: epochs.append(epoch))
    folder, unbroken = train(overrides)
    assert epochs[0] == last_epoch
    assert resumed == unbroken
    assert (tmp_path / "curves.csv").read_text() == (folder / "curves.csv").read_text()
    curves, log = pd.read_csv(folder / "curves.csv"), pd.read_csv(tmp_path / "log" / "metrics.csv")
    pd.testing.assert_frame_equal(log.dropna(subset="epoch")[curves.columns], curves, check_dtype=False)


def test_a_run_never_overwrites_results(train, refusal):
    folder, metrics = train(SMALL)
    assert "already holds results" in refusal(f"train {SMALL} seed=3", f"hydra.run.dir={folder}")
    assert json.loads((folder / "metrics.json").read_text()) == metrics


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("data.path=nowhere/at/all", "nowhere/at/all"),
        ("model=lstm", "lstm_wnn"),
        ("model=lstm_wnn data=fujian_monthly", "fits weekly data"),
        ("model.width=3", "model.width"),
        ("data.tampering.rate=2", "data.tampering.rate=2"),
        ("data.until=30/09/2013", "year first"),
        (f"{SMALL} model.wavelet=haar", "model.wavelet=haar"),
        (f"{SMALL} model.front_end=morl", "model.front_end"),
        (f"{SMALL} model.learning_rate=-1", "model.learning_rate"),
        (f"{SMALL} model.learning_rate=1e30", "not finite"),
        (f"{SMALL} data.features=hand", "needs the input 'week'"),
        (f"{SMALL} objective=accuracy", "average_precision"),
        (f"{SMALL} data.until=1999", "leaves no readings"),
        (f"{SMALL} data.exam.rate=0", "no thefts"),
        (f"{SMALL} trainer.accelerator=abacus", "abacus"),
        (f"{SMALL} trainer.precision=bf16-true", "Use 32-true"),
        (f"{SMALL} trainer.precision=64", "Use 32-true"),
        (f"{SMALL} +trainer.logger=false", "trainer.logger"),
        (f"{SMALL} +trainer.limit_val_batches=1", "data.val_share"),
        (f"{SMALL} +trainer.callbacks=[Timer]", "_target_"),
        (f"{SMALL} +callbacks.own._target_=pathlib.Path", "not a Callback"),
        (f"{SMALL} +callbacks.early_stopping.colour=red", "colour"),
        (f"{SMALL} monitor=accuracy", "monitor=accuracy"),
        (f"{SMALL} +callbacks.early_stopping.monitor=val/joy", "val/joy"),
    ],
)
def test_a_mistake_ends_in_one_line(overrides, named, refusal, tmp_path, capsys):
    quiet = "logger=none trainer.enable_progress_bar=false"
    assert named in refusal(f"train {quiet} {overrides}", f"hydra.run.dir={tmp_path}")
    assert capsys.readouterr() == ("", "")


def test_a_wrong_column_is_named(refusal, tmp_path):
    (tmp_path / "readings.csv").write_text("customer_id,timestamp,colour\n1,2013-01-01 00:00,red\n")
    assert "kwh" in refusal("train", f"data.path={tmp_path / 'readings.csv'}", f"hydra.run.dir={tmp_path / 'run'}")


def test_paths_work_as_typed(meterhound, tmp_path):
    data, run = tmp_path / "数据 (été), l'an ${x} [1]", tmp_path / "结果 (1) [a]"
    meterhound("simulate weekly --customers 40 --days 28", data)
    meterhound(f"train {SMALL} logger=csv", f"data.path={data}", f"hydra.run.dir={run}")
    meterhound("score", run, data, "--out", run / "名单.csv")
    assert len(pd.read_csv(run / "名单.csv")) == 40
    assert "val/auroc" in pd.read_csv(run / "log" / "metrics.csv")

    meterhound(f"train -m {SMALL} logger=none seed=1,2", f"data.path={data}", f"hydra.sweep.dir={tmp_path / 'grid'}")
    assert sorted(path.parent.name for path in (tmp_path / "grid").glob("*/metrics.json")) == ["0", "1"]


def test_folds_report_mean_and_spread(train):
    metrics = train(SMALL, "data.folds=3", "trainer.max_epochs=1")[1]
    assert metrics["test/auroc_std"] > 0
    assert metrics["test/auroc_low"] < metrics["test/auroc"] < metrics["test/auroc_high"]


def test_no_test_share_keeps_no_test_part_and_refits(train):
    quick = "model=lightgbm model.trees=5 data.simulator={customers:60,days:56} data.test_share=0"
    (refitted, metrics), (plain, same) = train(quick), train(quick, "refit=false")
    assert metrics == same
    assert not any(name.startswith("test/") for name in metrics)
    assert (refitted / "model.safetensors").read_bytes() != (plain / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("experiment", "smaller", "beside"),
    [
        ("paper_weekly", "data.simulator={customers:60,days:56} model.widths=[48]", ["rules"]),
        ("paper_monthly", "data.simulator.customers=500 data.repeats=2", ["by_year", "lists_in_field", "rules"]),
    ],
)
def test_paper_experiments_report_our_rules_beside_them(experiment, smaller, beside, train):
    folder, metrics = train(f"experiment={experiment} {smaller} trainer.max_epochs=2")
    assert len({metrics["test/auroc"], *(metrics[f"{name}/test/auroc"] for name in beside)}) == len(beside) + 1
    assert "What departs from the paper" in (folder / "report.html").read_text()


def test_ddp_reports_what_one_process_computes_from_the_same_weights(tmp_path):
    overrides = [*STAGED.split(), "logger=csv", "trainer.devices=2", "trainer.accelerator=cpu"]
    done = typed("-m", "meterhound", "train", *overrides, cwd=tmp_path, GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")
    assert done.returncode == 0, done.stderr
    (folder,) = (tmp_path / "runs").iterdir()
    saved, reported = SavedModel.load(folder), json.loads((folder / "metrics.json").read_text())
    experiment = Experiment(compose(overrides))
    val, test = (scored_rows(saved.model, experiment.data.samples(split)) for split in ("val", "test"))
    for name, value in Evaluator.fitted(experiment.settings, val).headline(test).items():
        assert reported[f"test/{name}"] == pytest.approx(value, abs=1e-6)


def test_a_saved_run_is_only_data(train, refusal, tmp_path):
    folder, _ = train(SMALL)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors", ".csv", ".html", ".parquet"}
    saved = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(saved | {"format_version": 99}))
    assert "newer meterhound" in refusal("score", folder, tmp_path)
    saved["model"]["name"] = "builtins.print"
    (folder / "run.json").write_text(json.dumps(saved))
    assert "not a Detector" in refusal("score", folder, tmp_path)


def test_the_worked_example_adds_a_model_and_a_data_set(tmp_path):
    example = ROOT / "examples" / "own_detector"
    command = ["-m", "meterhound", "train", "--config-dir", example / "conf", "model=logistic", "logger=none"]
    done = typed(*command, "hydra.run.dir=run", cwd=tmp_path, PYTHONPATH=str(example))
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["test/auroc"] > 0.8
