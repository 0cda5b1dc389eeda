"""Knowledge graphs: KGAT's kg_final.txt, RecBole's .kg with its .link, or any table of triples.

A loaded graph has the text columns head, relation and tail, and head_item and tail_item: the number of the item
that the entity is, or null.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from recsys.data.columns import NoSuchColumn
from recsys.data.readers import read_file
from recsys.errors import InputError
from recsys.settings.dataset import Columns, DatasetSettings


def knowledge_files(settings: DatasetSettings, beside: Path | None) -> list[Path]:
    """The file of triples, then its file of links if it has one. Unless one is named, look beside the interactions."""
    if settings.knowledge:
        found = [Path(settings.knowledge).expanduser()]
        if not found[0].is_file():
            raise InputError(f"dataset.knowledge={found[0]} does not exist. Give a file of head, relation, tail.")
    elif beside is not None:
        recbole = beside.with_name(f"{beside.name.partition('.')[0]}.kg")
        candidates = (recbole, beside.with_name(f"{beside.parent.name}.kg"), beside.with_name("kg_final.txt"))
        found = [path for path in candidates if path.is_file()][:1]
    else:
        found = []
    return found + [path.with_suffix(".link") for path in found if path.with_suffix(".link").is_file()]


def read_knowledge(files: list[Path], item_ids: pl.Series, settings: DatasetSettings) -> tuple[pl.DataFrame, str]:
    triples = _read(files[0], ("head", "relation", "tail"), settings).unique().sort(pl.all())
    items = pl.DataFrame({"item": item_ids}).with_row_index("number")
    if len(files) > 1:
        items = items.join(_read(files[1], ("item", "entity"), settings), on="item")
    else:
        items = items.with_columns(entity="item")
    items = items.group_by("entity").agg(pl.col("number").min().cast(pl.Int32))
    triples = triples.with_columns(
        pl.col(end).replace_strict(items["entity"], items["number"], default=None).alias(f"{end}_item")
        for end in ("head", "tail")
    )
    described = pl.concat([triples["head_item"], triples["tail_item"]]).drop_nulls().n_unique()
    if not described:
        raise InputError(f"No entity of {files[0]} is an item of the data. Use the items' ids, or add a .link file.")
    return triples, f"{files[0]}: {len(triples):,} triples, which describe {described:,} of the items."


def _read(path: Path, names: tuple[str, ...], settings: DatasetSettings) -> pl.DataFrame:
    """The named columns of a table, or its first ones where it has no header."""
    roles = ("user", "item", "value")  # the reader of interactions serves, with these standing for the names

    def attempt(columns: Sequence[str | int]) -> pl.DataFrame:
        wanted = Columns.model_validate({"value": "none", "time": "none", **dict(zip(roles, columns, strict=False))})
        table = settings.model_copy(update={"format": "table", "columns": wanted, "header": None, "separator": None})
        frame = read_file(path, table).frame
        return frame.select(pl.col(role).cast(pl.String).alias(name) for role, name in zip(roles, names, strict=False))

    for suffix in ("", "_id"):
        with suppress(NoSuchColumn):
            return attempt([name + suffix for name in names])
    return attempt(range(len(names)))
