"""From a source to the canonical tables."""

from pathlib import Path
from tempfile import TemporaryFile

from datamodules.tables.bills.assemble import assemble_bills
from datamodules.tables.bills.survey import survey_bills
from datamodules.tables.cache import cached
from datamodules.tables.catalog import Source
from datamodules.tables.model import Tables
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.assemble import Totals, assemble
from datamodules.tables.spec import TableSpec
from datamodules.tables.survey import survey

DEFAULTS = ReadOptions()


def read_tables(source: Source, spec: TableSpec, options: ReadOptions = DEFAULTS) -> Tables:
    """Read a file, a folder, a DataFrame of readings, or a mapping from table names to DataFrames."""

    def read() -> Tables:
        with TemporaryFile(buffering=0) as spool:
            if spec.keeps_bills:
                billed = survey_bills(source, options, spool)
                ids = billed.meters["customer_id"]
                series, bills = assemble_bills(billed.rows, ids, billed.schema, billed.notes)
                return Tables(series, billed.side | {"bills": bills}, dict(+billed.notes), billed.simulated)
            found = survey(source, spec, options, spool)
            totals = Totals(found.notes)
            series = assemble(found.rows, found.meters, found.schema, spec, totals)
        return Tables(series, found.side, totals.counts, found.simulated)

    if isinstance(source, str | Path):
        names = Path(source).resolve().parts[-2:]  # a file with no id column takes its id from one of these
        return cached(Path(source), f"{spec!r}{options.cache_key()}{names!a}", read)
    return read()
