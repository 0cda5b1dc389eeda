"""Numbers as people write them: with a decimal comma, or with their thousands marked."""

import polars as pl

from recsys.errors import InputError

BLANK_WORDS = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-", "?"]
TRUTH_WORDS = {"true": 1.0, "false": 0.0}
FLAG_WORDS = TRUTH_WORDS | {"yes": 1.0, "y": 1.0, "x": 1.0, "no": 0.0, "n": 0.0}


def read_numbers(cells: pl.Series, decimal: str | None, source: str) -> pl.Series:
    """Floats, with null where a text is no number."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    decimal = decimal or _decimal_mark(text, source)
    text = text.str.replace_all(r"[. ](\d{3})\b" if decimal == "," else r",(\d{3})\b", "$1")
    return text.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)


def _decimal_mark(text: pl.Series, source: str) -> str:
    with_comma = text.filter(text.str.contains(r"^[-+]?[\d. ]*,\d+$"))
    if with_comma.is_empty():
        return "."
    if with_comma.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$").all():
        raise InputError(
            f"{source} has the value {with_comma.min()!s}, whose comma may mark decimals or thousands. "
            "Say which is the decimal mark: dataset.decimal=. or \"dataset.decimal=','\"."
        )
    return ","
