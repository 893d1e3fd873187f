"""The online sequential extreme learning machine: random hidden nodes, and recursive least squares on top."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit
from sklearn.metrics.pairwise import euclidean_distances

from datamodules.batch import InputSpec
from lightning_modules.baselines.scaled import ScaledEstimator
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays


class RecursiveLeastSquares:
    """After any sequence of chunks, `weights` is the ridge solution for all of them. No chunk is kept."""

    def __init__(self, nodes: int, ridge: float) -> None:
        self.weights = np.zeros(nodes)
        self.inverse = np.eye(nodes) / ridge  # of HᵀH + ridge·I

    def update(self, hidden: np.ndarray, targets: np.ndarray) -> None:
        projected = hidden @ self.inverse
        factor = np.linalg.cholesky(np.eye(len(hidden)) + projected @ hidden.T)
        # Subtracting a matrix times its own transpose keeps the inverse symmetric under rounding.
        whitening = np.linalg.inv(factor)
        gain = whitening @ projected
        self.weights += gain.T @ (whitening @ (targets - hidden @ self.weights))
        self.inverse -= gain.T @ gain


class OsElm(ScaledEstimator):
    """Fitted to targets of ±1. The score is the logistic of the output, so 0.5 is the machine's own boundary."""

    scoring_settings = ("activation",)

    @checked
    def __init__(
        self,
        spec: InputSpec,
        activation: Literal["sigmoid", "rbf"],
        nodes: PositiveInt = 1000,
        sharpness: PositiveFloat = 1.5,
        ridge: PositiveFloat = 0.01,
        chunk: PositiveInt = 256,
    ) -> None:
        super().__init__(spec)
        self.activation, self.nodes, self.sharpness, self.ridge, self.chunk = activation, nodes, sharpness, ridge, chunk

    def random_nodes(self, features: np.ndarray, rng: np.random.Generator) -> Arrays:
        inputs = features.shape[1]
        if self.activation == "sigmoid":
            weights = rng.normal(0, self.sharpness / np.sqrt(inputs), (self.nodes, inputs))
            return {"node_weights": weights, "node_biases": rng.normal(0, self.sharpness, self.nodes)}
        centres = features[np.arange(self.nodes) % len(features)]  # the first samples to arrive
        return {"node_weights": centres, "node_biases": rng.uniform(0.5, 1.5, self.nodes) * self.sharpness / inputs}

    def hidden(self, features: np.ndarray, nodes: Arrays) -> np.ndarray:
        """[rows, nodes]. A radial node's weights are its centre, and its bias is its impact factor."""
        weights, biases = nodes["node_weights"], nodes["node_biases"]
        if self.activation == "sigmoid":
            return expit(features @ weights.T + biases)
        return np.exp(-biases * euclidean_distances(features, weights, squared=True))

    def fit_scaled(self, features: np.ndarray, theft: np.ndarray, weight: np.ndarray, seed: int) -> Arrays:
        nodes = self.random_nodes(features, np.random.default_rng(seed))
        solver, targets = RecursiveLeastSquares(self.nodes, self.ridge), np.where(theft, 1.0, -1.0)
        for start in range(0, len(features), self.chunk):
            chunk = slice(start, start + self.chunk)
            root = np.sqrt(weight[chunk], dtype=float)  # the errors are squared
            solver.update(root[:, None] * self.hidden(features[chunk], nodes), root * targets[chunk])
        return nodes | {"output_weights": solver.weights}

    def predict_scaled(self, features: np.ndarray) -> np.ndarray:
        return expit(self.hidden(features, self.learned) @ self.learned["output_weights"])
