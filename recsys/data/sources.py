"""The bytes and the text of a file, which may be gzipped or the one table of a .zip."""

import csv
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePath
from typing import IO

import polars as pl

from recsys.errors import InputError
from recsys.memory import require_memory

MEMORY_PER_TEXT_BYTE = 4
USUAL_COMPRESSION = 4
_CHUNK_CHARACTERS, _CHUNK_LINES = 1 << 26, 1 << 16
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, csv.Error, json.JSONDecodeError)


@contextmanager
def explained_failures(source: Path | str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeError, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"{source} is truncated or malformed ({reason}). Copy or export it again.") from None


def _member(path: Path) -> zipfile.ZipInfo:
    def is_table(name: PurePath) -> bool:
        return not name.name.lower().startswith((".", "readme", "licen")) and "__MACOSX" not in name.parts

    with zipfile.ZipFile(path) as archive:
        members = [one for one in archive.infolist() if not one.is_dir() and is_table(PurePath(one.filename))]
    if len(members) != 1:
        listing = ", ".join(member.filename for member in members[:8]) or "no table"
        raise InputError(f"{path} holds {listing}. Unpack it, and name the file or the folder to read.")
    if members[0].flag_bits & 1 or members[0].compress_type not in _ZIP_METHODS:
        raise InputError(f"{path} needs a password or another unpacker. Unpack it, and name the file to read.")
    return members[0]


def inner_suffix(path: Path) -> str:
    """The suffix of what the file holds once it is unpacked."""
    suffix = path.suffix.lower()
    name = _member(path).filename if suffix == ".zip" else path.stem if suffix == ".gz" else path.name
    return PurePath(name).suffix.lower()


def unpacked_size(path: Path) -> int:
    """Returns the unpacked size in bytes, which for a gzipped file is an estimate."""
    if path.suffix.lower() == ".zip":
        return _member(path).file_size
    return path.stat().st_size * (USUAL_COMPRESSION if path.suffix.lower() == ".gz" else 1)


def open_bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(_member(path))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def require_room(size: float, source: Path | str) -> None:
    require_memory(size * MEMORY_PER_TEXT_BYTE, f"Reading {source}", "Use fewer rows or columns, or use Parquet.")


def read_text(path: Path, encoding: str, setting: str = "dataset.encoding", max_lines: int | None = None) -> str:
    """The text, with every line ending as a newline. `setting` is the one that names this file's encoding."""
    if max_lines is None:
        require_room(unpacked_size(path), path)
    chunks, size = [], 0
    try:
        with io.TextIOWrapper(open_bytes(path), "utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            lines = islice(stream, max_lines)
            while chunk := "".join(islice(lines, _CHUNK_LINES)) if max_lines else stream.read(_CHUNK_CHARACTERS):
                size += len(chunk)
                require_room(size, path)  # a packed file may hold far more than its size suggests
                chunks.append(chunk)
    except LookupError:
        raise InputError(f"{setting}={encoding} is not an encoding. Usual ones are utf-8, utf-16 and cp1252.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding, as in {setting}=cp1252 "
            f"(Western European) or {setting}=utf-16."
        ) from None
    return "".join(chunks)
