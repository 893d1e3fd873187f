"""Samples as the loaders that a Lightning Trainer asks for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from lightning.pytorch import LightningDataModule

from datamodules.batch import Batch, Batches
from datamodules.samples import Samples


class SampleLoaders(LightningDataModule, ABC):
    settings: Any  # with a batch_size

    def __init__(self) -> None:
        super().__init__()
        self.device = torch.device("cpu")
        self.before_epoch: Callable[[Batch], Batch] = dict  # what is done to an epoch's samples, all at once

    @abstractmethod
    def samples(self, name: str) -> Samples:
        """Those of train, val or test."""

    @abstractmethod
    def training_samples(self, epoch: int) -> Samples: ...

    def train_dataloader(self) -> Batches:
        trainer = self.trainer
        epoch, rank, ranks = (trainer.current_epoch, trainer.global_rank, trainer.world_size) if trainer else (0, 0, 1)
        whole, size = self.training_samples(epoch).batch(), self.settings.batch_size
        if size is not None:  # every process takes an equal share, and so an equal number of steps
            end = len(whole["label"]) // ranks * ranks
            whole = {name: values[rank:end:ranks] for name, values in whole.items()}
        return Batches(self.before_epoch({name: values.to(self.device) for name, values in whole.items()}), size)
