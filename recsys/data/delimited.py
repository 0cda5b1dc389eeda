"""Delimited text as a table. CleverCSV chooses the separator, and Polars parses the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import polars as pl

from recsys.data.tables import HEAD_ROWS, MAX_COLUMNS, Table
from recsys.errors import InputError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # the earlier wins a tie
SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ",": "commas", ";": "semicolons"}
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
    usual = [one for one in SEPARATORS if sum(one in line.strip(" ") for line in lines) * 2 >= len(lines)]
    # Where a line names the columns, it shows what stands between them.
    top = lines[:TITLE_LINES]
    named = [one for one in usual if any(is_header([cell.strip(' "') for cell in line.split(one)]) for line in top)]
    candidates = [one for one in named if one != " "] or named or usual or [","]
    if re.match(r"\d+ +\d+ *\t", lines[-1]):  # a space between the ids, and tabs after them
        return " "
    if len(candidates) == 1 or candidates[0] == "::":
        return candidates[0]

    from clevercsv.consistency import ConsistencyDetector  # slow to import, and most files leave no choice
    from clevercsv.dialect import SimpleDialect

    sample = _top(re.sub(" +", " ", "\n".join(line.strip(" ") for line in lines)), _SCORED_CHARACTERS)
    dialects = [SimpleDialect(one, quote, "") for one in candidates for quote in ("", '"')]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _with_regular_quotes(text: str, separator: str) -> tuple[str, pl.Series]:
    """The text as a CSV writer would have quoted it, and which of its lines continue a cell."""
    lines = pl.Series([text.removesuffix("\n")]).str.split("\n").explode()
    is_open = lines.str.count_matches('"', literal=True).cum_sum() % 2 == 1
    continues = is_open.shift(fill_value=False)
    gaps = lines.str.count_matches(separator, literal=True)
    is_row = (gaps >= gaps.filter(~continues & (lines != "")).median()) & lines.str.contains(r"\d")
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
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    separator = mark = separator or _find_separator(lines, is_header)
    if separator == " " and (text.startswith(" ") or any(gap in text for gap in ("  ", "\t", "\n "))):
        text = re.sub(r"(?m)^ ", "", re.sub(r"[ \t]+", " ", text))
    if len(separator.encode()) > 1:
        text, mark = text.replace(separator, _UNIT), _UNIT
    is_quoted = mark == separator and '"' in text and re.search(rf'(?m)(^|{re.escape(mark)}) *"', text) is not None
    line, continuing = pl.col("line") + 1, 0
    if is_quoted:
        text, continues = _with_regular_quotes(text, mark)
        if continuing := int(continues.sum()):
            line = pl.lit((~continues).arg_true() + 1).gather(pl.col("line"))

    reader = csv.reader(
        io.StringIO(_top(text)), delimiter=mark, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    )
    head, start = {}, 1
    while len(head) < HEAD_ROWS and (row := next(reader, None)) is not None:
        if any(cells := [cell.strip() for cell in row]):
            head[start] = cells[:-1] if mark == " " and not cells[-1] else cells
        start = reader.line_num + 1
    if (width := max(map(len, head.values()), default=0)) > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS:,} columns. Save it with one user and item a line.")

    last = text[text.rfind("\n") + 1 :]
    if (
        last.strip(f" \t{mark}")
        and last.count('"') % 2 == 0
        and last.count(mark) + 1 < min(map(len, [*head.values()][-3:-1]), default=0)
    ):
        number = text.count("\n") + 1
        raise InputError(f"{source} is truncated: line {number}, its last, is cut short. Copy the file again.")

    # A header of our own, one column too wide, shows up the rows that have too many fields.
    content = f"{mark.join(map(str, range(width + 1)))}\n".encode() + text.encode()
    quote = '"' if is_quoted else None
    scan = pl.scan_csv(content, separator=mark, quote_char=quote, infer_schema=False, truncate_ragged_lines=True)
    kind = f"separated by {SEPARATOR_NAMES.get(separator, repr(separator))}"
    rowless = Counter({"inside a quoted cell": continuing})
    return Table(source, kind, scan.with_row_index("line").with_columns(line=line), head, None, 1, +rowless, separator)
