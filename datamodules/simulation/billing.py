"""Simulated bills: readers' rounds, estimates, meter changes, gas, vacancies, thieves, and the traces of catches."""

from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, validate_call

from datamodules.simulation.households import customer_ids
from datamodules.tables.bills.monthly import monthly_series
from datamodules.tables.model import BILL_COLUMNS, DATE, Tables

FIRST_MONTH = np.datetime64("2012-01")
THIEVES, CAUGHT = 0.12, 0.8
ROUND_SIZE, REGIONS = 40, 8
ESTIMATED, MISSING, WITH_GAS = 0.06, 0.02, 0.35


class Accounts(NamedTuple):
    """Each [customers, 1]. Times are in months from the first."""

    round: np.ndarray
    business: np.ndarray
    opened: np.ndarray
    closed: np.ndarray
    theft: np.ndarray  # its start; inf for the honest
    catch: np.ndarray  # inf for the uncaught


def _accounts(customers: int, months: int, rng: np.random.Generator) -> Accounts:
    shape = (customers, 1)
    rounds = rng.integers(customers // ROUND_SIZE + 1, size=shape)
    risk = rng.lognormal(0, 0.4, REGIONS)[rounds % REGIONS] * rng.lognormal(0, 0.5, rounds.max() + 1)[rounds]
    business = rng.random(shape) < 0.1
    opened = np.where(rng.random(shape) < 0.15, rng.uniform(0, 0.6 * months, shape), -rng.uniform(0, 300, shape))
    closed = np.where(rng.random(shape) < 0.04, rng.uniform(0.7 * months, months, shape), np.inf)
    start = np.maximum(rng.uniform(-0.1 * months, 0.7 * months, shape), opened)
    theft = np.where(
        rng.random(shape) < THIEVES * risk * (1 + business) / np.mean(risk * (1 + business)), start, np.inf
    )
    catch = np.maximum(theft, 0.2 * months) + months * rng.uniform(0.12, 0.4, shape)
    caught = (rng.random(shape) < CAUGHT) & (catch < np.minimum(closed, months))
    return Accounts(rounds, business, opened, closed, theft, np.where(caught, catch, np.inf))


def _true_use(accounts: Accounts, months: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """[customers, months] of electricity and of gas. Moves and vacancies change both."""
    time, each = np.arange(months), (len(accounts.round), 1)
    shape, winter = (each[0], months), np.cos(2 * np.pi * time / 12)
    moved = np.where(time > rng.uniform(0, 4 * months, each), rng.lognormal(0, 0.4, each), 1)
    away = time - rng.uniform(0, 6 * months, each)
    lived_in = moved * np.where((away > 0) & (away < rng.uniform(3, 24, each)), 0.05, 1)
    habits = np.exp(rng.normal(0, 0.03, shape).cumsum(1) + rng.normal(0, 0.15, shape))
    electricity = rng.lognormal(5.2 + accounts.business, 0.6) * (1 + rng.uniform(-0.2, 0.4, each) * winter) * habits
    gas = rng.lognormal(3.5, 0.5, each) * (1 + 0.7 * winter) * rng.lognormal(0, 0.15, shape)
    return electricity * lived_in, gas * lived_in


def _recorded_share(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """While a customer steals: a steady share, a bypass in some spells, or a stopped meter."""
    kind, kept = rng.choice(3, (shape[0], 1), p=(0.55, 0.35, 0.1)), rng.uniform(0.25, 0.8, (shape[0], 1))
    spells = (rng.random((shape[0], shape[1] // 3 + 1)) < kept).repeat(3, axis=1)[:, : shape[1]]
    return np.select([kind == 0, kind == 1], [kept, np.where(spells, 1, 0.15)], 0.02)


def _reading_times(accounts: Accounts, months: int, rng: np.random.Generator) -> np.ndarray:
    """[customers, readings]. A round is read on one day, every two to four months."""
    count = accounts.round.max() + 1
    wait = rng.choice([2, 3, 4], (count, 1), p=(0.2, 0.3, 0.5))
    times = wait * (np.arange(months // 2 + 1) + rng.random((count, 1))) + rng.uniform(0, 0.3, (count, months // 2 + 1))
    return times[accounts.round[:, 0]]


def _total_at(monthly: np.ndarray, times: np.ndarray) -> np.ndarray:
    month = times.astype(int).clip(max=monthly.shape[1] - 1)
    return np.take_along_axis(monthly.cumsum(1), month, 1) - np.take_along_axis(monthly, month, 1) * (month + 1 - times)


def _dates(times: np.ndarray) -> np.ndarray:
    """Of times in months."""
    month = FIRST_MONTH + np.floor(times).astype(int)
    first, next_first = month.astype("datetime64[D]"), (month + 1).astype("datetime64[D]")
    return (first + ((next_first - first).astype(int) * (times % 1)).astype(int)).astype(DATE)


def _meter_columns(
    totals: np.ndarray, estimated: np.ndarray, new_meter: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """[customers, bills], from the energy recorded up to each reading. An estimate is put right by the next bill."""
    used = np.diff(totals, prepend=0, axis=1)
    index = (totals + estimated * used * rng.uniform(-0.4, 0.4, totals.shape)).round()
    kwh, meter = np.diff(index), new_meter.cumsum(1)
    zero = np.maximum.accumulate(np.where(new_meter, index[:, :-1], -rng.integers(50_000, size=(len(kwh), 1))), axis=1)
    return {"kwh": kwh, "reading_start": index[:, :-1] - zero, "reading_end": index[:, 1:] - zero, "meter_id": meter}


@validate_call
def simulate_billing(
    customers: PositiveInt = 4000,
    months: Annotated[int, Field(ge=12, le=240)] = 72,
    seed: NonNegativeInt = 0,
    dated: bool = True,
    traces: bool = True,
) -> Tables:
    """`dated` gives a cases table, and otherwise a label column. Without `traces`, a catch changes nothing."""
    rng = np.random.default_rng(seed)
    accounts, ids, time = _accounts(customers, months, rng), customer_ids(customers), np.arange(months)
    (electricity, gas), times = _true_use(accounts, months, rng), _reading_times(accounts, months, rng)
    mended = accounts.catch if traces else np.full_like(accounts.catch, np.inf)
    stealing = (time >= accounts.theft) & (time < mended)
    recorded = electricity * np.where(stealing, _recorded_share(electricity.shape, rng), 1)

    starts, ends = times[:, :-1], times[:, 1:]
    billed = (starts >= accounts.opened) & (ends < np.minimum(accounts.closed, months))
    billed &= rng.random(ends.shape) > MISSING
    holds_catch = (starts < mended) & (mended <= ends)
    back_bill = np.pad(holds_catch.cumsum(1), ((0, 0), (1, 0))) * 0.5 * (electricity - recorded).sum(1, keepdims=True)
    locked_out = np.where((times >= accounts.theft) & (times < mended), 2 * ESTIMATED, ESTIMATED)
    estimated = rng.random(times.shape) < locked_out
    worn_out = (rng.random(ends.shape) < (ends - starts) / 400) & ~estimated[:, :-1]
    new_meter = worn_out | np.pad(holds_catch[:, :-1], ((0, 0), (1, 0)))
    remark = np.where(holds_catch, 3, np.where(estimated[:, 1:], 1, 2 * (rng.random(ends.shape) < 0.05)))
    has_gas = rng.random((customers, 1)) < WITH_GAS

    shared = {
        "customer_id": np.arange(customers)[:, None],
        "date": _dates(ends),
        "start_date": _dates(starts),
        "months": (ends - starts).round(),
        "multiplier": 1,
        "estimated": estimated[:, 1:],
        "remark": remark,
    }
    kinds = [
        (billed, _meter_columns(_total_at(recorded, times) + back_bill, estimated, new_meter, rng)),
        (billed & has_gas, _meter_columns(_total_at(gas, times), estimated, np.zeros_like(new_meter), rng)),
    ]
    parts = [
        pd.DataFrame({name: np.broadcast_to(values, rows.shape)[rows] for name, values in (shared | own).items()})
        for rows, own in kinds
    ]
    bills = pd.concat(part.assign(commodity=number) for number, part in enumerate(parts))
    bills = bills.sort_values(["customer_id", "date", "commodity"], ignore_index=True)
    texts = {
        "customer_id": ids,
        "commodity": ["electricity", "gas"],
        "remark": ["read", "no access", "read by customer", "seal replaced"],
    }
    bills = bills.assign(**{name: pd.Categorical.from_codes(bills[name], each) for name, each in texts.items()})
    bills = bills.astype(dict(BILL_COLUMNS))[[*BILL_COLUMNS, "remark"]]

    described = pd.DataFrame(
        {
            "customer_id": ids,
            "usage_class": np.where(accounts.business[:, 0], "commercial", "residential"),
            "opened": _dates(accounts.opened[:, 0]).astype("datetime64[D]").astype(str),
            "region": np.char.add("R", (accounts.round[:, 0] % REGIONS + 1).astype(str)),
        }
    )
    caught = np.isfinite(accounts.catch[:, 0])
    side = {"bills": bills, "customers": described if dated else described.assign(label=caught.astype(float))}
    if dated:
        cases = {"customer_id": ids[caught], "date": _dates(accounts.catch[caught, 0])}
        side["cases"] = pd.DataFrame(cases).assign(start_date=np.datetime64("NaT", "s"))
    return Tables(monthly_series(bills, FIRST_MONTH + time), side, simulated=True)
