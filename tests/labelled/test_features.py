import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from datamodules.features import statistics
from datamodules.features.named import Features
from datamodules.features.statistics import quantiles
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.labelled.context import context_features, fit_population
from datamodules.labelled.features import hand_features


def test_statistics_pass_over_gaps_as_pandas_does():
    rng = np.random.default_rng(0)
    first, second = np.where(rng.random((2, 8, 40)) < 0.3, np.nan, rng.normal(size=(2, 8, 40)))
    table = pd.DataFrame(first.T)
    assert statistics.spread(first) == pytest.approx(table.std(ddof=0))
    assert statistics.correlation(first, second) == pytest.approx(table.corrwith(pd.DataFrame(second.T)), abs=1e-6)
    assert pytest.approx(table.quantile([0, 0.3, 1], interpolation="nearest").values) == quantiles(first, (0, 0.3, 1)).T
    assert statistics.run_lengths(np.array([[1, 1, 0, 1, 1, 1, 0], [0] * 7], bool)).max(1).tolist() == [3, 0]


@pytest.mark.filterwarnings("error")
@given(
    arrays(
        np.float32, st.tuples(st.just(4), st.integers(2, 60)), elements=st.sampled_from([np.nan, -1, 0, 0.25, 7, 1e6])
    )
)
def test_any_series_has_features_that_are_its_own(kwh):
    population = fit_population(kwh)
    together, alone = (
        Features.of(hand_features(rows, 7) | context_features(rows, population)).values for rows in (kwh, kwh[:1])
    )
    assert not np.isinf(together).any()
    np.testing.assert_allclose(alone, together[:1], rtol=1e-5, atol=1e-5)


def test_attributes_leave_out_the_label_the_row_and_names():
    table = pd.DataFrame({"label": [0.0, 1] * 6, "file_row": np.arange(12.0), "name": list("abcdefghijkl")})
    encoders = fit_attributes(table.assign(tariff=["Day"] * 7 + ["2"] * 5, kva=np.arange(12.0)))
    assert list(encoders) == ["tariff", "kva"]
    scored = attribute_features(pd.DataFrame({"tariff": [" day", "new"], "kva": [4, None]}), encoders)
    np.testing.assert_allclose(scored.values, [[7 / 12, 1, 0, 4], [0, 0, 0, np.nan]], rtol=1e-6)
    codes_alone = attribute_features(pd.DataFrame({"tariff": [2.0], "kva": [1]}), encoders)
    np.testing.assert_allclose(codes_alone.values, [[5 / 12, 0, 1, 1]], rtol=1e-6)
