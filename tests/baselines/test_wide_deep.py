import pytest
import torch

from datamodules.batch import InputSpec
from lightning_modules.baselines.wide_deep import WideDeep


@pytest.mark.parametrize(
    "shapes",
    [
        {"week": (7, 48)},
        {"series": (3, 31), "table": (20,)},
        {"series": (1, 1034)},
        {"bills": (1, 12)},
        {"bills": (1, 2)},
    ],
)
def test_every_grid_scores_rows_alone_despite_gaps(shapes):
    torch.manual_seed(0)
    model = WideDeep(InputSpec(shapes, ("theft",)), wide=4, channels=[4, 4], deep=8, dropout=0.2, learning_rate=0.01)
    batch = {name: torch.rand(6, *shape) for name, shape in shapes.items()}
    for values in batch.values():
        values[0], values[1, ..., 1], values[2] = torch.nan, torch.nan, 0
    model.prepare(lambda: batch)
    scores = model(batch)
    assert scores.isfinite().all()
    assert len(scores.unique()) == 6
    torch.testing.assert_close(
        model({name: values[3:] for name, values in batch.items()}), scores[3:], atol=1e-5, rtol=0
    )


def test_it_learns_labelled_theft(train):
    _, metrics = train(
        "model=wide_deep data.simulator.customers=1500 data.simulator.days=56 data.batch_size=32 trainer.max_epochs=8"
    )
    assert metrics["test/auroc"] > 0.7


def test_it_refuses_features_in_place_of_a_series(refusal, tmp_path):
    command = "train model=wide_deep data.features=hand data.simulator.customers=300 data.simulator.days=28 logger=none"
    assert "data.features=paper" in refusal(command, f"hydra.run.dir={tmp_path}")
