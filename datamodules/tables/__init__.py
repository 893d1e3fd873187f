"""Users' files in, canonical tables out."""

from datamodules.tables.cache import fingerprint
from datamodules.tables.catalog import Source
from datamodules.tables.fleet import Partition, partitions
from datamodules.tables.model import Series, Tables
from datamodules.tables.options import ReadOptions
from datamodules.tables.reading import read_tables
from datamodules.tables.spec import TableSpec
from datamodules.tables.writing import write_tables

__all__ = [
    "Partition",
    "ReadOptions",
    "Series",
    "Source",
    "TableSpec",
    "Tables",
    "fingerprint",
    "partitions",
    "read_tables",
    "write_tables",
]
