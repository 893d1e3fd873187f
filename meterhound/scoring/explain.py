"""What a list says of each suspect: since when, how much, and why."""

import numpy as np
import pandas as pd

from datamodules.features.history import Fall
from datamodules.reasons import Sign, reasons


def estimates(found: dict[str, np.ndarray], scored: np.ndarray) -> dict[str, np.ndarray]:
    lost = {name: found[name] for name in ("kwh_lost", "kwh_lost_in_period")}
    rounded = {name: np.where(scored, kwh, np.nan).astype(float).round(1) for name, kwh in lost.items()}
    return {"start_date": np.where(scored, found["start_date"], np.datetime64("NaT")), **rounded}


def in_words(fall: Fall, signs: list[Sign], explained: pd.Series, listed: np.ndarray) -> pd.Series:
    why = pd.Series(reasons(fall, signs, listed), dtype="str")
    return (explained.reindex(why.index).fillna("") + why).str.strip().where(listed)
