"""A discrete wavelet transform of each day's log load."""

import warnings

import numpy as np
import pywt
import torch
from torch import Tensor, nn

LOAD_FLOOR = 0.002  # kWh added before the logarithm, so that a zero is low and not infinite
LEVELS = 4  # 48 readings halve evenly four times


def log_load(readings: Tensor) -> Tensor:
    return (readings.clamp(min=0) + LOAD_FLOOR).log()


class WaveletFrontEnd(nn.Module):
    """[..., 48] readings → [..., 56]: the coefficients, each band's log energy, and the minimum, median and maximum."""

    transform: Tensor
    band_means: Tensor

    def __init__(self, family: str, slots: int) -> None:
        super().__init__()
        if family not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"model.front_end: {family!r} is not a discrete wavelet, such as haar, db2, sym4 or coif1")
        # The transform is linear, so its effect on the identity is a matrix that runs on any device.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # long filters wrap around the day
            bands = pywt.wavedec(np.eye(slots), family, mode="periodization", level=LEVELS)
        band_means = torch.block_diag(*(torch.full((band.shape[1], 1), 1 / band.shape[1]) for band in bands))
        self.register_buffer("transform", torch.tensor(np.hstack(bands), dtype=torch.float32))
        self.register_buffer("band_means", band_means)
        self.features = slots + len(bands) + 3

    def forward(self, readings: Tensor) -> Tensor:
        load = log_load(readings)
        coefficients = load @ self.transform
        energy = (coefficients.square() @ self.band_means + 1e-4).log()
        # NumPy's vectorised sort is thirty times as fast as torch's on a CPU.
        ordered = torch.from_numpy(np.sort(load.numpy())) if load.is_cpu else load.sort().values
        middle = load.shape[-1] // 2
        median = ordered[..., middle - 1 : middle + 1].mean(-1, keepdim=True)
        return torch.cat([coefficients, energy, ordered[..., :1], median, ordered[..., -1:]], dim=-1)
