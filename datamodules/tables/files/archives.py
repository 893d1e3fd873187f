"""Compressed files and archives, unpacked as they are read."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import PurePath
from typing import IO, Any

from datamodules.errors import InputError
from datamodules.tables.files.listing import File, in_natural_order, is_data

MAX_PACKING = 200  # meter data packs about 5 to 30 times
SMALL_UNPACKED = 32 << 20
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_OTHER_ARCHIVES = {
    rb"PK\x07\x08": "a part of a split zip",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"Rar!": "a rar archive",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb".{257}ustar": "a tar archive",
}


def _check_packing(where: str, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_UNPACKED, MAX_PACKING * packed):
        raise InputError(
            f"{where} unpacks to more than {MAX_PACKING} times its size, which meter data does not. "
            "If you trust it, unpack it yourself."
        )


class _Watched(io.RawIOBase):
    """A compressed stream states no reliable size, so its packing is checked on the way."""

    def __init__(self, stream: io.BufferedIOBase, packed: IO[bytes], where: str) -> None:
        self._stream, self._packed, self._where = stream, packed, where

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        _check_packing(self._where, self._packed.tell(), self._stream.tell())
        return count


@contextmanager
def _decompressed(file: File, decompress: Callable[..., Any]) -> Iterator[IO[bytes]]:
    with file.open() as packed, decompress(packed) as stream:
        yield io.BufferedReader(_Watched(stream, packed, file.where), 1 << 16)


@contextmanager
def _member(file: File, name: str) -> Iterator[IO[bytes]]:
    with file.open() as packed, zipfile.ZipFile(packed) as archive, archive.open(name) as stream:
        yield stream


def unpack(file: File, opened: ExitStack, depth: int = 0) -> Iterator[File]:
    """The file itself, or what it holds if it is compressed or a zip. It can be read while `opened` lasts."""
    signature = file.signature() if is_data(file.path) else b""
    for pattern, kind in _OTHER_ARCHIVES.items():
        if re.match(pattern, signature, re.DOTALL):
            raise InputError(f"{file.where} is {kind}. Unpack it first.")
    decompress = next((opener for start, opener in _COMPRESSIONS.items() if signature.startswith(start)), None)
    if not decompress and not signature.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield file
    elif depth > 1:
        raise InputError(f"{file.where} is an archive within an archive within another. Unpack it first.")
    elif decompress:
        yield from unpack(File(file.where, file.path, partial(_decompressed, file, decompress)), opened, depth + 1)
    else:
        yield from _unzip(file, opened, depth)


def _unzip(file: File, opened: ExitStack, depth: int) -> Iterator[File]:
    with file.open() as packed, zipfile.ZipFile(packed) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        _check_packing(file.where, packed.seek(0, 2), sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{file.where} is protected by a password. Unpack it first.")
    if any(member.volume or member.header_offset < 0 for member in members):
        raise InputError(f"{file.where} is a part of a split zip. Unpack it first.")
    paths = {PurePath(member.filename.replace("\\", "/")): member.filename for member in members}
    if PurePath("xl/workbook.xml") in paths:
        yield file
        return
    opener: Callable[[str], AbstractContextManager[Any]] = partial(_member, file)
    if len(paths) > 20:  # a long index is read only once, and a folder of small archives holds no file open
        opener = opened.enter_context(zipfile.ZipFile(opened.enter_context(file.open()))).open
    for path in in_natural_order(paths):
        inner = File(f"{file.where}/{path}", file.path / path, partial(opener, paths[path]))
        yield from unpack(inner, opened, depth + 1)
