"""What becomes of a model's scores before they are ranked."""

import numpy as np
import pandas as pd

from datamodules.records import Records
from datamodules.tables.model import Tables

EXPLAINED_ODDS = 0.1  # what is left of the odds of theft when a fall has an innocent cause


def lowered(scores: np.ndarray, explained: np.ndarray | bool) -> np.ndarray:
    return np.where(explained, scores * EXPLAINED_ODDS / (1 - scores * (1 - EXPLAINED_ODDS) + 1e-9), scores)


def not_listed(tables: Tables, exclusions: dict[str, np.ndarray], records: Records) -> pd.Series:
    """For each customer, why they are off the list, or NaN. `exclusions` holds the period's masks of [customers]."""
    cause = pd.Series(np.select(list(exclusions.values()), list(exclusions), ""), dtype="str")
    cause = cause.where(cause != "").fillna(records.held_back())
    # Evaluation alone keeps these, since their labels are its answers.
    known = tables.attributes().get("label", np.zeros(len(cause))) == 1
    return cause.mask(np.asarray(known) & cause.isna(), "already labelled a thief")
