"""Layouts with many interactions on a line: adjacency lists, matrices and impressions."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from recsys.data.columns import ABSENT, ROW_NUMBER_NAMES, describe_roles, find_roles, is_usual_name, plain
from recsys.data.delimited import SEPARATOR_WORDS, sample_lines
from recsys.data.header import TOTAL, are_numbered
from recsys.data.looks import is_number
from recsys.data.numbers import BLANK_WORDS
from recsys.data.rows import Rows, ids_as_text
from recsys.data.tables import Table
from recsys.data.values import UNRATED
from recsys.errors import InputError
from recsys.memory import require_memory
from recsys.settings.dataset import Columns, DatasetSettings

BYTES_PER_ENTRY = 120
_IMPRESSIONS = r"\S+-[01](?: +\S+-[01])*"
_LIST = r'[\w\s-]+|(?:[\s,"\[\]]*+[A-Za-z_]*+\d++)+[\s,"\[\]]*'  # with commas, only of ids that end in digits
_MIND_COLUMNS = {"user": 1, "time": 2, "item": 4}


def _titles(lines: list[str]) -> int:
    """How many of the first lines are words, above lists whose ids have digits."""
    count = next((at for at, line in enumerate(lines) if re.search(r"\d", line)), 0)
    return count if count <= 3 and all(re.match(r"\s*\S*\d", line) for line in lines[count:]) else 0


def is_adjacency(text: str) -> bool:
    """Lists of many lengths, one for each user. A table with one damaged line must not pass for that."""
    lines = sample_lines(text)
    lines = lines[_titles(lines) :]
    rows = [re.findall(r"[\w-]+", line) for line in lines]
    if not rows or not all(rows) or len({row[0] for row in rows}) < len(rows):
        return False
    if all(re.fullmatch(r"[\w-]+ ?:[\w\s-]*", line) for line in lines):
        return True
    # Two separators in a row are a blank cell, which only a table has.
    is_plain = all(re.fullmatch(_LIST, line) and not re.search(r"\t\t|,,", line.rstrip("\t,")) for line in lines)
    lengths = Counter(map(len, rows))
    is_ragged = len(lengths) >= 3 and max(lengths.values()) <= 0.9 * len(rows)
    return is_plain and is_ragged and not is_usual_name(rows[0][0])


def read_adjacency(text: str, source: str, separator: str | None) -> Rows:
    """`user item item …` or `user:item item …`."""
    sample = sample_lines(text)
    n_titles = _titles(sample)
    cells = pl.Series("text", text.removesuffix("\n").split("\n")).to_frame().with_row_index("line", offset=1)
    content = pl.col("text").str.replace_all(
        re.escape(SEPARATOR_WORDS.get(separator, separator)) if separator else r'[,;|"\[\]]', " "
    )
    if all(re.match(r"[^\s:]+ ?:", line) for line in sample[n_titles:]):
        content = content.str.replace(":", " ")
    filled = cells.select("line", words=content.str.extract_all(r"\S+")).filter(pl.col("words").list.len() > 0)
    words = pl.col("words").list
    lists = filled[n_titles:].filter(words.len() > 1)
    frame = lists.select("line", user=words.first(), item=words.slice(1)).explode("item")
    if len(frame) and frame["item"].head(100).str.contains(r":-?[\d.]+$").all():
        raise InputError(f"{source} has items with values, such as {frame['item'][0]}. Save one rating a line.")
    lines = {"data": len(lists), "title": n_titles, "blank": len(cells) - len(filled)}
    lines["a user without items"] = len(filled) - n_titles - len(lists)
    return Rows(frame, source, "adjacency lists, a user and then that user's items", +Counter(lines), "adjacency")


def is_matrix(table: Table) -> bool:
    """One id and then numbers on each line, many of them blank, under a header that names no other role."""
    roles = ("user", "item", "value", "time")
    if not table.names or table.width < 5 or any(is_usual_name(name, roles) for name in table.names[1:]):
        return False
    cells = [cell.lower() for row in table.head.values() for cell in row[1:]]
    numbers = [cell for cell in cells if cell not in BLANK_WORDS]
    is_sparse = 0 < len(numbers) <= 0.8 * len(table.head) * (table.width - 1)
    has_ids = _is_corner(table.names[0]) and len(set(table.sample(0))) == len(table.head)
    return has_ids and is_sparse and all(map(is_number, numbers))


def _is_corner(name: str) -> bool:
    return is_usual_name(name) or plain(name) in ROW_NUMBER_NAMES


def _are_ids(cells: list[str]) -> bool:
    """Ratings soon repeat. Ids never do, and are words, or many, or in order."""
    if len(set(cells)) < len(cells) or any(cell.lower() in BLANK_WORDS for cell in cells):
        return False
    is_rising = len(cells) > 3 and all(map(str.isdecimal, cells)) and cells == sorted(cells, key=int)
    return is_rising or len(cells) > 10 or not all(map(is_number, cells))


def _has_id_column(table: Table, wanted: Columns) -> bool:
    if wanted.user is not None:
        return wanted.user != ABSENT
    is_named = table.names is not None and _is_corner(table.names[0])
    return is_named or _are_ids([row[0] for row in table.head.values()])


def read_matrix(table: Table, settings: DatasetSettings) -> Rows:
    """A line for each user and a column for each item. Without ids, both are numbered from 0."""
    if table.names is None and settings.header is None and table.head:
        line, first = next(iter(table.head.items()))
        if are_numbered(first) or is_usual_name(first[0]) or _are_ids(first if is_number(first[0]) else first[1:]):
            table = table.starting_at(line, is_header=True)
    has_ids = _has_id_column(table, settings.columns)
    places = [
        place for place in range(has_ids, table.width) if not table.names or table.names[place] or table.sample(place)
    ]
    names = [table.names[place] if table.names else str(place - has_ids) for place in places]
    if not all(names) or not names:
        raise InputError(f"{table.source} has a column without an item's id. Give each column one in the header.")
    wide, lines = table.take({str(place): place for place in ([0] if has_ids else []) + places})
    require_memory(len(wide) * len(places) * BYTES_PER_ENTRY / 2, f"Reading {table.source}", "Save one rating a line.")
    cells = wide.select(pl.col(map(str, places)).cast(pl.String)).unpivot()["value"]
    filled = (~cells.str.to_lowercase().is_in(BLANK_WORDS)).arg_true()
    has_blanks = len(filled) < len(cells)
    if has_ids:
        ids = ids_as_text(wide["0"].alias("user"), table.source)
    else:  # among blank cells, a blank line is a user without ratings
        ids = (wide["line"] - table.first_line if has_blanks else pl.int_range(len(wide), eager=True)).cast(pl.String)
    row, column = filled % max(1, len(wide)), filled // max(1, len(wide))
    is_by_item = has_ids and table.names is not None and is_usual_name(table.names[0], ["item"])
    across, down = ("user", "item") if is_by_item else ("item", "user")
    frame = pl.DataFrame(
        {
            "line": wide["line"].gather(row),
            down: ids.gather(row),
            across: pl.Series(names).gather(column),
            "value": cells.gather(filled),
        }
    ).sort("line", maintain_order=True)
    understood = f"a matrix with a line for each {down} and a column for each {across}, {table.kind}"
    understood += "" if has_ids else "; users are numbered from 0"
    rows = Rows(frame, table.source, understood, lines + Counter(data=len(wide)), "matrix")
    rows = rows.without(frame["user"].str.contains(TOTAL) | frame["item"].str.contains(TOTAL), "in a line of totals")
    if settings.unrated is None and not has_blanks:
        # With no blank cell, something else must stand for the items that a user has not rated.
        rows = replace(rows, understood=f"{understood}; 0 is no rating, unless dataset.unrated says otherwise")
        return rows.without(rows.frame["value"].str.contains(r"^0+([.,]0*)?([eE][-+]?0+)?$"), UNRATED)
    return rows


def impressions_column(table: Table) -> int | None:
    """The column whose cells are lists such as `N1-1 N2-0`, if there is one."""
    for place in range(min(table.width, 20)):
        cells = table.sample(place)
        if all(re.fullmatch(_IMPRESSIONS, cell) for cell in cells) and any(" " in cell for cell in cells):
            return place
    return None


def read_impressions(table: Table, wanted: Columns) -> Rows:
    """A cell lists the items that were shown together: `item-1` was clicked, and `item-0` skipped."""
    usual = _MIND_COLUMNS if table.names is None and table.width == 5 else {"item": impressions_column(table)}
    unset = {role: place for role, place in usual.items() if getattr(wanted, role) is None}
    roles = find_roles(table, wanted.model_copy(update=unset | {"value": ABSENT}))
    if table.names is None and wanted.user is None and roles["user"] == 0 and 1 not in roles.values():
        raise InputError(  # MIND's first column only numbers the lines
            f"{table.source} does not show which is the user. Choose dataset.columns.user=0 or dataset.columns.user=1."
        )
    frame, lines = table.take(roles)
    frame = frame.with_columns(ids_as_text(frame[role], table.source) for role in ("user", "item"))
    if len(bad := frame.filter(~pl.col("item").str.contains(f"^{_IMPRESSIONS}$").fill_null(False))):
        raise InputError(
            f"{table.source}, line {bad['line'][0]}: {table.name(roles['item'])} is not a list such as 'N1-1 N2-0', "
            "with 1 for a click and 0 for a skip. Mend that line, or name the column with dataset.columns.item."
        )
    n_entries = int(frame["item"].str.count_matches(" ", literal=True).sum()) + len(frame)
    require_memory(n_entries * BYTES_PER_ENTRY, f"Reading {table.source}", "Use fewer of its lines.")
    entry = pl.col("item").str
    entries = frame.with_columns(entry.extract_all(r"\S+")).explode("item")
    entries = entries.with_columns(item=entry.head(-2), value=entry.ends_with("1"))
    understood = f"impressions, in which -1 marks a click and -0 a skip, {describe_roles(table, roles)}"
    return Rows(entries, table.source, understood, lines + Counter(data=len(frame)), "impressions")
