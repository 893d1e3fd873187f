import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.simulation.injection import KINDS, EventMix, inject_events
from datamodules.simulation.registers import TARIFF, simulate_registers
from datamodules.tables import Series
from datamodules.tou.context import context_features, forecast_inputs, seasoned
from datamodules.tou.differences import differences
from datamodules.tou.history import complete, was_read

NAN = np.nan


def test_the_48_values_of_a_meter_worked_by_hand():
    registers = np.zeros((1, 13, 8))
    registers[0, 0] = [8, 25, 20, 50, 0, 1, 4, 0]
    registers[0, 11] = [12, 18, 33, 41, 0, 3, 5, 1]
    registers[0, 12] = [10, 20, 35, 40, 1, 2, 7, 0]
    expected = [
        [10, 20, 35, 40, 1, 2, 7, 0],
        [-2, 2, 2, -1, 1, -1, 2, -1],
        [2, -5, 15, -10, 1, 1, 3, 0],
        [-10, -15, -5, 30, -1, -5, 7, -1],
        [-4, 0, 3, 1, 2, -3, 3, -2],
        [7, -20, 25, -12, 0, -2, 3, -1],
    ]
    assert differences(registers, np.array([0]), np.array([12]), True).values.reshape(6, 8).tolist() == expected


def test_a_blank_is_a_gap_only_in_a_register_that_the_meter_has():
    registers = np.tile([NAN, 5, NAN, 7, NAN, NAN, NAN, NAN], (1, 4, 1))
    registers[0, 1], registers[0, 2, 1] = NAN, NAN
    assert was_read(registers).tolist() == [[True, False, False, True]]
    assert complete(registers)[0, 3].tolist() == [0, 5, 0, 7, 0, 0, 0, 0]


def inject(kind, month, seed):
    before = np.tile(np.array(month, float), (20, 5, 1))
    eligible = np.tile(np.arange(5) == 1, (20, 1))
    series = Series(None, np.datetime64("2013-01") + np.arange(5), before)
    after, kinds = inject_events(
        series, eligible, EventMix(rate=1, shares={kind: 1}), np.random.default_rng(seed), TARIFF
    )
    assert kinds.any()
    assert np.array_equal(after[~kinds.any(1)], before[~kinds.any(1)], equal_nan=True)
    return before, after


@given(st.sampled_from(KINDS), st.integers(0, 999))
def test_events_leave_the_past_and_absent_registers_alone(kind, seed):
    before, after = inject(kind, [0, 200, NAN, 100, NAN, NAN, NAN, NAN], seed)
    assert np.array_equal(np.isnan(after), np.isnan(before))
    assert np.array_equal(after[:, 0], before[:, 0], equal_nan=True)
    assert np.nanmin(after) >= 0
    assert not after[:, :, 0].any()


@pytest.mark.parametrize("kind", ["clock_error", "reversed_wiring", "tariff_fraud"])
def test_misbooking_conserves_energy_and_is_put_right(kind):
    before, after = inject(kind, [40, 100, 90, 60, 0, 10, 30, 0], 0)
    assert after.sum(2) == pytest.approx(before.sum(2))
    assert np.array_equal(after[:, 3:], before[:, 3:])


@pytest.mark.parametrize("meters", [1, 80])
def test_context_uses_nothing_from_later_months(meters):
    series = simulate_registers(meters, 20).series
    meter, month = np.nonzero(was_read(series.values)[:, :15])
    whole, cut = (
        seasoned(complete(series.values[:, :end]), series.times[:end], meter, month, np.zeros((2, 12, 10)))
        for end in (20, 15)
    )
    np.testing.assert_array_equal(context_features(whole).values, context_features(cut).values)
    np.testing.assert_equal(forecast_inputs(whole), forecast_inputs(cut))


def test_history_tells_the_season_from_the_length_of_the_month():
    """Everyone uses the same each day of January and February, and twice that in March."""
    months = np.datetime64("2013-01") + np.arange(3)
    registers = np.zeros((60, 3, 8))
    registers[:, :, :4] = 1e4 * np.array([31, 28, 2 * 31])[:, None]
    seen = forecast_inputs(seasoned(registers, months, np.array([0]), np.array([2]), np.zeros((2, 12, 10))))
    march = [np.log(62e4)] * 4 + [0]
    assert seen["now"][0] == pytest.approx(march, abs=1e-4)
    assert seen["past"][0, :2] == pytest.approx(np.array([march + [np.log(2)] * 4 + [0]] * 2), abs=1e-4)
    assert np.isnan(seen["past"][0, 2:]).all()
