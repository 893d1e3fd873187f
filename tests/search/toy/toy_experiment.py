"""An experiment with a known best point. It logs its calls, and misbehaves as faults.json asks."""

import errno
import json
import os
import signal
import time

from omegaconf import OmegaConf


def describe_exam(cfg, cache):
    return {
        "fingerprint": f"{cfg.data.exam.seed}-{cfg.model.get('tilt', 1) > 5}",
        "simulated": True,
        "val_positives": cfg.data.positives,
        "metrics": ["val/auroc", "val/fpr", *["val/auroc/both"] * ("unseen" in cfg.data)],
    }


def misbehave(fault):
    if fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "nan":
        raise FloatingPointError("The loss is NaN.")
    if fault == "memory":
        bytearray(2**60)
    if fault == "disk":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if fault == "bug":
        raise KeyError("oops")


def run_trial(cfg, folder, on_epoch, cache, val_fold, keep_model):
    return run_experiment(cfg, folder, cache, trial=True, on_epoch=on_epoch)


def run_experiment(cfg, folder, cache, trial=False, on_epoch=None):
    if cfg.logger.kind == "none":
        return train(cfg, folder, trial, on_epoch, logger=None)
    from meterhound.tracking.loggers import tracked

    with tracked(cfg, folder) as logger:
        logger.log_hyperparams({"ids": ["customer-17"]})
        return train(cfg, folder, trial, on_epoch, logger)


def train(cfg, folder, trial, on_epoch, logger):
    home = next(parent for parent in folder.parents if (parent / "id.txt").exists()).parent
    call = {"name": folder.name, "pid": os.getpid(), "trial": trial, "config": OmegaConf.to_container(cfg)}
    call |= {name: os.environ.get(name) for name in ("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES")}
    with (home / "calls.jsonl").open("a") as log:
        log.write(json.dumps(call) + "\n")

    def fault():
        faults = json.loads((home / "faults.json").read_text()) if (home / "faults.json").exists() else {}
        return faults.get(folder.name, faults.get("*"))

    while fault() == "wait":
        time.sleep(0.05)
    misbehave(fault())
    score = 0.9 - (cfg.model.x - 0.6) ** 2 + sum(cfg.model.widths) / 10_000 + cfg.model.get("tilt", 0) / 10_000
    score += cfg.model.luck * (1 if cfg.seed == 0 else -1)
    for epoch in range(cfg.epochs):
        time.sleep(cfg.seconds_per_epoch)
        metrics = {"val/auroc": score - (cfg.epochs - 1 - epoch) / 100, "val/fpr": cfg.model.x}
        if logger:
            logger.log_metrics(metrics, step=epoch)
        if on_epoch and epoch + 1 < cfg.epochs:
            on_epoch(epoch, metrics)
    if "unseen" in cfg.data:  # those kinds are found best at the other end
        metrics["val/auroc/both"] = 1 - score
    if not trial:
        (folder / "run.json").write_text(json.dumps({"format_version": 2, "name": "toy"}))
        (folder / "training.json").write_text(json.dumps({"config": {}, "facts": {}}))
        metrics["test/auroc"] = score - 0.01
        (folder / "tiers.csv").write_text("tier,rows,precision\nA,10,0.5\n")
    (folder / "metrics.json").write_text(json.dumps(metrics))
    return metrics | {"epochs": cfg.epochs}
