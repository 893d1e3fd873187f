"""Users' files in, canonical tables out."""

from datamodules.tables.model import Series, Tables, Task
from datamodules.tables.options import ReadOptions
from datamodules.tables.reading import Partition, Source, fingerprint, partitions, read_tables, write_tables

__all__ = [
    "Partition",
    "ReadOptions",
    "Series",
    "Source",
    "Tables",
    "Task",
    "fingerprint",
    "partitions",
    "read_tables",
    "write_tables",
]
