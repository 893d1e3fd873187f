"""A layered network that is fed by a first-stage classifier."""

from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from datamodules.batch import Batch, InputSpec
from lightning_modules.baselines.scaled import ScaledInputs, linear_classifier
from lightning_modules.detector import checked
from lightning_modules.network import NetworkDetector


class HierarchicalNetwork(nn.Module):
    first_weights: Tensor
    first_bias: Tensor

    def __init__(self, spec: InputSpec, hidden: list[int], dropout: float) -> None:
        super().__init__()
        self.inputs = ScaledInputs(spec)
        self.register_buffer("first_weights", torch.zeros(self.inputs.features))
        self.register_buffer("first_bias", torch.zeros(1))
        sizes = [self.inputs.features + 1, *hidden]
        layers = (nn.Sequential(nn.Linear(*pair), nn.ReLU(), nn.Dropout(dropout)) for pair in pairwise(sizes))
        self.second = nn.Sequential(*layers, nn.Linear(sizes[-1], 2))

    def first_stage(self, features: Tensor) -> Tensor:
        return (features @ self.first_weights + self.first_bias).sigmoid()

    def forward(self, batch: Batch) -> Tensor:
        """Any inputs → logits [rows, 2]."""
        features = self.inputs(batch)
        return self.second(torch.column_stack([features, 2 * self.first_stage(features) - 1]))


class HierarchicalNn(NetworkDetector):
    """The first stage is fitted to one draw of training theft and frozen. The network trains on fresh draws."""

    tasks = ("weekly",)
    scoring_settings = ("hidden",)
    network: HierarchicalNetwork

    @checked
    def __init__(
        self,
        spec: InputSpec,
        hidden: Annotated[list[PositiveInt], Field(min_length=1)],
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1,
        first_stage_c: PositiveFloat = 1,
        **training: Any,
    ) -> None:
        super().__init__(HierarchicalNetwork(spec, hidden, dropout), **training)
        self.first_stage_c = first_stage_c

    def fit_scalers(self, batch: Batch) -> None:
        batch = {name: values.cpu() for name, values in batch.items()}
        super().fit_scalers(batch)
        features, label, weight = self.network.inputs(batch).double(), batch["label"], batch["weight"]
        weights, bias = linear_classifier(features.numpy(), label.numpy(), weight.numpy(), self.first_stage_c)
        self.network.first_weights.copy_(torch.from_numpy(weights))
        self.network.first_bias.copy_(torch.from_numpy(bias))
