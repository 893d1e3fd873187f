"""Training on a stand-in for a GPU, and on a real one if there is one."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from lightning.fabric.accelerators import MPSAccelerator
from lightning.pytorch import Trainer

from lightning_modules.network import NetworkDetector
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain
from tests.core.stand_in_gpu import GPU, StandInGpu

HOMES = "data.simulator={customers:150,days:70} data.draws=1"
WEEKLY = f"{HOMES} trainer.max_epochs=3"
NETWORKS = [
    f"model=lstm_wnn model.bfloat16=false {WEEKLY}",
    f"model=hierarchical_nn model.dropout=0 data.features=long_term {WEEKLY}",
    f"model=wide_deep model.dropout=0 data=cer_weekly {WEEKLY}",
    "model=lenet_dnn model.bfloat16=false data.simulator.customers=900 model.first_stage_epochs=2 trainer.max_epochs=4",
]


@pytest.fixture(params=["stand-in", "cuda"])
def gpu(request, monkeypatch):
    """The device, and a context to use it in."""
    if request.param == "stand-in":
        monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
        return GPU, StandInGpu()
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch.device("cuda", 0), nullcontext()


def test_the_stand_in_refuses_what_a_gpu_refuses():
    with StandInGpu():
        there = torch.ones(3, device=GPU)
        assert (there * torch.tensor(2.0))[torch.tensor([0])].device == GPU
        assert there.cpu().double().numpy().sum() == 3
        for mistake in (lambda: there + torch.ones(3), there.numpy, lambda: np.sum(there), there.double):
            with pytest.raises((RuntimeError, TypeError)):
                mistake()


def test_a_gpu_holds_the_readings_and_injects_the_same_theft(gpu):
    config = plain(compose(HOMES.split()))
    expected, data = build_data(config).training_samples(0).inputs["week"], build_data(config)
    data.device, context = gpu
    with context:
        found = data.training_samples(0).inputs["week"]
        assert found.device == data.device
        assert torch.allclose(found.cpu(), expected, atol=0.0011)  # a tie may round the other way


@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: network.split()[0])
def test_a_network_trains_on_a_gpu_as_on_the_cpu(network, gpu, train, monkeypatch):
    _, expected = train(network, "trainer.accelerator=cpu")
    (device, context), used = gpu, set()
    monkeypatch.setattr(NetworkDetector, "on_before_backward", lambda _, loss: used.add(loss.device))
    with context:
        _, found = train(network)
    assert used == {device}
    for metric in ("val/auroc", "test/auroc"):
        assert found[metric] == pytest.approx(expected[metric], abs=0.005)


@pytest.mark.parametrize("model", ["svm", "blend"])
def test_a_model_fitted_in_one_step_stays_on_the_cpu(model, gpu, train):
    _, expected = train(f"model={model} {HOMES}")
    with gpu[1]:
        _, found = train(f"model={model} {HOMES} trainer.accelerator=gpu")
    assert found == expected


def test_an_estimator_stays_on_the_cpu_under_a_users_trainer(gpu):
    config = plain(compose(f"model=blend model.trees=5 {HOMES}".split()))
    data = build_data(config)
    model = build_model(config, data)
    with gpu[1]:
        trainer = Trainer(accelerator="gpu", devices=1, max_epochs=1, logger=False, enable_checkpointing=False)
        trainer.fit(model, datamodule=data)
    assert trainer.strategy.root_device == gpu[0]
    assert trainer.callback_metrics["val/auroc"] > 0.6
