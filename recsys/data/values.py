"""Values as numbers, and the threshold that makes likes of them."""

import numpy as np
import polars as pl

from recsys.data.readers import Rows
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings

TRUTH_WORDS = {"true": 1.0, "false": 0.0}


def parse_values(rows: Rows, settings: DatasetSettings) -> pl.Series:
    if "value" not in rows.frame.columns:
        return pl.ones(len(rows.frame), eager=True)
    cells = rows.frame["value"]
    if settings.labels is None and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        # Through text, 3.7 in 32 bits stays 3.7 and does not fall on the wrong side of a threshold.
        values = (cells.cast(pl.String) if cells.dtype == pl.Float32 else cells).cast(pl.Float64)
    else:
        values = _from_text(cells.cast(pl.String), settings, rows.source)
    is_bad = ~values.is_finite().fill_null(False)
    if is_bad.any():
        first = rows.frame.filter(is_bad).row(0, named=True)
        place = f"{rows.source}, line {first['line']}: the value '{first['value']}'"
        if settings.labels:
            raise InputError(f"{place} is not among dataset.labels ({', '.join(settings.labels)}). Add or mend it.")
        raise InputError(
            f"{place} is not a number. Mend that line, or map words to numbers: 'dataset.labels={{like:1,dislike:0}}'."
        )
    return values


def _from_text(cells: pl.Series, settings: DatasetSettings, source: str) -> pl.Series:
    if settings.labels is None and settings.decimal is None:
        values = cells.cast(pl.Float64, strict=False)
        if not values.has_nulls():
            return values
    spellings = cells.unique()
    text = spellings.str.strip_chars().str.to_lowercase().str.replace("−", "-", literal=True)
    words = {word.lower(): number for word, number in (settings.labels or TRUTH_WORDS).items()}
    numbers = text.replace_strict(words, default=None, return_dtype=pl.Float64)
    if settings.labels is None:
        decimal = settings.decimal or _decimal_mark(text, source)
        text = text.str.replace_all(r"\.(\d{3})\b" if decimal == "," else r",(\d{3})\b", "$1")  # thousands
        numbers = numbers.fill_null(text.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False))
    return cells.replace_strict(spellings, numbers)


def _decimal_mark(text: pl.Series, source: str) -> str:
    with_comma = text.filter(text.str.contains(r"^[-+]?[\d.]*,\d+$"))
    if with_comma.is_empty():
        return "."
    if with_comma.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$").all():
        raise InputError(
            f"{source} has the value {with_comma.min()!s}, whose comma may mark decimals or thousands. "
            "Say which is the decimal mark: dataset.decimal=. or \"dataset.decimal=','\"."
        )
    return ","


def choose_threshold(values: np.ndarray, has_values: bool, given: float | None) -> tuple[float, str]:
    """The least value of a like, and a line that says so."""
    low, high = float(values.min()), float(values.max())
    if not has_values:
        if given is not None and given > 1:
            raise InputError(
                f"dataset.threshold={given:g}, but the data has no value column. "
                "Name one with dataset.columns.value, or leave the threshold out."
            )
        return 1.0, "No value column: every row is a like."
    if given is None:
        if high != 1 or low not in (-1, 0, 1) or not ((values == low) | (values == high)).all():
            raise InputError(
                f"The values run from {low:g} to {high:g}, with median {np.median(values):g}. "
                "Say which are likes: dataset.threshold=N counts a value of N or more."
            )
        return 1.0, "The values are 1 for a like" + (f" and {low:g} for a dislike." if low < 1 else ", in every row.")
    if given > high:
        raise InputError(
            f"dataset.threshold={given:g} leaves no likes: the values run from {low:g} to {high:g}. Lower it."
        )
    return given, f"The values run from {low:g} to {high:g}; a like is {given:g} or more."
