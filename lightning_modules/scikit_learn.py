"""Any scikit-learn classifier, built from config and saved with skops, which needs no pickle."""

from functools import lru_cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
import skops.io
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from torch import Tensor

from datamodules.batch import InputSpec
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix, rows_by_weight
from lightning_modules.registry import Block, SettingError, find_class


def built(value: Any) -> Any:
    """Blocks become estimators, at any depth. A mapping of blocks becomes pairs, as a Pipeline's `steps` are."""
    if isinstance(value, list):
        return [built(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "_target_" in value:
        found, settings = find_class(value, BaseEstimator)
        try:
            return found(**{key: built(each) for key, each in settings.items()})
        except TypeError as error:
            raise SettingError(f"model.classifier: {error}.") from error
    pairs = [(name, built(each)) for name, each in value.items()]
    return pairs if any(isinstance(each, BaseEstimator) for _, each in pairs) else dict(pairs)


def is_trusted(name: str) -> bool:
    """Beyond skops' own list: scikit-learn's classes, metrics and scores of features, and no other function."""
    if not name.startswith("sklearn."):
        return name == "numpy.dtype"
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    home = "sklearn." if isinstance(found, type) else ("sklearn.feature_selection.", "sklearn.metrics.")
    return getattr(found, "__module__", "").startswith(home)


@lru_cache(maxsize=4)
def opened(saved: bytes) -> Any:
    unknown = skops.io.get_untrusted_types(data=saved)
    if refused := [name for name in unknown if not is_trusted(name)]:
        raise SettingError(f"model.classifier holds {refused[0]}, and only scikit-learn's own types are safe to open.")
    return skops.io.loads(saved, trusted=unknown)


def weight_parameter(classifier: Any) -> str | None:
    """The name under which `fit` takes sample weights, if it does."""
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        return (inner := weight_parameter(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(classifier, "sample_weight") else None


class ScikitLearn(EstimatorDetector):
    """The classifier sees every input side by side, with NaN for unknowns. If it takes no weights, rows repeat."""

    scoring_settings = ()  # the saved classifier holds its own

    @checked
    def __init__(self, spec: InputSpec, classifier: Block | None = None) -> None:
        super().__init__()
        self.causes, self.classifier = len(spec.causes), built(classifier)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        if not (isinstance(self.classifier, BaseEstimator) and is_classifier(self.classifier)):
            raise SettingError("model.classifier must name a scikit-learn classifier, or a Pipeline that ends in one.")
        classifier, features, label = clone(self.classifier), feature_matrix(samples), samples["label"]
        unset = [key for key, value in classifier.get_params().items() if value is None]
        classifier.set_params(**{key: seed for key in unset if key.endswith("random_state")})
        try:
            if (parameter := weight_parameter(classifier)) and (samples["weight"] != 1).any():
                classifier.fit(features, label, **{parameter: samples["weight"]})
            else:
                rows = rows_by_weight(samples["weight"])
                classifier.fit(features[rows], label[rows])
        except ValueError as error:
            raise SettingError(f"model.classifier: {' '.join(str(error).split())}") from error
        return {"classifier": np.frombuffer(skops.io.dumps(classifier), np.uint8)}

    def predict(self, samples: Arrays) -> np.ndarray:
        classifier, features = opened(self.learned["classifier"].tobytes()), feature_matrix(samples)
        if hasattr(classifier, "predict_proba"):
            known = classifier.predict_proba(features)
        elif hasattr(classifier, "decision_function"):
            margins = classifier.decision_function(features).astype(float)
            known = softmax(margins, axis=1) if margins.ndim == 2 else expit(np.column_stack([-margins, margins]))
        else:
            known = classifier.predict(features)[:, None] == classifier.classes_
        outputs = np.zeros((len(features), self.causes + 1))
        outputs[:, classifier.classes_] = known  # training may have lacked a cause
        return outputs[:, 1:]

    def restore(self, learned: dict[str, Tensor]) -> None:
        super().restore(learned)
        opened(self.learned["classifier"].tobytes())  # so that an unsafe file is refused before any data is read
