"""Tables of items or of users, joined to the data by id."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from recsys.data.account import listed
from recsys.data.columns import ABSENT, ROW_NUMBER_NAMES, is_usual_name, matches, plain
from recsys.data.containers import frame_table, open_container
from recsys.data.delimited import parse_delimited
from recsys.data.features import Features
from recsys.data.featurise import Block, featurise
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

    @property
    def key(self) -> str:
        """Returns the key of this table's settings, for messages."""
        return f"dataset.{self.side}_table"


def find_node_source(side: Side, dataset: DatasetSettings, beside: Path | None) -> NodeSource | None:
    """The table that `dataset.items` or `dataset.users` names, or else the preset's own, if it lies beside the data."""
    named, settings = getattr(dataset, f"{side}s"), getattr(dataset, f"{side}_table")
    if named in (False, ABSENT):
        return None
    if named:
        path = Path(named).expanduser()
        if not path.is_file():
            raise InputError(f"dataset.{side}s={path} is not a file. Give a table with one {side} a row.")
    elif beside and (found := [one.file for one in settings.known if beside.with_name(one.file).is_file()]):
        path = beside.with_name(found[0])
    else:
        return None
    for known in settings.known:
        if known.file == path.name:
            facts = known.model_dump(exclude={"file"})
            unset = {key: fact for key, fact in facts.items() if getattr(settings, key) is None}
            settings = settings.model_copy(update=unset)
    return NodeSource(side, path, settings, is_asked_for=bool(named))


def read_features(source: NodeSource, ids: pl.Series, decimal: str | None) -> tuple[Features, str]:
    """The features in the order of `ids`, and a note of how the table was understood."""
    table = _open(source, ids)
    if source.settings.features is None and all(matches(role, table.names or [], None) for role in (*SIDES, "value")):
        raise InputError(
            f"{table.source} holds ratings: held-out values would become features. Name a table with one "
            f"{source.side} a row, or choose its other columns with '{source.key}.features=[A,B]'."
        )
    id_place = _id_place(table, source)
    title_place = _title_place(table, source, id_place)
    frame, _ = table.take({str(place): place for place in range(table.width)})
    own_ids = ids_as_text(frame[str(id_place)].alias(source.side), table.source)
    nodes = node_numbers(own_ids, ids)
    matched = frame.with_columns(node=nodes).drop_nulls("node")
    if matched.is_empty():
        raise InputError(
            f"No id in {table.name(id_place)} of {table.source} is one of the data's {source.side}s, such as "
            f"'{ids[0]}'. Name the column of ids with {source.key}.id=NAME, or with its number from 0."
        )
    roles = {id_place: "the id"}
    titles = None
    if title_place is not None:
        roles[title_place] = "the title"
        known = matched.group_by("node").agg(title=pl.col(str(title_place)).cast(pl.String).min())
        titles = pl.int_range(len(ids), eager=True).replace_strict(*known, default=None).alias("title")
    blocks = _blocks(table, source, matched, len(ids), roles, decimal)
    values = np.hstack([np.zeros((len(ids), 0), np.float32), *(block.values for block in blocks.values())])
    features = Features(titles, values, [name for block in blocks.values() for name in block.names])

    n_found, n_surplus = matched["node"].n_unique(), own_ids.filter(nodes.is_null()).n_unique()
    repeats = f" Merged: {len(matched) - n_found:,} rows that repeat an id." if len(matched) > n_found else ""
    columns = _columns_in_words(table, roles | {place: block.understood for place, block in blocks.items()})
    return features, (
        f"{table.source} describes {n_found:,} of the {len(ids):,} {source.side}s with {len(features.names):,} "
        f"features. Missing ids: {len(ids) - n_found:,}. Surplus ids: {n_surplus:,}.{repeats} Columns: {columns}."
    )


def _blocks(
    table: Table, source: NodeSource, rows: pl.DataFrame, n_nodes: int, taken: Container[int], decimal: str | None
) -> dict[int, Block]:
    """The features that each column gives, by its place."""
    chosen = source.settings.features
    categories = _places(table, source.settings.categories, f"{source.key}.categories")
    if chosen is None:
        counters = [place for place, name in enumerate(table.names or []) if plain(name) in ROW_NUMBER_NAMES]
        places = [place for place in range(table.width) if place not in taken and place not in counters]
    else:
        places = _places(table, chosen, f"{source.key}.features")
    blocks = {}
    for place in places:
        cells = rows.select("node", cell=str(place))
        try:
            block = featurise(table.name(place), cells, n_nodes, place in categories, chosen is not None, decimal)
        except InputError as error:
            raise InputError(f"{table.source}: {error} '{source.key}.features=[A,B]' chooses the columns.") from None
        if block is not None:
            blocks[place] = block
    return blocks


