import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import create_trial

from sweeps.dimensions import value_at
from sweeps.screening import ascent, design_value

SPANS = {
    "up": FloatDistribution(1e-4, 1, log=True),
    "down": IntDistribution(0, 100, step=5),
    "idle": FloatDistribution(0, 1),
    "fine": FloatDistribution(0.1, 0.7, step=0.2),
    "leaves": IntDistribution(2, 64, log=True),
    "kind": CategoricalDistribution(["a", "b", None]),
}


@settings(derandomize=True)
@given(st.sampled_from(list(SPANS.values())), st.floats(0, 0.999))
def test_every_position_is_a_value_that_optuna_accepts(span, position):
    assert span._contains(span.to_internal_repr(value_at(span, position)))


@pytest.mark.parametrize("seed", range(5))
def test_ascent_follows_what_matters_and_leaves_the_rest_near_the_middle(seed):
    rows = [{name: design_value(name, span, row, 60, seed) for name, span in SPANS.items()} for row in range(60)]
    scores = [np.log10(row["up"]) - row["down"] / 25 + 2 * (row["kind"] is None) for row in rows]
    scores[np.argmin(scores)] = -np.inf
    trials = [create_trial(params=row, distributions=SPANS, value=0) for row in rows]
    best = ascent(trials, scores, np.random.default_rng(seed))
    assert best["up"] > 0.05 and best["down"] <= 30 and best["kind"] is None
    assert best["idle"] == pytest.approx(0.5, abs=0.08)
