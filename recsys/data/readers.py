"""One file or DataFrame → rows of line, user, item and, where there are any, value and time."""

import csv
import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from recsys.data.columns import roles_by_name
from recsys.data.delimited import SAMPLE_LINES, describe_roles, find_layout, read_cells, sample_lines
from recsys.errors import InputError
from recsys.memory import require_memory
from recsys.settings.dataset import DatasetSettings

MEMORY_PER_TEXT_BYTE = 4
USUAL_COMPRESSION = 4
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
UNREADABLE_SUFFIXES = {".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".pkl", ".npz"}


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    source: str
    understood: str
    is_adjacency: bool = False


def open_text(path: Path, encoding: str) -> IO[str]:
    encoding = "utf-8-sig" if encoding == "utf-8" else encoding
    return gzip.open(path, "rt", encoding=encoding) if _is_gzip(path) else path.open(encoding=encoding)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def explained_failures(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding, as in dataset.encoding=utf-16."
        ) from None
    except (
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        csv.Error,
        json.JSONDecodeError,
        pl.exceptions.PolarsError,
    ) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"{path} is truncated or malformed ({reason}). Copy or export it again.") from None


def read_text(path: Path, encoding: str, max_lines: int | None = None) -> str:
    size = path.stat().st_size * (USUAL_COMPRESSION if _is_gzip(path) else 1)
    if max_lines is None:
        require_memory(size * MEMORY_PER_TEXT_BYTE, f"Reading {path}", "Keep only the columns used, or use Parquet.")
    with open_text(path, encoding) as stream:
        if max_lines is None:
            return stream.read()
        lines = islice(stream, max_lines)
        return "".join(iter(lambda: "".join(islice(lines, 1 << 16)), ""))


def read_file(path: Path, settings: DatasetSettings) -> Rows:
    suffix = (path.with_suffix("") if _is_gzip(path) else path).suffix.lower()
    if suffix in UNREADABLE_SUFFIXES:
        raise InputError(f"A {suffix} file cannot be read: unpack {path}, or save it as CSV or Parquet.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty. Point dataset.path at a file with one interaction a line.")
    with explained_failures(path, settings.encoding):
        if suffix in (".parquet", ".pq"):
            return _named(pl.scan_parquet(path, glob=False), settings, str(path), "Parquet")
        if suffix in JSON_SUFFIXES:
            return _read_json_lines(path, settings)
        return parse_text(read_text(path, settings.encoding), settings, str(path))


def parse_text(text: str, settings: DatasetSettings, source: str) -> Rows:
    if settings.format == "adjacency" or (settings.format == "auto" and _is_adjacency(text)):
        return _parse_adjacency(text, source)
    layout = find_layout(text, settings, source)
    return _checked(read_cells(text, layout, source), source, layout.describe())


def read_frame(frame: Any, settings: DatasetSettings, source: str = "the DataFrame") -> Rows:
    """From a pandas or Polars DataFrame."""
    if not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "select_dtypes"):
            raise InputError(f"Give a DataFrame, a path or a dataset's name, not a {type(frame).__name__}.")
        as_text = {name: "string" for name, kind in frame.dtypes.items() if str(kind) == "object"}  # of mixed types
        frame = pl.from_pandas(frame.astype(as_text).rename(columns=str))
    return _named(frame.lazy(), settings, source, "a table")


def _named(table: pl.LazyFrame, settings: DatasetSettings, source: str, kind: str) -> Rows:
    names = table.collect_schema().names()
    roles = roles_by_name(names, settings.columns, source)
    chosen = table.select(**{role: pl.nth(place) for role, place in roles.items()}).with_row_index("line", offset=1)
    frame = chosen.collect(engine="streaming")
    frame = frame.with_columns(_as_text(frame[role], source) for role in ("user", "item"))
    frame = frame.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    return _checked(frame, source, f"{kind}; {describe_roles(roles, names)}")


def _as_text(ids: pl.Series, source: str) -> pl.Series:
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
        exact_below = 2**53 if ids.dtype == pl.Float64 else 2**24
        if not ((ids == ids.floor()) & (ids.abs() < exact_below)).all():
            raise InputError(f"The {ids.name} ids of {source} are floats, which lose digits. Store them as text.")
        ids = ids.cast(pl.Int64)
    return ids.cast(pl.String)


def _read_json_lines(path: Path, settings: DatasetSettings) -> Rows:
    with open_text(path, "utf-8") as stream:
        lines = [line for line in islice(stream, SAMPLE_LINES) if line.strip()]
    if not lines or not lines[0].lstrip().startswith("{") or not lines[0].rstrip().endswith("}"):
        raise InputError(f"{path} is not JSON lines. Write one object a line, or save it as CSV or Parquet.")
    schema = {name: pl.String for line in lines for name in json.loads(line)}  # as text, so that ids stay exact
    with path.open("rb") as stream:
        return _named(pl.scan_ndjson(stream, schema=schema), settings, str(path), "JSON lines")


def _is_adjacency(text: str) -> bool:
    """Lists of many lengths, one for each user. A table with one damaged line must not pass for that."""
    rows = [line.split() for line in sample_lines(text).values()]
    is_plain = all(word.replace("_", "").replace("-", "").isalnum() for row in rows for word in row)
    lengths = [len(row) for row in rows]
    is_ragged = len(set(lengths)) >= 3 and max(map(lengths.count, set(lengths))) <= 0.9 * len(rows)
    return is_plain and is_ragged and len({row[0] for row in rows}) == len(rows)


def _parse_adjacency(text: str, source: str) -> Rows:
    words = pl.col("text").str.extract_all(r"\S+")
    frame = (
        pl.DataFrame({"text": text.split("\n")})
        .with_row_index("line", offset=1)
        .select("line", user=words.list.first(), item=words.list.slice(1))
        .explode("item")
        .drop_nulls("item")
    )
    return _checked(frame, source, "adjacency lists, a user and then that user's items", is_adjacency=True)


def _checked(frame: pl.DataFrame, source: str, understood: str, is_adjacency: bool = False) -> Rows:
    if frame.is_empty():
        raise InputError(f"{source} is empty: it has no rows of data. Point dataset.path at another file.")
    for role in ("user", "item", "value"):
        if role in frame.columns and frame[role].has_nulls():
            line = frame.filter(pl.col(role).is_null())["line"][0]
            raise InputError(f"{source}, line {line} has no {role}. Is the file truncated? Mend or delete that line.")
    return Rows(frame, source, understood, is_adjacency)
