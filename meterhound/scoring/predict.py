"""A model's outputs, for evaluation and for lists."""

from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, distributed

from datamodules.batch import SCORING_BATCH, VERDICTS, Batch, Batches
from datamodules.samples import rows_of
from datamodules.tables.model import Tables
from lightning_modules.detector import Detector
from meterhound.runs.saved_model import SavedModel, joint_inputs

MODEL_IN_USE = Lock()  # partitions are scored side by side, and a model need not be safe in threads


@torch.no_grad()
def predict(model: Detector, inputs: Batch) -> Tensor:
    """[rows, causes]. Under DDP the processes share out whole batches, so none is padded or counted twice."""
    rank, ranks = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    was_training = model.training
    model.eval()
    outputs = {
        number: model({name: values.to(model.device) for name, values in batch.items()}).cpu()
        for number, batch in enumerate(Batches(inputs, SCORING_BATCH))
        if number % ranks == rank
    }
    model.train(was_training)
    if ranks > 1:
        shares: list[Any] = [None] * ranks
        distributed.all_gather_object(shares, outputs)
        outputs = {number: values for share in shares for number, values in share.items()}
    return torch.cat([outputs[number] for number in sorted(outputs)])


def model_outputs(saved: SavedModel, tables: Tables, mask: np.ndarray) -> pd.DataFrame:
    """A row for each true value of the mask, with the model's own columns."""
    rows, causes = rows_of(mask), saved.data.causes
    several = len(causes) > 1
    if rows.empty:
        return rows.assign(score=np.nan, **({"verdict": "", **dict.fromkeys(causes, np.nan)} if several else {}))
    inputs = joint_inputs(saved.feature_sets, tables, rows)
    with MODEL_IN_USE:
        outputs = predict(saved.model, inputs)
    rows["score"] = outputs[:, -1].numpy()
    if several:
        rows["verdict"] = np.array(VERDICTS)[saved.model.verdicts(outputs).numpy()]
        rows[list(causes)] = outputs.numpy()
    return rows
