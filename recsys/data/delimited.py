"""Delimited text: finding its separator and its header, and reading its cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import polars as pl

from recsys.data.columns import Roles, is_header, is_number, roles_by_name, roles_by_position
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings

SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # the earlier wins a tie
SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ",": "commas", ";": "semicolons"}
SAMPLE_LINES = 300
SAMPLE_CHARACTERS = 1 << 21
TITLE_LINES = 30
_UNIT = "\x1f"  # stands in for a separator of several characters


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int  # of the data, counted from 0
    width: int
    names: list[str] | None
    roles: Roles
    skipped: int  # lines of title

    def describe(self) -> str:
        separator = SEPARATOR_NAMES.get(self.separator, f"'{self.separator}'")
        title = f", {self.skipped} title line(s) skipped" if self.skipped else ""
        header = "" if self.names else ", no header"
        return f"separated by {separator}{header}{title}; {describe_roles(self.roles, self.names)}"


def describe_roles(roles: Roles, names: list[str] | None) -> str:
    return ", ".join(f"{role} = {names[place] if names else f'column {place}'}" for role, place in roles.items())


def sample_lines(text: str) -> dict[int, str]:
    """The first lines that hold something, by their number from 0."""
    lines = text[:SAMPLE_CHARACTERS].split("\n")
    if len(text) > SAMPLE_CHARACTERS and len(lines) > 1:
        lines.pop()
    return dict(islice(((at, line) for at, line in enumerate(lines) if line.strip(' \t,;|:"')), SAMPLE_LINES))


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    if len(separator) > 1:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _filled_width(cells: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell), default=0)


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    counts = Counter(map(_filled_width, rows))
    width = max(counts, key=lambda width: (counts[width], width))
    return width, counts[width] / len(rows)


def _guess_separator(lines: list[str]) -> str:
    def merit(separator: str) -> tuple[bool, bool, int]:
        rows = [split_line(line, separator) for line in lines]
        width, share = _usual_width(rows)
        # Spaces also pad cells and stand inside them: they separate only if no other separator comes first.
        fits = width > 1 and (separator != " " or not re.search(r"::|[;,|]", " ".join(rows[-1][:2])))
        return fits, share >= 0.7, width

    return max(SEPARATORS, key=merit)


def _is_words(row: list[str], others: list[list[str]]) -> bool:
    """Whether a row has words where the rows below it have numbers."""
    numeric = [all(is_number(cell) for cell in column) for column in zip(*others, strict=False)]
    odd = [usual and not is_number(cell) for usual, cell in zip(numeric, row, strict=False)]
    return sum(odd) >= 2 or (any(odd[2:]) and not any(map(is_number, row)))


def find_layout(text: str, settings: DatasetSettings, source: str) -> Layout:
    lines = sample_lines(text)
    if not lines:
        raise InputError(f"{source} is empty. Point dataset.path at a file with one interaction a line.")
    chosen = {"tab": "\t", "\\t": "\t", "space": " "}.get(settings.separator or "", settings.separator)
    if settings.header is not False:
        for skipped, (at, line) in enumerate(islice(lines.items(), TITLE_LINES)):
            for separator in [chosen] if chosen else SEPARATORS:
                names = split_line(line, separator)
                below = [split_line(row, separator) for row in islice(lines.values(), skipped + 1, skipped + 11)]
                if is_header(names, settings.columns) and (not below or _usual_width(below)[0] > 1):
                    _refuse_data_above(list(lines.values())[:skipped], separator, len(names), source)
                    roles = roles_by_name(names, settings.columns, source)
                    return Layout(separator, at + 1, len(names), names, roles, skipped)

    separator = chosen or _guess_separator(list(lines.values()))
    rows = [split_line(line, separator) for line in lines.values()]
    width, _ = _usual_width(rows)
    skipped = 0
    while skipped < min(TITLE_LINES, len(rows) - 1) and _is_title(rows[skipped], width):
        skipped += 1
    at, first, rest = list(lines)[skipped], rows[skipped], rows[skipped + 1 :]
    if settings.header or (settings.header is None and _is_words(first, rest)):
        return Layout(separator, at + 1, len(first), first, roles_by_name(first, settings.columns, source), skipped)
    for number, row in zip(list(lines)[skipped:], rows[skipped:], strict=True):
        if _filled_width(row) != width:
            raise InputError(
                f"{source}, line {number + 1} has {_filled_width(row)} fields where other lines have {width}. "
                "Is the file truncated? Mend that line, or set dataset.separator or dataset.format."
            )
    roles = roles_by_position([row[:width] for row in rows[skipped:]], settings.columns, source)
    return Layout(separator, at, width, None, roles, skipped)


def _is_title(row: list[str], width: int) -> bool:
    is_short_or_long = _filled_width(row) != width and not is_number(row[0])
    return is_short_or_long or (row[0].startswith(("#", "%")) and not is_number(row[_filled_width(row) - 1]))


def _refuse_data_above(lines: list[str], separator: str, width: int, source: str) -> None:
    for line in lines:
        cells = split_line(line, separator)
        if len(cells) == width and sum(map(is_number, cells)) >= 2:
            raise InputError(f"{source} has a row of data above its header: {line!r}. Move the header to the top.")


def read_cells(text: str, layout: Layout, source: str) -> pl.DataFrame:
    """The line number and the cells of each role, as text. Blank rows are dropped."""
    separator = layout.separator
    last_line = text[text.rfind("\n") + 1 :]
    if last_line.strip(f" \t{separator}") and len(split_line(last_line, separator)) < layout.width:
        number = text.count("\n") + 1
        raise InputError(f"{source} is truncated: line {number}, its last, is cut short. Copy the file again.")
    if separator == " " and (text.startswith(" ") or any(gap in text for gap in ("  ", "\t", "\n "))):
        text = re.sub(r"(?m)^ ", "", re.sub(r"[ \t]+", " ", text))
    quoted = len(separator) == 1 and '"' in text and re.search(rf'(?m)(^|{re.escape(separator)}) *"', text) is not None
    if quoted and separator != " " and (' "' in text or '" ' in text):  # padding outside the quotes
        edge = re.escape(separator)
        text = re.sub(rf'(?m)(^|(?<={edge})) *("(?:[^"]|"")*") *(?={edge}|$)', r"\2", text)
    if len(separator.encode()) > 1:
        text, separator = text.replace(separator, _UNIT), _UNIT

    # A header of our own, one column too wide, shows up the rows that have too many fields.
    header = f"{separator.join(map(str, range(layout.width + 1)))}\n".encode()
    encoded = text.encode()
    above = re.match(rb"(?:.*\n?){%d}" % layout.first_line, encoded)
    content = b"".join([header, memoryview(encoded)[above.end() if above else 0 :]])
    del text, encoded, above
    places = {**layout.roles, "surplus": layout.width}
    cells = (
        pl.scan_csv(
            content,
            separator=separator,
            quote_char='"' if quoted else None,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        .with_row_index("line", offset=layout.first_line + 1)
        .select("line", **{role: _trimmed(pl.col(str(place))) for role, place in places.items()})
        .filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        .with_columns(pl.col("surplus").is_not_null())
        .collect(engine="streaming")
    )
    if cells["surplus"].any():
        raise InputError(
            f"{source}, line {cells.filter('surplus')['line'][0]} has more than {layout.width} fields. "
            "Put quotes round a cell that holds the separator."
        )
    return cells.drop("surplus")


def _trimmed(cell: pl.Expr) -> pl.Expr:
    trimmed = cell.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed)
