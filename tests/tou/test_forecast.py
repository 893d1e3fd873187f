import numpy as np
import pytest
import torch
from scipy.stats import multivariate_t

from lightning_modules.layers.forecaster import TAIL, Forecast, Forecaster
from lightning_modules.members.forecast import FACTORS, departures
from lightning_modules.members.one_cycle import train_one_cycle


def some_forecast(rows):
    torch.manual_seed(0)
    return Forecast(4 + torch.rand(rows, 5), 3 * torch.randn(rows, 5, 5).triu(1) + 8 * torch.eye(5))


def test_surprisal_is_students_t_less_a_constant():
    forecast = some_forecast(6)
    now = forecast.expected + torch.randn(6, 5)
    densities = [
        multivariate_t(mean, np.linalg.inv(matrix.T @ matrix), df=TAIL).logpdf(value)
        for mean, matrix, value in zip(*(each.double().numpy() for each in (*forecast, now)), strict=True)
    ]
    assert np.ptp(forecast.surprisal(now).numpy() + densities) < 1e-3


@pytest.mark.parametrize("index", range(len(FACTORS)))
def test_a_pure_pattern_is_recovered_with_nothing_left(index):
    forecast = some_forecast(1)
    now = forecast.expected - 0.7 * torch.tensor([*FACTORS[index], 0])
    size, _, left = departures(now, forecast)[0, -3 * (len(FACTORS) + 1) :].view(-1, 3).T
    assert (size[index], left[index]) == pytest.approx((-0.7, 0), abs=1e-4)
    assert (left < 0.1).sum() == 1


def test_the_forecaster_learns_to_pass_over_a_holiday_and_copes_with_one_month():
    torch.manual_seed(0)
    level = 4 + torch.rand(2000, 1, 5)
    logs = level + 0.03 * torch.randn(2000, 7, 5)
    away = torch.rand(2000) < 0.3
    logs[away, 1] -= 1
    now, past = logs[:, 0], torch.cat([logs[:, 1:], torch.zeros(2000, 6, 5)], dim=2)
    forecaster = Forecaster(6)
    batches = torch.randint(1500, (300, 64)).unbind()
    train_one_cycle(forecaster, batches, lambda rows: forecaster(past[rows]).surprisal(now[rows]).mean(), 0, 0.01)
    assert (forecaster(past).expected - now)[1500:][away[1500:]].abs().mean() < 0.1  # last month's would miss by 1

    past[:, 1:] = torch.nan
    assert departures(now, forecaster(past)).isfinite().all()
