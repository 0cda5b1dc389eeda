"""The rows that one file gave, with a count of everything else that it held."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from recsys.errors import InputError

FLOAT_ENDING = r"^(-?\d+)\.0+$"  # of a whole number that went through a float


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame  # line, user, item and, where there are any, value or like and dislike, time and clock
    source: str
    understood: str
    lines: Counter[str]  # every line of the file, by what it holds
    format: str = "table"
    left_out: Counter[str] = field(default_factory=Counter)  # rows that are no longer in the frame, by reason
    time_doubt: str | None = None  # why `time` may not be a time

    @property
    def n_read(self) -> int:
        return len(self.frame) + self.left_out.total()

    def without(self, is_left_out: pl.Series, reason: str) -> Self:
        if not (count := int(is_left_out.sum())):
            return self
        frame = self.frame.filter(~is_left_out.fill_null(False))
        return replace(self, frame=frame, left_out=self.left_out + Counter({reason: count}))


def factorised(cells: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts of a column without nulls, sorted, and each cell's place among them as int32."""
    own_categories = pl.Categorical(pl.Categories.random())
    coded = cells.to_frame().lazy().cast(own_categories).collect(engine="streaming").to_series()
    distinct = coded.unique()
    texts = distinct.cast(pl.String)
    order, codes = texts.arg_sort(), distinct.to_physical().to_numpy()
    places = np.empty(int(codes.max(initial=0)) + 1, np.int32)
    places[codes[order]] = np.arange(len(order))
    return texts.gather(order), places.take(coded.to_physical().to_numpy())


def ids_as_text(ids: pl.Series, source: str) -> pl.Series:
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
        exact_below = 2**53 if ids.dtype == pl.Float64 else 2**24
        if not ((ids == ids.floor()) & (ids.abs() < exact_below)).all():
            raise InputError(f"The {ids.name} ids of {source} are floats, which lose digits. Store them as text.")
        ids = ids.cast(pl.Int64)
    if ids.dtype.is_nested():
        raise InputError(f"The {ids.name} ids of {source} are lists or objects. Store one id a row.")
    return ids.cast(pl.String)
