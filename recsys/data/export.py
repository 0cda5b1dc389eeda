"""Writing tables that hold the user's ids, a chunk at a time."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import polars as pl

from recsys.data.split import PARTS, Split
from recsys.errors import InputError
from recsys.files import atomic, is_occupied

SUFFIXES = (".csv", ".parquet", ".jsonl")
NEUTRALISED = "{count:,} cell(s) that a spreadsheet would run as a formula got a leading '. Parquet keeps them exact."
_RECBOLE_NAMES = {
    "user": "user_id:token",
    "item": "item_id:token",
    "value": "rating:float",
    "timestamp": "timestamp:float",
}


def neutralised(table: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """With a ' before each text that a spreadsheet would run as a formula, and how many there were."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^(\s*[-=+@]|[\t\r])") & ~text.str.contains(r"^-\d+(\.\d+)?$")
    safe = table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    return safe, sum(int(column.sum()) for column in table.select(is_formula))


def require_table_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} must end in {', '.join(SUFFIXES)}, which decides its format.")


def write_table(chunks: Iterable[pl.DataFrame], path: Path) -> int:
    """Write in the format that the suffix names. Returns the number of CSV cells that had to be neutralised."""
    require_table_suffix(path)
    chunks, changed = iter(chunks), 0
    first = next(chunks)
    with atomic(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import ParquetWriter

            with ParquetWriter(file, first.to_arrow().schema) as writer:
                for chunk in chain([first], chunks):
                    writer.write_table(chunk.to_arrow())
            return 0
        for chunk in chain([first], chunks):
            if path.suffix.lower() == ".jsonl":
                chunk.write_ndjson(file)
                continue
            safe, count = neutralised(chunk)
            changed += count
            safe.write_csv(file, include_header=chunk is first)
    return changed


def export_split(split: Split, folder: Path, kind: str) -> int:
    """train, valid and test as csv, parquet or jsonl, or as the atomic files of RecBole's `benchmark_filename`."""
    if is_occupied(folder):
        raise InputError(f"{folder} is not empty. Export to a new folder.")
    folder = folder.resolve()
    with atomic(folder) as draft:
        if kind != "recbole":
            return sum(write_table([split.frame(part, with_times=True)], draft / f"{part}.{kind}") for part in PARTS)
        draft.mkdir()
        for part in PARTS:
            frame = split.frame(part, with_times=True).rename(_RECBOLE_NAMES, strict=False)
            frame.write_csv(draft / f"{folder.name}.{part}.inter", separator="\t")
    return 0
