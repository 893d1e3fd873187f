"""One trial as the peers run it: by our own training loop, on data that stays prepared. Only the search differs."""

import json
import os
import time
from functools import cache
from pathlib import Path

from omegaconf import OmegaConf

JOB = json.loads(Path(os.environ["PEER_JOB"]).read_text())


def joined(values):
    """KEY.length and KEY.0, KEY.1... make up a list."""
    values = dict(values)
    for key in [name.removesuffix(".length") for name in values if name.endswith(".length")]:
        items = {name: values.pop(name) for name in list(values) if name.startswith(f"{key}.")}
        values[key] = [items[f"{key}.{index}"] for index in range(items[f"{key}.length"])]
    return values


@cache
def data_cache():
    from datamodules.cache import DataCache

    return DataCache()


def run_trial(values, report=lambda epoch, value: None):
    """The best validation value over the epochs. The weights are kept, for the test split."""
    from meterhound.runs.saved_model import weights_file
    from meterhound.training.experiment import Experiment
    from meterhound.training.fit import fit_detector

    config, values, metric = OmegaConf.create(JOB["config"]), joined(values), f"val/{JOB['config']['monitor']}"
    for key, value in values.items():
        OmegaConf.update(config, key, value)
    experiment, folder = Experiment(config, data_cache()), Path(JOB["folder"])
    model = experiment.new_model(experiment.data)
    fit = fit_detector(
        model, experiment.data, experiment.settings, folder, on_epoch=lambda epoch, row: report(epoch, row[metric])
    )
    trial = {"time": time.time(), "value": fit.history[metric].max(), "values": values}
    weights = folder / f"{trial['time']}.safetensors"
    weights.write_bytes(weights_file(model))
    with (folder / "trials.jsonl").open("a") as log:
        print(json.dumps(trial | {"weights": str(weights)}), file=log)
    return trial["value"]
