"""Values as numbers, the rows that have none, and the threshold that makes likes of the rest."""

from dataclasses import replace

import numpy as np
import polars as pl

from recsys.data.numbers import BLANK_WORDS, FLAG_WORDS, TRUTH_WORDS, read_numbers
from recsys.data.rows import Rows
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings

HIGH_MARKS = (99, 999, 9999)
UNRATED = "marked as unrated"


def with_values(rows: Rows, settings: DatasetSettings) -> Rows:
    """The rows that have a rating, which becomes a number in `value`. Data without ratings stays as it is."""
    if "like" in rows.frame.columns:
        return _from_flags(rows, settings)
    if "value" not in rows.frame.columns:
        return rows
    marks = settings.unrated or []
    if words := [mark.lower() for mark in marks if isinstance(mark, str)]:
        rows = rows.without(rows.frame["value"].cast(pl.String).str.to_lowercase().is_in(words), UNRATED)
    rows = replace(rows, frame=rows.frame.with_columns(value=parse_values(rows, settings)))
    rows = rows.without(rows.frame["value"].is_null(), "with a blank rating")
    if numbers := [float(mark) for mark in marks if not isinstance(mark, str)]:
        rows = rows.without(rows.frame["value"].is_in(numbers), UNRATED)
    if rows.frame.is_empty():
        raise InputError(f"No row of {rows.source} has a rating. Check dataset.columns.value and dataset.unrated.")
    return rows


def _from_flags(rows: Rows, settings: DatasetSettings) -> Rows:
    def flag(role: str) -> pl.Series:
        if role not in rows.frame.columns:
            return pl.repeat(False, len(rows.frame), eager=True)
        return parse_values(rows, settings, role).fill_null(0) != 0

    like, dislike = flag("like"), flag("dislike")
    frame = rows.frame.drop("like", "dislike", strict=False)
    rows = replace(rows, frame=frame.with_columns(value=like.cast(pl.Float64), flags=like.cast(pl.Int8) + dislike))
    for count, reason in ((0, "with neither flag"), (2, "with both flags")):
        rows = rows.without(rows.frame["flags"] == count, reason)
    if rows.frame.is_empty():
        raise InputError(f"No row of {rows.source} is a like or a dislike. Check dataset.columns.like and .dislike.")
    return replace(rows, frame=rows.frame.drop("flags"))


def parse_values(rows: Rows, settings: DatasetSettings, role: str = "value") -> pl.Series:
    """One column as numbers, with null for a blank."""
    cells = rows.frame[role]
    if settings.labels is None and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        # Through text, 3.7 in 32 bits stays 3.7 and does not fall on the wrong side of a threshold.
        values = (cells.cast(pl.String) if cells.dtype == pl.Float32 else cells).cast(pl.Float64)
    elif cells.dtype.is_nested():
        raise InputError(f"The {role}s of {rows.source} are lists or objects. Store one number a row.")
    else:
        words = settings.labels or (TRUTH_WORDS if role == "value" else FLAG_WORDS)
        values = _from_text(cells.cast(pl.String), words, settings, rows.source)
    is_bad = cells.is_not_null() & (values.is_null() | values.is_infinite())
    if is_bad.any():
        first = rows.frame.filter(is_bad).row(0, named=True)
        place = f"{rows.source}, line {first['line']}: the value '{first[role]}'"
        if settings.labels:
            raise InputError(f"{place} is not among dataset.labels ({', '.join(settings.labels)}). Add or mend it.")
        raise InputError(
            f"{place} is not a number. Mend that line, list words for no rating as in 'dataset.unrated=[skipped]', "
            "or map words to numbers: 'dataset.labels={like:1,dislike:0}'."
        )
    return values.fill_nan(None)


def _from_text(cells: pl.Series, words: dict[str, float], settings: DatasetSettings, source: str) -> pl.Series:
    """NaN for a blank, and null for what cannot be read."""
    if settings.labels is None and settings.decimal is None:
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() == cells.null_count():
            return values
    spellings = cells.unique()
    text = spellings.str.strip_chars().str.to_lowercase()
    known = dict.fromkeys(BLANK_WORDS, np.nan) | {word.lower(): float(number) for word, number in words.items()}
    numbers = text.replace_strict(known, default=None, return_dtype=pl.Float64)
    if settings.labels is None:
        numbers = numbers.fill_null(read_numbers(text, settings.decimal, source))
    return cells.replace_strict(spellings, numbers)


def refuse_unrated_marks(values: np.ndarray) -> None:
    """Many scales use 0, -1 or 99 for an item that was seen and not rated. Read as a rating, it would get a sign."""
    if values.min() > 0 and values.max() not in HIGH_MARKS:
        return
    counts = pl.Series("value", values).value_counts().sort("count", "value", descending=[True, False])
    scale = counts["value"].sort()
    if len(scale) <= 2:
        return
    if len(zeros := counts.filter(value=0)) and zeros["count"][0] == counts["count"][0]:
        mark, why = 0, "is the commonest value"
    elif scale[0] < 0 < scale[1] and scale[0] % 1 == 0:
        mark, why = int(scale[0]), f"stands apart from the other values, which start at {scale[1]:g}"
    elif scale[-1] in HIGH_MARKS and scale[-2] <= 10:
        mark, why = int(scale[-1]), f"stands apart from the other values, which end at {scale[-2]:g}"
    else:
        return
    raise InputError(
        f"{mark} {why} ({(values == mark).sum():,} of {len(values):,} rows), and may mean that there is no rating. "
        f"If it does, set 'dataset.unrated=[{mark}]'. If it is a rating, set 'dataset.unrated=[]'."
    )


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
