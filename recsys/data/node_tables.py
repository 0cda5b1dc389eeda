"""Tables of items or of users, joined to the data by id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from recsys.data.columns import ABSENT, ROW_NUMBER_NAMES, is_number, matches, plain
from recsys.data.containers import frame_table, open_container
from recsys.data.delimited import parse_delimited
from recsys.data.features import Features
from recsys.data.featurise import featurise
from recsys.data.header import below_header
from recsys.data.rows import FLOAT_ENDING, ids_as_text
from recsys.data.sources import explained_failures, read_text
from recsys.data.tables import Table
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings, NodeTable

Side = Literal["item", "user"]
SIDES: tuple[Side, Side] = ("item", "user")


@dataclass(frozen=True)
class NodeSource:
    side: Side
    content: Any  # a Path or a DataFrame
    settings: NodeTable
    is_asked_for: bool = True  # and not just found beside the ratings


def find_node_source(side: Side, dataset: DatasetSettings, beside: Path | None) -> NodeSource | None:
    """The table that `dataset.items` or `dataset.users` names, or else the preset's own, if it lies beside the data."""
    named, settings = getattr(dataset, f"{side}s"), getattr(dataset, f"{side}_table")
    if named in (False, ABSENT):
        return None
    if named:
        path = Path(named).expanduser()
        if not path.is_file():
            raise InputError(f"dataset.{side}s={path} is not a file. Give a table with one {side} a row.")
    else:
        found = [beside.with_name(known.file) for known in settings.known if beside is not None]
        if (path := next(filter(Path.is_file, found), None)) is None:  # type: ignore[assignment]
            return None
    for known in settings.known:
        if known.file == path.name:
            facts = known.model_dump(exclude={"file"}, exclude_none=True)
            settings = settings.model_copy(
                update={key: x for key, x in facts.items() if getattr(settings, key) is None}
            )
    return NodeSource(side, path, settings, is_asked_for=bool(named))


def read_features(source: NodeSource, ids: pl.Series) -> tuple[Features, str]:
    """The features in the order of `ids`, and a note of how the table was understood."""
    side, settings, key = source.side, source.settings, f"dataset.{source.side}_table"
    table = _open(source, ids)
    names = [table.name(place) for place in range(table.width)]
    id_place = _id_place(table, source)
    frame, _ = table.take({str(place): place for place in range(table.width)})
    frame = frame.with_columns(node=_nodes(ids_as_text(frame[str(id_place)].alias(side), table.source), ids))
    matched = frame.drop_nulls("node")
    if matched.is_empty():
        raise InputError(
            f"No id in {names[id_place]} of {table.source} is one of the data's {side}s, such as '{ids[0]}'. "
            f"Name the column of ids with {key}.id=NAME, or with its number from 0."
        )
    title_place = _title_place(table, source, id_place)
    categories = _places(table, settings.categories, f"{key}.categories")
    if settings.features is None:
        skipped = {id_place, title_place}
        places = [
            at
            for at in range(table.width)
            if at not in skipped and not (table.names and plain(table.names[at]) in ROW_NUMBER_NAMES)
        ]
    else:
        places = _places(table, settings.features, f"{key}.features")
    blocks = {}
    for place in places:
        rows = matched.select("node", cell=str(place))
        try:
            block = featurise(names[place], rows, len(ids), place in categories, settings.features is not None)
        except InputError as error:
            raise InputError(
                f"{table.source}: {str(error).rstrip('.')}, or choose other columns: '{key}.features=[A,B]'."
            ) from None
        if block is not None:
            blocks[place] = block

    titles = None
    if title_place is not None:
        known = matched.group_by("node").agg(title=pl.col(str(title_place)).cast(pl.String).min()).sort("node")
        titles = (
            pl.repeat(None, len(ids), dtype=pl.String, eager=True).scatter(known["node"], known["title"]).alias("title")
        )
    values = np.hstack([np.zeros((len(ids), 0), np.float32), *(block.values for block in blocks.values())])
    features = Features(titles, values, [name for block in blocks.values() for name in block.names])

    kinds = {id_place: "the id"} | ({} if title_place is None else {title_place: "the title"})
    kinds |= {place: block.understood for place, block in blocks.items()}
    by_kind: dict[str, list[str]] = {}
    for place, name in enumerate(names):
        by_kind.setdefault(kinds.get(place, "unused"), []).append(name.partition(":")[0])
    columns = "; ".join(f"{_listed(alike)}: {kind}" for kind, alike in by_kind.items())
    n_found, n_surplus = matched["node"].n_unique(), frame.filter(pl.col("node").is_null())[str(id_place)].n_unique()
    repeats = f", and {len(matched) - n_found:,} rows that repeat an id are merged" * (len(matched) > n_found)
    return features, (
        f"{table.source} describes {n_found:,} of the {len(ids):,} {side}s with {len(features.names):,} features; "
        f"{len(ids) - n_found:,} are missing, {n_surplus:,} of its ids are not in the data{repeats}. {columns}."
    )


