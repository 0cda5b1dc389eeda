"""What a report is made of, before any format."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

MISSING = "–"
CUT_SHORT = "†"
LOWER = " ↓"  # after the title of a metric of which less is better


@dataclass(frozen=True)
class Cell:
    text: str  # a name is as it is typed, for the terminal and for CSV
    value: float | None = None  # unrounded, for CSV
    spread: float | None = None
    place: int | None = None  # 1 is printed in bold, 2 underlined
    significant: bool = False
    cut_short: bool = False  # the figure, or one that it is compared with, comes from training that was cut short
    words: str | None = None  # what stands for the text on the page and in print

    @property
    def printed(self) -> str:
        return self.text if self.words is None else self.words

    @property
    def marks(self) -> str:
        return "*" * self.significant + CUT_SHORT * self.cut_short

    @property
    def halves(self) -> tuple[str, str]:
        """The text before the spread, and the spread's, for formats that set that smaller."""
        return self.text.rpartition(" ± ")[::2] if self.spread is not None else (self.printed, "")


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)  # hashes and cautions: for the page, and comments in LaTeX
    legend: list[str] = field(default_factory=list)  # what a printed caption says after the title
    topic: str = ""  # in the page's contents
    groups: list[str] = field(default_factory=list)  # if any: for each column, the heading that it shares
    rules: frozenset[int] = frozenset()  # the rows that have a line above them
    merges: bool = False  # whether the first column is printed only after such a line
    wraps: bool = False  # whether its last column of text is long, and may break into lines
    text_columns: int = 1  # those set flush left
    is_brief: bool = True  # a long one is folded on the page, and cut short in the terminal
    is_for_print: bool = False  # its notes repeat those of other tables, so only LaTeX has them
    in_terminal: bool = True
    hint: str | None = None  # for the terminal alone

    @property
    def caption(self) -> str:
        return " ".join([self.title + "." * (self.title[-1] not in ".?!"), *self.legend])

    @property
    def remarks(self) -> list[str]:
        """All that is said under it, outside LaTeX."""
        return self.legend + self.notes * (not self.is_for_print)

    @property
    def full_header(self) -> list[str]:
        """For formats that have no headings over groups of columns."""
        return [f"{group} {name}".strip() for group, name in zip_longest(self.groups, self.header, fillvalue="")]

    @property
    def printed_rows(self) -> list[list[Cell]]:
        repeats = (self.merges and at > 0 and at not in self.rules for at in range(len(self.rows)))
        return [[Cell(""), *row[1:]] if is_repeat else row for row, is_repeat in zip(self.rows, repeats, strict=True)]

    def spans(self, columns: Iterable[int]) -> list[tuple[str, list[int]]]:
        """These columns by their groups. Without groups, each is on its own."""
        if not self.groups:
            return [("", [column]) for column in columns]
        return [(group, list(members)) for group, members in groupby(columns, self.groups.__getitem__)]


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    topic: str  # in the page's contents
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Section:
    name: str  # of its files
    title: str
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # sentences, with which the page opens


def number(value: float, pattern: str = ".4f", spread: float | None = None) -> Cell:
    if math.isnan(value):
        return Cell(MISSING)
    return Cell(f"{value:{pattern}}" + ("" if spread is None else f" ± {spread:{pattern}}"), value, spread)
