"""A file of any kind, or a DataFrame, as a table. Each kind is read by its library."""

import io
import json
import zipfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from recsys.data.columns import is_usual_name, plain
from recsys.data.delimited import TITLE_LINES, HeaderTest
from recsys.data.sources import inner_suffix, open_bytes, require_room, unpacked_size
from recsys.data.tables import HEAD_ROWS, Table
from recsys.errors import InputError

PARQUET_SUFFIXES = {".parquet", ".pq"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
SPREADSHEET_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
UNREADABLE_SUFFIXES = {".zip", ".gz", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".pkl", ".npz", ".npy", ".mat"}


def open_container(path: Path, sheet: str | None, sheet_setting: str, is_header: HeaderTest) -> Table | None:
    """The table of a Parquet, JSON or spreadsheet file; None for plain text."""
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty. Name a file with one row a line.")
    suffix = inner_suffix(path)
    if suffix in UNREADABLE_SUFFIXES:
        raise InputError(f"A {suffix} file cannot be read: unpack {path}, or save it as CSV or Parquet.")
    if suffix not in PARQUET_SUFFIXES | JSON_SUFFIXES | SPREADSHEET_SUFFIXES:
        return None
    if suffix in JSON_SUFFIXES:
        return _read_json(path)
    if suffix in SPREADSHEET_SUFFIXES:
        return _read_spreadsheet(path, sheet, sheet_setting, is_header)
    return Table.of_frame(pl.scan_parquet(_path_or_bytes(path), glob=False), str(path), "Parquet")


def _path_or_bytes(path: Path) -> Path | bytes:
    """Returns something that Polars can scan: the path of a plain file, or the bytes of a compressed one."""
    return path.absolute() if inner_suffix(path) == path.suffix.lower() else _bytes(path)


def _bytes(path: Path) -> bytes:
    require_room(unpacked_size(path), path)
    with open_bytes(path) as stream:
        return stream.read()


def _read_json(path: Path) -> Table:
    with io.TextIOWrapper(open_bytes(path), "utf-8-sig") as stream:
        is_array = stream.read(1 << 10).lstrip().startswith("[")
        stream.seek(0)
        lines = [] if is_array else [line.strip() for line in islice(stream, HEAD_ROWS) if line.strip()]
    if is_array:
        lines = list(map(json.dumps, json.loads(_bytes(path), parse_constant=lambda _: None)))
    if not lines or not lines[0].endswith("}") or not all(line.startswith("{") for line in lines):
        raise InputError(f"{path} is not an array of objects, nor one object a line. Save it so, or as CSV.")
    schema = {name: pl.String for line in lines for name in json.loads(line)}  # text keeps ids exact
    if is_array:
        return Table.of_frame(pl.scan_ndjson("\n".join(lines).encode(), schema=schema), str(path), "a JSON array")
    # An open file, since Polars would take the brackets in a name for a pattern. It unpacks gzip by itself.
    with path.open("rb") if path.suffix.lower() != ".zip" else io.BytesIO(_bytes(path)) as file:
        return Table.of_frame(pl.scan_ndjson(file, schema=schema), str(path), "JSON lines")


def _read_spreadsheet(path: Path, sheet: str | None, setting: str, is_header: HeaderTest) -> Table:
    import fastexcel

    content = _bytes(path)
    if zipfile.is_zipfile(io.BytesIO(content)):
        require_room(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()), path)
    try:
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{setting}={sheet}, but the sheets of {path} are {', '.join(book.sheet_names)}.")
        frames = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet is not None else book.sheet_names)
        }
    except fastexcel.FastExcelError:
        raise InputError(f"{path} is truncated, or is no spreadsheet. Save it again, or save it as CSV.") from None
    filled = {
        name: Table.of_frame(frame.lazy(), str(path), f"the sheet '{name}'", is_named=False)
        for name, frame in frames.items()
        if not frame.is_empty()
    }
    if not filled:
        raise InputError(f"{path} is empty. Name a file with one row a line.")
    named = [name for name, table in filled.items() if any(map(is_header, [*table.head.values()][:TITLE_LINES]))]
    if len(choices := named or list(filled)) > 1:
        options = " or ".join(f"'{setting}={name}'" if " " in name else f"{setting}={name}" for name in choices)
        raise InputError(f"{path} has several sheets of data. Choose one: {options}.")
    table = filled.pop(choices[0])
    return replace(table, kind=f"{table.kind} (unused sheets: {', '.join(filled)})") if filled else table


def frame_table(frame: Any, source: str, keeps_lists: bool = False) -> Table:
    """From a pandas or Polars DataFrame."""
    if not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "select_dtypes"):
            raise InputError(f"Give a DataFrame, a path or a dataset's name, not a {type(frame).__name__}.")
        keys = [str(name) for name in frame.index.names if name not in frame.columns]
        if any(is_usual_name(key) or plain(key) == "id" for key in keys):  # as `pivot` and `set_index` leave the ids
            frame = frame.reset_index()
        try:
            objects = [name for name, kind in frame.dtypes.items() if str(kind).startswith(("object", "period"))]
            as_text = {name: "string" for name in objects if not (keeps_lists and _has_lists(frame[name]))}
            frame = pl.from_pandas(frame.astype(as_text).rename(columns=str))
        except (ValueError, TypeError) as error:
            raise InputError(f"The columns of {source} cannot be read ({error}). Keep only those you need.") from None
    return Table.of_frame(frame.lazy(), source, "a table")


def _has_lists(column: Any) -> bool:
    return any(isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) for cell in column.dropna().head(1))
