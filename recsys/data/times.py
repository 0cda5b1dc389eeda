"""Times, however they are spelt, as numbers in the right order. They are read only where the order matters."""

from datetime import datetime

import numpy as np
import polars as pl

from recsys.errors import InputError

_PLAIN_DATES = ["%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%a-%d-%b-%Y", "%A-%B-%d-%Y"]
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M:%S%.f%#z", " %H:%M", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
_READINGS = {"day": "%d-%m-%Y", "month": "%m-%d-%Y"}


def parse_times(cells: pl.Series, lines: pl.Series, time_format: str | None, source: str) -> np.ndarray:
    if time_format is None:
        is_text = cells.dtype == pl.String
        numbers = (cells if is_text else cells.to_physical()).cast(pl.Float64, strict=False).fill_nan(None)
        if not numbers.has_nulls():
            return numbers.to_numpy()
    cells = cells.cast(pl.String)
    spellings = cells.unique(maintain_order=True)
    if time_format:
        readings = [spellings.replace_strict({text: _strptime(text, time_format) for text in spellings})]
    else:
        readings = [_read(spellings, date) for date in _READINGS.values()]
        grouped = spellings.str.contains(r"^\d{1,3}([,. ]\d{3}){2,}$")  # seconds, with their thousands marked
        digits = spellings.str.replace_all(r"\D", "").zip_with(grouped.fill_null(False), spellings)
        readings.append(digits.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None))
    complete = [reading for reading in readings if not reading.has_nulls()]
    if not complete:
        bad = spellings.filter(min(readings, key=pl.Series.null_count).is_null())[0]
        line = lines.filter(cells.eq_missing(bad))[0]
        problem = "the time is missing" if bad is None else f"the time '{bad}' cannot be read"
        raise InputError(
            f"{source}, line {line}: {problem}. Mend it, give its spelling as in dataset.time_format=%d.%m.%Y, "
            "or do without times: dataset.columns.time=none."
        )
    if len(complete) > 1 and not complete[0].rank("dense").equals(complete[1].rank("dense")):
        example = spellings.filter(complete[0] != complete[1])[0]
        raise InputError(
            f"{source} has dates such as '{example}', which may be day first or month first. "
            "Say which, as in dataset.time_format=%d/%m/%Y or dataset.time_format=%m/%d/%Y."
        )
    return cells.replace_strict(spellings, complete[0]).to_numpy()


def _strptime(text: str | None, time_format: str) -> float | None:
    try:
        moment = datetime.strptime(text or "", time_format)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else (moment - datetime(1970, 1, 1)).total_seconds()


def _read(spellings: pl.Series, numeric_date: str) -> pl.Series:
    """Each time by the first spelling that fits it, given one reading of dates like 01/02/2024."""
    parts = spellings.str.extract_groups(r"^(?<date>.*?)(?:[T\s,]+(?<clock>\d{1,2}:\d\d.*))?$").struct.unnest()
    date = (
        parts["date"]
        .str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
        .str.replace_all(r"[\s/.,년월일年月日-]+", "-")
        .str.strip_chars("-")
        .str.replace(r"^(\d\d?-\w+)-([7-9]\d)$", "${1}-19${2}")
        .str.replace(r"^(\d\d?-\w+)-(\d\d)$", "${1}-20${2}")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
    )
    clock = parts["clock"].str.replace(r"\s*(Z|UTC|GMT)$", "").str.replace(r"\s+([-+])", "$1")
    text = date + (" " + clock).fill_null("")
    is_year_first = date.str.contains(r"^\d{4}-")
    times = pl.Series([None] * len(text), dtype=pl.Float64)
    for pattern in (f"{day}{hour}" for day in [*_PLAIN_DATES, numeric_date] for hour in _CLOCKS):
        waiting = (times.is_null() & (is_year_first == pattern.startswith("%Y"))).arg_true()
        if len(waiting):
            found = text.gather(waiting).str.to_datetime(pattern, strict=False, time_unit="us")
            times.scatter(waiting, found.to_physical().cast(pl.Float64))
    return times
