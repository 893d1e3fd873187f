"""A scikit-learn classification tree as plain arrays, and scoring from those arrays."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from lightning_modules.estimator import Arrays


def tree_arrays(trees: list[DecisionTreeClassifier], smoothing: float = 0) -> Arrays:
    """The nodes of all the trees, end to end. A leaf's feature is negative.

    Each node's share counts `smoothing` extra samples of each class.
    """
    sizes = np.array([each.tree_.node_count for each in trees])
    roots = sizes.cumsum() - sizes

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(each.tree_, name) for each in trees])

    children = np.column_stack([joined("children_left"), joined("children_right")]) + roots.repeat(sizes)[:, None]
    samples = joined("weighted_n_node_samples")
    thefts = samples * (joined("value")[:, 0] @ trees[0].classes_)
    return {
        "roots": roots,
        "children": children.astype(np.int32),
        "feature": joined("feature").astype(np.int32),
        "threshold": joined("threshold"),
        "unknown_goes_right": joined("missing_go_to_left") == 0,
        "theft_share": ((thefts + smoothing) / (samples + 2 * smoothing)).astype(np.float32),
    }


def theft_share(trees: Arrays, features: np.ndarray) -> np.ndarray:
    """[rows]: the share of thefts in each row's leaf, as a mean over the trees."""
    nodes = trees["roots"].repeat(len(features))
    walking = np.flatnonzero(trees["feature"][nodes] >= 0)
    while len(walking):
        at = nodes[walking]
        values = features[walking % len(features), trees["feature"][at]]
        right = (values > trees["threshold"][at]) | (np.isnan(values) & trees["unknown_goes_right"][at])
        nodes[walking] = at = trees["children"][at, right.view(np.int8)]
        walking = walking[trees["feature"][at] >= 0]
    return trees["theft_share"][nodes].reshape(-1, len(features)).mean(0, dtype=np.float64)
