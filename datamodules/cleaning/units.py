"""A change of unit that no header announces."""

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.features.history import Usage

THOUSANDFOLD = (200, 5000)
AT_ONCE = ((0.5, 2), (0.02, 8))  # the share of the customers, and how many at least, that cannot be chance


def refuse_change_of_unit(usage: Usage) -> None:
    used = pd.DataFrame(np.where(usage.kwh > 0, usage.kwh, np.nan))
    change = (used / used.ffill().shift()).to_numpy()
    compared = (~np.isnan(change)).sum(1)
    for factor, moves in ((change, "rises"), (1 / change, "falls")):
        count = ((factor > THOUSANDFOLD[0]) & (factor < THOUSANDFOLD[1])).sum(1)
        for share, fewest in AT_ONCE:
            for time in np.flatnonzero(count >= np.maximum(share * compared, fewest)):
                raise InputError(
                    f"The use of {count[time]:,} customers {moves} about a thousandfold at {usage.times[time]}, as "
                    "when Wh and kWh are mixed. Convert those readings, or put each file's unit in its header: kwh, wh."
                )
