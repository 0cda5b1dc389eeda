"""Reading the lists of another system from a file or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from recsys.data.account import listed
from recsys.data.columns import ROW_NUMBER_NAMES, matches, plain
from recsys.data.containers import frame_table, open_container
from recsys.data.delimited import parse_delimited
from recsys.data.header import below_header, without_remarks
from recsys.data.numbers import read_numbers
from recsys.data.rows import ids_as_text
from recsys.data.sources import explained_failures, read_text
from recsys.data.tables import Table
from recsys.errors import InputError
from recsys.files import hash_bytes

ORDERS = {"rank": ("rank", "position", "ranking"), "score": ("score", "prediction", "pred")}
COLUMNS = "Name the columns user, rank and item, or user, item and score."


@dataclass(frozen=True)
class GivenLists:
    rows: pl.DataFrame  # user and item as text; and rank, score, or both, as floats
    source: str
    understood: str

    @property
    def hash(self) -> str:
        return hash_bytes(chunk.write_csv().encode() for chunk in self.rows.iter_slices(1 << 20))


def read_lists(source: Any, encoding: str = "utf-8", sheet: str | None = None) -> GivenLists:
    """From the path of a table with a header, or from a pandas or Polars DataFrame."""
    if isinstance(source, str | PathLike):
        table = _open(Path(source).expanduser(), encoding, sheet)
    else:
        table = frame_table(source, "the DataFrame of lists")
    roles = _roles(table)
    rows, _ = table.take(roles)
    rows = rows.with_columns(ids_as_text(rows[role], table.source) for role in ("user", "item"))
    if not table.is_typed:
        rows, _ = without_remarks(table, roles, rows)
    if rows.is_empty():
        raise InputError(f"{table.source} is empty: it has no rows of lists. Name another file.")
    rows = rows.with_columns(_numbers(rows[role], table) for role in ORDERS if role in roles)
    order = next((role for role in ORDERS if role in roles), "line")
    for role in ("user", "item", order):
        if rows[role].has_nulls():
            line, what = rows.filter(pl.col(role).is_null())["line"][0], "number as its " * (role in ORDERS)
            raise InputError(f"{table.source}, line {line} has no {what}{role}. Mend or delete that line.")
    if order == "rank":
        _refuse_shared_ranks(rows, table.source)
    how = {"rank": "from the lowest {}", "score": "from the highest {}", "line": "in the order of the rows"}[order]
    understood = f"{len(rows):,} rows, each user's {how.format(table.name(roles.get(order, 0)))}"
    rows = rows.with_columns(rank=pl.col("line").cast(pl.Float64)) if order == "line" else rows
    return GivenLists(rows.drop("line"), table.source, understood)


def _is_header(cells: Sequence[str]) -> bool:
    return all(matches(side, cells, None) for side in ("user", "item"))


def _open(path: Path, encoding: str, sheet: str | None) -> Table:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a table of lists, with one user and item a row.")
    with explained_failures(path):
        table = open_container(path, sheet, "--sheet", _is_header)
        table = table or parse_delimited(read_text(path, encoding, "--encoding"), str(path), None, _is_header)
    return below_header(table, None, _is_header)


def _roles(table: Table) -> dict[str, int]:
    if not (names := table.names):
        raise InputError(f"{table.source} has no header, so its columns can be read in several ways. {COLUMNS}")
    found = {side: matches(side, names, None) for side in ("user", "item")}
    for role, spellings in ORDERS.items():
        if places := next(filter(None, (matches(role, names, name) for name in spellings)), None):
            found[role] = places
    others = set(map(plain, names)) - ROW_NUMBER_NAMES - {"title"}
    unclear = [role for role, places in found.items() if len(places) != 1]
    if unclear or (len(found) == 2 and len(others) > 2):  # any further column may be the one that orders the lists
        role = unclear[0] if unclear else "rank"
        raise InputError(
            f"{table.source} does not show which is the {role}. Its columns: {listed(names, 12)}. {COLUMNS}"
        )
    return {role: places[0] for role, places in found.items()}


def _numbers(cells: pl.Series, table: Table) -> pl.Series:
    if cells.dtype.is_nested():
        raise InputError(f"The {cells.name}s of {table.source} are lists or objects. Store one user and item a row.")
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).fill_nan(None)
    numbers = (text := cells.cast(pl.String)).cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():  # not as a program writes them
        # In a rank, a comma can only mark thousands. In a score, it is far more likely to mark decimals.
        has_decimal_comma = text.str.contains(r",\d{1,2}$" if cells.name == "rank" else r"^[^.]*,\d+([eE].*)?$").any()
        numbers = read_numbers(text, "," if has_decimal_comma else ".", table.source)
    return numbers.fill_nan(None)


def _refuse_shared_ranks(rows: pl.DataFrame, source: str) -> None:
    ordered = rows.sort("user", "rank", "line")
    user, rank, item = (pl.col(name) == pl.col(name).shift() for name in ("user", "rank", "item"))
    if len(clashes := ordered.filter(user & rank & ~item)):
        first = clashes.sort("line").row(0, named=True)
        raise InputError(
            f"{source}, line {first['line']}: the user '{first['user']}' has a second item at rank {first['rank']:g}. "
            "Give each user one list. If items are tied, give their scores and no ranks."
        )
