"""The part that each column of a sheet of bills plays."""

import re
from dataclasses import dataclass

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header, forms_of
from datamodules.tables.cells.sheet import Sheet
from datamodules.tables.model import BILL_COLUMNS
from datamodules.tables.notes import listed
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.layouts import could_be_energy
from datamodules.tables.series.qualifiers import Qualifiers, flow_in
from datamodules.tables.series.rows import IMPORTS
from datamodules.tables.series.time_columns import kind_of, side_of
from datamodules.tables.side.attributes import ATTRIBUTES, attribute_columns
from datamodules.tables.vocabulary import DIAL, HEADERS, plain

BANDS = (*IMPORTS, "peak_kwh", "shoulder_kwh", "valley_kwh")
_CUSTOMER = re.compile(r"id|(client|customer|consumer|contract|subscriber)(id|no|num|number|code|ref)")


@dataclass(frozen=True)
class BillColumns:
    roles: dict[str, int]
    energy: list[int]  # to be added; none where the indexes give the energy
    attributes: dict[str, int]  # of the bill
    of_customer: dict[str, int]

    @property
    def used(self) -> list[int]:
        return sorted({*self.roles.values(), *self.energy, *self.attributes.values(), *self.of_customer.values()})


def _customer(header: Header) -> int:
    key = header.require("customer_id")
    others = [name for name in header.names if _CUSTOMER.fullmatch(plain(name))]
    if others and not header.mapped("customer_id") and plain(header.names[key]) in HEADERS["meter_id"]:
        raise InputError(
            f"{header.where}: either '{others[0]}' or '{header.names[key]}' could be the customer. "
            f"Set {option(f'columns.customer_id={others[0]}')}."
        )
    return key


def _dates(sheet: Sheet, days: list[int]) -> dict[str, int | None]:
    header = sheet.header
    sided = {side_of(header.names[place]): place for place in reversed(days)}
    start = header.find("start_date") if "start_date" in header else sided.get("start")
    others = [place for place in days if place != start]
    candidates = (
        header.find("date", "interval_end"),
        sided.get("end"),
        header.find("bill_date", "month", "period", "timestamp"),
        others[0] if len(others) == 1 else None,
    )
    if (end := next((place for place in candidates if place not in (None, start)), None)) is None:
        raise header.lacks("date", " It is the day of the bill's closing reading.")
    return {"date": end, "start_date": start}


def _energy(sheet: Sheet, free: list[int], indexed: bool) -> list[int]:
    header = sheet.header
    if header.mapped("kwh"):
        return header.mapped("kwh")
    if (total := header.find("kwh")) in free and not (indexed and plain(header.names[total]) in ("total", "value")):
        return [total]
    if bands := [place for name in BANDS if (place := header.find(name)) in free]:
        return bands
    if indexed:
        return []
    found = [place for place in free if could_be_energy(sheet, place) and flow_in(header.names[place]) != "export"]
    if len(found) > 1:
        names = [header.names[place] for place in found]
        together = f"columns.kwh=[{','.join(names)}]"
        raise InputError(
            f"{header.where}: {listed(names)} all hold energy. Name one, or all that are to be added: "
            f"{option(together)}."
        )
    if not found:
        raise header.lacks("kwh", " Or name the meter's indexes, with columns.reading_start and columns.reading_end.")
    return found


def bill_columns(sheet: Sheet, options: ReadOptions, qualifiers: Qualifiers) -> BillColumns:
    header = sheet.header
    key = _customer(header)
    free = [place for place in range(len(header.names)) if place != key and place not in header.ignored]
    days = [place for place in free if kind_of(sheet, place) in ("day", "moment")]
    named = {name: header.find(name) for name in ("reading_start", "reading_end", "months", "multiplier", "meter_id")}
    named |= _dates(sheet, days) | {"quality": header.find("estimated")}
    roles = {"customer_id": key} | {role: place for role, place in named.items() if place in free}
    free = [place for place in free if place not in roles.values()]

    energy = _energy(sheet, free, "reading_end" in roles)
    if len(energy) == 1 and "reading_end" not in roles:
        dial = bool(DIAL.search(forms_of(header.names[energy[0]])[1]))
        if options.choose("cumulative", dial or None):
            roles["reading_end"] = energy.pop()
    free = [place for place in free if place not in (*roles.values(), *energy)]
    asked = [role for role in ("unit", "commodity", "channel", "quality") if role not in roles]
    roles = qualifiers.find(sheet, free, asked) | roles

    # Tariff bands say more than their sum, and a reader's remarks more than whether the bill is an estimate.
    telling = {*(energy if len(energy) > 1 else ()), *header.mapped("quality")}
    others = attribute_columns(header, {*roles.values(), *energy, *days} - telling)
    of_customer = {
        name: at
        for name, at in others.items()
        if name in ATTRIBUTES and plain(header.names[at]) not in ("flag", "code")
    }
    attributes = {
        plain(header.names[at]) if name in ATTRIBUTES else f"bill_{name}" if name in BILL_COLUMNS else name: at
        for name, at in others.items()
        if name not in of_customer
    }
    return BillColumns(roles, energy, attributes, of_customer)
