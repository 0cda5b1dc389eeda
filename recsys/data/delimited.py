"""Delimited text as a table. CleverCSV chooses the separator, and Polars parses the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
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
# Two ids, a rating and perhaps a time between spaces, though there is also a tab or a decimal comma on the line.
_SPACED_RATING = (
    r"^(?=.*\S +(?!\d\d?:)\S)"  # a space that is not the one before a time of day
    r"(?![^\d\t]+ .*\t)"  # nor the one in a name such as Ann Lee, before a tab
    r"\s*([^\s,;|:]+\s+){2}[-+]?\d+([.,]\d+)?(\s+\d[\d:./-]*){0,2}\s*$"
)

HeaderTest = Callable[[Sequence[str]], bool]


def _top(text: str, size: int = _SAMPLE_CHARACTERS) -> str:
    """About `size` characters of whole lines."""
    return text[: text.find("\n", size) + 1 or None]


def sample_lines(text: str) -> list[str]:
    """The first lines that hold something."""
    return list(islice((line for line in _top(text).split("\n") if line.strip(' \t,;|:"')), HEAD_ROWS))


def _find_separator(lines: list[str], is_header: HeaderTest) -> str:
    unquoted = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")

    def is_usual(pattern: str) -> bool:
        return sum(re.search(pattern, line) is not None for line in unquoted) * 2 >= len(unquoted)

    usual = [one for one in SEPARATORS if is_usual(re.escape(one))]
    # A header shows what stands between the columns, and so does a plain id at the start of the lines.
    named = [one for one in usual if any(is_header(line.split(one)) for line in lines[:TITLE_LINES])]
    if not named and is_usual(_SPACED_RATING):
        return " "
    after_id = [one for one in usual if one != " " and is_usual(rf"^[A-Za-z]*\d+{re.escape(one)}")]
    # Spaces also stand inside cells, so they separate only where nothing else does.
    candidates = [one for one in named or after_id or usual if one != " "] or [" " if usual else ","]
    sample = _top("\n".join(lines).replace("\0", ""), _SCORED_CHARACTERS)
    return max(candidates, key=partial(_consistency, sample)) if len(candidates) > 1 else candidates[0]


def _consistency(sample: str, separator: str) -> float:
    from clevercsv.consistency import ConsistencyDetector  # slow to import, and most files leave no choice
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(_UNIT, quote, "") for quote in ("", '"')]
    scores = ConsistencyDetector().compute_consistency_scores(sample.replace(separator, _UNIT), dialects)
    return max(score.Q or 0 for score in scores.values())


def _find_quote(text: str, separator: str) -> str | None:
    """Returns the quote character, if any. It is ' only if most lines use it, since apostrophes are common."""
    edge, lines = re.escape(separator), sample_lines(text)
    in_single = re.compile(rf"""(^|{edge}) *'[^"]*' *($|{edge})""")
    if sum(bool(in_single.search(re.sub(_quoted('"'), "", line))) for line in lines) * 2 > len(lines):
        return "'"
    return '"' if '"' in text and re.search(rf'(?m)(^|{edge}) *"', text) else None


def _quoted(quote: str) -> str:
    return f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"


def _regular_records(text: str, separator: str, quote: str) -> pl.Series:
    """Each row's text as a CSV writer would have quoted it. A stray quote is a character like any other."""
    edge, quoted = f"\\x{ord(separator):02x}", _quoted(quote)
    any_cell, regular_cell = f"(?: *{quoted} *|[^\n{edge}]*)", f"(?:{quoted}|[^{quote}{edge}]*)"
    whole = pl.Series([text.removesuffix("\n") + "\n"])
    records = whole.str.extract_all(f"{any_cell}(?:{edge}{any_cell})*\n").explode()
    if records.str.contains("\n.").any():
        records = pl.Series(list(_without_swallowed_rows(records.to_list(), re.compile(f"{edge} ?"), quoted)))

    def requoted(record: str) -> str:
        cells = record[:-1].split(separator)
        if record.count(quote) % 2 == 0:
            unescaped = record.replace("\\" + quote, quote * 2)
            cells = next(csv.reader([unescaped], delimiter=separator, quotechar=quote, skipinitialspace=True))
        bare = (re.sub(f"^ *{quote}(.*){quote} *$", r"\1", cell) for cell in cells)
        return separator.join(quote + cell.replace(quote, quote * 2) + quote for cell in bare) + "\n"

    irregular = (~records.str.contains(f"^{regular_cell}(?:{edge}{regular_cell})*\n$")).arg_true()
    return records.scatter(irregular, list(map(requoted, records.gather(irregular))))


def _without_swallowed_rows(records: list[str], gap: re.Pattern[str], quoted: str) -> Iterator[str]:
    """Splits a record whose lines mostly look like whole rows, since two stray quotes must have joined them."""
    shapes = [gap.findall(re.sub(quoted, "x", record)) for record in records[:HEAD_ROWS]]
    of_a_row = max(shapes, key=lambda shape: shapes.count(shape) * len(shape))
    for record in records:
        lines = re.findall(".*\n", record) if "\n" in record[:-1] else []
        rows = [line for line in lines if gap.findall(line) == of_a_row and re.search(r"\d|\t", line)]
        yield from lines if len(rows) * 2 > len(lines) else [record]


def _is_cut_short(line: str, separator: str, quote: str | None, rows: list[list[str]]) -> bool:
    """Checks whether the last line lacks cells, leaves a quote open, or cuts a fixed-width last field short."""
    bare = re.sub(_quoted(quote), "x", line) if quote else line
    opened = f"(^|{re.escape(separator)}) *{quote}([^{quote}]|{quote}{quote})*+$"
    if bare.count(separator) + 1 < median_low(map(len, rows)) or (quote and quote in bare and re.search(opened, line)):
        return True
    lengths = {len(row[-1]) for row in rows[1:-1]}
    end = line.rpartition(separator)[2]
    return len(rows) > 10 and len(lengths) == 1 and end[:1].isdecimal() and max(len(end) + 1, 8) <= min(lengths)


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
    quote = _find_quote(text, mark)
    line, rowless = pl.col("line") + 1, Counter[str]()
    last = text[text.rfind("\n") + 1 :]
    if quote:
        records = _regular_records(text, mark, quote)
        text, heights = records.str.join().item(), records.str.count_matches("\n", literal=True)
        if inside := int(heights.sum()) - len(records):
            line = pl.lit(heights.cum_sum() - heights + 1).gather(pl.col("line"))
            rowless["inside a quoted cell"] = inside
            last = last if heights[-1] == 1 else ""
    head = _head(text, mark, quote)
    widths = [len(row) for row in head.values()] or [0]
    if max(widths) > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS:,} columns. Save it with one user and item a line.")
    if re.search(r"\w", last) and _is_cut_short(last, mark, quote, list(head.values())):
        number = text.removesuffix("\n").count("\n") + 1
        raise InputError(
            f"{source} is truncated: line {number}, its last, is cut short. Copy the file again or, if that line is "
            "whole, end it with a line break."
        )

    # A header of our own, one column too wide, shows up the rows that have too many fields.
    content = f"{mark.join(map(str, range(max(widths) + 1)))}\n".encode() + text.encode()
    scan = pl.scan_csv(content, separator=mark, quote_char=quote, infer_schema=False, truncate_ragged_lines=True)
    cells = scan.with_row_index("line").with_columns(line=line)
    kind = f"separated by {SEPARATOR_NAMES.get(separator, repr(separator))}" + ", in single quotes" * (quote == "'")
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
