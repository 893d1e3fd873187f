"""The files of a source."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from datamodules.errors import InputError

# What Spark, Hadoop and macOS put beside the data, and lock files.
_HIDDEN = re.compile(
    r"\.|~\$|__MACOSX$|_(SUCCESS|temporary|delta_log|(common_|spark_)?metadata)$|_(committed|started)_"
)
_DOCUMENTS = re.compile(
    r"\.(md|rst|pdf|docx?|html?|json|ya?ml|toml|ini|png|jpe?g|svg|py|ipynb|sh|log|db|crc|bak|ckpt|safetensors)$"
    r"|^(readme|licen[cs]e|notes|manifest|说明)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive."""

    where: str  # for messages
    path: PurePath  # within the source
    opener: Callable[[], AbstractContextManager[Any]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes. Whatever goes wrong while they are read becomes one line."""
        try:
            with self.opener() as stream:
                yield stream
        except NotImplementedError:
            raise InputError(f"{self.where} is packed in a way that cannot be read here. Unpack it first.") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid) as error:
            cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
            raise InputError(f"{self.where} cannot be read: {cause}. Check it, or export it again.") from None

    def signature(self) -> bytes:
        with self.open() as stream:
            return stream.read(512)


def is_data(path: PurePath) -> bool:
    return not any(map(_HIDDEN.match, path.parts)) and not _DOCUMENTS.search(path.name)


def in_natural_order(paths: Iterable[PurePath]) -> list[PurePath]:
    """With part-2 before part-10."""
    return sorted(paths, key=lambda path: [re.sub(r"\d+", lambda n: n[0].zfill(20), part) for part in path.parts])


def files_on_disk(source: Path) -> list[File]:
    """The source itself, or all that is under it. A hidden folder is listed, but not entered."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Give the path of a data file or folder.")
    if not source.is_dir():
        return [File(str(source), PurePath(), partial(source.open, "rb"))]
    paths = in_natural_order(_walk(source, PurePath(), frozenset()))
    return [File(str(source / path), path, partial((source / path).open, "rb")) for path in paths]


def _walk(folder: Path, within: PurePath, above: frozenset[Path]) -> Iterator[PurePath]:
    if folder.resolve() in above:  # a link back up
        return
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    for entry in entries:
        if entry.is_dir() and is_data(PurePath(entry.name)):
            yield from _walk(entry, within / entry.name, above | {folder.resolve()})
        else:
            yield within / entry.name
