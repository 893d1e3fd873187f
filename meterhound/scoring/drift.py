"""How the data that is scored differs from the data that the model learned from."""

import pandas as pd

from datamodules.errors import InputError
from datamodules.profile import Profile

WRONG_UNIT = 100  # times the training data's use
NOTABLE_LEVEL, NOTABLE_SHARE = 2, 0.15
FEWEST_CUSTOMERS = 20  # whose scores say something of the model, and not of themselves
LIKELY_THIEVES = 0.1  # of all customers: more than that are not believable, unless the prevalence says so
SHARES = {
    "zeros": "are zero",
    "gaps": "are missing",
    "repeats": "equal the one before, as coarser or rounded readings do",
}


def input_drift(trained: Profile | None, given: Profile) -> list[str]:
    """Sentences for the list's pages. Raises where the list cannot be right."""
    missing = [name for name in given.missing if not trained or name not in trained.missing]
    notes = [f"This data lacks {', '.join(missing)}. The model does better with that."] * bool(missing)
    if not trained:
        return [*notes, "The model was saved without a description of its training data, so none was compared."]
    if given.daily_kwh > 0 and trained.daily_kwh > 0:
        factor = given.daily_kwh / trained.daily_kwh
        level = f"Typical use here is {given.daily_kwh:,.2f} kWh a day, against {trained.daily_kwh:,.2f} in training"
        # A few customers who use next to nothing may be the very thieves.
        if factor > WRONG_UNIT or (factor < 1 / WRONG_UNIT and given.customers >= FEWEST_CUSTOMERS):
            raise InputError(
                f"{level}, so one of the two is in another unit. Name this data's, as in --read "
                f"unit={'Wh' if factor > 1 else 'MWh'}, or train on customers like these."
            )
        if not 1 / NOTABLE_LEVEL < factor < NOTABLE_LEVEL:
            notes.append(f"{level}.")
    for name, words in SHARES.items():
        if abs((now := getattr(given, name)) - (then := getattr(trained, name))) > NOTABLE_SHARE:
            notes.append(f"{now:.0%} of a typical customer's readings {words}, against {then:.0%} in training.")
    return notes


def score_drift(periods: pd.DataFrame, prevalence: float, simulated_to_real: bool) -> list[str]:
    """`periods` has the customers who were `scored` in each, and those of them who are `likely` to steal."""
    shares = (periods["likely"] / periods["scored"])[periods["scored"] >= FEWEST_CUSTOMERS]
    if not shares.max() > max(LIKELY_THIEVES, 2 * prevalence):
        return []
    worst = periods.loc[shares.idxmax()]
    finding = f"{worst['likely']:,} of {worst['scored']:,} customers are over 50% likely to steal in {worst.name}"
    if simulated_to_real:
        raise InputError(
            f"{finding}: the model was trained on simulated data, and does not know real customers. "
            "Train on your own readings, with data.path=DATA."
        )
    return [f"{finding}, far more than the prevalence allows. Look for a change in the meters or the export."]
