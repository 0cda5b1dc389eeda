"""The lines of a table that are not data: a title, a header, a line of counts, remarks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from statistics import median_low

import polars as pl

from recsys.data.columns import ROW_NUMBER_NAMES, Roles, is_usual_name, plain
from recsys.data.delimited import TITLE_LINES, HeaderTest
from recsys.data.looks import is_number
from recsys.data.numbers import BLANK_WORDS
from recsys.data.tables import Table
from recsys.errors import InputError

FOOTER_LINES = 3
FEWEST_TO_COMPARE = 5
TOTAL = r"(?i)^(grand )?(totals?|sum|mean|average):?$"


class DoubtfulFirstRow(InputError):
    pass


def below_header(table: Table, has_header: bool | None, is_header: HeaderTest) -> Table:
    """The table with its names, if it has any, and from its first row of data.

    `has_header` is what the user said, and `is_header` tells a row that surely is one.
    """
    if table.names is not None:
        return table
    lines, rows = list(table.head), list(table.head.values())
    if not rows:
        raise InputError(f"{table.source} is empty. Name a file with one row a line.")
    sure = [at for at, row in enumerate(rows[:TITLE_LINES]) if has_header is not False and is_header(row)]
    if sure:
        for line, row in zip(lines[: sure[0]], rows, strict=False):
            if len(row) == len(rows[sure[0]]) and sum(map(is_number, row)) >= 2:
                raise InputError(f"{table.source}, line {line} is data above the header. Move the header to the top.")
        named = table.starting_at(lines[sure[0]], is_header=True)
        is_comment = rows[sure[0]][0] in ("#", "%") and len(rows[sure[0]]) > table.width  # as in `# user item`
        return replace(named, names=rows[sure[0]][1:]) if is_comment else named
    lacks_corner = 4 <= len(set(rows[0])) == len(rows[0]) == table.width - 1 and has_header is not False
    if lacks_corner and table.separator != " " and len({row[0] for row in rows}) == len(rows):
        return replace(
            table.starting_at(lines[0], is_header=True), names=["", *rows[0]]
        )  # R writes no name above its column of row names.
    filled = median_low(sum(map(bool, row)) for row in rows)
    at = next((at for at, row in enumerate(rows[:TITLE_LINES]) if not _is_title(row, table.width, filled)), 0)
    return table.starting_at(lines[at], _is_names(rows[at], rows[at + 1 :]) if has_header is None else has_header)


def _is_title(row: list[str], width: int, usually_filled: int) -> bool:
    cells = [cell for cell in row if cell]
    if cells[0].split()[0] in ("#", "%") or (cells[0].startswith(("#", "%")) and not is_number(cells[-1])):
        return True
    if len(row) != width:
        return not is_number(cells[0])
    # A spreadsheet pads a title with empty cells.
    return len(cells) < min(usually_filled, 3) and not any(map(is_number, cells))


def _is_names(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has a usual name, a blank corner, or words where the rows below it have numbers."""

    def is_word(cell: str) -> bool:
        return not is_number(cell) and cell.lower() not in BLANK_WORDS

    columns = list(zip(*(other for other in below if len(other) >= len(row)), strict=False))
    odd = [is_word(cell) and not any(map(is_word, column)) for cell, column in zip(row, columns, strict=False)]
    has_corner = plain(row[0]) in ROW_NUMBER_NAMES and all(row[1:]) and bool(columns) and all(columns[0])
    if has_corner or sum(odd) >= 2 or (is_usual_name(row[0]) and len(row) > 4):
        return True
    return not any(map(is_number, row)) and ((any(odd) and len(row) > 2) or is_usual_name(row[0]))


def are_numbered(names: Sequence[str]) -> bool:
    """Whether these are the names that pandas gives to columns that have none."""
    return len(names) > 1 and list(names) == list(map(str, range(len(names))))


