"""Read generated files of CER's shape with meterhound, and with pandas' read_csv and pivot.

    python benchmarks/read_cer.py [--meters 6445] [--days 535] [--folder KEEP_THE_FILES_HERE] [--only meterhound]

Each reader runs in a fresh process, imports included. pandas needs about 3 GB of memory for every thousand meters.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

FILES, FIRST_DAY = 6, 195
SLOTS = {298: range(1, 51), 669: range(1, 51), 452: (1, *range(4, 49))}


def generate(folder: Path, meters: int, days: int) -> None:
    """As in the trial's files: a thousand meters each, a day's rows mixed, clock changes, and some days missing."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng = np.random.default_rng(0)
    schema = pa.schema({"meter": pa.int64(), "code": pa.int64(), "kwh": pa.float64()})
    options = csv.WriteOptions(include_header=False, delimiter=" ")
    for number, ids in enumerate(np.array_split(1000 + np.arange(meters), FILES), 1):
        with csv.CSVWriter(folder / f"File{number}.txt", schema, write_options=options) as writer:
            for day in rng.permutation(FIRST_DAY + np.arange(days)):
                codes = 100 * day + np.array(SLOTS.get(day, range(1, 49)))
                meter, code = (part.ravel() for part in np.meshgrid(ids[rng.random(len(ids)) > 0.03], codes))
                order, kwh = rng.permutation(len(meter)), rng.lognormal(-1.2, 0.9, len(meter)).round(3)
                writer.write_table(pa.table([meter[order], code[order], kwh], schema=schema))


def with_meterhound(folder: Path) -> tuple[int, float]:
    import numpy as np

    from datamodules.tables import read_tables
    from datamodules.tables.spec import READINGS_TABLE

    values = read_tables(folder, READINGS_TABLE).series.values
    return len(values), sum(float(np.nansum(row, dtype=float)) for row in values)


def with_pandas(folder: Path) -> tuple[int, float]:
    import numpy as np
    import pandas as pd

    kinds = {"meter": "int16", "code": "int32", "kwh": "float32"}
    parts = (pd.read_csv(file, sep=" ", names=list(kinds), dtype=kinds) for file in sorted(folder.glob("File*.txt")))
    values = pd.concat(parts, ignore_index=True).pivot(index="meter", columns="code", values="kwh").to_numpy()
    return len(values), sum(float(np.nansum(row, dtype=float)) for row in values)


READERS = {"meterhound": with_meterhound, "pandas": with_pandas}


def measure(reader: str, folder: Path, cache: str) -> dict[str, float]:
    start = time.perf_counter()
    command = [sys.executable, __file__, "--reader", reader, "--folder", str(folder)]
    output = subprocess.check_output(command, env={**os.environ, "METERHOUND_CACHE": cache})
    return {"seconds": time.perf_counter() - start, **json.loads(output)}


def compare(folder: Path, cache: str, only: str | None) -> None:
    readers = {"meterhound": "meterhound", "meterhound, cached": "meterhound", "pandas": "pandas"}
    results = {}
    for name, reader in readers.items():
        if only not in (None, reader):
            continue
        result = results[name] = measure(reader, folder, cache)
        print(f"{name:<20}{result['seconds']:7.1f} s{result['cpu']:7.1f} s of CPU{result['peak_gb']:7.2f} GB at peak")
    if only:
        return
    ours, theirs = results["meterhound"], results["pandas"]
    if ours["meters"] != theirs["meters"] or abs(ours["kwh"] / theirs["kwh"] - 1) > 1e-6:
        sys.exit(f"The readers disagree: {results}")
    print(f"{ours['meters']:,} simulated meters: {theirs['seconds'] / ours['seconds']:.1f} times as fast as pandas")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--meters", type=int, default=6445)
    parser.add_argument("--days", type=int, default=535)
    parser.add_argument("--folder", type=Path, help="generate the files here, or reuse those that are here")
    parser.add_argument("--only", choices=READERS, help="time one reader, and compare nothing")
    parser.add_argument("--reader", choices=READERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.reader:
        meters, kwh = READERS[arguments.reader](arguments.folder)
        usage = resource.getrusage(resource.RUSAGE_SELF)
        peak_gb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        print(json.dumps({"meters": meters, "kwh": kwh, "cpu": usage.ru_utime + usage.ru_stime, "peak_gb": peak_gb}))
        return
    with TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch, "cer")
        if not (folder / f"File{FILES}.txt").exists():
            folder.mkdir(parents=True, exist_ok=True)
            generate(folder, arguments.meters, arguments.days)
        compare(folder, str(Path(scratch, "cache")), arguments.only)


if __name__ == "__main__":
    main()
