"""Tables as LaTeX that fits a two-column page. Whatever a user named stays text."""

import re
import unicodedata
from collections.abc import Sequence

from recsys.reporting.document import Cell, Table

MOST_ROWS = 48  # of a float, which cannot break across pages
# Estimated widths in points, at \small.
LETTER, SPREAD, GAP = 4.7, 24, 8
COLUMN, PAGE = 240, 500
LEAST_SCALE = 0.72  # a table that would shrink further is printed in bands of columns
WRAPPED = 220  # the most that a column of long text takes

_GREEK = {
    letter: unicodedata.name(letter).rpartition(" ")[2].replace("LAMDA", "LAMBDA")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
_MATHS = {
    **{letter: "\\" + (name.lower() if letter.islower() else name.title()) for letter, name in _GREEK.items()},
    **{sign: f"^{plain}" for sign, plain in zip("⁺⁻⁰¹²³", "+-0123", strict=True)},
    **{sign: f"_{digit}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "±": r"\pm",
    "−": "-",
    "×": r"\times",
    "≤": r"\leq",
    "≥": r"\geq",
    "′": "'",
    "†": r"\dagger",
    "↓": r"\downarrow",
    "↑": r"\uparrow",
}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # after \\ or a ligature's first half, these would be taken as markup
    **{sign: f"${maths}$" for sign, maths in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "—": "---",
}


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def latex_text(text: str) -> str:
    return "".join(_ESCAPES.get(letter, letter) for letter in _one_line(text))


def _cell(cell: Cell) -> str:
    text, spread = cell.halves
    if cell.value is not None and (power := re.fullmatch(r"([\d.]+)e-0*(\d+)", text)):
        text = rf"${power[1]}\times10^{{-{power[2]}}}$"
    else:
        text = latex_text(text if cell.value is None else re.sub("^-", "−", text))
    text = {1: rf"\textbf{{{text}}}", 2: rf"\underline{{{text}}}"}.get(cell.place or 0, text)
    marks = "*" * cell.significant + r"\dagger" * cell.cut_short
    if marks:  # after a figure they take no width, so that the digits stay aligned
        text += f"$^{{{marks}}}$" if cell.value is None else rf"\rlap{{$^{{{marks}}}$}}"
    return text + rf"$_{{\pm{spread.removeprefix('0')}}}$" * bool(spread)


def _widths(table: Table) -> list[float]:
    widths = [
        GAP + max(LETTER * len(x.halves[0]) + SPREAD * bool(x.halves[1]) for x in (Cell(name), *cells))
        for name, *cells in zip(table.header, *table.rows, strict=True)
    ]
    if table.wraps:
        widths[table.text_columns - 1] = min(widths[table.text_columns - 1], WRAPPED)
    return widths


def _bands(table: Table, widths: list[float]) -> list[list[int]]:
    """The columns of figures, in the fewest bands of about equal width. A group stays whole if it fits."""
    room = max(PAGE / LEAST_SCALE - sum(widths[: table.text_columns]), COLUMN)

    def width(columns: list[int]) -> float:
        return sum(widths[column] for column in columns)

    pieces = []
    for _, group in table.spans(range(table.text_columns, len(widths))):
        pieces += [group] if width(group) <= room else [[column] for column in group]

    def filled(most: float) -> list[list[int]]:
        bands: list[list[int]] = [[]]
        for piece in pieces:
            if bands[-1] and width(bands[-1] + piece) > most:
                bands.append([])
            bands[-1] += piece
        return bands

    tries = (filled(room * tenths / 10) for tenths in range(5, 11))
    return next(bands for bands in tries if len(bands) <= len(filled(room)))


def _heading(table: Table, columns: list[int]) -> list[str]:
    lines, first, names, rules = [], 1, [], []
    for group, members in table.spans(columns) if table.groups else []:
        names.append(rf"\multicolumn{{{len(members)}}}{{c}}{{{latex_text(group)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + len(members) - 1}}}"] * bool(group)
        first += len(members)
    lines += [" & ".join(names) + r" \\", " ".join(rules)] * bool(names)
    return [*lines, " & ".join(latex_text(table.header[column]) for column in columns) + r" \\"]


def _tabular(table: Table, rows: range, band: list[int], widths: list[float]) -> list[str]:
    columns, printed = [*range(table.text_columns), *band], table.printed_rows
    kinds = ["l"] * table.text_columns
    if table.wraps and widths[table.text_columns - 1] == WRAPPED:
        kinds[-1] = f"p{{{WRAPPED}pt}}"
    # A spread trails its figure, so figures with and without one line up at the left.
    spread = {column for row in table.rows for column, cell in enumerate(row) if cell.spread is not None}
    usual = ("l" if spread else "c") if table.is_for_print else "r"
    kinds += ["l" if column in spread else usual for column in band]
    body = []
    for at in rows:
        body += [r"\midrule"] * (at == rows[0] or at in table.rules)
        cells = table.rows[at] if at == rows[0] else printed[at]
        body.append(" & ".join(_cell(cells[column]) for column in columns) + r" \\")
    return [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\toprule",
        *_heading(table, columns),
        *body,
        r"\bottomrule",
        r"\end{tabular}}\par\medskip",
    ]


def latex(table: Table, label: str | None = None) -> str:
    """It needs booktabs and graphicx. The notes are comments, and a long table becomes several floats."""
    widths, count = _widths(table), len(table.rows)
    kind = "table" if sum(widths) <= COLUMN else "table*"
    floats: list[list[str]] = []
    used = MOST_ROWS
    for band in _bands(table, widths):
        for first in range(0, max(1, count), MOST_ROWS):
            rows = range(first, min(first + MOST_ROWS, count))
            if (used := used + (height := len(rows) + 3)) > MOST_ROWS:
                floats.append([])
                used = height
            floats[-1] += _tabular(table, rows, band, widths)
    lines = [f"% {_one_line(note)}" for note in table.notes]
    for at, tabulars in enumerate(floats):
        lines += [
            rf"\begin{{{kind}}}[tp]",
            r"\centering",
            rf"\caption{{{latex_text(table.title.removesuffix('.') + ', continued.' if at else table.caption)}}}",
            *[rf"\label{{tab:{label}}}"] * bool(label and not at),
            r"\smallskip\small\setlength{\tabcolsep}{4pt}",
            *tabulars,
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def latex_document(tables: Sequence[Table]) -> str:
    body = "\\clearpage\n".join(map(latex, tables))
    # pdfTeX has no letters beyond the Latin ones, and would stop at the first. It prints their codes instead.
    foreign = sorted(
        {f"{ord(letter):04X}" for letter in body if not letter.isascii() and not _has_plain_accent(letter)}
    )
    preamble = [
        r"\documentclass[twocolumn]{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        *(
            rf"\ifdefined\DeclareUnicodeCharacter\DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}\fi"
            for code in foreign
        ),
    ]
    return "\n".join([*preamble, r"\begin{document}", body + r"\end{document}"]) + "\n"


def _has_plain_accent(letter: str) -> bool:
    return "À" <= letter <= "ÿ" and letter not in "ÐðÞþ"
