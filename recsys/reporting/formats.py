"""Tables as Markdown, CSV and HTML. Whatever a user named stays text in each."""

import base64
import re
from collections.abc import Sequence

import jinja2
import polars as pl

from recsys.data.export import neutralised
from recsys.reporting.document import LOWER, Cell, Section, Table


def markdown_text(text: str) -> str:
    """Escapes text for both CommonMark and Python-Markdown, whose backslash does not escape <, &, ~ or $."""
    text = re.sub(r"[\\`*\[\]>|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))
    return re.sub(r"[<&](?! )|[~$]", lambda found: f"&#{ord(found[0])};", text)


def markdown(table: Table) -> str:
    def cell(one: Cell) -> str:
        return {1: "**{}**", 2: "<ins>{}</ins>"}.get(one.place or 0, "{}").format(
            markdown_text(one.printed)
        ) + markdown_text(one.marks)

    rule = ["---" if place < table.text_columns else "--:" for place in range(len(table.header))]
    lines = [list(map(markdown_text, table.full_header)), rule, *(list(map(cell, row)) for row in table.printed_rows)]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"## {markdown_text(table.title)}\n\n{body}\n\n{markdown_text(' '.join(table.remarks))}".rstrip() + "\n"


def csv(table: Table) -> str:
    return neutralised(frame(table))[0].write_csv()


def frame(table: Table) -> pl.DataFrame:
    """Numbers unrounded, with a spread and a significance mark in columns of their own."""
    columns: list[pl.Series] = []
    for place, heading in enumerate(table.full_header):
        cells, name = [row[place] for row in table.rows], heading.removesuffix(LOWER)
        while any(name == column.name for column in columns):  # a user may give any label
            name += "_"
        if place < table.text_columns:
            columns.append(pl.Series(name, [cell.text for cell in cells], dtype=pl.String))
            continue
        columns.append(pl.Series(name, [cell.value for cell in cells], strict=False))
        if any(cell.spread is not None for cell in cells):
            columns.append(pl.Series(f"{name} std", [cell.spread for cell in cells], dtype=pl.Float64))
        if any(cell.significant for cell in cells):
            columns.append(pl.Series(f"{name} significant", [cell.significant for cell in cells]))
    if any(short := [any(cell.cut_short for cell in row) for row in table.rows]):
        columns.append(pl.Series("Cut short", short))
    return pl.DataFrame(columns)


def html(sections: Sequence[Section]) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("recsys.reporting"), autoescape=True, trim_blocks=True)
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template("report.html").render(sections=sections)


def markdown_findings(sections: Sequence[Section]) -> list[str]:
    found = [section for section in sections if section.findings]
    return [f"**{markdown_text(one.title)}.** {markdown_text(' '.join(one.findings))}\n" for one in found]
