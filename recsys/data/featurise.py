"""One column of a table of users or items → columns of numbers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.data.columns import plain
from recsys.data.numbers import BLANK_WORDS, read_numbers
from recsys.data.times import read_times
from recsys.errors import InputError
from recsys.memory import require_memory

MAX_CATEGORIES = 256  # of one column: the commonest are kept
FREE_TEXT_FROM = 50  # different texts, if most of them also occur only once
MOSTLY = 0.8  # a column in which this share of the cells are numbers, or dates, is one of those


@dataclass(frozen=True)
class Block:
    values: np.ndarray  # nodes × len(names)
    names: list[str]
    understood: str


def featurise(
    name: str, rows: pl.DataFrame, n_nodes: int, is_category: bool, is_asked_for: bool, decimal: str | None
) -> Block | None:
    """Builds features from `node` and `cell`, where a node may have many rows. Returns None for a useless column.

    RecBole's `:token`, `:token_seq`, `:float` or `:float_seq` after the name declares the kind.
    """
    label, _, declared = name.rpartition(":")
    if declared not in ("token", "token_seq", "float", "float_seq"):
        label, declared = name, ""
    rows = rows.drop_nulls()
    if isinstance(kind := rows["cell"].dtype, pl.List | pl.Array):
        rows, inner = rows.with_columns(pl.col("cell").cast(pl.List(kind.inner))), kind.inner
        if not is_category and (inner.is_float() or (inner.is_numeric() and _is_even(rows["cell"]))):
            return _vectors(label, rows, n_nodes)
        return None if inner.is_nested() else _categories(label, rows.explode("cell"), n_nodes)
    if rows["cell"].dtype.is_nested() or rows["cell"].dtype in (pl.Binary, pl.Object, pl.Duration):
        return None
    rows = rows.with_columns(pl.col("cell").cast(pl.String).str.strip_chars())
    rows = rows.filter(~pl.col("cell").str.to_lowercase().is_in(BLANK_WORDS))
    if rows.is_empty():
        return None
    cells = rows["cell"]
    is_code = label.lower().endswith(("_id", " id")) or label.endswith("Id") or plain(label).endswith(("zip", "code"))
    is_code = is_code or cells.str.contains(r"^0\d+$").any()
    may_be_quantity = not (is_category or is_code or declared.startswith("token"))
    if may_be_quantity and (block := _quantity(label, rows, n_nodes, declared, decimal)):
        return block
    if cells.str.contains(r"^\[.*\]$").all():  # a list, as JSON or Python writes it
        tokens = cells.str.extract_all(r""""[^"]*"|'[^']*'|[^\s,\[\]]+""").list.eval(
            pl.element().str.strip_chars("\"'")
        )
    else:
        marks = [mark for mark in "|;," if cells.str.contains(mark, literal=True).any()] if not declared else []
        tokens = cells.str.split(" " if declared == "token_seq" else marks[0] if marks else "\0")
    pairs = rows.with_columns(cell=tokens).explode("cell")
    counts = pairs["cell"].unique_counts()
    if not (is_asked_for or is_category) and len(counts) > FREE_TEXT_FROM and (counts == 1).sum() * 2 > len(pairs):
        return None
    return _categories(label, pairs, n_nodes)


def _is_even(lists: pl.Series) -> bool:
    return lists.list.len().n_unique() == 1


def _quantity(label: str, rows: pl.DataFrame, n_nodes: int, declared: str, decimal: str | None) -> Block | None:
    """Numbers, vectors or dates, if that is what the texts are."""
    cells = rows["cell"]
    spelt = cells.str.to_lowercase().replace({"true": "1", "false": "0"}).str.strip_chars("$€£¥₩% ")
    numbers = read_numbers(spelt, decimal, f"the column {label}")
    if declared != "float_seq" and numbers.is_finite().sum() >= MOSTLY * len(cells):
        return _numbers(label, rows.with_columns(cell=numbers), n_nodes, "a number")
    lists = cells.str.extract_all(r"[^\s,;|\[\]]+").cast(pl.List(pl.Float64), strict=False)
    if not lists.explode().has_nulls():
        is_vector = declared == "float_seq" or _is_even(lists) or cells.str.contains(".", literal=True).any()
        return _vectors(label, rows.with_columns(cell=lists), n_nodes) if is_vector else None
    readings = [times for times in read_times(cells).values() if times.count() >= MOSTLY * len(cells)]
    fullest = [times for times in readings if times.count() == max(map(pl.Series.count, readings))]
    if not all(times.equals(fullest[0]) for times in fullest):
        raise InputError(f"the dates of the column {label} fit several orders. Write them as 2024-12-31.")
    return _numbers(label, rows.with_columns(cell=fullest[0]), n_nodes, "a date") if fullest else None


def _zeros(n_nodes: int, width: int, label: str) -> np.ndarray:
    require_memory(n_nodes * width * 12, f"The feature {label}", "Leave it out.")
    return np.zeros((n_nodes, width), np.float32)


def _numbers(label: str, rows: pl.DataFrame, n_nodes: int, kind: str) -> Block:
    finite = rows.filter(pl.col("cell").is_finite())
    known = finite.sort("node", "cell").group_by("node", maintain_order=True).mean()
    numbers, values = known["cell"].to_numpy(), _zeros(n_nodes, 1, label)
    is_flag = bool(np.isin(numbers, (0, 1)).all())
    values[known["node"], 0] = numbers if is_flag else (numbers - numbers.mean()) / (numbers.std() or 1)
    understood = "a flag" if is_flag else f"{kind}, standardised"
    if len(finite) < len(rows):
        understood += f", with {len(rows) - len(finite):,} other cells taken as missing"
    return Block(values, [label], understood)


def _vectors(label: str, rows: pl.DataFrame, n_nodes: int) -> Block | None:
    rows = rows.filter(pl.col("cell").list.len() > 0).unique()
    if rows.is_empty():
        return None
    if not _is_even(rows["cell"]) or rows["node"].is_duplicated().any():
        raise InputError(f"the column {label} needs one vector for each id, and all of one length. Mend it.")
    width = len(rows["cell"][0])
    values = _zeros(n_nodes, width, label)
    numbers = rows["cell"].explode().cast(pl.Float32).to_numpy().reshape(-1, width)
    values[rows["node"]] = np.nan_to_num(numbers, posinf=0, neginf=0)
    return Block(values, [f"{label}[{place}]" for place in range(width)], f"a vector of {width}")


def _categories(label: str, pairs: pl.DataFrame, n_nodes: int) -> Block | None:
    pairs = pairs.with_columns(pl.col("cell").cast(pl.String).str.strip_chars()).filter(pl.col("cell") != "").unique()
    counts = pairs["cell"].value_counts().sort("count", "cell", descending=[True, False])
    if counts.is_empty():
        return None
    kept = counts["cell"].head(MAX_CATEGORIES).sort()
    pairs = pairs.join(kept.to_frame().with_row_index("place"), on="cell")
    values = _zeros(n_nodes, len(kept), label)
    values[pairs["node"], pairs["place"]] = 1
    how_many = f"{len(counts):,} categories"
    if len(kept) < len(counts):
        how_many = f"the {len(kept)} commonest of {how_many}"
    return Block(values, [f"{label}={category}" for category in kept], how_many)