def _columns_in_words(table: Table, meanings: dict[int, str]) -> str:
    alike: dict[str, list[str]] = {}
    for place in range(table.width):
        alike.setdefault(meanings.get(place, "unused"), []).append(table.name(place))
    return "; ".join(f"{listed(names)} ({meaning})" for meaning, names in alike.items())


def _open(source: NodeSource, ids: pl.Series) -> Table:
    path, settings = source.content, source.settings
    if not isinstance(path, Path):
        return frame_table(source.content, f"The DataFrame of {source.side}s", keeps_lists=True)

    def is_header(cells: Sequence[str]) -> bool:
        names = [cell for place, cell in enumerate(cells) if place == 0 or plain(cell).endswith("id")]
        return len(cells) > 1 and any(matches(source.side, names, given) for given in (settings.id, "id"))

    with explained_failures(path):
        whole = open_container(path, settings.sheet, f"{source.key}.sheet", is_header)
        if whole is None:
            text = read_text(path, settings.encoding or "utf-8", f"{source.key}.encoding")
            whole = parse_delimited(text, str(path), settings.separator, is_header)
    table = below_header(whole, settings.header, is_header)
    if settings.header is None and not whole.is_typed:
        # A first row that holds one of the data's ids is data, whatever it looks like.
        corner = (table.names or next(iter(table.head.values())))[0]
        if corner in ids or (table.names is None and corner.isalpha()):
            table = below_header(whole, corner not in ids, is_header)
    if settings.names is None:
        return table
    if len(settings.names) != table.width:
        raise InputError(f"{source.key}.names has {len(settings.names)} names, and {path} has {table.width} columns.")
    return replace(table, names=settings.names)


def _places(table: Table, wanted: Sequence[int | str], key: str) -> list[int]:
    """The columns with these names or numbers. `genre` also stands for `genre=Drama` and its like."""
    places = set()
    spellings = [{plain(name), plain(name.partition("=")[0])} for name in table.names or []]
    for column in wanted:
        if isinstance(column, int):
            found = {column} & set(range(table.width))
        else:
            found = {place for place, names in enumerate(spellings) if plain(column) in names}
        if not found:
            listing = listed(table.names, 30) if table.names else f"0 to {table.width - 1}"
            raise InputError(f"{key} names {column}, but the columns of {table.source} are {listing}.")
        places |= found
    return sorted(places)


def _id_place(table: Table, source: NodeSource) -> int:
    if source.settings.id is not None:
        return _places(table, [source.settings.id], f"{source.key}.id")[0]
    if not table.names:
        return 0
    usual = matches(source.side, table.names, None)
    surest = [place for place in usual if plain(table.names[place]).endswith("id")]
    first_named = next((place for place, name in enumerate(table.names) if name), 0)
    return [*surest, *matches(source.side, table.names, "id"), *usual, first_named][0]


def _title_place(table: Table, source: NodeSource, id_place: int) -> int | None:
    if (given := source.settings.title) is not None:
        return None if given == ABSENT else _places(table, [given], f"{source.key}.title")[0]
    others = [place for place in range(table.width) if place != id_place]
    if table.names is None:
        cells = table.sample(others[0]) if others else []
        has_words = any(re.search(r"[^\W\deE]", cell) for cell in cells)  # and not just numbers or vectors
        return others[0] if has_words and len(set(cells)) > 0.8 * len(cells) else None
    names = {place: plain(table.names[place]) for place in others}
    titles = [place for place, name in names.items() if name.endswith("title")]
    titles += [place for place, name in names.items() if name == "name"]
    titles += [  # such as `product_name`, or `movie` beside `movie_id`
        place
        for place, name in names.items()
        if is_usual_name(name.removesuffix("name"), [source.side]) and not name.endswith(("id", "asin", "isbn"))
    ]
    return titles[0] if titles else None


def node_numbers(cells: pl.Series, ids: pl.Series) -> pl.Series:
    """The number of each id, or null. 101.0 is 101, where nothing is spelt exactly so."""
    numbers = pl.int_range(len(ids), eager=True)
    exact = cells.replace_strict(ids, numbers, default=None)
    whole = ids.str.replace(FLOAT_ENDING, "$1")
    if whole.is_duplicated().any():
        return exact
    return exact.fill_null(cells.str.replace(FLOAT_ENDING, "$1").replace_strict(whole, numbers, default=None))
