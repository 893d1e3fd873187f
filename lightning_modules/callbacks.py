"""The callbacks that a model brings to any Trainer."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import WeightAveraging
from torch import Tensor, distributed
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torchmetrics.functional.classification import binary_auroc, binary_average_precision


class EpochMetrics(Callback):
    """Logs train/loss, and val/ and test/ loss, auroc and average_precision, from what the model's steps return."""

    def __init__(self, logger: bool | None = None) -> None:
        self.logger = logger  # as `log` takes it
        self._losses: list[Tensor] = []
        self._steps: list[tuple[Tensor, Tensor]] = []

    def metrics(self, module: Any, outputs: Tensor, label: Tensor) -> dict[str, float]:
        """Of a whole split: outputs [rows, causes] and label [rows]."""
        chances = torch.cat([1 - outputs.sum(1, keepdim=True), outputs], dim=1).gather(1, label[:, None])
        theft = (label == outputs.shape[1]).long()
        return {
            "loss": float(-chances.clamp(min=1e-12).log().mean()),
            "auroc": float(binary_auroc(outputs[:, -1], theft)),
            "average_precision": float(binary_average_precision(outputs[:, -1], theft)),
        }

    def log_split(self, trainer: Trainer, module: LightningModule, split: str, metrics: dict[str, float]) -> None:
        named = {f"{split}/{name}": value for name, value in metrics.items()}
        # Every process has the same values by now, but for the training loss, which is each one's own.
        module.log_dict(named, logger=self.logger, sync_dist=trainer.world_size > 1)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        if outputs:
            self._losses.append(outputs["loss"])

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self._losses:
            self.log_split(trainer, module, "train", {"loss": float(sum(self._losses)) / len(self._losses)})
            self._losses.clear()

    def on_validation_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        if not trainer.sanity_checking:  # a batch or two may hold no theft
            self._steps.append((outputs["outputs"].cpu(), outputs["label"].cpu()))

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        steps, self._steps = self._steps, []
        if trainer.world_size > 1:  # the processes' shares differ in length, as none is padded
            shares: list[Any] = [None] * trainer.world_size
            distributed.all_gather_object(shares, steps)
            steps = [step for share in shares for step in share]
        outputs, label = map(torch.cat, zip(*steps, strict=True))
        self.log_split(trainer, module, "test" if trainer.testing else "val", self.metrics(module, outputs, label))

    def on_test_batch_end(self, trainer: Trainer, module: LightningModule, *step: Any) -> None:
        self.on_validation_batch_end(trainer, module, *step)

    def on_test_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.on_validation_epoch_end(trainer, module)


class RunningAverage(WeightAveraging):
    """An exponential average whose memory grows at first, since a long one would hold it at the random start."""

    def __init__(self, decay: float, device: torch.device) -> None:
        def update(average: list[Tensor], current: list[Tensor], steps: Tensor) -> None:
            get_ema_multi_avg_fn(min(decay, int(steps) / (int(steps) + 9)))(average, current, None)

        super().__init__(device, use_buffers=False, multi_avg_fn=update)

    @property
    def average(self) -> Any:
        assert self._average_model is not None
        return self._average_model.module

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        """The average was copied before the model fitted its scalers."""
        if self._average_model is not None and not self._average_model.n_averaged:
            self._average_model.update_parameters(module)

    def on_load_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        if self._average_model is not None:
            super().on_load_checkpoint(trainer, module, checkpoint)

    def teardown(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        """Or a later `test(ckpt_path="best")` would be given the weights that were not averaged."""
        self._average_model = None
