"""A forecast of a meter's month, and how its registers depart from that, as further inputs."""

from math import ceil

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from datamodules.batch import LABEL_KEYS, InputSpec
from lightning_modules.detector import checked
from lightning_modules.ensemble import Step
from lightning_modules.estimator import Arrays
from lightning_modules.layers.forecaster import CHANNELS, IMPORTS, Forecast, Forecaster
from lightning_modules.members.one_cycle import train_one_cycle

BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 256, 0.01, 0.1
# How an event may fall on the sharp, peak, flat and valley periods: by a factor, and then in kWh.
FACTORS = ((1, 1, 1, 1), (0, 0, 0, 1), (1, 1, 0, 0), (1, 1, 1, 0), (0, 0.5, 1, 0), (0, 0, 0.3, 1))
DAYTIME_KWH = (0.1, 0.3, 0.3, 0)


def departures(now: Tensor, forecast: Forecast) -> Tensor:
    """[rows, features]: the errors, and how well each pattern of change would explain them."""
    error = now - forecast.expected
    white, imports, expected = forecast.whitened(error), error[:, :IMPORTS], forecast.expected[:, :IMPORTS]
    kwh = now.exp() - forecast.expected.exp()
    patterns = [*map(torch.tensor, FACTORS), torch.tensor(DAYTIME_KWH) / expected.softmax(1)]
    fits = []
    for pattern in patterns:
        along = (forecast.whitening[:, :, :IMPORTS] * pattern[..., None, :]).sum(2)
        size = (along * white).sum(1) / along.square().sum(1)
        left = (white - size[:, None] * along).square().sum(1)
        fits += [size, (size * along.norm(dim=1)).asinh(), left.log1p()]
    shapes = [imports - fits[0][:, None], imports - imports.roll(1, 1), imports[:, :2] - imports[:, 2:]]
    totals = [forecast.surprisal(now), white.square().sum(1).log1p(), (kwh[:, :IMPORTS].sum(1) / 20).asinh()]
    columns = [error, white.asinh(), forecast.sharpness, (kwh / 10).asinh(), (10 * torch.cat(shapes, dim=1)).asinh()]
    return torch.cat([now, *columns, torch.stack(totals + fits, dim=1)], dim=1)


class ForecastDepartures(Step):
    """Events are few, but every normal month teaches the forecast, and so what is too large a change to be chance."""

    needs = ("features", "now", "past")
    scoring_settings = ("forecasters",)

    @checked
    def __init__(self, spec: InputSpec, forecasters: PositiveInt, forecast_steps: PositiveInt = 2500) -> None:
        super().__init__()
        nothing = torch.zeros(1, CHANNELS)
        added = departures(nothing, Forecast(nothing, torch.eye(CHANNELS)[None])).shape[1]
        self.spec = InputSpec({"features": spec.shapes["features"], "forecast": (added,)}, spec.causes)
        self.forecast_steps = forecast_steps
        self.forecasters = nn.ModuleList(Forecaster(spec.shapes["past"][0]) for _ in range(forecasters))

    @torch.no_grad()
    def transform(self, samples: Arrays) -> Arrays:
        blocks = []
        for now, past in zip(*(torch.from_numpy(samples[name]).split(1024) for name in ("now", "past")), strict=True):
            forecasts = zip(*(forecaster(past) for forecaster in self.forecasters), strict=True)
            blocks.append(departures(now, Forecast(*(torch.stack(each).mean(0) for each in forecasts))))
        labels = {name: values for name, values in samples.items() if name in LABEL_KEYS}
        return labels | {"features": samples["features"], "forecast": torch.cat(blocks).numpy()}

    def shorten(self, share: float) -> None:
        self.forecast_steps = ceil(share * self.forecast_steps)

    def _train_forecaster(self, forecaster: nn.Module, now: Tensor, past: Tensor, weight: Tensor) -> None:
        batches = weight.multinomial(self.forecast_steps * BATCH_SIZE, True).split(BATCH_SIZE)
        loss = lambda rows: forecaster(past.index_select(0, rows)).surprisal(now[rows]).mean()  # noqa: E731
        train_one_cycle(forecaster, batches, loss, WEIGHT_DECAY, LEARNING_RATE)

    def fit_transform(self, samples: Arrays, seed: int) -> Arrays:
        normal = samples["weight"] * (samples["label"] == 0)
        for forecaster in self.forecasters:
            self._train_forecaster(forecaster, *map(torch.from_numpy, (samples["now"], samples["past"], normal)))
        return self.transform(samples)
