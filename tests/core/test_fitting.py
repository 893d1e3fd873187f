"""The epochs of `meterhound train`: callbacks, stopping, pruning and checkpoints."""

import errno
import os

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from datamodules.errors import InputError
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain
from meterhound.config.settings import FitSettings
from meterhound.training.fit import fit_detector

SMALL = "model=hierarchical_nn data.simulator={customers:60,days:56} trainer.max_epochs=4"
NEVER_GAINS = "callbacks.early_stopping.min_delta=9"
STOCK = "lightning.pytorch.callbacks"


@pytest.fixture
def fit(tmp_path):
    def run(overrides="", on_epoch=None, checkpoint=None):
        config = plain(compose(f"{SMALL} {overrides}".split()))
        data = build_data(config)
        return fit_detector(
            build_model(config, data), data, FitSettings(**config), tmp_path, on_epoch=on_epoch, checkpoint=checkpoint
        )

    return run


@pytest.mark.parametrize(
    ("overrides", "validated"),
    [
        ("", [0, 1, 2, 3]),
        (f"{NEVER_GAINS} patience=2", [0, 1, 2]),
        (f"{NEVER_GAINS} patience=null", [0, 1, 2, 3]),
        ("callbacks=none patience=1 model.learning_rate=1e-30", [0, 1, 2, 3]),
        ("+trainer.check_val_every_n_epoch=3", [2, 3]),
        ("+trainer.num_sanity_val_steps=1 +trainer.max_steps=3", [0, 1]),
        (f"{NEVER_GAINS} patience=5 check_growth=1 trainer.max_epochs=20", [0, 1, 3, 7]),  # in epochs, not checks
        (f"+trainer.callbacks=[{{_target_:{STOCK}.EarlyStopping,patience:1,min_delta:9}}]", [0, 1]),
    ],
)
def test_which_epochs_are_validated_and_that_the_last_cannot_be_pruned(overrides, validated, fit):
    heard = []
    history = fit(overrides, lambda epoch, _: heard.append(epoch)).history
    assert history.dropna(subset="val/auroc")["epoch"].tolist() == validated
    assert heard == validated[:-1]


def test_a_callback_can_watch_the_training_loss(fit):
    own = f"+callbacks.own={{_target_:{STOCK}.EarlyStopping,monitor:train/loss,stopping_threshold:9}}"
    assert len(fit(own).history) == 1


def test_a_model_fitted_in_one_step_is_fitted_once_and_cannot_be_pruned(fit):
    assert len(fit("model=svm +trainer.check_val_every_n_epoch=3", on_epoch=pytest.fail).history) == 1


@pytest.mark.parametrize(("monitor", "best"), [("auroc", pd.Series.idxmax), ("fpr", pd.Series.idxmin)])
def test_the_best_epoch_is_kept(monitor, best, fit):
    done = fit(f"monitor={monitor} patience=2 trainer.max_epochs=30 model.learning_rate=0.05")
    assert done.best_epoch == best(done.history[f"val/{monitor}"]) == len(done.history) - 3
    kept = roc_auc_score(done.model.trainer.datamodule.split("val").rows["label"], done.outputs[:, -1])
    assert kept == pytest.approx(done.history["val/auroc"][done.best_epoch])


def test_a_users_checkpoints_are_kept_beside_ours(fit, tmp_path):
    own = f"+callbacks.best={{_target_:{STOCK}.ModelCheckpoint,monitor:val/auroc,mode:max}}"
    done = fit(own, checkpoint=tmp_path / "resume.ckpt")
    (kept,) = (tmp_path / "checkpoints").iterdir()
    assert kept.name.startswith(f"epoch={done.best_epoch}-")
    assert (tmp_path / "resume.ckpt").exists()


def test_a_full_disk_leaves_the_last_checkpoint_whole(fit, tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_the_disk(epoch, _):
        if epoch == 1:
            monkeypatch.setattr(os, "fsync", no_space)

    checkpoint, heard = tmp_path / "resume" / "a.ckpt", []
    with pytest.raises(InputError, match="No space left"):
        fit(on_epoch=fill_the_disk, checkpoint=checkpoint)
    monkeypatch.undo()
    assert list(checkpoint.parent.iterdir()) == [checkpoint]
    resumed = fit(on_epoch=lambda epoch, _: heard.append(epoch), checkpoint=checkpoint)
    assert heard == [1, 2]
    assert resumed.outputs.equal(fit().outputs)


@pytest.mark.parametrize("last_epoch", [1, 3, None])
def test_resuming_keeps_the_patience_that_was_left(last_epoch, fit, tmp_path):
    def stop(epoch, _):
        if epoch == last_epoch:
            raise InterruptedError

    overrides = f"{NEVER_GAINS} patience=6 check_growth=1 trainer.max_epochs=20"
    try:
        fit(overrides, stop, tmp_path / "a.ckpt")
    except InterruptedError:
        assert last_epoch is not None
    resumed, unbroken = fit(overrides, checkpoint=tmp_path / "a.ckpt"), fit(overrides)
    assert len(unbroken.history) == 8
    pd.testing.assert_frame_equal(resumed.history, unbroken.history)
    assert resumed.outputs.equal(unbroken.outputs)


DAMAGE = {
    "empty": lambda whole: b"",
    "cut": lambda whole: whole[: len(whole) // 2],
    "zeroed": lambda whole: whole[: len(whole) // 2] + bytes(4096) + whole[len(whole) // 2 + 4096 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_means_a_fresh_start(damage, fit, tmp_path, caplog):
    checkpoint, heard = tmp_path / "a.ckpt", []
    first = fit(checkpoint=checkpoint)
    checkpoint.write_bytes(DAMAGE[damage](checkpoint.read_bytes()))
    again = fit(on_epoch=lambda epoch, _: heard.append(epoch), checkpoint=checkpoint)
    assert heard == [0, 1, 2]
    assert "starts again" in caplog.text
    assert again.outputs.equal(first.outputs)
