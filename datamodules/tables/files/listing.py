"""The files of a source, unpacked as they are read."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from datamodules.errors import InputError

MAX_PACKING = 200  # meter data packs about 5 to 30 times
SMALL_UNPACKED = 32 << 20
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
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, pa.ArrowInvalid) as error:
            cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
            raise InputError(f"{self.where} cannot be read: {cause}. Check it, or export it again.") from None

    def signature(self) -> bytes:
        with self.open() as stream:
            return stream.read(4)


def _is_data(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) for part in path.parts)
    return not hidden and not _DOCUMENTS.search(path.name)


def _natural_order(path: PurePath) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def files_on_disk(source: Path) -> list[File]:
    """The source itself, or the data files under it, with part-2 before part-10."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Give the path of a data file or folder.")
    if not source.is_dir():
        return [File(str(source), PurePath(), partial(source.open, "rb"))]
    paths = sorted(_walk(source, PurePath(), frozenset()), key=_natural_order)
    return [File(str(source / path), path, partial((source / path).open, "rb")) for path in paths]


def _walk(folder: Path, within: PurePath, above: frozenset[Path]) -> Iterator[PurePath]:
    if folder.resolve() in above:  # a link back up
        return
    try:
        entries = [entry for entry in folder.iterdir() if _is_data(PurePath(entry.name))]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    for entry in entries:
        if entry.is_dir():
            yield from _walk(entry, within / entry.name, above | {folder.resolve()})
        else:
            yield within / entry.name


def check_packing(where: str, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_UNPACKED, MAX_PACKING * packed):
        raise InputError(
            f"{where} unpacks to more than {MAX_PACKING} times its size, which meter data does not. "
            "If you trust it, unpack it yourself."
        )


class _Gunzipped(gzip.GzipFile):
    """gzip states no reliable size, so the packing is watched on the way."""

    def __init__(self, packed: IO[bytes], where: str) -> None:
        super().__init__(fileobj=packed)
        self._packed, self._where, self._unpacked = packed, where, 0

    def _counted(self, data: bytes) -> bytes:
        self._unpacked += len(data)
        check_packing(self._where, self._packed.tell(), self._unpacked)
        return data

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, 1 << 20), b""))
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))


@contextmanager
def _gunzip(file: File) -> Iterator[gzip.GzipFile]:
    with file.open() as packed, _Gunzipped(packed, file.where) as stream:
        yield stream


@contextmanager
def _member(file: File, name: str) -> Iterator[IO[bytes]]:
    with file.open() as packed, zipfile.ZipFile(packed) as archive, archive.open(name) as stream:
        yield stream


def unpack(file: File, opened: ExitStack, depth: int = 0) -> Iterator[File]:
    """The file itself, or what it holds if it is a .gz or a .zip. It can be read while `opened` lasts."""
    signature = file.signature()
    if not signature.startswith((b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")):
        yield file
        return
    if depth > 1:
        raise InputError(f"{file.where} is an archive within an archive within another. Unpack it first.")
    if signature.startswith(b"\x1f\x8b"):
        yield from unpack(File(file.where, file.path, partial(_gunzip, file)), opened, depth + 1)
        return
    with file.open() as packed, zipfile.ZipFile(packed) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        check_packing(file.where, packed.seek(0, 2), sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{file.where} is protected by a password. Unpack it first.")
    paths = {PurePath(member.filename.replace("\\", "/")): member.filename for member in members}
    if PurePath("xl/workbook.xml") in paths:
        yield file
        return
    opener: Callable[[str], AbstractContextManager[Any]] = partial(_member, file)
    if len(paths) > 20:  # a long index is read only once, and a folder of small archives holds no file open
        opener = opened.enter_context(zipfile.ZipFile(opened.enter_context(file.open()))).open
    for path in sorted(filter(_is_data, paths), key=_natural_order):
        inner = File(f"{file.where}/{path}", file.path / path, partial(opener, paths[path]))
        yield from unpack(inner, opened, depth + 1)
