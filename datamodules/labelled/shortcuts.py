"""Ways in which a file can give its labels away without a look at any reading."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from datamodules.features.statistics import stretch_means
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.tables.model import Tables
from datamodules.tables.spec import TableSpec

FOLDS = 3
ROW_ORDER, MISSING, ZEROS = "Row order", "Missing readings", "Zero readings"
NOTABLE_AUROC = 0.55
SUSPECT_ATTRIBUTE_AUROC = 0.9  # an attribute should predict a little; this much suggests that it records the outcome
ADVICE = {
    ROW_ORDER: "The file is not in random order. Row order is never a feature here, and the split is shuffled.",
    MISSING: "Check that the gaps come from the meters, and not from how the thieves' records were gathered.",
    ZEROS: "A bypassed meter reads zero, but so does a gap in many exports: check which these are.",
}
ATTRIBUTE_ADVICE = "If it was recorded after the inspection, remove it from the file."


def _auroc_alone(features: np.ndarray, labels: np.ndarray) -> float:
    tree = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=10, random_state=0)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    return roc_auc_score(labels, cross_val_predict(tree, features, labels, cv=folds, method="predict_proba")[:, 1])


def find_shortcuts(tables: Tables, rows: pd.DataFrame, spec: TableSpec) -> pd.DataFrame:
    """Each `source`, the cross-validated `auroc` of a small tree that sees nothing else, and any `advice`."""
    labels, attributes = rows["label"].to_numpy(), tables.attributes().iloc[rows["customer"]]
    thieves, honest = labels.sum(), len(labels) - labels.sum()
    if min(thieves, honest) < FOLDS:
        return pd.DataFrame(columns=["source", "auroc", "advice"])
    kwh = tables.series.values[rows["customer"], :, 0]
    sources = {ROW_ORDER: attributes[["file_row"]].to_numpy()} if "file_row" in attributes else {}
    # Bills' months run on beyond the histories' ends.
    for name, mask in () if spec.keeps_bills else ((MISSING, np.isnan(kwh)), (ZEROS, kwh == 0)):
        sources[name] = np.column_stack([mask.mean(1), stretch_means(mask, 8)])
    for name, encoder in fit_attributes(attributes).items():
        sources[f"Column {name}"] = attribute_features(attributes, {name: encoder}).values

    beyond_chance = 0.5 + 3 * np.sqrt((len(labels) + 1) / (12 * thieves * honest))  # three standard errors
    found = []
    for source, features in sources.items():
        auroc = _auroc_alone(features, labels)
        notable = auroc > max(beyond_chance, NOTABLE_AUROC if source in ADVICE else SUSPECT_ATTRIBUTE_AUROC)
        found.append({"source": source, "auroc": auroc, "advice": ADVICE.get(source, ATTRIBUTE_ADVICE) * int(notable)})
    return pd.DataFrame(found)
