"""Samples as the loaders that a Lightning Trainer asks for."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from lightning.pytorch import LightningDataModule

from datamodules.batch import SCORING_BATCH, Batch, Batches
from datamodules.samples import Samples


class SampleLoaders(LightningDataModule, ABC):
    settings: Any  # with a batch_size

    def __init__(self) -> None:
        super().__init__()
        self.device = torch.device("cpu")

    @property
    @abstractmethod
    def has_test(self) -> bool: ...

    @abstractmethod
    def samples(self, name: str) -> Samples:
        """Those of train, val or test."""

    @abstractmethod
    def training_samples(self, epoch: int) -> Samples: ...

    def setup(self, stage: str) -> None:
        trainer: Any = self.trainer
        if trainer and stage == "fit":
            self.device = trainer.strategy.root_device
            # Training theft is drawn afresh each epoch, and the number of batches may change with it.
            trainer.reload_dataloaders_every_n_epochs = trainer.reload_dataloaders_every_n_epochs or 1

    @property
    def _rank_and_ranks(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def train_dataloader(self) -> Batches:
        whole = self.training_samples(self.trainer.current_epoch if self.trainer else 0).batch()
        (rank, ranks), size = self._rank_and_ranks, self.settings.batch_size
        if size is not None:  # every process takes an equal share, and so an equal number of steps
            end = len(whole["label"]) // ranks * ranks
            whole = {name: values[rank:end:ranks] for name, values in whole.items()}
        return Batches({name: values.to(self.device) for name, values in whole.items()}, size)

    def _in_order(self, whole: Batch) -> Batches:
        """Each process takes one stretch of the rows, so that none is padded or counted twice."""
        rank, ranks = self._rank_and_ranks
        return Batches({name: values.tensor_split(ranks)[rank] for name, values in whole.items()}, SCORING_BATCH)

    def val_dataloader(self) -> Batches:
        return self._in_order(self.samples("val").batch())

    def test_dataloader(self) -> Batches:
        return self._in_order(self.samples("test").batch())

    def predict_dataloader(self) -> Batches:
        """The test split's inputs, or validation's where there is none, in the order of that split's rows."""
        return self._in_order(self.samples("test" if self.has_test else "val").inputs)
