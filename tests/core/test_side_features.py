"""`data.features=paper+context`: the paper's inputs as they are, and the context beside them."""

import pytest
import torch

import meterhound
from tests.core.test_evaluation_rules import data_for

SMALL = {
    "lstm_wnn": "model=lstm_wnn model.widths=[48] data.simulator={customers:40,days:56}",
    "lenet_dnn": "model=lenet_dnn model.first_stage_epochs=1 data.simulator={customers:700,days:420}",
    "multi_column": "model=multi_column data.simulator={customers:200,months:18}",
}


@pytest.mark.parametrize("model", SMALL)
def test_the_inputs_are_the_papers_and_the_context(model):
    both, paper, context = (
        data_for(SMALL[model], f"data.features={view}").samples("val").inputs
        for view in ("paper+context", "paper", "context")
    )
    torch.testing.assert_close(dict(both), {**paper, **context}, equal_nan=True)


@pytest.mark.parametrize("model", SMALL)
def test_every_weight_is_trained_and_the_context_has_a_say(model):
    detector, data = meterhound.build(*SMALL[model].split(), "data.features=paper+context")
    batch = data.training_samples(0).batch()
    detector.prepare(lambda: batch)
    trained = {each for group in detector.parameter_groups() for each in group["params"]}
    assert trained == set(detector.parameters())
    assert not torch.equal(detector(batch), detector(batch | {"features": batch["features"].flip(0)}))
