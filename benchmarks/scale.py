"""Whole commands, timed from outside, on simulated data of the sizes that we promise.

    python benchmarks/scale.py OUT [start] [monthly] [tou] [fleet] [campaign]

Prints wall-clock and CPU seconds, and the peak memory of each command's largest process. The cache starts empty.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

TO_FEATURES = """
import sys
from datamodules.samples import rows_of
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain
data = build_data(plain(compose(["model=lenet_dnn", f"data.path={sys.argv[1]}"])))
print(len(data.inputs(data.tables, rows_of(data.scorable(data.tables)))["table"]), "customer-months")
"""
# One district, copied under new ids: simulating each of a million customers would take longer than scoring them.
COPIES = """
import sys
from pathlib import Path
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
district, fleet, copies = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
for path in [*district.glob("*.parquet"), *district.glob("*.csv")]:
    ids = {"customer_id": str, "area_id": str}
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, dtype=ids)
    names = {column: table[column].astype("category").cat for column in ids if column in table}
    (fleet / path.stem).mkdir(parents=True)
    for copy in range(copies):
        renamed = {column: each.rename_categories(f"{copy:02d}" + each.categories) for column, each in names.items()}
        pq.write_table(pa.Table.from_pandas(table.assign(**renamed)), fleet / path.stem / f"{copy}.parquet")
"""
OFFICES = """
import pandas as pd
customers = pd.read_parquet("small-district/customers.parquet")
offices = "Office " + (customers["area_id"].factorize()[0] % 20).astype(str)
customers.assign(office=offices, address=customers["customer_id"] + " High Street").to_parquet(
    "small-district/customers.parquet"
)
"""
VISITS = """
import sys
import pandas as pd
rows = pd.read_csv(f"{sys.argv[1]}-list.record.csv", dtype={"customer_id": str}).dropna(subset="rank")
outcomes = (rows["rank"] % 2).map({0: "theft", 1: "clean"})
rows[["customer_id"]].assign(date="2015-05-05", outcome=outcomes).to_csv(f"{sys.argv[1]}/inspections.csv", index=False)
"""


def python(*arguments, title=None):
    started = time.perf_counter()
    with Path("output.txt").open("a") as output:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed: see {Path('output.txt').resolve()}")
    if title:
        seconds, busy = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(f"{title:<58}{seconds:8.2f} s{busy:8.2f} CPU s{usage.ru_maxrss / 1e6:7.2f} GB", flush=True)


def meterhound(command, title=None):
    python("-m", "meterhound", *command.split(), title=title)


def trained(name, overrides, title=None):
    if not Path(name).exists():
        meterhound(f"train {overrides} hydra.run.dir={name}", title)


def start():
    meterhound("simulate weekly small --customers 10 --days 14")
    meterhound("--help", "meterhound --help")
    meterhound("check small", "meterhound check, 10 customers")
    for model in ("lstm_wnn", "lenet_dnn", "multi_column"):
        trained(model, f"model={model}", f"train model={model}, with nothing else")


def monthly():
    meterhound("simulate monthly province --customers 25000 --days 1096")
    python("-c", TO_FEATURES, "province", title="900,000 customer-months, Parquet to features")
    os.environ["METERHOUND_CACHE"] += "-again"
    trained("province-run", "model=lenet_dnn data.path=province", "900,000 customer-months, the default run")


def tou():
    trained("multi_column", "model=multi_column")
    meterhound("simulate tou registers --customers 42000 --months 36")
    meterhound("score multi_column registers --period all --out verdicts.csv", "A million meter-months scored")


def fleet():
    trained("best_monthly", "experiment=best_monthly data.draws=8")  # as many trees, from fewer samples
    meterhound("simulate monthly district --customers 20000 --days 181")
    for customers in (100_000, 1_000_000):
        python("-c", COPIES, "district", f"fleet-{customers}", customers // 20_000)
        meterhound(
            f"score best_monthly fleet-{customers} --out list.csv", f"best_monthly scores {customers:,} customers"
        )


def campaign_inputs(customers):
    """105 days of readings."""
    if not Path("small-district").exists():
        meterhound("simulate monthly small-district --customers 10000 --days 105 --rough")
        python("-c", OFFICES)
    for seed in (0, 1):  # as many trees, from fewer samples
        simulator = f"data.simulator={{customers:1000,days:90,seed:{seed}}}"
        trained(f"model-{seed}", f"experiment=best_monthly data.draws=4 logger=none {simulator}")
    if not (data := Path(f"campaign-{customers}")).exists():
        python("-c", COPIES, "small-district", data, customers // 10_000)
    return data


def campaign_commands(customers):
    """With one visit for each hundred customers."""
    data, visits = campaign_inputs(customers), f"--top {customers // 100} --explore 0.1 --price 0.15 --visit-cost 10"
    yield f"compare model-0 model-1 --on {data} --since 2015-04-01"  # one month of routine catches
    yield f"score model-0 {data} {visits} --split-by office --out {data}-list.xlsx"
    python("-c", VISITS, data)
    yield f"review {data}-list.xlsx {data} --out review.html"
    yield f"areas model-0 {data} --out areas.xlsx --faults faults.csv"


def campaign():
    for customers in (10_000, 1_000_000):
        for command in campaign_commands(customers):
            meterhound(command, f"{command.split()[0]}, {customers:,} customers")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, monthly, tou, fleet, campaign)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    os.chdir(given.out)
    os.environ["METERHOUND_CACHE"] = str(Path.cwd() / "cache")
    for name in given.parts:
        parts[name]()
