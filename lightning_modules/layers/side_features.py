"""Features that a paper's network reads beside its own inputs, under `data.features=paper+context`."""

from torch import Tensor, nn

from datamodules.batch import Batch, InputSpec
from lightning_modules.layers.quick import asinh
from lightning_modules.layers.standardise import Standardise


class SideFeatures(nn.Module):
    """With no input named `features`, it gives none and holds nothing."""

    def __init__(self, spec: InputSpec) -> None:
        super().__init__()
        (self.count,) = spec.shapes.get("features", (0,))
        self.standardise = Standardise(self.count) if self.count else None

    def forward(self, batch: Batch) -> list[Tensor]:
        """One [rows, count], or none."""
        return [asinh(self.standardise(batch["features"]))] if self.standardise else []
