"""Three independent columns, one for each cause (Wang, Tang, Du and Li)."""

import math
from itertools import chain, pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import VERDICTS, Batch, InputSpec
from lightning_modules.detector import checked
from lightning_modules.layers.column_nodes import BinarisingLayer, PolynomialLayer
from lightning_modules.layers.side_features import SideFeatures
from lightning_modules.layers.standardise import Standardise
from lightning_modules.network import NetworkDetector

BINARISER = (1, 3, 7, 3, 1)
BINARISER_WEIGHT = 0.1  # the step is steep: at full weight, its gradients undo what the reducers learned
SIDE_DEGREE, SIDE_WEIGHT = 2, 0.3  # at the paper's degree and full weight, so many inputs saturate the nodes
Fraction = Annotated[float, Field(gt=0, lt=1)]


def reducer_widths(inputs: int, compression: float, depth: int) -> list[int]:
    """Each hidden layer is that share of the one before, rounded up: 48, 20, 8, 4, 1 in the paper."""
    widths = [inputs]
    for _ in range(depth):
        widths.append(math.ceil(round(widths[-1] * compression, 9)))
    return [*widths, 1]


class Columns(nn.Module):
    def __init__(self, spec: InputSpec, widths: list[int], degree: int) -> None:
        super().__init__()
        self.standardise, self.side = Standardise(widths[0]), SideFeatures(spec)
        columns = len(spec.causes)
        self.from_side = PolynomialLayer(columns, self.side.count, widths[1], SIDE_DEGREE) if self.side.count else None
        self.reducer = nn.Sequential(*(PolynomialLayer(columns, *pair, degree) for pair in pairwise(widths)))
        pairs = list(pairwise(BINARISER))
        self.binariser = nn.Sequential(
            *(BinarisingLayer(columns, *pair, first=pair is pairs[0], last=pair is pairs[-1]) for pair in pairs)
        )
        self.double()

    def reduce(self, batch: Batch) -> Tensor:
        """differences [rows, 48] → logits [columns, rows, 1]."""
        first, *later = self.reducer
        values = first(self.standardise(torch.asinh(10 * batch["differences"])) / 3)
        if self.from_side:
            values = values + SIDE_WEIGHT * self.from_side(self.side(batch)[0] / 2)
        for layer in later:
            values = layer(values)
        return values

    def forward(self, batch: Batch) -> Tensor:
        """[rows, columns], in 0..1."""
        return self.binariser(self.reduce(batch))[:, :, 0].T


class MultiColumn(NetworkDetector):
    tasks = ("tou",)
    needs = ("differences",)
    scoring_settings = ("compression", "depth", "widths", "degree", "false_below", "true_above")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        compression: Annotated[float, Field(gt=0, le=1)],
        depth: NonNegativeInt,
        widths: list[PositiveInt] | None,
        degree: PositiveInt,
        false_below: Fraction,
        true_above: Fraction,
        reducer_epochs: NonNegativeInt = 35,
        **training: Any,
    ) -> None:
        if false_below > true_above:
            raise ValueError("model.false_below must not be above model.true_above.")
        (inputs,) = spec.shapes["differences"]
        layers = reducer_widths(inputs, compression, depth) if widths is None else [inputs, *widths, 1]
        super().__init__(Columns(spec, layers, degree), **training)
        self.false_below, self.true_above, self.reducer_epochs = false_below, true_above, reducer_epochs

    @torch.no_grad()
    def forward(self, batch: Batch) -> Tensor:
        return self.network(batch)

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy on the reducers; later also absolute error through the binarisers, towards 0 or 1."""
        logits = self.network.reduce(batch)  # type: ignore[operator]
        wanted = functional.one_hot(batch["label"], len(logits) + 1).T[1:, :, None].double()
        losses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        if self.current_epoch >= self.reducer_epochs:
            losses = losses + BINARISER_WEIGHT * (self.network.binariser(logits) - wanted).abs()  # type: ignore[operator]
        return self.weighted(losses.sum((0, 2)), batch)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Weight decay would flatten the binarisers' step, and so cause self-faults."""
        parts = {name: list(part.parameters()) for name, part in self.network.named_children()}
        steps = parts.pop("binariser")
        return [{"params": [*chain(*parts.values())]}, {"params": steps, "weight_decay": 0}]

    def verdicts(self, outputs: Tensor) -> Tensor:
        true = outputs > self.true_above
        verdicts = torch.where(true.any(1), outputs.argmax(1) + 1, 0)
        verdicts[(~true & (outputs >= self.false_below)).any(1)] = VERDICTS.index("undecided")
        verdicts[true.sum(1) > 1] = VERDICTS.index("conflict")
        return verdicts
