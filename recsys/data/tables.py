"""A table of cells from any source, before its columns have a meaning."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from recsys.data.sources import explained_failures
from recsys.errors import InputError

HEAD_ROWS = 300
MAX_COLUMNS = 50_000


@dataclass(frozen=True)
class Table:
    source: str
    kind: str  # in words, such as "separated by tabs"
    cells: pl.LazyFrame  # `line`, counted from 1, and the columns "0", "1" and so on
    head: dict[int, list[str]]  # the first rows of data that hold something, as text, by their line
    is_typed: bool  # stored by a program, so that the spaces round a text are meant
    names: list[str] | None = None
    first_line: int = 1  # of the data
    rowless: Counter[str] = field(default_factory=Counter)  # lines that are known to hold no row, by reason
    separator: str | None = None  # of delimited text

    @classmethod
    def of_frame(cls, frame: pl.LazyFrame, source: str, kind: str, is_named: bool = True) -> Self:
        names = frame.collect_schema().names()
        cells = frame.rename({name: str(place) for place, name in enumerate(names)}).with_row_index("line", offset=1)
        rows = {
            line: ["" if cell is None else str(cell).strip() for cell in row]
            for line, *row in cells.head(HEAD_ROWS).collect().iter_rows()
        }
        head = {line: row for line, row in rows.items() if any(row)}
        return cls(source, kind, cells, head, is_typed=is_named, names=names if is_named else None)

    @property
    def width(self) -> int:
        if self.names is not None:
            return len(self.names)
        return Counter(map(len, self.head.values())).most_common(1)[0][0] if self.head else 0

    def name(self, place: int) -> str:
        return self.names[place] if self.names and self.names[place] else f"column {place}"

    def sample(self, place: int) -> list[str]:
        """The filled cells at the top of one column."""
        return [row[place] for row in self.head.values() if place < len(row) and row[place]]

    def starting_at(self, line: int, is_header: bool) -> Self:
        """The table from this line on. What stands above it is a title."""
        above = [" ".join(filter(None, row)) for at, row in self.head.items() if at < line]
        title = f", below the title '{above[0][:40]}'" if above else ""
        return replace(
            self,
            kind=self.kind + title,
            head={at: row for at, row in self.head.items() if at >= line + is_header},
            names=self.head[line] if is_header else None,
            first_line=line + is_header,
            rowless=self.rowless + Counter(title=len(above), header=int(is_header)),
        )

    def take(self, places: Mapping[str, int]) -> tuple[pl.DataFrame, Counter[str]]:
        """`line` and the chosen columns under new names, without blank rows; and the other lines, by reason."""

        def cell(place: int) -> pl.Expr:
            column = pl.col(str(place))
            if self.is_typed:
                return column
            trimmed = column.str.strip_chars()
            return pl.when(trimmed != "").then(trimmed)

        is_long = cell(self.width).is_not_null() if self.separator else pl.lit(False)
        chosen = self.cells.select("line", **{name: cell(place) for name, place in places.items()}, is_long=is_long)
        with explained_failures(self.source):
            everything = chosen.collect(engine="streaming")
        frame = everything[int(everything["line"].search_sorted(self.first_line)) :]
        if frame["is_long"].any():
            raise InputError(
                f"{self.source}, line {frame.filter('is_long')['line'][0]} has more than {self.width} fields. "
                "Put double quotes round a cell that holds the separator, or delete a line that is no data."
            )
        frame = frame.drop("is_long")
        if all(frame[name].has_nulls() for name in places):
            frame = frame.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        blank = len(everything) - len(frame) - self.rowless["title"] - self.rowless["header"]
        return frame, self.rowless + Counter(blank=blank)
