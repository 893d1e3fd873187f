"""Working out a network's fixed first part ahead must change nothing but the time."""

import pytest
import torch

from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain

SMALL = {
    "lstm_wnn": ["data.simulator.customers=60", "data.simulator.days=196"],
    "lenet_dnn": ["data.simulator.customers=600", "data.simulator.days=365"],
}


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 1e-2)])
def test_cached_features_score_and_train_as_the_batch_itself(name, bfloat16, tolerance, monkeypatch):
    config = plain(compose([f"model={name}", f"model.bfloat16={bfloat16}", *SMALL[name]]))
    data = build_data(config)
    torch.manual_seed(0)
    model, batch = build_model(config, data), data.training_samples(0).batch()
    model.prepare(lambda: batch)
    monkeypatch.setattr(model, "is_complete", lambda epoch: True)
    assert len(batch["label"]) > 1024  # more than one piece

    cached = model.precomputed(batch, training=False)
    assert cached.keys().isdisjoint(data.input_spec().shapes)
    assert torch.allclose(model(cached), model(batch), atol=tolerance)

    last = lambda whole: {key: values[-100:] for key, values in whole.items()}  # noqa: E731
    ahead = model.loss(last(model.precomputed(batch, training=True)))
    assert torch.isclose(ahead, model.loss(last(batch)), atol=tolerance)
