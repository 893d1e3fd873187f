"""One trial as the peers run it: our model and our samples, under a plain Lightning Trainer with DataLoaders.

The peers keep every advantage that lies in the model (fused Adam, bfloat16, weight averaging), and the data stays
prepared in their processes between trials.
"""

import copy
import json
import logging
import os
import time
import warnings
from pathlib import Path

JOB = json.loads(Path(os.environ["PEER_JOB"]).read_text())


def configured(values):
    """The job's config with flat values set. KEY.length and KEY.0, KEY.1... make up a list."""
    config, values = copy.deepcopy(JOB["config"]), dict(values)
    for key in [name.removesuffix(".length") for name in values if name.endswith(".length")]:
        items = {name: values.pop(name) for name in list(values) if name.startswith(f"{key}.")}
        values[key] = [items[f"{key}.{index}"] for index in range(items[f"{key}.length"])]
    for key, value in values.items():
        *parents, name = key.split(".")
        block = config
        for parent in parents:
            block = block[parent]
        block[name] = value
    return config


def record(**fields):
    with Path(JOB["log"]).open("a") as log:
        print(json.dumps({"time": time.time(), **fields}), file=log)


def run_trial(values, report=lambda value: None):
    """The best validation AUROC over the epochs. Each epoch is recorded, so that a stopped trial counts too."""
    import lightning
    import torch
    from torch.utils.data import DataLoader, StackDataset

    from meterhound.config.components import build_data, build_model

    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    config, started = configured(values), time.time()
    data = build_data(config)
    torch.manual_seed(config["seed"])
    model = build_model(config, data)
    model.prepare(lambda: data.training_samples(0).batch())
    curve = []

    class Loaders(lightning.LightningDataModule):
        def train_dataloader(self):
            samples = data.training_samples(self.trainer.current_epoch)
            return DataLoader(StackDataset(**samples.batch()), config["data"]["batch_size"])

        def val_dataloader(self):
            return DataLoader(StackDataset(**data.samples("val").batch()), 2048)

    class Validation(lightning.Callback):
        def on_train_epoch_start(self, trainer, module):
            trainer.limit_val_batches = float(model.is_complete(trainer.current_epoch))

        def on_validation_end(self, trainer, module):
            curve.append(float(trainer.callback_metrics["val/auroc"]))
            record(trial=started, values=values, epoch=trainer.current_epoch, value=curve[-1])
            report(curve[-1])

    trainer = lightning.Trainer(
        max_epochs=config["trainer"]["max_epochs"],
        callbacks=[Validation()],
        reload_dataloaders_every_n_epochs=1,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model, datamodule=Loaders())
    return max(curve)
