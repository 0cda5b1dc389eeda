"""Times, however they are spelt, as seconds since 1970. Numbers of no known unit stay as they are."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.data.rows import factorised

# An epoch number is known by its size: in seconds, these are the years 1979 to 2103.
EPOCH_RANGE = (3e8, 4.2e9)
ORDERS = {
    "day_first": ["%d-%m-%y", "%d-%m-%Y"],
    "month_first": ["%m-%d-%y", "%m-%d-%Y"],
    "year_first": ["%y-%m-%d"],
}
_SURE_DATES = ["%Y-%m-%d", "%Y%m%d", "%Y-%B-%d", "%d-%B-%y", "%d-%B-%Y", "%B-%d-%y", "%B-%d-%Y"]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"]
_CLOCK_CODES = {r"[+-]\d\d(:?\d\d)?$": "%#z", r"\d\d?:\d\d": "%H:%M", r":\d\d": ":%S", r"\.\d+": "%.f", "[AP]M": "%p"}
_SAMPLE, _YEAR_1000 = 100, -3.06e10
_ROUNDED_BY_SPREADSHEET = r"^\d([.,]\d{1,5})?E\+\d\d$"


@dataclass(frozen=True)
class Times:
    """Holds parsed times. If it has both `numbers` and a `problem`, they give the order but are not real times."""

    numbers: np.ndarray | None
    problem: str | None = None  # why there are no sure times, and how to get them


def parse_times(frame: pl.DataFrame, time_format: str | None, source: str) -> Times:
    """From the columns `line`, `time` and perhaps `clock`, the time of day."""
    cells, sample = frame["time"], frame["time"].head(_SAMPLE)
    if cells.dtype.is_nested():
        return Times(None, f"The times of {source} are lists or objects. Store one time a row.")
    if cells.dtype == pl.String and sample.str.contains(_ROUNDED_BY_SPREADSHEET).all(ignore_nulls=False):
        return Times(None, f"A spreadsheet has rounded the times of {source}, as in {cells[0]}. Export them as text.")
    readings = read_times(cells, time_format)
    complete = {order: times for order, times in readings.items() if not times.has_nulls()}
    if not complete:
        bad = frame.filter(min(readings.values(), key=pl.Series.null_count).is_null()).row(0, named=True)
        problem = "the time is missing" if bad["time"] is None else f"the time '{bad['time']}' cannot be read"
        return Times(
            None,
            f"{source}, line {bad['line']}: {problem}. Mend it, give its spelling as in dataset.time_format=%d.%m.%Y, "
            "or do without times: dataset.columns.time=none.",
        )
    first, *others = complete.values()
    numbers = first
    if "clock" in frame.columns:
        clock = _clock_seconds(_with_colons(frame["clock"].cast(pl.String)))
        if clock.has_nulls():
            line = frame["line"].filter(clock.is_null())[0]
            return Times(None, f"{source}, line {line} has no time of day. Mend it, or set dataset.columns.clock=none.")
        numbers = first + clock
    if not (rivals := [other for other in others if not other.equals(first)]):
        return Times(numbers.to_numpy())
    options = " or ".join(f"dataset.time_format={order}" for order in complete)
    problem = (
        f"{source} has dates such as '{cells.filter(first != rivals[0])[0]}', which may be "
        f"{' or '.join(complete).replace('_', ' ')}. Say which: {options}."
    )
    is_ordered = all(other.rank("dense").equals(first.rank("dense")) for other in rivals)
    return Times(numbers.to_numpy() if is_ordered else None, problem)


def read_times(cells: pl.Series, time_format: str | None = None) -> dict[str, pl.Series]:
    """The times under each way of reading them, with null where a cell does not fit."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return {"": cells.dt.epoch("us") / 1e6}
    if time_format and time_format not in ORDERS:
        return {"": _by_format(cells.cast(pl.String), time_format)}
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return {"": _from_numbers(cells.to_physical().cast(pl.Float64))}
    cells, orders = cells.cast(pl.String), [time_format] if time_format else list(ORDERS)
    if len(cells) > _SAMPLE and (readings := _spelt_alike(cells, orders)):
        return readings
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return {"": _from_numbers(numbers)}
    if not _marked_numbers(cells.drop_nulls().head(_SAMPLE)).has_nulls():
        numbers = _marked_numbers(cells)
    return _read_dates(cells, orders) | {"numbers": _from_numbers(numbers)}


def _spelt_alike(cells: pl.Series, orders: list[str]) -> dict[str, pl.Series]:
    """A fast path for `_read_dates`. It gives a result only if every date has the format of the first."""
    sample = cells.drop_nulls().head(_SAMPLE)
    if not (first := re.fullmatch(r"\w+([-/. ])\w+([-/., ]+)\d+([^%]*)", "".join(sample.head(1)))):
        return {}
    *gaps, clock = first.groups()
    for spelling, code in _CLOCK_CODES.items():
        clock = re.sub(spelling, code, clock, count=1)
    clock = clock.replace("%H", "%I") if "%p" in clock else clock
    patterns = {}
    for order, expected in _read_dates(sample, orders).items():
        spelt = (date.replace("-", "{}").format(*gaps) + clock for date in ORDERS[order] + _SURE_DATES)
        if not expected.has_nulls():
            patterns[order] = next((one for one in spelt if _by_pattern(sample, one).equals(expected)), "")
    times = {pattern: _by_pattern(cells, pattern) for pattern in set(patterns.values()) if all(patterns.values())}
    is_whole = any(one.null_count() == cells.null_count() for one in times.values())
    return {order: times[pattern] for order, pattern in patterns.items()} if is_whole else {}


