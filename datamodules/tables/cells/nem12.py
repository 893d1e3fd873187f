"""Australia's NEM12 interval files, as rows of readings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date

import pyarrow as pa

from datamodules.errors import InputError
from datamodules.tables.cells.headers import KWH_PER_UNIT, Header
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.options import ReadOptions

Records = list[list[str]]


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


def _readings(records: Records, where: str) -> list[pa.Array]:
    from nemreader.nem_reader import parse_nem12_rows  # slow to import

    try:
        nmi, channel, minutes = records[0][1], records[0][4], int(records[0][8])
        for record in (record for record in records if record[0] == "300"):  # nemreader would skip these faults
            date.fromisoformat(record[1])
            if len([float(cell or 0) for cell in record[2 : 2 + 1440 // minutes]]) < 1440 // minutes:
                raise ValueError(f"the day {record[1]} is cut short")
        readings = parse_nem12_rows([*records, ["900"]]).readings[nmi][channel]
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(
            f"{where}: the NEM12 records from {','.join(records[0])[:60]!r} are broken ({error.__cause__ or error}). "
            "Export the file again."
        ) from None
    scale = KWH_PER_UNIT.get(records[0][7].lower(), 1.0)
    # Quality N marks a missing reading, which the format writes as zero.
    kwh = [None if one.read_value is None or one.quality_method == "N" else one.read_value * scale for one in readings]
    starts = pa.array([one.t_start for one in readings], pa.timestamp("s"))
    return [pa.repeat(nmi, len(kwh)), pa.repeat(channel, len(kwh)), starts, pa.array(kwh, pa.float64())]


def nem12_sheet(rows: Callable[[], Iterable[list[str]]], where: str, options: ReadOptions) -> Sheet:
    def batches(places: Sequence[int]) -> Iterator[Cells]:
        for records in filter(None, _channels(rows())):
            yield dict(enumerate(_readings(records, where)))

    return Sheet(Header(["customer_id", "channel", "timestamp", "kwh"], options, where), batches, standard="NEM12")
