"""What is known about the users or the items apart from their edges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from recsys.files import hash_bytes, hash_json, read_json, write_json


@dataclass(frozen=True)
class Features:
    """For n users or items, in the order of their numbers."""

    titles: pl.Series | None  # n texts, null where unknown
    values: (
        np.ndarray
    )  # float32, n × F, and F may be 0: standardised numbers, flags of categories, vectors; 0 if missing
    names: list[str]  # of the F columns, such as `year`, `class=Comedy` or `embedding[3]`

    @property
    def hash(self) -> str:
        return hash_bytes([hash_json(self._words()).encode(), self.values.tobytes()])

    def _words(self) -> dict[str, list | None]:
        return {"names": self.names, "titles": None if self.titles is None else self.titles.to_list()}

    def save(self, stem: Path) -> None:
        write_json(stem.with_suffix(".json"), self._words())
        np.savez_compressed(stem.with_suffix(".npz"), values=self.values)

    @classmethod
    def load(cls, stem: Path) -> Self | None:
        """Returns None if nothing was saved there."""
        if not stem.with_suffix(".json").exists():
            return None
        words = read_json(stem.with_suffix(".json"))
        titles = None if words["titles"] is None else pl.Series("title", words["titles"], pl.String)
        with np.load(stem.with_suffix(".npz")) as arrays:
            return cls(titles, arrays["values"], words["names"])
