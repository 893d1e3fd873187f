"""Groups' rates of theft, weights towards the population, and the ensemble that finds its own shares."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from datamodules.batch import InputSpec
from datamodules.labelled.groups import category_groups, fit_group_means, fit_theft_rates, group_means, theft_rates
from datamodules.labelled.probes import population_weights
from datamodules.simulation.labelled import simulate_labelled
from lightning_modules.bagged_ensemble import BaggedEnsemble, fitted_shares
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain


def test_group_means_by_hand():
    keys, label = np.repeat([7, 8, 9], [10, 6, 4])[:, None], np.r_[np.ones(5), np.zeros(15)]
    found = group_means(np.array([[7, -1], [7, 8], [9, 1]]), fit_group_means(keys, label))
    assert found == pytest.approx([2.5 / 30, (2.5 / 30 - 1.5 / 26) / 2, 0], abs=1e-5)  # 9 is too small to keep


def test_a_training_row_never_sees_its_own_label():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"label": rng.integers(2, size=4000), "fold": rng.integers(5, size=4000)})
    groups = category_groups(pd.DataFrame({"street": rng.integers(400, size=4000)}), ["street"])
    fitted = fit_theft_rates(groups, rows)
    own, others = (theft_rates(groups, fitted, each)["street"] for each in (rows[["label"]], rows))
    assert roc_auc_score(rows["label"], own) > 0.65
    assert roc_auc_score(rows["label"], others) == pytest.approx(0.5, abs=0.04)


def test_weights_make_the_inspected_look_like_everyone():
    rng = np.random.default_rng(0)
    size = rng.normal(size=(8000, 1))
    inspected = rng.random(8000) < np.where(size[:, 0] > 0, 0.5, 0.1)
    weights = population_weights(size[inspected], size[~inspected][::2], 2, 1)
    assert size[inspected].mean() > 0.5
    assert np.average(size[inspected, 0], weights=weights) == pytest.approx(0, abs=0.12)


def test_training_is_weighted_where_customers_without_a_label_are_given():
    tables = simulate_labelled(customers=1500, days=14)
    table = tables.attributes().join(
        pd.DataFrame(tables.series.values[..., 0], tables.series.ids, tables.series.times.astype(str))
    )
    business = (table["usage_class"] == "commercial").to_numpy()
    table["label"] = table["label"].where(business | (np.arange(1500) % 5 == 0))
    config = plain(compose(["model=lightgbm", "data=labelled", "data.weighting=1"]))
    rows = build_data(config, source=table.rename_axis("customer_id")).training_samples(0).rows
    assert business[rows["customer"]].mean() > 2 * business.mean()
    assert np.average(business[rows["customer"]], weights=rows["weight"]) < 1.6 * business.mean()


def test_shares_follow_the_held_out_rows():
    rng = np.random.default_rng(0)
    chances = rng.random((20_000, 2))
    label = rng.random(20_000) < chances @ [0.8, 0.2]
    assert fitted_shares(chances, label, np.ones(20_000)) == pytest.approx([0.725, 0.275], abs=0.02)


def test_boosters_stop_sooner_on_noise_and_a_given_share_holds():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1000, 3)).astype(np.float32)
    models = {"trees": {"_target_": "stopped_trees"}, "forest": {"_target_": "forest", "forest_trees": 2}}

    def trees_grown(label):
        model = BaggedEnsemble(InputSpec({"x": (3,)}, ("theft",)), models, trees=60, forest_share=0.3)
        model.fit({"x": features, "label": label, "weight": np.ones(1000), "customer": np.arange(1000)}, 0)
        assert model.export()["weights"].tolist() == pytest.approx([0.14] * 5 + [0.06] * 5)
        return model.models["trees_0"].learned["booster_0"].tobytes().count(b"Tree=")

    assert trees_grown(rng.integers(2, size=1000)) < 15 < 40 < trees_grown((features[:, 0] > 0).astype(int))
