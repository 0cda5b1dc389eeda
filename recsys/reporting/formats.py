"""Tables as Markdown, LaTeX, CSV and HTML. Whatever a user named stays text in each."""

import base64
import re
from collections.abc import Sequence

import jinja2
import polars as pl

from recsys.data.export import neutralised
from recsys.reporting.document import Cell, Section, Table

LATEX_ROWS = 30
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # after \\ or a ligature's first half, these would be taken as markup
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "†": r"$\dagger$",
    "μ": r"$\mu$",
    "τ": r"$\tau$",
    "\n": " ",
}


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))


def markdown(table: Table) -> str:
    def cell(one: Cell) -> str:
        return {1: "**{}**", 2: "<ins>{}</ins>"}.get(one.place or 0, "{}").format(
            markdown_text(one.text)
        ) + markdown_text(one.marks)

    rule = ["---" if place < table.text_columns else "--:" for place in range(len(table.header))]
    lines = [list(map(markdown_text, table.header)), rule, *([cell(one) for one in row] for row in table.rows)]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"## {markdown_text(table.title)}\n\n{body}\n\n{markdown_text(' '.join(table.notes))}".rstrip() + "\n"


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(letter, letter if letter.isprintable() else " ") for letter in text)


def latex(table: Table) -> str:
    """It needs booktabs and graphicx. A long table becomes several floats, since one cannot break across pages."""

    def cell(one: Cell) -> str:
        text, spread = one.halves
        text = latex_text(text if one.value is None else re.sub("^-", "−", text))
        text = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(one.place or 0, text)
        marks = "*" * one.significant + r"\dagger" * one.cut_short
        scripts = f"^{{{marks}}}" * bool(marks) + rf"_{{\pm{spread.removeprefix('0')}}}" * bool(spread)
        return f"{text}${scripts}$" if scripts else text

    lines, columns = [], "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    for first in range(0, max(1, len(table.rows)), LATEX_ROWS):
        caption = f"{table.title}, continued." if first else " ".join([f"{table.title}.", *table.notes])
        lines += [
            r"\begin{table*}[htbp]",
            r"\centering",
            rf"\caption{{{latex_text(caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(latex_text, table.header)) + r" \\",
            r"\midrule",
            *(" & ".join(map(cell, row)) + r" \\" for row in table.rows[first : first + LATEX_ROWS]),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def latex_document(tables: Sequence[Table]) -> str:
    body = "\\clearpage\n".join(map(latex, tables))
    # pdfTeX has no letters beyond the Latin ones, and would stop at the first. It prints their codes instead.
    foreign = sorted(
        {f"{ord(letter):04X}" for letter in body if not letter.isascii() and not _has_plain_accent(letter)}
    )
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[landscape,margin=1.5cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        *(
            rf"\ifdefined\DeclareUnicodeCharacter\DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}\fi"
            for code in foreign
        ),
    ]
    return "\n".join([*preamble, r"\begin{document}", body + r"\end{document}"]) + "\n"


def _has_plain_accent(letter: str) -> bool:
    return "À" <= letter <= "ÿ" and letter not in "ÐðÞþ"


def csv(table: Table) -> str:
    return neutralised(frame(table))[0].write_csv()


def frame(table: Table) -> pl.DataFrame:
    """Numbers unrounded, with a spread and a significance mark in columns of their own."""
    columns: list[pl.Series] = []
    for place, name in enumerate(table.header):
        cells = [row[place] for row in table.rows]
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
