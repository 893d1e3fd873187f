"""The plain rule that a model is tested against, in place of the paper's manual audit."""

import numpy as np

from datamodules.samples import Split
from datamodules.tou.history import complete, lagged


def rule_verdicts(split: Split, threshold: float) -> np.ndarray:
    """Labels for the split's rows. An import register that stops is a fault. Otherwise, import that falls below
    1/threshold of last month's is theft, and import that rises past threshold times it is a load change.
    """
    imports = complete(split.tables.series.values)[:, :, :4]
    meter, month = split.rows["customer"].to_numpy(), split.rows["period"].to_numpy()
    now, before = imports[meter, month], lagged(imports, meter, month, 1)
    stopped = ((now == 0) & (before > 0)).any(axis=1)
    total, last_total = now.sum(axis=1), before.sum(axis=1)
    return np.select([stopped, total > threshold * last_total, threshold * total < last_total], [1, 2, 3], 0)
