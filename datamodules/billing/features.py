"""Summaries of a history of bills. Times count back from the latest bill, so none gives away the date."""

import numpy as np

from datamodules.billing.histories import Histories
from datamodules.features.named import Columns, prefixed
from datamodules.features.statistics import centred, correlation, mean, quantiles, ratio, spread, steps
from datamodules.labelled.traces import lasting_rises

LOAD_FLOOR = 0.2  # kWh a day, added before a logarithm
YEAR = 365.25
YEARS = 8


def log_use(histories: Histories) -> np.ndarray:
    return np.log(histories["daily_kwh"] + np.float32(LOAD_FLOOR))


def _highest(values: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(values, axis=1)


def _lowest(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values, axis=1)


def _first(values: np.ndarray) -> np.ndarray:
    return values[np.arange(len(values)), (values == values).argmax(1)]


def _where(holds: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(holds, values, np.float32(np.nan))


def daily_kwh(histories: Histories, among: np.ndarray | bool = True) -> np.ndarray:
    """Over some bills' days together."""
    days = np.where(among & histories.measured, histories["days"], 0)
    return ratio((histories.daily_kwh_or_zero * days).sum(1), days.sum(1))


def _daily_mean(histories: Histories, among: np.ndarray | bool = True) -> np.ndarray:
    return np.log(daily_kwh(histories, among) + LOAD_FLOOR)


def plain_features(histories: Histories) -> Columns:
    """Aggregates that need no knowledge of theft."""
    kwh = histories["kwh"]
    return {
        "bills": histories.given.sum(1),
        "kwh_mean": mean(kwh),
        "kwh_spread": spread(kwh),
        "kwh_quantile": quantiles(kwh, (0, 0.5, 1)),
        "zeros": histories.share(kwh == 0),
        "span": _highest(histories.age),
    }


def _use(histories: Histories) -> Columns:
    use, age = log_use(histories), histories.age
    used = _where(histories["daily_kwh"] > 0, use)
    level, relative, step = _daily_mean(histories), centred(used), steps(used)
    year = np.floor((histories.last_days[:, None] - histories["middle"]) / YEAR)
    yearly = np.column_stack([_daily_mean(histories, year == back) for back in range(YEARS)])
    phase, changes = histories["middle"] * np.float32(2 * np.pi / YEAR), lasting_rises(use)[1]
    season = {"winter": np.cos(phase), "spring": np.sin(phase)}
    swings = {name: 2 * mean(relative * centred(wave + 0 * relative)) for name, wave in season.items()}
    irregular = relative - sum(swings[name][:, None] * wave for name, wave in season.items())
    return {
        "level": level,
        "level_when_used": mean(used),
        "quantile": quantiles(use, (0, 0.1, 0.5, 0.9, 1)),
        "relative_quantile": quantiles(used, (0, 0.1, 0.25, 0.75, 0.9, 1)) - quantiles(used, (0.5,)),
        "spread": spread(use),
        "spread_when_used": spread(used),
        "irregularity": spread(irregular),
        "step_size": quantiles(np.abs(step), (0.25, 0.5, 0.9)),
        "step_down": _lowest(step),
        "step_up": _highest(step),
        "recent_step_size": mean(_where(age < 2 * YEAR, np.abs(step))),
        "memory": np.column_stack([correlation(used[:, lag:], used[:, :-lag]) for lag in (1, 3)]),
        "third_step_size": quantiles(np.abs(use[:, 3:] - use[:, :-3]), (0.5,)),
        "third_step_down": _lowest(use[:, 3:] - use[:, :-3]),
        "deepest_fall": _highest(np.fmax.accumulate(use, axis=1) - use),
        "falls": histories.share(step < -0.5),
        "rises": histories.share(step > 0.5),
        "trend": -correlation(used, age),
        "latest": use[:, -3:] - level[:, None],
        "latest_year": yearly[:, 0],
        "year": yearly - level[:, None],
        "year_spread": spread(yearly),
        "year_step_down": _lowest(-steps(yearly)),
        "year_step_up": _highest(-steps(yearly)),
        "best_year": _highest(yearly),
        "below_best_year": mean(yearly[:, :2]) - _highest(yearly),
        "lasting_fall": _lowest(changes),
        "lasting_rise": _highest(changes),
        "since_fall": histories.since(changes == _lowest(changes)[:, None]),
        **prefixed("swing", swings),
        "very_low": histories.share(use < level[:, None] - 1),
        "since_zero": histories.since(histories["kwh"] == 0),
        "repeats": histories.share(steps(_where(histories["kwh"] > 0, histories["kwh"])) == 0),
    }


def new_meters(histories: Histories) -> np.ndarray:
    """[rows, bills]: a meter's first bill, after the day of the customer's first."""
    return (histories["first_of_meter"] > 0) & (histories.age < _highest(histories.age)[:, None])


def _reading(histories: Histories) -> Columns:
    """How the meter was read, and whether its indexes agree with the bills."""
    wait, months, index = histories["wait"], histories["months"], histories["index"]
    jump, usual = histories["index_break"], quantiles(wait, (0.5,))
    covered, changed = histories["unbilled_days"] <= 0, new_meters(histories)
    return {
        "wait": quantiles(wait, (0, 0.5, 1)),
        "wait_spread": spread(wait),
        "long_waits": histories.share(wait > 1.5 * usual),
        "short_waits": histories.share(wait < 0.6 * usual),
        "months": np.column_stack([_lowest(months), mean(months), _highest(months)]),
        "months_off": mean(np.abs(months * (YEAR / 12) - wait)),
        "short_bills": histories.share(months < quantiles(months, (0.5,))),
        "unbilled_days": mean(histories["unbilled_days"]),
        "estimates": histories.share(histories["estimated"] > 0),
        "recent_estimates": mean(histories["estimated"][:, -4:]),
        "first_index": _first(index),
        "last_index": index[:, -1],
        "lowest_index": _lowest(index),
        "highest_index": _highest(index),
        "index_in_years": ratio(_first(index), np.exp(_daily_mean(histories)) * YEAR),
        "round_indexes": histories.share(index % 10 == 0, histories["kwh"] > 0),
        "index_jumps": histories.share(jump > 0),
        "index_jumps_when_billed": histories.share((jump > 0) & covered),
        "index_falls": histories.share(jump < 0),
        "largest_index_jump": _highest(jump),
        "largest_index_fall": _lowest(jump),
        "since_index_break": histories.since(np.abs(jump) > 0),
        "backward_bills": histories.share(histories["index_step"] < 0),
        "off_index": histories.share(np.abs(histories["off_index"]) > 0.5),
        "multiplier": histories["multiplier"][:, -1],
        "new_meters": changed.sum(1),
        "since_new_meter": histories.since(changed),
    }


def hand_features(electricity: Histories, gas: Histories) -> Columns:
    """Gas shows whether a home is lived in while its electricity falls."""
    gas_level, recent = _daily_mean(gas), [_daily_mean(each, each.age < 2 * YEAR) for each in (electricity, gas)]
    of_gas = {
        "bills": gas.given.sum(1),
        "level": gas_level,
        "against_electricity": gas_level - _daily_mean(electricity),
        "recent_against_electricity": recent[1] - recent[0],
        "recent_change": recent[1] - gas_level,
        "spread": spread(log_use(gas)),
        "zeros": gas.share(gas["kwh"] == 0),
        "span": _highest(gas.age),
        "first_index": _first(gas["index"]),
        "new_meters": new_meters(gas).sum(1),
        "index_breaks": gas.share(np.abs(gas["index_break"]) > 0),
    }
    return plain_features(electricity) | _use(electricity) | _reading(electricity) | prefixed("gas", of_gas)
