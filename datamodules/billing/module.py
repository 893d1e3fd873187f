"""The billing task: a customer's bills up to a month's end."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from datamodules.batch import Batch
from datamodules.billing.attributes import BillAttributes, fit_bill_attributes, fit_date_columns, with_ages
from datamodules.billing.explanations import bill_signs
from datamodules.billing.features import hand_features, plain_features
from datamodules.billing.histories import Bills, Histories, blocks
from datamodules.billing.rounds import ROUND_BILLS, find_region, region_keys, round_groups
from datamodules.billing.task import TASK
from datamodules.billing.traces import days_before, traces_in_bills
from datamodules.cases import last_days
from datamodules.errors import InputError
from datamodules.features.history import CLOSED_AFTER, Fall
from datamodules.features.named import Columns, Features
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.labelled.customers import CustomerData, CustomerSettings
from datamodules.labelled.groups import Groups, category_columns, category_groups, fit_theft_rates, theft_rates
from datamodules.labelled.labels import Labels
from datamodules.reasons import Sign
from datamodules.samples import Inputs, Split
from datamodules.tables.model import Tables


class BillingSettings(CustomerSettings):
    split: Literal["customer", "time"]
    features: Literal["paper", "hand", "context"]


class BillingData(CustomerData[BillingSettings]):
    task = TASK
    settings_type = BillingSettings

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.PeriodIndex(tables.series.times, freq="M")

    def _ends(self, tables: Tables, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The rows' customers, and their last days."""
        return rows["customer"].to_numpy(), last_days(self.periods(tables)).astype(int)[rows["period"]]

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        days = last_days(self.periods(tables)).astype(int)
        return {"no bill for electricity": ~(Bills(tables).first_days()[:, None] <= days)}

    def has_history(self, tables: Tables) -> np.ndarray:
        return ~np.isnan(Bills(tables).first_days())

    def signs(self, tables: Tables, fall: Fall) -> list[Sign]:
        return list(bill_signs(tables, fall))

    def labels(self, tables: Tables) -> Labels:
        labels = super().labels(tables)
        if self.settings.split == "time" and not labels.dated:
            raise InputError("A split by time needs the catches' dates. Add a cases table, or set data.split=customer.")
        return labels

    def ending_at(self, split: Split, ends: np.ndarray) -> Split:
        """An account that had not yet opened, or had closed, could not have been caught then."""
        rows = split.rows.assign(period=ends)[ends >= 0]
        customers, days = self._ends(split.tables, rows)
        silence = days - Bills(split.tables).latest_days(customers, days)
        return Split(split.tables, rows[silence < CLOSED_AFTER["bills"] * 30].reset_index(drop=True))

    def likely_traces(self, split: Split) -> dict[str, np.ndarray]:
        bills, month_ends = Bills(split.tables), last_days(self.periods(split.tables)).astype(int)
        histories = Histories(bills, *self._ends(split.tables, split.rows))
        found = traces_in_bills(histories, BillAttributes(bills, self.encoders["bill_attributes"]))
        days = {kind: days_before(histories, shows) for kind, shows in found.items()}
        return {
            kind: np.where(np.isnan(day), np.nan, np.searchsorted(month_ends, day, "right") - 1)
            for kind, day in days.items()
        }

    def _described(
        self, tables: Tables, histories: Histories, of_bills: BillAttributes, dates: dict[str, Any]
    ) -> pd.DataFrame:
        """Each row's customer, with the codes of their latest bill."""
        attributes = tables.attributes().iloc[histories.customers].reset_index(drop=True)
        latest = of_bills.latest(histories.places[:, -1])
        return with_ages(attributes, dates, histories.last_days).assign(**latest)

    @staticmethod
    def _groups(histories: Histories, described: pd.DataFrame, encoders: dict[str, Any]) -> Groups:
        rounds = round_groups(histories["day"], region_keys(described, encoders["region"]))
        return category_groups(described, encoders["categories"]) | rounds

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        tables, bills = train.tables, Bills(train.tables)
        histories = Histories(bills, *(ends := self._ends(tables, train.rows)))
        encoders: dict[str, Any] = {
            "bill_attributes": fit_bill_attributes(histories),
            "dates": fit_date_columns(tables.attributes().iloc[ends[0]], ends[1]),
        }
        of_bills = BillAttributes(bills, encoders["bill_attributes"])
        described = self._described(tables, histories, of_bills, encoders["dates"])
        encoders["attributes"] = fit_attributes(described)
        if self.settings.features == "context":
            encoders["categories"] = category_columns(described, encoders["attributes"])
            encoders["region"] = find_region(histories["day"], described, encoders["categories"])
            encoders["rates"] = fit_theft_rates(self._groups(histories, described, encoders), train.rows)
        return encoders

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        bills, (customers, days), view = Bills(tables), self._ends(tables, rows), self.settings.features
        of_bills = BillAttributes(bills, self.encoders["bill_attributes"])

        def columns(block: slice) -> Columns:
            own = Histories(bills, customers[block], days[block])
            if view == "paper":
                return plain_features(own)
            return hand_features(own, Histories(bills, customers[block], days[block], gas=True)) | of_bills.features(
                own
            )

        arrays = {"features": Features.of_blocks([Features.of(columns(block)) for block in blocks(len(rows))])}
        latest = Histories(bills, customers, days, most=ROUND_BILLS + 1)
        described = self._described(tables, latest, of_bills, self.encoders["dates"])
        if self.encoders["attributes"]:
            arrays["table"] = attribute_features(described, self.encoders["attributes"])
        if view == "context":
            groups = self._groups(latest, described, self.encoders)
            arrays["rates"] = Features.of(theft_rates(groups, self.encoders["rates"], rows))
        return Inputs(**arrays)

    def missing(self, tables: Tables) -> list[str]:
        bills = tables.side["bills"]
        given = {"the meters' indexes": bills["reading_end"].notna(), "bills for gas": bills["commodity"] == "gas"}
        return [name for name, rows in given.items() if not rows.any()]

    def findings(self) -> list[str]:
        encoders = self.encoders
        of_customers = [
            name for name in encoders["attributes"] if name.removeprefix("bill_") not in encoders["bill_attributes"]
        ]
        notes = [
            f"Attributes of customers: {', '.join(of_customers) or 'none'}. "
            f"Of bills: {', '.join(encoders['bill_attributes']) or 'none'}."
        ]
        if later := [name for name, order in encoders["dates"].items() if order is None]:
            notes.append(f"Not used, since they hold dates from after the histories' ends: {', '.join(later)}.")
        return super().findings() + notes
