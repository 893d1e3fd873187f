"""Small callbacks for `meterhound train`."""

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping


class EpochEarlyStopping(EarlyStopping):
    """Patience counts epochs, where Lightning's counts validations, which `check_growth` makes ever rarer."""

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.wait_count += not trainer.enable_validation
        super().on_train_epoch_end(trainer, module)


class SeedEachEpoch(Callback):
    """Dropout then depends on the epoch alone, so that a resumed run equals an unbroken one."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        entropy = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
