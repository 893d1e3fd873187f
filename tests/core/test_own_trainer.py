"""Our models and DataModules in a user's plain Trainer, with Lightning's own callbacks."""

import pytest
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import EarlyStopping, EMAWeightAveraging, LambdaCallback, ModelCheckpoint
from sklearn.metrics import average_precision_score, roc_auc_score
from torch.utils.data import DataLoader, StackDataset

from lightning_modules.registry import SettingError
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain

HOMES = "data.simulator={customers:60,days:56}"
LSTM = f"model=lstm_wnn model.widths=[8] {HOMES}"
LENET = "model=lenet_dnn data.simulator={customers:700,days:420} data.epoch_size=512 model.first_stage_epochs=2"
NETWORKS = [
    LSTM,
    f"model=hierarchical_nn {HOMES}",
    f"model=wide_deep data=cer_weekly {HOMES}",
    LENET,
    "model=multi_column data.simulator={customers:300,months:18} data.epoch_size=1024 model.reducer_epochs=1",
]
ESTIMATORS = [f"model=blend model.trees=5 {HOMES}", f"model=svm {HOMES}", f"model=scikit_learn {HOMES}"]
name = lambda overrides: overrides.split()[0]  # noqa: E731


def built(overrides):
    config = plain(compose(overrides.split()))
    data = build_data(config)
    torch.manual_seed(0)
    return build_model(config, data), data


@pytest.fixture
def trainer(tmp_path):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False, "accelerator": "cpu"}
    return lambda *callbacks, **settings: Trainer(
        default_root_dir=tmp_path, callbacks=list(callbacks), **{"max_epochs": 3, **quiet, **settings}
    )


@pytest.mark.parametrize("overrides", NETWORKS + ESTIMATORS, ids=name)
@pytest.mark.filterwarnings("ignore:Be aware that when using `ckpt_path`")
def test_fit_validate_test_and_predict(overrides, trainer):
    model, data = built(overrides)
    best = ModelCheckpoint(monitor="val/auroc", mode="max")
    own = trainer(EarlyStopping("val/loss", patience=2), best)
    own.fit(model, datamodule=data)
    (validated,) = own.validate(model, data, ckpt_path="best", verbose=False)
    assert validated["val/auroc"] == pytest.approx(float(best.best_model_score), abs=0.01)
    (tested,) = own.test(model, data, ckpt_path="best", verbose=False)

    fresh, _ = built(overrides)  # which has only the checkpoint
    outputs = torch.cat(trainer().predict(fresh, data, ckpt_path=best.best_model_path))
    theft = data.samples("test").rows["label"] == len(data.causes)
    assert tested["test/auroc"] == pytest.approx(roc_auc_score(theft, outputs[:, -1]), abs=1e-6)
    assert tested["test/average_precision"] == pytest.approx(average_precision_score(theft, outputs[:, -1]), abs=1e-6)


def test_scalers_are_fitted_and_each_epoch_has_fresh_theft(trainer):
    (model, data), epochs = built(LSTM), []
    note = LambdaCallback(on_train_epoch_end=lambda own, _: epochs.append(own.train_dataloader.whole["label"].tolist()))
    trainer(note).fit(model, datamodule=data)
    assert epochs == [data.training_samples(epoch).rows["label"].tolist() for epoch in range(3)]
    assert epochs[0] != epochs[1]
    assert model.network.standardise.mean.any()


def test_a_users_own_loaders_serve_too(trainer):
    model, data = built(f"model=hierarchical_nn {HOMES}")
    train, val = data.training_samples(0).batch(), data.samples("val").batch()
    own = trainer()
    own.fit(model, *(DataLoader(StackDataset(**each), 64) for each in (train, val)))
    torch.testing.assert_close(model.network.inputs.standardise.mean, train["features"].nanmean(0))
    assert own.callback_metrics["val/auroc"] > 0.6


def test_early_stopping_waits_for_a_staged_models_last_stage(trainer):
    model, data = built(LENET.replace("epochs=2", "epochs=3"))
    own = trainer(EarlyStopping("val/loss", min_delta=9, patience=1), max_epochs=9)
    own.fit(model, datamodule=data)
    assert own.current_epoch == 4


@pytest.mark.parametrize("own_decay", [None, 0.5])
def test_a_fit_ends_with_the_average_of_its_steps_weights(own_decay, trainer):
    (model, data), steps = built(f"{LSTM} model.averaging=0.3 data.batch_size=64"), []
    weights = lambda: model.network.head[-1].weight.detach().clone()  # noqa: E731
    expected, theirs = weights(), [EMAWeightAveraging(decay=own_decay)] if own_decay else []
    note = LambdaCallback(on_train_batch_end=lambda *_: steps.append(weights()))
    trainer(note, *theirs, num_sanity_val_steps=0).fit(model, datamodule=data)
    for step, current in enumerate(steps, 1):
        decay = own_decay * (step > 1) if own_decay else min(0.3, step / (step + 9))
        expected = decay * expected + (1 - decay) * current
    torch.testing.assert_close(weights(), expected)
    assert not torch.allclose(weights(), steps[-1])


@pytest.mark.parametrize("overrides", NETWORKS + ESTIMATORS[:1], ids=name)
def test_mixed_precision_trains_with_clipping_and_validates_in_full(overrides, trainer):
    model, data = built(overrides)
    own = trainer(precision="bf16-mixed", gradient_clip_val=1 if overrides in NETWORKS else None)
    own.fit(model, datamodule=data)
    assert torch.equal(own.predict(model, data)[0], model(next(iter(data.predict_dataloader()))))


def test_an_estimator_refuses_to_learn_from_one_batch_of_many(trainer):
    model, data = built(f"model=svm data.batch_size=64 {HOMES}")
    with pytest.raises(SettingError, match="batch_size=null"):
        trainer().fit(model, datamodule=data)
