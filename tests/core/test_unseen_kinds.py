"""Rule 10: injected events are also judged on kinds that training never saw."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from datamodules.cache import DataCache
from meterhound.config.compose import compose
from meterhound.config.objective import changes_exam
from meterhound.runs.saved_model import SavedModel
from meterhound.runs.trial_files import Validated
from meterhound.scoring.adjust import lowered
from meterhound.training.trials import run_trial
from tests.core.test_evaluation_rules import TASKS as PLAIN_TASKS
from tests.core.test_evaluation_rules import data_for, ids

TASKS = PLAIN_TASKS | {"monthly": f"{PLAIN_TASKS['monthly']} data.injection.rate=0.2 data.exam.min_cases=1"}

# A kind that training has by default, the training rows' column that names it, and the key of its share.
KINDS = {
    "weekly": ("bypass", "mode", "data.tampering.shares.bypass"),
    "monthly": ("clip", "kind", "data.injection.shares.clip"),
    "tou": ("shunt", "kind", "data.injection.shares.shunt"),
}
every_task = pytest.mark.parametrize("task", KINDS)


@every_task
def test_no_share_brings_an_unseen_kind_into_training(task):
    kind, column, share = KINDS[task]
    usual, data = data_for(TASKS[task]), data_for(TASKS[task], f"data.exam.unseen=[{kind}]", f"{share}=9")
    assert kind in set(usual.training_samples(0).rows[column])
    assert kind not in set(data.training_samples(0).rows[column])
    assert not set(usual.unseen_kinds) & set(usual.training_samples(0).rows[column])
    assert changes_exam("data.exam.unseen") and usual.exam_fingerprint() != data.exam_fingerprint()
    for name in ("val", "test"):
        split = data.unseen_split(name)
        assert set(split.rows.query("label > 0")["kind"]) == {kind}
        assert set(split.tables.series.ids[split.rows["customer"]]) <= ids(data, name)


@every_task
def test_a_report_gives_both_figures(task, train, capsys):
    overrides = f"{TASKS[task]} data.test_share=0.3"
    folder, metrics = train(overrides)
    data = data_for(overrides)
    samples = data.unseen_samples("test")
    scores = SavedModel.load(folder).model(samples.inputs)[:, -1]
    scores = lowered(scores.numpy(), samples.rows["explained"].to_numpy())
    expected = roc_auc_score(samples.rows["label"] == len(data.causes), scores)
    assert metrics["test/auroc/unseen"] == pytest.approx(expected)
    assert metrics["test/auroc"] != pytest.approx(expected)
    assert "on kinds left out of training" in capsys.readouterr().out
    report = (folder / "report.html").read_text()
    assert "Kinds left out of training" in report
    assert all(kind in report.partition("Settings")[0] for kind in samples.rows.query("label > 0")["kind"].unique())


@every_task
def test_a_trial_is_measured_on_both(task, tmp_path):
    metrics = run_trial(compose([*TASKS[task].split(), "logger=none"]), tmp_path, None, DataCache())
    data, kept = data_for(TASKS[task]), Validated.load(tmp_path)
    labels = np.concatenate([split.rows["label"] for split in (data.split("val"), data.unseen_split("val"))])
    np.testing.assert_array_equal(kept.label, labels)
    expected = average_precision_score(labels == len(data.causes), kept.outputs[:, -1])
    assert metrics["val/average_precision/both"] == pytest.approx(expected)