def without_false_header(table: Table, has_header: bool | None) -> Table:
    """A table of interactions without a first line that holds pandas's 0,1,2 or counts of users, items and edges."""
    if names := table.names:
        if plain(names[0]) in ROW_NUMBER_NAMES and are_numbered(names[1:]):  # after pandas's index
            unindexed = {line: ["", *row[1:]] for line, row in table.head.items()}  # an empty column gets no role
            return replace(table, names=None, head=unindexed)
        says_nothing = are_numbered(names) or (has_header and all(map(is_number, names)))
        return replace(table, names=None) if says_nothing else table
    if has_header is False or len(table.head) < 2:
        return table
    line, first = next(iter(table.head.items()))
    below = replace(table.starting_at(line, is_header=True), names=None)
    if are_numbered(first) and (len(first) > 2 or table.separator != " "):
        what, is_sure = "the numbers that pandas gives to columns", not any(map(is_number, below.sample(0)))
    elif _may_be_counts(first, below):
        what, is_sure = "the counts of users, items and edges", len(below.take({"user": 0})[0]) == int(first[2])
        if not is_sure and int(first[2]) < max(map(int, first)):  # fewer edges than users or items
            return table
    else:
        return table
    if not is_sure:
        raise _doubtful(table, what, "dataset.header=true")
    return replace(below, kind=f"{table.kind}, below {what}")


def _doubtful(table: Table, what: str, skip: str) -> DoubtfulFirstRow:
    line, first = next(iter(table.head.items()))
    return DoubtfulFirstRow(
        f"{table.source}, line {line} ({' '.join(first)}) may be {what}. "
        f"Skip it with {skip}, or read it as data with dataset.header=false."
    )


def _may_be_counts(first: list[str], below: Table) -> bool:
    """Whether three numbers are large enough for the ids below them, and the last is far too large for a value."""
    if len(first) != 3 or not all(map(str.isdecimal, first)) or below.width > 3:
        return False
    users, items, edges = map(int, first)
    values = pl.Series(below.sample(2), dtype=pl.String).cast(pl.Float64, strict=False)
    has_room = len(set(below.sample(0))) <= users and len(set(below.sample(1))) <= items
    return has_room and len(below.head) <= edges <= users * items and (2 * values.abs() < edges).all()


def refuse_odd_first_pair(table: Table, pairs: pl.DataFrame) -> None:
    """Refuses a two-column table whose first row is unlike the rest, since that row may be a header."""
    if len(pairs) <= FEWEST_TO_COMPARE:
        return
    sides = [pairs["user"], pairs["item"]]
    first = [ids[0] for ids in sides]
    if all(map(str.isdecimal, first)):
        is_odd = _may_count(list(map(int, first)), sides)
    else:
        lacks_digits = not re.search(r"\d", "".join(first)) and any(ids[1:].str.contains(r"\d").all() for ids in sides)
        is_new = all((ids == ids[0]).sum() == 1 for ids in sides)
        is_odd = lacks_digits or (is_new and (sides[0].is_unique() & sides[1].is_unique()).sum() == 1)
    if is_odd:
        skip = "dataset.header=true dataset.columns.user=0 dataset.columns.item=1"
        raise _doubtful(table, "a header or a line of counts", skip)


def _may_count(counts: list[int], sides: list[pl.Series]) -> bool:
    """Whether no id is above its side's count, or the numbers count the rows or the different ids below them."""
    largest = (ids.cast(pl.Float64, strict=False).fill_null(inf).to_numpy().max() for ids in sides)
    if counts[1] == len(sides[0]) - 1 or all(count >= top for count, top in zip(counts, largest, strict=True)):
        return True
    return sides[0][1:].n_unique() in counts and sorted(ids[1:].n_unique() for ids in sides) == sorted(counts)


def without_remarks(table: Table, roles: Roles, frame: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
    """A typed file's rows without a header that comes again, comments, units and a footer; and their counts."""
    user, item = pl.col("user"), pl.col("item")
    is_header = (user == table.name(roles["user"])) & (item == table.name(roles["item"]))
    is_last = pl.col("line") >= (frame["line"].tail(FOOTER_LINES).min() or 0)
    suspects = frame.filter(is_header | item.is_null() | user.str.starts_with("#") | is_last)
    is_alone = pl.all_horizontal(pl.exclude("line", "user").is_null())
    is_comment = user.str.starts_with("# ") | (is_alone & user.str.starts_with("#"))
    is_total = user.str.contains(r"(?i)^(grand )?total:?$") | (item.is_null() & user.str.contains(TOTAL))
    is_footer = is_last & (is_total | (is_alone & user.str.contains(r"^\pL+:? ")))
    is_remark = (user.is_null() & item.is_null()) | is_comment | is_footer
    found = {"header": suspects.filter(is_header)["line"], "remark": suspects.filter(is_remark)["line"]}
    if lines := [line for lines in found.values() for line in lines]:
        frame = frame.filter(~pl.col("line").is_in(lines))
    return frame, Counter({reason: len(lines) for reason, lines in found.items()})