def _marked_numbers(cells: pl.Series) -> pl.Series:
    """Parses numbers that have thousands separators or a decimal comma."""
    is_grouped = cells.str.contains(r"^\d{1,3}([,. ']\d{3}){2,}$").fill_null(False)
    digits = cells.str.replace_all(r"\D", "").zip_with(is_grouped, cells.str.replace(",", "."))
    return digits.cast(pl.Float64, strict=False)


def from_day_numbers(cells: pl.Series) -> pl.Series:
    """Seconds from a spreadsheet's days, in which 1970 begins with 25569."""
    days = cells.cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    return ((days - 25569) * 86400).round()


def _from_numbers(numbers: pl.Series) -> pl.Series:
    values = numbers.to_numpy()
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if not np.isfinite([low, high]).all():
        return numbers.set(~numbers.is_finite().fill_null(True), None)
    for digits, pattern in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if 19 * 10 ** (digits - 2) <= low and high < 21 * 10 ** (digits - 2) and (values % 1 == 0).all():
            dates = numbers.cast(pl.Int64).cast(pl.String).str.to_datetime(pattern, strict=False)
            return numbers if dates.has_nulls() else dates.dt.epoch("us") / 1e6
    if high < EPOCH_RANGE[1]:
        return numbers
    # Each number shows its own unit, so that seconds mixed with milliseconds fall into order.
    seconds = values / 1000.0 ** np.searchsorted(EPOCH_RANGE[1] * 1000.0 ** np.arange(3), values)
    is_epoch = (values <= 0) | ((seconds >= EPOCH_RANGE[0]) & (seconds <= EPOCH_RANGE[1]))
    return pl.Series(seconds) if is_epoch.all() else numbers


def _by_format(cells: pl.Series, time_format: str) -> pl.Series:
    import pandas  # it takes the patterns of Python's strptime, and is many times faster

    try:
        moments = pandas.to_datetime(cells.to_pandas(), format=time_format, errors="coerce", utc=True)
    except ValueError:  # not a pattern
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    return pl.Series(moments).dt.epoch("us") / 1e6


def _read_dates(cells: pl.Series, orders: list[str]) -> dict[str, pl.Series]:
    """For each order of the numbers in dates like 01/02/03, every date by the first pattern that fits it."""
    spellings, of_cells = factorised(cells.fill_null(""))
    seconds = _clock_seconds(spellings.str.extract(r"[T\s,](\d\d?:\d\d.*)$").fill_null("0:00"))
    days, places = factorised(spellings.str.replace(r"[T\s,]+\d\d?:\d\d.*$", ""))
    days = days.str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)\w*|\sat$", "")
    days = (
        days.str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.replace_all(r"[\s/.,년월일年月日-]+", "-")
        .str.strip_chars("-")
    )
    sure = _by_first_fit(days, _SURE_DATES)
    readings = {order: sure.fill_null(_by_first_fit(days, ORDERS[order])) for order in orders}
    return {order: (midnights.gather(places) + seconds).gather(of_cells) for order, midnights in readings.items()}


def _with_colons(clocks: pl.Series) -> pl.Series:
    """Times of day, of which 9, 930 and 93000 are spellings too. The longest number shows which is meant."""
    clocks = clocks.str.replace(r"^1899-12-3\d |^(\d+)\.0$", "$1")  # a spreadsheet's day 0, and a float's ending
    clocks = clocks.str.replace(r"^(\d\d?)[.h](\d\d)$", "$1:$2")
    if not clocks.str.contains(r"^\d{1,6}$").all():
        return clocks
    width = (max(clocks.drop_nulls().unique().str.len_bytes(), default=0) + 1) // 2 * 2
    return clocks.str.zfill(width).str.pad_end(6, "0").str.replace(r"(..)(..)(..)", "$1:$2:$3")


def _clock_seconds(clocks: pl.Series) -> pl.Series:
    """Seconds since midnight in UTC."""
    distinct, places = factorised(clocks.fill_null(""))
    on_day_zero = "1970-01-01 " + distinct.str.replace_all(r"\s|Z|UTC|GMT", "")
    patterns = [f"%Y-%m-%d {clock}{zone}" for zone in ("", "%#z") for clock in _CLOCKS]
    return _by_first_fit(on_day_zero, patterns).gather(places)


def _by_first_fit(texts: pl.Series, patterns: list[str]) -> pl.Series:
    times = _by_pattern(texts, patterns[0])
    for pattern in patterns[1:]:
        if times.has_nulls():
            times = times.fill_null(_by_pattern(texts, pattern))
    return times


def _by_pattern(texts: pl.Series, pattern: str) -> pl.Series:
    seconds = pl.first().str.to_datetime(pattern, strict=False, time_unit="us", cache=False).dt.epoch("us") / 1e6
    times = texts.to_frame().select(seconds).to_series()
    return times.set((times < _YEAR_1000).fill_null(False), None)  # the library would take 24 for the year 24
