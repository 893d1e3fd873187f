"""Australia's NEM12 interval files, as rows of readings."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date

import pyarrow as pa

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header
from datamodules.tables.cells.sheet import Batches, Sheet
from datamodules.tables.options import ReadOptions
from datamodules.tables.values.units import KWH_PER_UNIT, POWER

Records = list[list[str]]
COLUMNS = ("customer_id", "channel", "unit", "timestamp", "kwh", "quality", "version")


def is_nem12(rows: Records) -> bool:
    starts = [row[:2] for row in rows if len(row) > 1]
    opens_channel = any(len(row) > 8 and row[0] == "200" and row[7].isalpha() for row in rows)
    return ["100", "NEM12"] in starts or (opens_channel and any(kind == "300" for kind, _ in starts))


def _channels(rows: Iterable[list[str]]) -> Iterator[Records]:
    """Each 200 record with the readings that follow it."""
    records: Records = []
    for row in rows:
        if row[:1] == ["200"]:
            yield records
            records = []
        if row[:1] in (["200"], ["300"], ["400"]):
            records.append(row)
    yield records


def _updated(day: list[str], intervals: int) -> str:
    """A day's UpdateDateTime, once the day is free of the faults that nemreader would pass over."""
    date.fromisoformat(day[1])
    values = next((at for at, cell in enumerate(day[2:]) if re.match("[A-Za-z]", cell)), len(day) - 2)
    if values != intervals:
        raise ValueError(f"the day {day[1]} has {values} values, where its interval length gives {intervals}")
    for cell in day[2 : 2 + intervals]:
        float(cell or 0)
    return "".join(day[intervals + 5 : intervals + 6])


def _readings(records: Records, where: str) -> list[pa.Array]:
    from nemreader.nem_reader import parse_nem12_rows  # slow to import

    try:
        nmi, channel, unit, intervals = records[0][1], records[0][4], records[0][7].lower(), 1440 // int(records[0][8])
        updated = [_updated(record, intervals) for record in records if record[0] == "300"]
        readings = parse_nem12_rows([*records, ["900"]]).readings[nmi][channel]
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(
            f"{where}: the NEM12 records from {','.join(records[0])[:60]!r} are broken ({error.__cause__ or error}). "
            "Export the file again."
        ) from None
    unit = unit if unit in KWH_PER_UNIT.keys() - POWER else "ignore" if unit else ""
    return [
        *(pa.repeat(text, len(readings)) for text in (nmi, channel, unit)),
        pa.array([one.t_start for one in readings], pa.timestamp("s")),
        pa.array([one.read_value for one in readings], pa.float64()),
        pa.array([(one.quality_method or "")[:1] for one in readings], pa.string()),
        pa.array([text for text in updated for _ in range(intervals)], pa.string()),
    ]


def nem12_sheet(rows: Callable[[], Iterable[list[str]]], where: str, options: ReadOptions) -> Sheet:
    def batches(places: Sequence[int]) -> Batches:
        for records in filter(None, _channels(rows())):
            yield dict(enumerate(_readings(records, where)))

    header = Header(COLUMNS, options.model_copy(update={"columns": {}}), where)
    return Sheet(header, batches, lambda _: [], where, standard="NEM12")
