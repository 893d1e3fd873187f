"""Tables that were read before, kept under the content of their files."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
import xxhash
from pyarrow import feather

from datamodules.tables.files.listing import files_on_disk, is_data
from datamodules.tables.model import Series, Tables

MAX_BYTES = 8 << 30
MAX_ENTRIES = 32
_ABANDONED_AFTER = 3600  # seconds
_CHECKSUM = ".checksum"  # hidden, so that the fingerprint covers every file of an entry but this one


def fingerprint(path: str | Path) -> str:
    """Changes whenever the data in a file or folder does. Every byte is read; sizes and times are not trusted."""
    digest = xxhash.xxh3_128()
    for file in (file for file in files_on_disk(Path(path).expanduser()) if is_data(file.path)):
        with file.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
            digest.update(f"\0{file.path.as_posix()!a}\0{stream.tell()}\0".encode())
    return digest.hexdigest()


@cache
def _reader_version() -> str:
    """Another release may read the same bytes differently."""
    code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return xxhash.xxh3_64_hexdigest(code)


def save_frames(frames: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, frame in frames.items():
        feather.write_feather(
            pa.Table.from_pandas(frame, preserve_index=False), folder / f"{name}.arrow", "uncompressed"
        )


def load_frame(folder: Path, name: str) -> pd.DataFrame:
    return feather.read_table(folder / f"{name}.arrow", memory_map=False).to_pandas()


def _load(entry: Path) -> Tables:
    if (entry / _CHECKSUM).read_text() != fingerprint(entry):
        raise ValueError("the entry is damaged")
    about = json.loads((entry / "about.txt").read_bytes())
    values = np.asarray(np.load(entry / "values.npy", mmap_mode="c"))  # workers share its pages
    series = Series(pd.Index(load_frame(entry, "ids")["id"].array), np.load(entry / "times.npy"), values)
    return Tables(series, {name: load_frame(entry, name) for name in about["side"]}, about["notes"], about["simulated"])


def _store(tables: Tables, entry: Path) -> None:
    """An entry appears whole or not at all, so workers need no lock."""
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=entry.parent))
    try:
        np.save(draft / "values.npy", tables.series.values)
        np.save(draft / "times.npy", tables.series.times)
        save_frames({"ids": pd.DataFrame({"id": tables.series.ids}), **tables.side}, draft)
        about = {"side": list(tables.side), "notes": tables.notes, "simulated": tables.simulated}
        (draft / "about.txt").write_text(json.dumps(about))
        (draft / _CHECKSUM).write_text(fingerprint(draft))
        for file in draft.iterdir():
            file.chmod(0o600)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _evict(folder: Path) -> None:
    size = 0
    for count, entry in enumerate(sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime)):
        size += sum(file.stat().st_size for file in entry.iterdir())
        if entry.name.startswith("draft-"):
            unwanted = time.time() - entry.stat().st_mtime > _ABANDONED_AFTER
        else:
            unwanted = size > MAX_BYTES or count >= MAX_ENTRIES
        if unwanted:
            shutil.rmtree(entry, ignore_errors=True)


def cached(path: Path, request: str, read: Callable[[], Tables]) -> Tables:
    """What `read` returns for this path and request. A cache that fails only costs time."""
    home = os.environ.get("METERHOUND_CACHE") or platformdirs.user_cache_dir("meterhound")
    if home == "off":
        return read()
    content = fingerprint(path)
    key = xxhash.xxh3_128_hexdigest(f"{content}{request}{_reader_version()}".encode())
    entry = Path(home).expanduser() / "meterhound-tables" / key
    if os.access(entry, os.R_OK):
        try:
            with suppress(OSError):
                os.utime(entry)
            return _load(entry)
        except (OSError, ValueError, EOFError, KeyError):
            shutil.rmtree(entry, ignore_errors=True)
    tables = read()
    if tables.series.values.nbytes < MAX_BYTES and fingerprint(path) == content:  # not changed while it was read
        with suppress(OSError):
            _store(tables, entry)
            _evict(entry.parent)
    return tables
