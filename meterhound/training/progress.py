"""One progress bar for a whole fit."""

import sys
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from tqdm import tqdm


class Progress(Callback):
    def __init__(self, title: str, monitor: str) -> None:
        self.title, self.monitor = title, monitor

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar = tqdm(
            desc=self.title,
            total=trainer.max_epochs,
            initial=trainer.current_epoch,
            bar_format="{desc} {bar:24} epoch {n:.1f}/{total} [{elapsed}<{remaining}{postfix}]",
            mininterval=0.2 if sys.stderr.isatty() else 20,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *step: Any) -> None:
        done = trainer.current_epoch + (step[-1] + 1) / trainer.num_training_batches
        self.bar.update(done - self.bar.n)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not trainer.sanity_checking:
            self.bar.set_postfix_str(f"{self.monitor} {trainer.callback_metrics[self.monitor]:.3f}", refresh=False)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar.close()
