from argparse import Namespace

from rich.text import Text

from recsys.cli import terminal
from recsys.cli.lookup import tracking_uri
from recsys.reporting.document import Cell, Table
from recsys.reporting.output import write
from recsys.reporting.report import build
from recsys.runs.folder import OUTPUTS
from recsys.runs.lookup import experiment_paths, find_path

COLUMN_PADDING = 3


def run(options: Namespace) -> int:
    uri = tracking_uri(options)
    paths = [find_path(name, uri) for name in options.runs]
    if options.experiment:
        paths += experiment_paths(options.experiment, uri)
    elif not paths:
        paths = [OUTPUTS]
    sections = build(paths, options.out is not None, options.model, options.test, options.analyses, options.config)
    if options.out:
        write(sections, options.out, options.overwrite)
    paper, *others = sections  # The summary comes last, where a terminal shows it.
    for table in (table for section in (*others, paper) for table in section.tables if table.in_terminal):
        _show(table)
    for section in (section for section in sections if section.findings):
        terminal.say(f"\n{section.title}", "bold")
        terminal.say("\n".join(section.findings))
    if options.out:
        terminal.say(f"\nWritten to {options.out}: report.html, report.md, report.tex, tables/ and plots/.")
    else:
        terminal.say("\n--out FOLDER writes every table as Markdown, CSV and LaTeX, with the plots and a page.", "dim")
    return 0


def _styled(cell: Cell) -> Text:
    style = {1: "bold", 2: "underline"}.get(cell.place or 0, "")
    return Text(terminal.printable(cell.text) + cell.marks, style)


def _show(table: Table) -> None:
    """A table too wide for the terminal is shown in parts, each with the first columns."""
    rows, header = table.rows, table.full_header
    if not table.is_brief:  # The terminal has room for the tests of one metric.
        rows = [row for row in rows if row[0] == rows[-1][0]]
    lines = [list(map(_styled, row)) for row in rows]
    widths = [max(map(len, column)) + COLUMN_PADDING for column in zip(header, *lines, strict=True)]
    fixed = list(range(table.text_columns))
    parts: list[list[int]] = [[]]
    for place in range(table.text_columns, len(widths)):
        if parts[-1] and sum(widths[column] for column in [*fixed, *parts[-1], place]) > terminal.width():
            parts.append([])
        parts[-1].append(place)
    terminal.say(f"\n{table.title}", "bold")
    for part in parts:
        shown = [[line[column] for column in fixed + part] for line in lines]
        terminal.show_table([header[column] for column in fixed + part], shown, table.text_columns)
    for note in filter(None, [*table.remarks, table.hint]):
        terminal.say(note, "dim")
