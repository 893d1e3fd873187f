"""Generated tampering, and the honest changes that training sets beside it."""

from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.simulation.households import simulate_households
from datamodules.weekly.calendar import as_weeks
from datamodules.weekly.generator import amounts, timing
from datamodules.weekly.generator.episodes import Episodes
from datamodules.weekly.generator.families import Family, families
from datamodules.weekly.generator.forgeries import MOVED
from datamodules.weekly.generator.recording import record_families
from datamodules.weekly.honest_changes import HonestChanges, change_homes, coarsen_meters, shuffled_seasons

FAMILIES = get_args(Family)
HOMES = as_weeks(simulate_households(customers=40, days=42).series)
ONSET = 2


def recorded(family, homes=HOMES, seed=0, resolution=0.001, allowed=FAMILIES):
    """Every home steals from the third week on."""
    kinds = np.tile(np.where(np.arange(homes.shape[1]) < ONSET, "honest", family), (len(homes), 1))
    weeks, index = torch.tensor(homes).flatten(0, 1), np.nonzero(np.ones(kinds.shape))
    steps, rng = np.full(len(homes), resolution, np.float32), np.random.default_rng(seed)
    faint = record_families(weeks, index, kinds, torch.tensor(homes), steps, allowed, rng)
    return weeks.numpy().reshape(homes.shape), faint.reshape(kinds.shape)


def thieves(homes):
    customer, week = np.nonzero(np.ones(homes.shape[:2]))
    return Episodes(homes[customer, week], customer, week, 0 * week, homes, np.random.default_rng(0))


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=4)
@given(st.integers(0, 999), st.sampled_from([0.001, 0.1]), st.booleans())
def test_no_artefact_gives_a_family_away(family, seed, resolution, hourly):
    homes = HOMES[..., ::2].repeat(2, -1) if hourly else HOMES
    homes = (np.rint(homes / resolution) * resolution).astype(np.float32)
    homes[0], homes[1, 3] = 0, np.nan
    weeks, faint = recorded(family, homes, seed, resolution)
    np.testing.assert_array_equal(weeks[:, :ONSET], homes[:, :ONSET])
    np.testing.assert_array_equal(np.isnan(weeks), np.isnan(homes))
    assert np.nanmin(weeks) >= 0 and np.nanmax(weeks) < 1000
    assert np.nanmax(np.abs(weeks / resolution - np.rint(weeks / resolution))) < 0.01
    assert np.array_equal(weeks[..., ::2], weeks[..., 1::2], equal_nan=True) == hourly
    assert not faint[:, ONSET:].all()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_week_is_faint_if_little_of_its_energy_is_hidden_or_misplaced(family):
    homes = np.nan_to_num(HOMES, nan=0.1)
    weeks, faint = recorded(family, homes)
    share = np.abs(weeks - homes).sum((2, 3)) / homes.sum((2, 3))
    np.testing.assert_array_equal(faint[:, ONSET:], share[:, ONSET:] <= 0.15)
    assert not faint[:, :ONSET].any()


def test_a_thief_keeps_their_hours_and_no_two_have_the_same():
    weeks = recorded("hours", np.ones((200, 4, 7, 48), np.float32) + np.arange(48) % 2, allowed=["hours"])[0]
    assert (weeks[:, 2] == weeks[:, 3]).all((1, 2)).mean() > 0.6  # the others are late on some days
    assert len(np.unique(weeks[:, 2, 0], axis=0)) > 190


def test_arbitrary_thieves_differ_and_none_adds_energy():
    homes = np.nan_to_num(HOMES, nan=0.1)
    kept = recorded("arbitrary", homes)[0][:, ONSET:].sum((1, 2, 3)) / homes[:, ONSET:].sum((1, 2, 3))
    assert kept.max() < 1.001 and kept.min() < 0.5 and len(np.unique(kept.round(2))) > 20


@pytest.mark.parametrize("effect", MOVED)
def test_moving_readings_keeps_each_days_energy(effect):
    homes = np.nan_to_num(HOMES)
    assert effect(thieves(homes)).sum(2) == pytest.approx(homes.sum(3).reshape(-1, 7), rel=1e-4)


@pytest.mark.parametrize("pattern", timing.GRADUAL)
def test_a_gradual_thief_only_ever_takes_more(pattern):
    strength = pattern(thieves(np.ones((30, 52, 7, 48), np.float32))).reshape(30, -1)
    assert (np.diff(strength) >= 0).all() and strength[:, 0].max() <= 0.5 and strength[:, -1].min() == 1


@pytest.mark.parametrize("family", ["hours", "spells", "gradual", "mixed"])
def test_a_family_that_is_left_out_is_no_part_of_another(family, monkeypatch):
    used = []
    monkeypatch.setattr("datamodules.weekly.generator.families.CURVES", {lambda each: used.append(1) or each.use: 1})
    homes = np.ones((200, 1, 7, 48), np.float32)
    families([name for name in FAMILIES if name != "curve"])[family](thieves(homes))
    assert not used
    families(FAMILIES)[family](thieves(homes))
    assert used


def test_a_bypassed_appliance_leaves_the_standby_load_alone():
    homes = np.full((50, 1, 7, 48), 0.05, np.float32)
    homes[..., 36:40] = 2
    weeks = thieves(homes).one_of(amounts.APPLIANCES)
    assert weeks[..., :36] == pytest.approx(0.05) and weeks[..., 36:40].max() < 2


def changed(**shares):
    homes, eligible = HOMES.copy(), np.arange(len(HOMES)) > 0
    change_homes(homes, np.full(len(homes), 0.001), eligible, HonestChanges(**shares), np.random.default_rng(0))
    return homes


@pytest.mark.parametrize("change", ["sublet", "move", "occupant", "appliance", "holiday", "panels", "outage"])
def test_an_honest_change_keeps_the_gaps_and_the_resolution_and_spares_confirmed_thieves(change):
    homes = changed(**{change: 1})
    np.testing.assert_array_equal(np.isnan(homes), np.isnan(HOMES))
    np.testing.assert_array_equal(homes[0], HOMES[0])
    assert np.nanmax(np.abs(1000 * homes - np.rint(1000 * homes))) < 0.01 and np.nanmin(homes) >= 0
    assert (np.abs(homes - HOMES) > 0.002).any((1, 2, 3)).mean() > 0.8


def test_panels_lower_the_day_and_not_the_night():
    saved = np.nansum(HOMES - changed(panels=1), axis=(0, 1, 2))
    assert np.abs(saved[:3]).max() < 0.01 < saved[24]


def test_coarse_meters_count_about_the_same_energy():
    hourly, rounded = np.nan_to_num([HOMES, HOMES])
    weight = coarsen_meters(hourly, HonestChanges(hourly=1), np.random.default_rng(0))
    coarsen_meters(rounded, HonestChanges(rounded=1), np.random.default_rng(0))
    np.testing.assert_array_equal((hourly[..., ::2] == hourly[..., 1::2]).all((2, 3)), weight > 1)
    assert hourly.sum() == pytest.approx(np.nansum(HOMES), rel=1e-4)
    assert rounded.sum() == pytest.approx(np.nansum(HOMES), rel=0.03) and len(np.unique(rounded)) < len(
        np.unique(HOMES)
    )


def test_shuffled_seasons_keep_every_week_once():
    order = shuffled_seasons(np.arange(50) > 0, 20, 1, np.random.default_rng(0))
    assert (np.sort(order) == np.arange(20)).all() and (order[0] == np.arange(20)).all()
    breaks = (np.abs(np.diff(order)) != 1).sum(1)
    assert breaks.max() <= 4 and breaks.mean() > 1
