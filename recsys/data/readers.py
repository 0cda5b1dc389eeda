"""One file or DataFrame → rows of line, user, item and, where there are any, value and time."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from recsys.data import wide
from recsys.data.columns import describe_roles, find_roles, names_both_ids
from recsys.data.containers import frame_table, open_container
from recsys.data.delimited import parse_delimited
from recsys.data.header import below_header, refuse_odd_first_pair, without_false_header, without_remarks
from recsys.data.looks import holds_day_numbers
from recsys.data.rows import Rows, ids_as_text
from recsys.data.sources import explained_failures, read_text
from recsys.data.tables import Table
from recsys.data.time_doubts import doubt_about_time
from recsys.data.times import from_day_numbers
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings


def read_file(path: Path, settings: DatasetSettings, max_lines: int | None = None) -> Rows:
    is_header = partial(names_both_ids, settings.columns)
    with explained_failures(path):
        table = open_container(path, settings.sheet, "dataset.sheet", is_header)
        if table is None:
            text = read_text(path, settings.encoding, max_lines=max_lines)
            if settings.format == "adjacency" or (settings.format == "auto" and wide.is_adjacency(text)):
                return _checked(wide.read_adjacency(text, str(path), settings.separator))
            table = parse_delimited(text, str(path), settings.separator, is_header)
            del text
        return _read_table(below_header(table, settings.header, is_header), settings)


def read_frame(frame: Any, settings: DatasetSettings, source: str = "the DataFrame") -> Rows:
    """From a pandas or Polars DataFrame."""
    return _read_table(frame_table(frame, source), settings)


def _read_table(table: Table, settings: DatasetSettings) -> Rows:
    may_guess = settings.format == "auto" and settings.columns.item is None
    if settings.format == "adjacency":
        raise InputError(f"dataset.format=adjacency is for text, and {table.source} is {table.kind}. Leave it out.")
    if settings.format == "matrix" or (may_guess and wide.is_matrix(table)):
        return _checked(wide.read_matrix(table, settings))
    if settings.format == "impressions" or (may_guess and wide.impressions_column(table) is not None):
        return _checked(wide.read_impressions(table, settings.columns))
    return _checked(_read_long(table, settings))


def _read_long(table: Table, settings: DatasetSettings) -> Rows:
    """One interaction a row."""
    table = without_false_header(table, settings.header)
    if table.names is None:
        _refuse_short_rows(table, table.width)
    roles = find_roles(table, settings.columns)
    if table.separator == " ":
        _refuse_short_rows(table, max(roles.values()) + 1)
    frame, lines = table.take(roles)
    frame = frame.with_columns(ids_as_text(frame[role], table.source) for role in ("user", "item"))
    if not table.is_typed:
        frame, remarks = without_remarks(table, roles, frame)
        lines += remarks
        if settings.header is None and table.width == 2 and not lines["header"]:
            refuse_odd_first_pair(table, frame.drop_nulls())
    if "time" in roles and not settings.time_format and holds_day_numbers(table, roles["time"]):
        frame = frame.with_columns(time=from_day_numbers(frame["time"]))
    understood, doubt = describe_roles(table, roles), doubt_about_time(table, roles, settings)
    return Rows(frame, table.source, understood, lines + Counter(data=len(frame)), time_doubt=doubt)


def _refuse_short_rows(table: Table, least: int) -> None:
    """Refuses short rows where a missing cell would silently shift the others."""
    for line, row in table.head.items():
        if 1 < len(row) < least and not row[0].startswith("#"):
            skip = " If it is no data, set dataset.header=true." if line == table.first_line else ""
            raise InputError(
                f"{table.source}, line {line} has {len(row)} fields where other lines have {table.width}. Mend it."
                f"{skip} If each line is a user and then that user's items, set dataset.format=adjacency."
            )


def _checked(rows: Rows) -> Rows:
    if rows.frame.is_empty():
        raise InputError(f"{rows.source} is empty: it has no rows of data. Name another file.")
    for role in ("user", "item"):
        if rows.frame[role].has_nulls():
            line = rows.frame.filter(pl.col(role).is_null())["line"][0]
            raise InputError(f"{rows.source}, line {line} has no {role}. Mend or delete that line.")
    return rows
