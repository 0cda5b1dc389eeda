"""Delimited text as a table. CleverCSV chooses the separator, and Polars parses the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import median_low

import polars as pl

from recsys.data.tables import HEAD_ROWS, MAX_COLUMNS, Table
from recsys.errors import InputError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # the earlier wins a tie
SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ",": "commas", ";": "semicolons"}
SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}  # for dataset.separator
TITLE_LINES = 30
_SAMPLE_CHARACTERS, _SCORED_CHARACTERS = 1 << 21, 1 << 14
_UNIT = "\x1f"  # stands in for a separator of several characters

HeaderTest = Callable[[Sequence[str]], bool]


def _top(text: str, size: int = _SAMPLE_CHARACTERS) -> str:
    """About `size` characters of whole lines."""
    return text[: text.find("\n", size) + 1 or None]


def sample_lines(text: str) -> list[str]:
    """The first lines that hold something."""
    return list(islice((line for line in _top(text).split("\n") if line.strip(' \t,;|:"')), HEAD_ROWS))


def _find_separator(lines: list[str], is_header: HeaderTest) -> str:
    unquoted = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    usual = [one for one in SEPARATORS if sum(one in line.strip(" ") for line in unquoted) * 2 >= len(unquoted)]
    # Where a line names the columns, it shows what stands between them.
    top = lines[:TITLE_LINES]
    named = [one for one in usual if any(is_header([cell.strip(' "') for cell in line.split(one)]) for line in top)]
    candidates = [one for one in named if one != " "] or named or usual or [","]
    if re.match(r"\d+ +\d+ *\t", lines[-1]):  # a space between the ids, and tabs after them
        return " "
    # Spaces also stand inside cells. Beside another separator, they count only where they give up to four columns.
    if others := [one for one in candidates if one != " "]:
        cells = max(median_low(line.count(one) + 1 for line in unquoted) for one in others)
        candidates = candidates if cells < median_low(len(line.split()) for line in unquoted) <= 4 else others
    if len(candidates) == 1 or candidates[0] == "::":
        return candidates[0]

    from clevercsv.consistency import ConsistencyDetector  # slow to import, and most files leave no choice
    from clevercsv.dialect import SimpleDialect

    sample = _top(re.sub("[ \0]+", " ", "\n".join(line.strip(" ") for line in lines)), _SCORED_CHARACTERS)
    dialects = [SimpleDialect(one, quote, "") for one in candidates for quote in ("", '"')]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _with_regular_quotes(text: str, separator: str) -> tuple[str, pl.Series]:
    """The text as a CSV writer would have quoted it, and which of its lines continue a cell."""
    lines = pl.Series([text.removesuffix("\n")]).str.split("\n").explode()
    is_open = lines.str.count_matches('"', literal=True).cum_sum() % 2 == 1
    continues = is_open.shift(fill_value=False)
    gaps = lines.str.count_matches(separator, literal=True)
    is_row = (gaps == gaps.filter(~continues & (lines != "")).median()) & lines.str.contains(r"\d")
    # A quote that never closes, or that would swallow whole rows, is a character like any other.
    if is_open[-1] or (continues & is_row).sum() * 2 > (continues & (lines != "")).sum():
        is_open = continues = pl.repeat(False, len(lines), eager=True)

    def requoted(line: str) -> str:
        cells = line.split(separator)
        if line.count('"') % 2 == 0:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return separator.join('"' + re.sub(r'^"(.*)"$', r"\1", cell).replace('"', '""') + '"' for cell in cells)

    edge = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{edge}]*)'
    irregular = (~continues & ~is_open & ~lines.str.contains(f"^{cell}(?:{edge}{cell})*$")).arg_true()
    if len(irregular):
        text = lines.scatter(irregular, list(map(requoted, lines.gather(irregular)))).str.join("\n").item() + "\n"
    return text, continues


def parse_delimited(text: str, source: str, separator: str | None, is_header: HeaderTest) -> Table:
    """Every line of the text, with its header and title still among the rows."""
    if not (lines := sample_lines(text)):
        raise InputError(f"{source} is empty. Name a file with one row a line.")
    separator = SEPARATOR_WORDS.get(separator, separator) if separator else _find_separator(lines, is_header)
    mark = separator if len(separator.encode()) == 1 else _UNIT
    if mark == " " and (text.startswith(" ") or any(gap in text for gap in ("  ", "\t", "\n ", " \n"))):
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    if mark != separator:
        text = text.replace(separator, mark)
    quote = '"' if mark == separator and '"' in text and re.search(rf'(?m)(^|{re.escape(mark)}) *"', text) else None
    line, rowless = pl.col("line") + 1, Counter[str]()
    if quote:
        text, continues = _with_regular_quotes(text, mark)
        if continues.any():
            line = pl.lit((~continues).arg_true() + 1).gather(pl.col("line"))
            rowless["inside a quoted cell"] = int(continues.sum())
    head = _head(text, mark, quote)
    widths = [len(row) for row in head.values()] or [0]
    if max(widths) > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS:,} columns. Save it with one user and item a line.")
    last = text[text.rfind("\n") + 1 :]
    if re.search(r"\w", last) and last.count('"') % 2 == 0 and last.count(mark) + 1 < median_low(widths):
        number = text.count("\n") + 1
        raise InputError(f"{source} is truncated: line {number}, its last, is cut short. Copy the file again.")

    # A header of our own, one column too wide, shows up the rows that have too many fields.
    content = f"{mark.join(map(str, range(max(widths) + 1)))}\n".encode() + text.encode()
    scan = pl.scan_csv(content, separator=mark, quote_char=quote, infer_schema=False, truncate_ragged_lines=True)
    cells = scan.with_row_index("line").with_columns(line=line)
    kind = f"separated by {SEPARATOR_NAMES.get(separator, repr(separator))}"
    return Table(source, kind, cells, head, is_typed=False, rowless=rowless, separator=separator)


def _head(text: str, separator: str, quote: str | None) -> dict[int, list[str]]:
    """The first rows, each with as many cells as its line has, which Polars does not tell."""
    reader = csv.reader(io.StringIO(_top(text)), delimiter=separator, quotechar=quote)
    head: dict[int, list[str]] = {}
    line = 1
    while len(head) < HEAD_ROWS and (row := next(reader, None)) is not None:
        if any(cells := [cell.strip() for cell in row]):
            head[line] = cells
        line = reader.line_num + 1
    return head
