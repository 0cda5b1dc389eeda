"""The files in a split's folder that are none of its parts."""

import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from recsys.data.account import listed
from recsys.data.locate import Files, may_be_valid
from recsys.data.readers import read_file
from recsys.data.rows import Rows
from recsys.errors import InputError
from recsys.settings.dataset import DatasetSettings

SAMPLE_LINES = 1000
# Maps of ids, social links and sampled negatives also hold pairs of small numbers, which coincide with the data's ids.
_SIDE_FILE = re.compile(r"list|map|trust|social|friend|link|kg|neg", re.IGNORECASE)


def unused_note(unused: list[Path], files: Files) -> list[str]:
    if not unused:
        return []
    note = f"Unused files in the folder: {listed([path.name for path in unused], 20)}."
    lacks_valid = {part for part, _ in files} == {"train", "test"}
    return [f"{note} dataset.parts.valid=FILE names a validation part." if lacks_valid else note]


def refuse_forgotten_part(unused: list[Path], parts: dict[str, Rows], settings: DatasetSettings) -> None:
    """A file of any name may be the missing validation part, if it holds new pairs of the same users and items."""
    if set(parts) != {"train", "test"} or any(name for _, name in settings.parts):
        return
    train = parts["train"]
    for path in unused:
        if path.suffix not in (Path(train.source).suffix, ".txt", ".csv", ".tsv") or _SIDE_FILE.search(path.stem):
            continue
        pairs = pl.DataFrame()
        with suppress(InputError):  # An unreadable file cannot be a part.
            pairs = read_file(path, settings.model_copy(update={"format": train.format}), SAMPLE_LINES).frame
        if pairs.columns != train.frame.columns:
            continue
        new = pairs.join(train.frame, on="user", how="semi").join(train.frame, on="item", how="semi")
        for rows in parts.values():
            new = new.join(rows.frame, on=["user", "item"], how="anti")
        if len(new) * 2 > len(pairs):
            raise may_be_valid(path, "holds pairs of the same users and items that are in neither train nor test")
