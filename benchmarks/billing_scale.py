"""Scoring fleets of simulated bills, over 30 for each customer, timed from outside.

    python benchmarks/billing_scale.py OUT [--copies 1 10] [--prepare]

A copy is 100,000 customers. Prints wall-clock seconds and peak memory. Fleets that OUT holds already are used again.
"""

import argparse
import os
from pathlib import Path

from scale import COPIES, meterhound, python, trained

# 82 months give the simulator's customers 32 bills on average, those for gas included.
SIZE = "--months 82"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 10])
    parser.add_argument("--prepare", action="store_true", help="write the data and train, but score nothing")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    os.chdir(given.out)
    for name, customers in {"training": 30_000, "district": 100_000}.items():
        if not Path(name).exists():
            meterhound(f"simulate billing {name} --customers {customers} {SIZE}")
    trained("model", "experiment=best_billing data.path=training logger=none", "train on 30,000 customers")
    for copies in given.copies:
        if not (fleet := Path(f"fleet-{copies}")).exists():
            python("-c", COPIES, "district", fleet, copies)
            (fleet / "SIMULATED.txt").touch()
        if not given.prepare:
            meterhound(f"score model {fleet} --out {fleet}.parquet", f"score {copies * 100_000:,} customers")
