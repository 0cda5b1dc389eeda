"""What a report is made of, before any format."""

import math
from dataclasses import dataclass, field

MISSING = "–"
CUT_SHORT = "†"
_METRIC_TITLES = {
    "precision": "P",
    "recall": "R",
    "ndcg": "nDCG",
    "dislike_rate": "Dislikes",
    "mrr": "MRR",
    "hit_rate": "HR",
}


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # unrounded, for CSV
    spread: float | None = None
    place: int | None = None  # 1 is printed in bold, 2 underlined
    significant: bool = False
    cut_short: bool = False  # the figure, or one that it is compared with, comes from training that was cut short

    @property
    def marks(self) -> str:
        return "*" * self.significant + CUT_SHORT * self.cut_short

    @property
    def halves(self) -> tuple[str, str]:
        """The text before the spread, and the spread's, for formats that set that smaller."""
        return self.text.rpartition(" ± ")[::2] if self.spread is not None else (self.text, "")


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # those set flush left
    is_brief: bool = True  # a long one is folded on the page, and cut short in the terminal
    in_terminal: bool = True
    hint: str | None = None  # for the terminal alone


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    png: bytes
    pdf: bytes


@dataclass(frozen=True)
class Section:
    name: str
    tables: list[Table]
    plots: list[Plot]


def number(value: float, pattern: str = ".4f", spread: float | None = None) -> Cell:
    if math.isnan(value):
        return Cell(MISSING)
    return Cell(f"{value:{pattern}}" + ("" if spread is None else f" ± {spread:{pattern}}"), value, spread)


def metric_title(metric: str) -> str:
    name, _, cutoff = metric.partition("@")
    return f"{_METRIC_TITLES[name]}@{cutoff}"
