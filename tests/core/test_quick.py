import numpy as np
import pytest
import torch
from torch import nn

from lightning_modules.layers.quick import Dropout, asinh
from lightning_modules.members import one_cycle


def test_asinh_is_numpys():
    sizes = np.r_[0, np.logspace(-8, 8, 200)]
    values = np.r_[sizes, -sizes, np.nan, np.inf, -np.inf].astype(np.float32)
    np.testing.assert_allclose(asinh(torch.tensor(values)), np.arcsinh(values), rtol=1e-6, atol=2e-7)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(rate, dtype):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(40_001, 8, dtype=dtype)  # a column for each byte of a random number
    dropped = dropout(ones).double()
    assert (dropped == 0).double().mean(0).tolist() == pytest.approx([rate] * 8, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


def test_a_network_learns_in_bfloat16_inside_a_callers_autocast(monkeypatch):
    monkeypatch.setattr(one_cycle, "has_fast_bfloat16", lambda: True)
    torch.manual_seed(0)
    inputs, slopes, line = torch.randn(64, 3), torch.tensor([[1.0, -2, 0.5]]), nn.Linear(3, 1)

    def loss(rows):
        outputs = line(inputs[rows])
        assert outputs.dtype == torch.bfloat16
        return (outputs - (inputs[rows] * slopes).sum(1, keepdim=True)).square().mean()

    with torch.autocast("cpu", enabled=False):  # as an estimator's training step is
        one_cycle.train_one_cycle(line, [torch.arange(64)] * 200, loss, 0, 0.1, bfloat16=True)
    assert line.weight[0].tolist() == pytest.approx(slopes[0].tolist(), abs=0.05)
