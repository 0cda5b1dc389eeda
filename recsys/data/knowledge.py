"""Knowledge graphs: KGAT's kg_final.txt, RecBole's .kg, KGCN's kg.txt, or any table of triples.

A loaded graph has the text columns head, relation and tail, and head_item and tail_item: the number of the item
that the entity is, or null.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from recsys.data.columns import ABSENT, NoSuchColumn
from recsys.data.header import DoubtfulFirstRow
from recsys.data.readers import read_file
from recsys.errors import InputError
from recsys.settings.dataset import Columns, DatasetSettings

RENUMBERED = "kg_final.txt"  # in which the items are the first entities, whatever map lies beside it


def knowledge_files(settings: DatasetSettings, beside: Path | None) -> list[Path]:
    """The file of triples, then its file of links if it has one. Unless one is named, look beside the interactions."""
    if settings.knowledge:
        found = [_existing("knowledge", settings.knowledge, "head, relation, tail")]
    elif beside is not None:
        recbole = beside.with_name(f"{beside.name.partition('.')[0]}.kg")
        candidates = (recbole, beside.with_name(f"{beside.parent.name}.kg"), beside.with_name(RENUMBERED))
        found = [path for path in candidates if path.is_file()][:1]
    else:
        found = []
    if not found or settings.knowledge_links == ABSENT:
        return found
    if settings.knowledge_links:
        return [*found, _existing("knowledge_links", settings.knowledge_links, "item, entity")]
    maps = [] if found[0].name == RENUMBERED else sorted(found[0].parent.glob("*item*entit*"))
    return found + [path for path in (found[0].with_suffix(".link"), *maps) if path.is_file() and path != found[0]][:1]


def _existing(key: str, name: str, columns: str) -> Path:
    if not (path := Path(name).expanduser()).is_file():
        raise InputError(f"dataset.{key}={path} does not exist. Give a file of {columns}.")
    return path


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
        raise InputError(
            f"No entity of {files[0]} is an item of the data. Use the items' ids, "
            "or name a table of item and entity: dataset.knowledge_links=FILE."
        )
    how = f"through {files[1].name}" if len(files) > 1 else "by their own ids"
    return triples, f"{files[0]}: {len(triples):,} triples, which describe {described:,} of the items, {how}."


def _read(path: Path, names: tuple[str, ...], settings: DatasetSettings) -> pl.DataFrame:
    """The named columns of a table, or its first ones where it has no header."""
    roles = ("user", "item", "value")  # Reuse the reader of interactions by mapping its roles to these names.

    def attempt(columns: Sequence[str | int], header: bool | None = None) -> pl.DataFrame:
        wanted = Columns.model_validate({"value": "none", "time": "none", **dict(zip(roles, columns, strict=False))})
        layout = {"format": "table", "columns": wanted, "header": header, "separator": None, "sheet": None}
        frame = read_file(path, settings.model_copy(update=layout)).frame
        if len(blank := frame.filter(pl.any_horizontal(pl.all().is_null()))):
            raise InputError(f"{path}, line {blank['line'][0]} has no {names[-1]}. Mend or delete that line.")
        return frame.select(pl.col(role).cast(pl.String).alias(name) for role, name in zip(roles, names, strict=False))

    for suffix in ("", "_id"):
        with suppress(NoSuchColumn, DoubtfulFirstRow):
            return attempt([name + suffix for name in names])
    with suppress(DoubtfulFirstRow):
        return attempt(range(len(names)))
    return attempt(range(len(names)), header=False)  # graphs number their entities from 0, so 0 1 2 is a triple
