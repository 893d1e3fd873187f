"""A released feature set never changes its values, and a format 1 study's validation data stays as it was."""

import json
from pathlib import Path

import numpy as np
import pytest

from datamodules.samples import feature_list
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain

RECORDED = json.loads((Path(__file__).parent / "format-1" / "features.json").read_text())


def column_means(values):
    """Weighted by row, so that the order of the rows counts too."""
    values = np.nan_to_num(values.double().numpy().reshape(len(values), -1), nan=-1, posinf=9, neginf=-9)
    return np.average(np.arcsinh(values), 0, np.arange(1, len(values) + 1))


@pytest.mark.parametrize("overrides", RECORDED)
def test_features_have_their_released_values_and_a_name_each(overrides):
    data, recorded = build_data(plain(compose([*overrides.split(), "data.exam.rules=1"]))), RECORDED[overrides]
    assert data.exam_fingerprint() == recorded["exam"]
    for split, samples in (("val", data.samples("val")), ("train", data.training_samples(0))):
        assert samples.inputs.keys() == recorded[split].keys()
        for name, values in samples.inputs.items():
            np.testing.assert_allclose(column_means(values), recorded[split][name], rtol=1e-4, atol=1e-5)
    for name, described in feature_list(data.samples("val").inputs).items():
        if name in ("features", "context", "table", "differences"):
            assert [len(set(described["names"]))] == described["shape"]
