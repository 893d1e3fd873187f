import numpy as np
import pytest
import pywt
import torch

from datamodules.batch import InputSpec
from lightning_modules.layers.wavelet_front_end import WaveletFrontEnd
from lightning_modules.layers.wavelet_nodes import WAVELETS, WaveletLayer
from lightning_modules.lstm_wnn import LstmWnn


@pytest.mark.parametrize("name", [name for name in WAVELETS if name != "morlet"])
def test_mother_wavelets_are_pywavelets_own(name):
    expected, t = pywt.ContinuousWavelet(name).wavefun(8)
    assert WAVELETS[name](torch.tensor(t)).numpy() == pytest.approx(expected, abs=1e-6)


def test_a_node_by_hand():
    layer = WaveletLayer(2, 1, "morlet")
    state = {"weights.weight": [[1.0, 2.0]], "shift": [3.0], "log_dilation": [np.log(4.0)]}
    layer.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    assert layer(torch.tensor([[1.0, 2.0]])).item() == pytest.approx(np.cos(1.75 * 0.5) * np.exp(-0.125), abs=1e-6)


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("family", ["haar", "db4", "sym5", "coif1", "bior2.2"])
def test_the_front_end_is_pywavelets_transform(family):
    day = np.random.default_rng(0).lognormal(-2, 1, 48)
    load = np.log(day + 0.002)
    bands = pywt.wavedec(load, family, mode="periodization", level=4)
    energies = [np.log(np.mean(band**2) + 1e-4) for band in bands]
    expected = np.r_[*bands, energies, load.min(), np.median(load), load.max()]
    assert WaveletFrontEnd(family, 48)(torch.tensor(day).float()).numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("widths", "step", "front_end", "inputs"),
    [
        ([240, 144, 48], 48, None, [(7, 48), (5, 48), (3, 48)]),
        ([288, 192, 96, 48], 48, "db2", [(7, 56), (6, 48), (4, 48), (2, 48)]),
        ([10, 5], 1, None, [(336, 1), (10, 1)]),
        ([50, 7], 48, None, [(7, 48), (2, 48)]),
    ],
)
def test_each_lstm_reads_the_last_ones_state_in_steps(widths, step, front_end, inputs):
    spec = InputSpec({"week": (7, 48)}, ("theft",))
    model = LstmWnn(spec, widths, step, [8, 4], "mexh", front_end, bfloat16=False, learning_rate=0.1)
    seen = []
    for lstm in model.network.cascade:
        lstm.register_forward_pre_hook(lambda _, given: seen.append(tuple(given[0].shape[1:])))
    assert model({"week": torch.rand(3, 7, 48)}).shape == (3, 1)
    assert seen == inputs
