"""What the traces of catches, and the choice of whom to inspect, do to a detector. On simulated bills.

    python benchmarks/billing_bias.py traces|weighting [--seeds 3]

Each model is trained on half of the customers. Its AUROC "in the field" is on the other half, all of them labelled, in
a world where nobody has been caught yet.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import meterhound
from datamodules.simulation.billing import simulate_billing

CUSTOMERS, INSPECTED = 10_000, 0.3


def fitted(tables, customers, *overrides):
    """The AUROC that a report would give, and a function that scores other customers."""
    source = {name: table[table["customer_id"].isin(customers)] for name, table in tables.items()}
    model, data = meterhound.build("experiment=best_billing", *overrides, data=source)
    model.fit({name: values.numpy() for name, values in data.training_samples(0).batch().items()}, 0)

    def field_auroc(field):
        rows = pd.DataFrame({"customer": np.arange(1, CUSTOMERS, 2), "period": len(field.series.times) - 1})
        rows = rows[data.has_history(field)[rows["customer"]]]
        label = field.attributes()["label"].to_numpy()[rows["customer"]]
        return roc_auc_score(label, model(data.inputs(field, rows))[:, 0])

    test = data.samples("test")
    return roc_auc_score(test.rows["label"], model(test.inputs)[:, 0]), field_auroc


def traces(seed):
    field = simulate_billing(CUSTOMERS, seed=seed, dated=False, traces=False)
    for dated, planted in ((True, True), (True, False), (False, True)):
        tables = simulate_billing(CUSTOMERS, seed=seed, dated=dated, traces=planted)
        reported, field_auroc = fitted(tables.side, field.series.ids[::2])
        labels = "dated" if dated else "undated"
        yield {
            "case": f"{labels}, {'with' if planted else 'no'} traces",
            "reported": reported,
            "in the field": field_auroc(field),
        }


def weighting(seed):
    field, rng = simulate_billing(CUSTOMERS, seed=seed, dated=False, traces=False), np.random.default_rng(seed)
    customers, use = field.side["customers"], pd.DataFrame(field.series.values[:, :, 0])
    leanings = {
        "a fall in use": np.log((use.iloc[:, :24].mean(axis=1) + 5) / (use.iloc[:, -24:].mean(axis=1) + 5)),
        "size and region": np.log(use.mean(axis=1) + 5) + customers["region"].isin(["R1", "R2"]),
    }
    for name, leaning in leanings.items():
        chance = expit(6 * (leaning.fillna(leaning.median()).rank(pct=True) - 1 + INSPECTED) - 0.3)
        inspected = customers.assign(label=customers["label"].where(rng.random(CUSTOMERS) < chance))
        for power in (0, 0.5, 1):
            reported, field_auroc = fitted(
                field.side | {"customers": inspected}, field.series.ids[::2], f"data.weighting={power}"
            )
            yield {
                "case": f"inspected for {name}, weighting={power}",
                "reported": reported,
                "in the field": field_auroc(field),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("question", choices=["traces", "weighting"])
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    measure = {"traces": traces, "weighting": weighting}[given.question]
    rows = pd.DataFrame(row for seed in range(given.seeds) for row in measure(seed))
    print(rows.groupby("case", sort=False).agg(["mean", "std"]).round(3).to_string())
