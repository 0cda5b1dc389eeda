"""What the cells at the top of a column look like."""

import re

from recsys.data.tables import Table

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
DATE = r"(?!1899-)(\d{9,}([.,]\d*)?|(19|20)\d{6}|.*\d+[-/.]\w+[-/.]\d+.*|.*[A-Za-z]{3}.* \d{4}.*)"
WHOLE_DAY = r"(19|20)\d{6}|[345]\d{4}|[^:]*[^\d:][^:]*( 00:00:00)?"  # of the cells that are dates
CLOCK = r"(1899-12-3\d )?\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"  # spreadsheets count from 1899


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def looks_like(pattern: str, table: Table, place: int) -> bool:
    return bool(cells := table.sample(place)) and all(map(re.compile(pattern).fullmatch, cells))


def holds_day_numbers(table: Table, place: int) -> bool:
    """Whether a column of dates shows a spreadsheet's own numbers, such as 45292 for 1 January 2024."""
    return "date" in table.name(place).lower() and looks_like(r"[345]\d{4}([.,]\d+)?", table, place)


def has_dates(table: Table, place: int) -> bool:
    cells = table.sample(place)
    return sum(map(bool, map(re.compile(DATE).fullmatch, cells))) * 2 > len(cells) or holds_day_numbers(table, place)
