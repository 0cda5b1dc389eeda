"""Times, however they are spelt, as seconds since 1970. Numbers of no known unit stay as they are."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.data.rows import factorised

# An epoch number is known by its size: in seconds, these are the years 1979 to 2103.
EPOCH_RANGE = (3e8, 4.2e9)
ORDERS = {"day_first": "%d-%m-%Y", "month_first": "%m-%d-%Y", "year_first": "%Y-%m-%d"}
_ISO_TIMES = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ"]
_WORDED_DATES = ["%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%a-%d-%b-%Y", "%A-%B-%d-%Y", "%A-%d-%B-%Y"]
_CLOCK = (
    r"(?i)^(?<hour>\d\d?):(?<minute>[0-5]\d)(?::(?<second>[0-6]\d(?:\.\d+)?))?\s*(?<half>[ap]m)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:(?<sign>[-+])(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?$"
)


@dataclass(frozen=True)
class Times:
    """With `numbers` and a `problem`, the order of the rows is sure and the times are not."""

    numbers: np.ndarray | None
    problem: str | None = None  # why there are no sure times, and how to get them


def parse_times(frame: pl.DataFrame, time_format: str | None, source: str) -> Times:
    """From the columns `line`, `time` and perhaps `clock`, the time of day."""
    cells = frame["time"]
    if cells.dtype.is_nested():
        return Times(None, f"The times of {source} are lists or objects. Store one time a row.")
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
        clock = _clock_seconds(frame["clock"].cast(pl.String).str.replace(r"^1899-12-3\d ", ""))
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
    is_text = not (cells.dtype.is_numeric() or cells.dtype.is_temporal())
    cells = cells.cast(pl.String) if is_text else cells.to_physical()
    numbers = cells.cast(pl.Float64, strict=False)
    if is_text and numbers.null_count() > cells.null_count():
        if cells.drop_nulls().head(100).str.contains(r"^(\d{1,3}([,. ']\d{3}){2,}|\d+([.,]\d+)?)$").all():
            grouped = cells.str.contains(r"^\d{1,3}([,. ']\d{3}){2,}$").fill_null(False)  # with thousands marked
            digits = cells.str.replace_all(r"\D", "").zip_with(grouped, cells)
            numbers = digits.str.replace(",", ".").cast(pl.Float64, strict=False)
        else:
            return _read_dates(cells, [time_format] if time_format else list(ORDERS)) | {"numbers": numbers}
    return {"": _from_numbers(numbers)}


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
    is_epoch = (values == 0) | ((seconds >= EPOCH_RANGE[0]) & (seconds <= EPOCH_RANGE[1]))
    return pl.Series(seconds) if is_epoch.all() else numbers


def _by_format(cells: pl.Series, time_format: str) -> pl.Series:
    import pandas  # it takes the patterns of Python's strptime, and is many times faster

    try:
        moments = pandas.to_datetime(cells.to_pandas(), format=time_format, errors="coerce", utc=True)
    except ValueError:  # not a pattern
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    return pl.Series(moments).dt.epoch("us") / 1e6


def _read_dates(cells: pl.Series, orders: list[str]) -> dict[str, pl.Series]:
    top = cells.head(100)
    for pattern in _ISO_TIMES if top.str.contains(r"^\d{4}-").all() else []:  # the quick way, for most large files
        if not top.str.to_datetime(pattern, strict=False).has_nulls():
            moments = cells.str.to_datetime(pattern, strict=False, cache=False)
            if not moments.has_nulls():
                return {"": moments.dt.epoch("us") / 1e6}
    spellings, of_cells = factorised(cells.fill_null(""))
    days, of_spellings = factorised(spellings.str.replace(r"[T\s,]+\d\d?:\d\d.*$", ""))
    seconds = _clock_seconds(spellings.str.extract(r"[T\s,](\d\d?:\d\d.*)$").fill_null("0:00"))
    return {order: (_day_seconds(days, order).gather(of_spellings) + seconds).gather(of_cells) for order in orders}


def _day_seconds(days: pl.Series, order: str) -> pl.Series:
    """Each date by the first spelling that fits it, given one order of the numbers in dates like 01/02/03."""
    days = days.str.replace(r"(\d)(st|nd|rd|th)\b", "$1").str.replace_all(r"[\s/.,년월일年月日-]+", "-")
    days = days.str.strip_chars("-").str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
    if order == "year_first":
        days = days.str.replace(r"^([7-9]\d-\d\d?-\d\d?)$", "19$1").str.replace(r"^(\d\d-\d\d?-\d\d?)$", "20$1")
    days = days.str.replace(r"^(\w{1,3}-\w+)-([7-9]\d)$", "${1}-19${2}")
    days = days.str.replace(r"^(\w{1,3}-\w+)-(\d\d)$", "${1}-20${2}")
    day = pl.first()
    is_year_first = day.str.contains(r"^\d{4}-")
    tries = (
        pl.when(is_year_first == pattern.startswith("%Y")).then(day.str.to_date(pattern, strict=False))
        for pattern in ["%Y-%m-%d", "%Y-%b-%d", *_WORDED_DATES, ORDERS[order]]
    )
    return days.to_frame().select(pl.coalesce(tries).dt.epoch("s").cast(pl.Float64)).to_series()


def _clock_seconds(clocks: pl.Series) -> pl.Series:
    """Seconds since midnight in UTC."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    hour, half = pl.col("hour").cast(pl.Float64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_not_null()).then(hour % 12 + 12 * (half == "pm")).when(hour <= 24).then(hour)
    zone = (number("zone_hour") * 60 + number("zone_minute")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    distinct, places = factorised(clocks.fill_null(""))
    parts = distinct.str.extract_groups(_CLOCK).struct.unnest()
    return parts.select((hour * 60 + number("minute") - zone) * 60 + number("second")).to_series().gather(places)
