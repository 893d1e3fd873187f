import pytest
import torch

from datamodules.batch import CAUSES, VERDICTS, InputSpec
from lightning_modules.layers.column_nodes import BinarisingLayer
from lightning_modules.multi_column import MultiColumn


@pytest.fixture
def model():
    spec = InputSpec({"differences": (48,)}, CAUSES)
    return MultiColumn(spec, 0.4, 3, None, 5, 0.1, 0.9, reducer_epochs=0, learning_rate=0.01)


def test_a_column_has_81_and_15_nodes_in_double_precision(model):
    assert 48 + sum(layer.coefficients.shape[-1] for layer in model.network.reducer) == 81
    assert 1 + sum(layer.centre.shape[-1] for layer in model.network.binariser) == 15
    assert {weights.dtype for weights in model.parameters()} == {torch.float64}


def test_columns_are_independent(model):
    model.network({"differences": torch.randn(9, 48).double()})[:, 0].sum().backward()
    assert all(weights.grad[0].any() and not weights.grad[1:].any() for weights in model.network.parameters())


def test_a_binarising_node_is_the_papers_formula():
    layer, values = BinarisingLayer(1, 3, 7, first=False, last=False), torch.randn(1, 5, 3)
    b = 1 / layer.height
    a = b * (-layer.centre).exp()
    torch.testing.assert_close(layer(values), (1 / (a * values[..., None].exp() + b)).sum(2))


def test_the_six_verdicts(model):
    outputs = torch.tensor([[0, 0, 0.05], [0.95, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0.5, 0], [1, 0, 1]])
    assert [VERDICTS[index] for index in model.verdicts(outputs)] == list(VERDICTS)
