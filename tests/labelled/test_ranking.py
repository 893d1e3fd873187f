from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lightning_modules.metrics.ranking import mean_average_precision


def map_at(n, scores, theft):
    return mean_average_precision(n, torch.tensor(scores, dtype=torch.float64), torch.tensor(theft).bool())


def test_by_hand():
    scores, theft = [0.6, 0.9, 0.7, 0.8, 0.1], [1, 1, 1, 0, 1]
    assert map_at(4, scores, theft) == pytest.approx((1 / 1 + 2 / 3 + 3 / 4) / 3)
    assert map_at(1, [0.9, 0.1], [0, 1]) == 0


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6), st.integers(1, 7))
def test_ties_count_as_every_row_order_alike(rows, n):
    precisions = thieves = 0
    for order in permutations(rows):
        ranks = 1 + np.flatnonzero([theft for _, theft in sorted(order, key=lambda row: -row[0])[:n]])
        precisions += sum(np.arange(1, len(ranks) + 1) / ranks)
        thieves += len(ranks)
    assert map_at(n, *zip(*rows, strict=True)) == pytest.approx(precisions / max(thieves, 1))
