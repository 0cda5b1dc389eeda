"""Finds time columns that are ambiguous, and names the override for each way of reading them."""

import re

from recsys.data.columns import Roles, choice, plain
from recsys.data.looks import CLOCK, WHOLE_DAY, has_dates, looks_like
from recsys.data.tables import Table
from recsys.settings.dataset import DatasetSettings

_TIME_NAME = "time|hour|clock|hhmm|epoch|edat$|created"
_ANY_CLOCK = rf"{CLOCK}|([01]?\d|2[0-3])?[.h]?([0-5]?\d|([0-5]\d){{2}})(\.0)?"


def doubt_about_time(table: Table, roles: Roles, settings: DatasetSettings) -> str | None:
    if "time" not in roles:
        return None
    place, wanted = roles["time"], settings.columns
    unused = [other for other in range(table.width) if other not in roles.values()]
    dated = [other for other in unused if has_dates(table, other)]
    if wanted.time is None and not has_dates(table, place) and "%" not in (settings.time_format or ""):
        return _doubt_about_numbers(table, place, dated)
    if "clock" in roles or wanted.clock is not None or not looks_like(WHOLE_DAY, table, place):
        return None
    for other in unused:
        is_named = re.search(_TIME_NAME, plain(table.name(other))) is not None
        is_finer = is_named and other in dated and wanted.time is None and not looks_like(WHOLE_DAY, table, other)
        if is_finer or _shows_a_clock(table, other) or (is_named and looks_like(_ANY_CLOCK, table, other)):
            return (
                f"In {table.source}, {table.name(other)} may hold the time of day, or something else. To use it, set "
                f"{choice(table, 'time' if is_finer else 'clock', other)}. For whole days: dataset.columns.clock=none."
            )
    return None


def _shows_a_clock(table: Table, place: int) -> bool:
    """Durations and other numbers are not spelt as 0930, 09:30 or 9:30 AM."""
    is_plain = any(re.match(r"0\d\D?\d\d|.*[AaPp][Mm]$", cell) for cell in table.sample(place))
    return is_plain and looks_like(_ANY_CLOCK, table, place)


def _counts_up(table: Table, place: int) -> bool:
    """The steps of a log rise down the file. Durations do not."""
    steps = [float(cell) for cell in table.sample(place)] if looks_like(r"\d+(\.\d+)?", table, place) else []
    return len(set(steps)) > 2 and steps == sorted(steps)


def _doubt_about_numbers(table: Table, place: int, dated: list[int]) -> str | None:
    name = table.name(place)
    if "date" in plain(name) and looks_like(r"\d{6,8}", table, place):
        return (
            f"In {table.source}, {name} holds numbers such as {table.sample(place)[0]}. If they are dates, give their "
            "spelling: dataset.time_format=%d%m%Y or dataset.time_format=%m%d%Y or dataset.time_format=%y%m%d. "
            f"If they only count up, set {choice(table, 'time', place)}."
        )
    is_vague = plain(name) in ("time", "timems", "day") and not _counts_up(table, place)
    if not (dated or is_vague or _shows_a_clock(table, place)):
        return None
    options = " or ".join(choice(table, "time", other) for other in [*dated, place])
    return (
        f"In {table.source}, {name} holds no dates, and may be a duration, a time of day or a weekday. "
        f"Say which column orders the rows: {options}. If none does, save the dates in one column, or "
        "set dataset.columns.time=none."
    )
