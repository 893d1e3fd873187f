"""One monthly model, and a small district in which we know what happened."""

import numpy as np
import pandas as pd
import pytest

from meterhound import train

DAYS = pd.date_range("2013-01-01", "2013-06-30")


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    overrides = "experiment=best_monthly data.simulator={customers:800,days:240} data.draws=5 model.trees=40"
    return train(*overrides.split(), "logger=none", folder=tmp_path_factory.mktemp("run"))


class District:
    """Six areas of 25 homes, A00 to F24. Change `used` or `recorded`, and then ask for the tables."""

    def __init__(self):
        ids = [f"{area}{home:02}" for area in "ABCDEF" for home in range(25)]
        noise = np.random.default_rng(0).normal(1, 0.05, (len(DAYS), len(ids)))
        self.used = pd.DataFrame(10 * noise, DAYS, ids).round(2)
        self.recorded = self.used.copy()

    def area(self, name):
        return [each for each in self.used if each[0] == name]

    def tables(self, billed=None, **more):
        def by_area(kwh):
            return kwh.T.groupby(lambda name: name[0]).sum().rename_axis(index="area_id", columns="date").stack()

        billed = self.recorded if billed is None else billed
        daily = self.recorded.rename_axis(index="date", columns="customer_id").stack().dropna().rename("kwh")
        return {
            "daily": daily.reset_index(),
            "customers": pd.DataFrame({"customer_id": self.used.columns, "area_id": self.used.columns.str[0]}),
            "line_loss": pd.DataFrame(
                {"supplied_kwh": 1.03 * by_area(self.used), "billed_kwh": by_area(billed)}
            ).reset_index(),
            **more,
        }

    def write(self, folder, **more):
        folder.mkdir()
        for name, table in self.tables(**more).items():
            table.to_csv(folder / f"{name}.csv", index=False)
        return folder


@pytest.fixture
def district():
    """C03 has stolen three quarters since May."""
    district = District()
    district.recorded.loc["2013-05-01":, "C03"] /= 4
    return district
