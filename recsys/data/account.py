"""Counts what happened to every line and row that was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

EDGE = "became an edge"


@dataclass(frozen=True)
class Account:
    """A table has one row on each line of data. Lists, matrices and impressions have one for each entry."""

    lines: dict[str, int] = field(default_factory=dict)  # by what they hold; they add up to the files' lines
    rows: dict[str, int] = field(default_factory=dict)  # by what became of them; they add up to the rows read
    examples: list[list] = field(default_factory=list)  # user, item, value and time of the first rows, as parsed


def listed(names: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
