"""Lists that were handed out, read back and matched with what their visits found."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables import ReadOptions
from datamodules.tables.catalog import open_catalog
from datamodules.tables.cells.sheet import Sheet
from datamodules.tables.files.listing import files_on_disk, is_data
from datamodules.tables.model import DATE, SIDE_TABLES
from datamodules.tables.notes import Notes
from datamodules.tables.side.attributes import id_column, text_column
from datamodules.tables.side.joining import restore_zeros
from datamodules.tables.side.records import is_suspect_list, read_side_tables
from datamodules.tables.values.moments import read_dates
from datamodules.tables.values.numbers import NumberReader
from datamodules.tables.values.words import distinct

ListSource: TypeAlias = str | PathLike[str] | pd.DataFrame

RECORD_SUFFIX = ".record.csv"  # of the whole list, beside sheets that hide its random visits
OPEN_DAYS = 180  # a later visit is not the list's doing
NUMBERS = (
    *("rank", "tier", "probability", "evidence", "chance", "kwh_lost", "kwh_lost_in_period", "expected_gain"),
    *("assumed_prevalence", "prevalence_low", "prevalence_high"),
)
TEXTS = ("run", "trained_on", "data_hash", "version", "source")
KINDS = {"customer_id": "str", "period": "str", "readings_until": DATE} | dict.fromkeys(NUMBERS, float)


def empty_table(name: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(SIDE_TABLES[name])).astype(SIDE_TABLES[name])


def _paths(source: Path) -> list[Path]:
    if source.is_dir():
        return [source / file.path for file in files_on_disk(source) if is_data(file.path)]
    record = source.with_suffix(RECORD_SUFFIX)
    return [source] * is_data(Path(source.name)) + [record] * (
        record.exists() and source.suffix.lower() in (".xlsx", ".html")
    )


def _list_sheets(source: ListSource, options: ReadOptions, opened: ExitStack) -> Iterator[Sheet]:
    """A folder may hold other files too."""
    given = [source] if isinstance(source, pd.DataFrame) else _paths(Path(source).expanduser())
    catalogs = (open_catalog(each, options, opened) for each in given)
    sheets = [sheet for catalog in catalogs for sheets in catalog.sheets.values() for sheet in sheets]
    if not any(is_suspect_list(sheet.header) for sheet in sheets):
        name = "A DataFrame" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name} holds no list that `meterhound score` wrote as .csv, .parquet or .xlsx.")
    yield from (sheet for sheet in sheets if is_suspect_list(sheet.header))


def _listed_rows(sheet: Sheet, options: ReadOptions) -> pd.DataFrame:
    places = {name: at for at, name in enumerate(sheet.header.names) if name in KINDS or name in TEXTS}
    cells = dict(zip(places, sheet.whole(list(places.values())).values(), strict=True))
    rows = pd.DataFrame({"customer_id": id_column(cells["customer_id"], sheet.where(places["customer_id"]))})
    numeric, reader = [name for name in NUMBERS if name in cells], NumberReader(options, Notes(), sheet.comma_separated)
    rows[numeric] = np.transpose(reader.read((sheet.where(places[name]), cells[name]) for name in numeric))
    reader.finish()
    for name in cells.keys() & TEXTS:
        at, texts = distinct(cells[name])
        rows[name] = text_column(at, [text or None for text in texts])

    def days(name: str) -> np.ndarray:
        at, texts = distinct(cells[name])
        return read_dates(texts, options, lambda _: sheet.where(places[name]), months=False).local[at]

    # A spreadsheet may have made a month into its first day. A week is named by its Monday.
    start = pd.Series(days("period"))
    week = (start.dt.day > 1).any()
    if "readings_until" in cells:
        rows["readings_until"] = days("readings_until")
        week |= (start.dt.day_of_week == 0).all() and (rows["readings_until"] - start).max().days == 6
    else:
        rows["readings_until"] = start + (pd.Timedelta(days=6) if week else pd.offsets.MonthEnd(0))
    rows["period"] = start.map({day: f"{day:%Y-%m-%d}" if week else f"{day:%Y-%m}" for day in start.dropna().unique()})
    return rows.dropna(subset=["customer_id", "period", "rank", "readings_until"])


@dataclass(frozen=True)
class PastLists:
    rows: pd.DataFrame  # one for each customer and period that was listed
    filled_in: pd.DataFrame  # the outcomes that stand in the lists themselves

    @classmethod
    def read(cls, sources: Sequence[ListSource], reading: ReadOptions) -> Self:
        """A list has our own headers, so of the options only those for words, dates and numbers apply."""
        options = reading.model_copy(
            update={"files": {}, "sheets": {}, "columns": {}, "separator": None, "encoding": None}
        )
        with ExitStack() as opened:
            sheets = [sheet for source in sources for sheet in _list_sheets(source, options, opened)]
            ranked = [_listed_rows(sheet, options) for sheet in sheets if "rank" in sheet.header.names]
            if sheets and not ranked:
                raise InputError(
                    f"{sheets[0].header.where} is an inspector's sheet, which hides the forecasts. "
                    f"Give the whole list too: the .csv, .parquet or {RECORD_SUFFIX} that was written with it."
                )
            returned = [sheet for sheet in sheets if "outcome" in sheet.header.names]
            filled_in = read_side_tables({"inspections": returned} if returned else {}, options, False, Notes())
        kinds = KINDS | dict.fromkeys(TEXTS, "str")
        rows = pd.concat([pd.DataFrame(columns=list(kinds)).astype(kinds), *ranked], ignore_index=True).astype(kinds)
        rows = rows.drop_duplicates(["customer_id", "period"], keep="last", ignore_index=True)
        rows = rows.assign(chance=rows["chance"].fillna(1), random=rows["chance"] < 1)
        return cls(rows, filled_in.get("inspections", empty_table("inspections")))

    def with_outcomes(self, found: pd.DataFrame) -> pd.DataFrame:
        """The rows, with the `outcome` and `date` of a visit, which belongs to the last list before it.

        `relisted` marks a row without a visit whose customer is on a later list.
        """
        rows, found = self.rows, pd.concat([found, self.filled_in], ignore_index=True).astype({"date": DATE})
        found["customer_id"] = restore_zeros(found["customer_id"], rows["customer_id"], Notes())
        listings = rows.loc[rows["customer_id"].isin(found["customer_id"]), ["customer_id", "readings_until"]]
        matched = pd.merge_asof(
            found.sort_values("date"),
            listings.reset_index(names="row").sort_values("readings_until"),
            left_on="date",
            right_on="readings_until",
            by="customer_id",
            tolerance=pd.Timedelta(days=OPEN_DAYS),
            allow_exact_matches=False,
        ).dropna(subset="row")
        # A second visit may find what the first missed.
        matched = matched.sort_values("outcome", key=lambda found: found != "theft", kind="stable")
        rows = rows.join(matched.drop_duplicates("row").astype({"row": int}).set_index("row")[["outcome", "date"]])
        later = rows.sort_values("readings_until", kind="stable")["customer_id"].duplicated(keep="last")
        return rows.assign(relisted=later & rows["outcome"].isna())
