"""best_weekly on each family of tampering, after a training that left it out.

    python benchmarks/families_left_out.py READINGS OUT

A family is also left out of the others' mixtures, and the fixed modes that resemble it are left out with it. Each
training has its own seed. What OUT already holds is not run again.
"""

import argparse
import json
import shutil
from pathlib import Path

import pandas as pd

from datamodules.weekly.generator.families import MIXABLE
from meterhound import train

RESEMBLING = {
    "noise": ("random_scale", "random_mean"),
    "spells": ("bypass",),
    "moved": ("reverse",),
    "smoothed": ("flatten", "random_mean"),
}


def left_out(family, readings, folder):
    if not (folder / "metrics.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        train(
            *("experiment=best_weekly", "logger=none", "trainer.enable_progress_bar=false"),
            *(f"data.path={readings}", f"data.exam.unseen=[{family}]", f"seed={MIXABLE.index(family)}"),
            *(f"data.tampering.shares.{mode}=0" for mode in RESEMBLING.get(family, ())),
            folder=folder,
        )
    metrics = json.loads((folder / "metrics.json").read_text())
    return {split: metrics[f"{split}/dr_at_fpr/unseen"] for split in ("val", "test")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("readings", "out"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--only", nargs="+", choices=MIXABLE, default=MIXABLE)
    given = parser.parse_args()
    table = pd.DataFrame({family: left_out(family, given.readings, given.out / family) for family in given.only})
    print(f"DR at 1% FPR\n{table.assign(mean=table.mean(axis=1)).T.round(3)}")
