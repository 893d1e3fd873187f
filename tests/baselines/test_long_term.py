import numpy as np
import pytest
import torch

from datamodules.weekly.long_term import long_term


def view(weeks, week):
    return long_term(weeks, None, (torch.tensor([0]), torch.tensor([week])), {})


def test_a_halved_week_is_set_against_each_month_that_there_is():
    weeks = torch.full((1, 9, 7, 48), 1.998)
    weeks[0, :4], weeks[0, 8] = 3.998, 0.998
    months = view(weeks, 8)["monthly_change"][0].numpy()
    assert months == pytest.approx([*[np.nan] * 4, np.log(1 / 4), np.log(1 / 2)], nan_ok=True, abs=1e-5)


def test_a_first_week_has_its_own_features_and_no_change():
    first = view(torch.rand(1, 1, 7, 48), 0)
    assert first["features"].isfinite().all()
    assert first["monthly_change"].isnan().all()
    assert first["profile_change"].isnan().all()


def test_later_weeks_change_nothing():
    weeks = torch.rand(1, 30, 7, 48, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(view(weeks, 12), view(weeks[:, :13], 12), equal_nan=True, rtol=0, atol=0)