def _listed(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 8 else f"{', '.join(names[:3])} and {len(names) - 3} more"


def _open(source: NodeSource, ids: pl.Series) -> Table:
    settings, key = source.settings, f"dataset.{source.side}_table"
    if not isinstance(source.content, Path):
        return frame_table(source.content, f"The DataFrame of {source.side}s")

    def is_header(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and bool(
            matches(source.side, cells[:3], settings.id) or matches(source.side, cells[:3], "id")
        )

    path = source.content
    with explained_failures(path):
        table = open_container(path, settings.sheet, f"{key}.sheet", is_header)
        if table is None:
            text = read_text(path, settings.encoding or "utf-8", f"{key}.encoding")
            table = parse_delimited(text, str(path), settings.separator, is_header)
    has_header = settings.header
    if has_header is None and table.names is None and table.head:
        first, *others = (row[0] for row in table.head.values())
        if first in ids or is_number(first):
            has_header = False
        elif not any(map(is_header, table.head.values())) and len(next(iter(table.head.values()))) == table.width:
            # An unknown word above the ids: a header, unless it is spelt as they are.
            has_header = not any(map(str.isdigit, first)) or not any(any(map(str.isdigit, other)) for other in others)
    table = below_header(table, has_header, is_header)
    if settings.names is None:
        return table
    if len(settings.names) != table.width:
        raise InputError(f"{key}.names has {len(settings.names)} names, and {path} has {table.width} columns.")
    return replace(table, names=settings.names)


def _places(table: Table, wanted: Sequence[int | str], key: str) -> list[int]:
    """The columns with these names or numbers. `genre` also stands for `genre=Drama` and its like."""
    names, places = table.names or [], set()
    for column in wanted:
        if isinstance(column, int):
            found = [column] * (column < table.width)
        else:
            found = [
                at for at, name in enumerate(names) if plain(column) in (plain(name), plain(name.partition("=")[0]))
            ]
        if not found:
            listing = _listed(names) if len(names) > 30 else ", ".join(names) or f"0 to {table.width - 1}"
            raise InputError(f"{key} names {column}, but the columns of {table.source} are {listing}.")
        places |= set(found)
    return sorted(places)


def _id_place(table: Table, source: NodeSource) -> int:
    if source.settings.id is not None:
        return _places(table, [source.settings.id], f"dataset.{source.side}_table.id")[0]
    names = table.names or []
    usual = matches(source.side, names, None)
    surest = [place for place in usual if plain(names[place]).endswith("id")]
    return (surest or matches(source.side, names, "id") or usual or [int(bool(names) and not names[0])])[0]


def _title_place(table: Table, source: NodeSource, id_place: int) -> int | None:
    if (given := source.settings.title) is not None:
        return None if given == ABSENT else _places(table, [given], f"dataset.{source.side}_table.title")[0]
    others = [place for place in range(table.width) if place != id_place]
    if table.names:
        names = {place: plain(table.names[place]) for place in others}
        titled = [place for place, name in names.items() if name.endswith("title")]
        named = [
            place
            for place, name in names.items()
            if name == "name" or (name.endswith("name") and matches(source.side, [name.removesuffix("name")], None))
        ]
        return next(
            iter(
                titled
                + named
                + [
                    at
                    for at in matches(source.side, table.names, None)
                    if at != id_place and not names[at].endswith("id")
                ]
            ),
            None,
        )
    cells = table.sample(others[0]) if others else []
    is_title = not all(map(is_number, cells)) and len(set(cells)) > 0.8 * len(cells)
    return others[0] if is_title else None


def _nodes(cells: pl.Series, ids: pl.Series) -> pl.Series:
    """The number of each id, or null. 101.0 is 101, where nothing is spelt exactly so."""
    numbers = pl.int_range(len(ids), eager=True)
    exact = cells.replace_strict(ids, numbers, default=None)
    whole = ids.str.replace(FLOAT_ENDING, "$1")
    if whole.is_duplicated().any():
        return exact
    return exact.fill_null(cells.str.replace(FLOAT_ENDING, "$1").replace_strict(whole, numbers, default=None))
