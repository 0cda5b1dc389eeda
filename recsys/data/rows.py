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


def factorised(cells: pl.Series, seed: int = 0) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts of a column without nulls, sorted, and each cell's place among them as int32."""
    # A table of hashes stays in the processor's cache where one of texts does not: several times faster on large data.
    coded = cells.hash(seed).to_arrow().dictionary_encode()
    codes = pl.Series(coded.indices).to_numpy()  # Arrow's own to_numpy would import pandas
    examples = np.empty(len(coded.dictionary), np.uint32)
    examples[codes] = np.arange(len(codes), dtype=np.uint32)
    texts = cells.gather(examples)
    is_same = pl.first() == pl.lit(texts).gather(pl.last())
    if not pl.LazyFrame({"cell": cells, "code": codes}).select(is_same.all()).collect().item():
        return factorised(cells, seed + 1)  # two texts had one hash
    order = texts.arg_sort().to_numpy()
    return texts.gather(order), np.argsort(order).astype(np.int32).take(codes)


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
