"""best_weekly on each family of tampering, after a training that left it out.

    python benchmarks/families_left_out.py READINGS OUT

A family is also left out of the others' mixtures, and the fixed modes that resemble it are left out with it. Each
training has its own seed. The last row is for all the families together, after a training that had them.
What OUT already holds is not run again.
"""

import argparse
import json
import shutil
from pathlib import Path

import pandas as pd

from datamodules.weekly.generator.families import MIXABLE
from datamodules.weekly.tampering import KINDS
from meterhound import train

RESEMBLING = {
    "noise": ("random_scale", "random_mean"),
    "spells": ("bypass",),
    "moved": ("reverse",),
    "smoothed": ("flatten", "random_mean"),
}


def detection_rates(metric, readings, folder, *overrides):
    if not (folder / "metrics.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        quiet = "logger=none", "trainer.enable_progress_bar=false"
        train("experiment=best_weekly", f"data.path={readings}", *quiet, *overrides, folder=folder)
    metrics = json.loads((folder / "metrics.json").read_text())
    return {split: metrics[f"{split}/{metric}"] for split in ("val", "test")}


def left_out(family, readings, out):
    resembling = [f"data.tampering.shares.{mode}=0" for mode in RESEMBLING.get(family, ())]
    overrides = f"data.exam.unseen=[{family}]", f"seed={MIXABLE.index(family)}", *resembling
    return detection_rates("dr_at_fpr/unseen", readings, out / family, *overrides)


def trained_on(readings, out):
    shares = [f"data.exam.shares.{kind}={int(kind in MIXABLE)}" for kind in KINDS]
    return detection_rates("dr_at_fpr", readings, out / "none", *shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("readings", "out"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--only", nargs="+", choices=MIXABLE, default=MIXABLE)
    given = parser.parse_args()
    table = pd.DataFrame({family: left_out(family, given.readings, given.out) for family in given.only})
    table = table.assign(mean=table.mean(axis=1), none=trained_on(given.readings, given.out))
    print(f"DR at 1% FPR, by the family left out\n{table.T.round(3)}")
