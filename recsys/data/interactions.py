"""Rows of text → numbered interactions, with one edge for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from recsys.data.rows import FLOAT_ENDING, Rows, factorised
from recsys.data.split import PARTS, Edges, pair_keys
from recsys.data.times import Times, parse_times
from recsys.errors import InputError

_SPOILT_BY_SPREADSHEET = r"^(\d[.,]\d{1,14}E\+\d\d|#N/A|#NAME\?|#(REF|VALUE|NUM|DIV/0)!)$"


@dataclass(frozen=True)
class Interactions:
    user_ids: pl.Series  # sorted, so that no number depends on the order of the rows
    item_ids: pl.Series
    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    parts: np.ndarray  # places in PARTS; all 0 where the data comes without a split
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: np.ndarray) -> "Interactions":
        columns = {name: getattr(self, name) for name in ("users", "items", "values", "parts", "times")}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    def edges(self, part: int) -> Edges:
        return Edges(self.users, self.items, self.values, self.times)[np.flatnonzero(self.parts == part)]


def number(files: Sequence[tuple[str, Rows]]) -> tuple[Interactions, list[str]]:
    """Interactions, as yet without times, from (part, rows) pairs whose values are numbers; and notes."""
    frames = [rows.frame for _, rows in files]
    if len({"value" in frame.columns for frame in frames}) > 1:
        raise InputError(f"Only some of {', '.join(rows.source for _, rows in files)} have values. Make them alike.")
    user_ids, users, user_notes = _number_ids(pl.concat([frame["user"] for frame in frames]))
    item_ids, items, item_notes = _number_ids(pl.concat([frame["item"] for frame in frames]))
    if "value" in frames[0].columns:
        values = pl.concat([frame["value"] for frame in frames]).to_numpy() + 0.0  # no negative zero
    else:
        values = np.ones(len(users))
    places = np.array([PARTS.index(part) if part in PARTS else 0 for part, _ in files], dtype=np.int8)
    data = Interactions(user_ids, item_ids, users, items, values, places.repeat(list(map(len, frames))))
    return data, user_notes + item_notes


def times_of(files: Sequence[Rows], time_format: str | None) -> Times:
    """The times of all the files' rows. They are read together, since one file may show how another spells dates."""
    if doubt := next((rows.time_doubt for rows in files if rows.time_doubt), None):
        return Times(None, doubt)
    untimed = [rows.source for rows in files if "time" not in rows.frame.columns]
    if untimed:
        return Times(None)
    clocks = pl.concat([rows.frame.select("^(line|time|clock)$") for rows in files], how="diagonal_relaxed")
    return parse_times(clocks, time_format, " or ".join(dict.fromkeys(rows.source for rows in files)))


def _number_ids(cells: pl.Series) -> tuple[pl.Series, np.ndarray, list[str]]:
    ids, numbers = factorised(cells)
    are_rounded = ids.str.contains(r"^\d{16,}00$").all()  # a spreadsheet keeps 15 or 16 digits of a number
    if len(spoilt := ids.filter(ids.str.contains(_SPOILT_BY_SPREADSHEET) | are_rounded)):
        raise InputError(
            f"The {cells.name} id {spoilt[0]} was rounded or lost by a spreadsheet, so ids may have merged. "
            "Export that column as text."
        )
    _refuse_two_spellings(ids)
    floats = ids.filter(ids.str.contains(FLOAT_ENDING))
    if 0 < len(floats) < len(ids) and ids.str.contains(r"^-?\d+(\.0+)?$").all():
        ids, numbers, _ = _number_ids(cells.str.replace(FLOAT_ENDING, "$1"))
        return (
            ids,
            numbers,
            [f"{len(floats):,} {cells.name} ids such as {floats[0]} are read as whole numbers, like the rest."],
        )
    return ids, numbers, []


def _refuse_two_spellings(ids: pl.Series) -> None:
    """Refuses ids such as 'a' beside a, or 1.0e+01 beside 10, which may be one id or two."""
    odd = ids.filter(ids.str.contains(r"^('.+'|\d\.\d+[eE]\+\d+)$"))
    whole = odd.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False).cast(pl.String)
    plain = whole.fill_null(odd.str.strip_chars("'"))
    if len(twice := plain.is_in(ids.implode()).arg_true()):
        raise InputError(
            f"The {ids.name} ids {odd[twice[0]]} and {plain[twice[0]]} look like two spellings of one. "
            "Spell each id in one way throughout the file or, if they are two, rename one."
        )


def merge_repeats(data: Interactions, time_problem: str | None, by_time: bool) -> tuple[Interactions, list[str]]:
    """One edge for each pair in each part, sorted by user, item and part. No rule looks at the order of the rows."""
    keys = pair_keys(data.users, data.items.astype(np.int64) << 2 | data.parts)
    order = pl.Series(keys).arg_sort().to_numpy()
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    if by_time and data.times is None:
        raise InputError(
            time_problem or "This split needs a time for each row. Name its column: dataset.columns.time=NAME."
        )
    if not len(repeats):
        return _sorted(data, keys, order), []

    involved = np.union1d(repeats - 1, repeats)
    rows = order[involved]
    values = data.values[rows]
    conflict = (data.values[order[repeats]] != data.values[order[repeats - 1]]).any()
    times = np.zeros(len(rows)) if data.times is None else data.times[rows]
    has_times = data.times is not None or time_problem is not None
    if by_time:
        rule, precedence = "the first, so that no later event reaches back", [-values, times]
    elif conflict and has_times and not _are_clicks(data.values):
        if data.times is None:
            raise InputError(f"Some pairs have several ratings, of which the latest counts. {time_problem}")
        rule, precedence = "the latest", [-values, -times]
    else:
        rule, precedence = "the highest value, so any click or like", [-times, -values]
    order = order.astype(np.int64)
    order[involved] = rows[np.lexsort([*precedence, keys[involved]])]
    note = f"{len(repeats):,} rows repeat a pair" + (
        f"; each pair keeps {rule}." if conflict or by_time else " and are merged."
    )
    return _sorted(data, np.delete(keys, repeats), np.delete(order, repeats)), [note]


def _sorted(data: Interactions, keys: np.ndarray, order: np.ndarray) -> Interactions:
    """Returns data[order]. It decodes what it can from the sorted keys, since a random gather is slow."""
    low = keys.astype(np.uint32)
    users, items, parts = (keys >> 32).astype(np.int32), (low >> 2).view(np.int32), (low & 3).astype(np.int8)
    times = None if data.times is None else data.times.take(order)
    return Interactions(data.user_ids, data.item_ids, users, items, data.values.take(order), parts, times)


def _are_clicks(values: np.ndarray) -> bool:
    return values.max() == 1 and bool(((values == 1) | (values == values.min())).all())


def keep_core(data: Interactions, core: int) -> tuple[Interactions, pl.Series]:
    """The largest part of the graph in which every user and item has `core` edges, and the users left out."""
    kept = np.ones(len(data), dtype=bool)
    of_users, of_items = np.bincount(data.users), np.bincount(data.items)
    # Each round subtracts only the edges of the users and items that have just fallen below the core.
    while any(map(np.any, weak := [(degrees > 0) & (degrees < core) for degrees in (of_users, of_items)])):
        dropped = np.flatnonzero((weak[0].take(data.users) | weak[1].take(data.items)) & kept)
        kept[dropped] = False
        np.subtract.at(of_users, data.users[dropped], 1)
        np.subtract.at(of_items, data.items[dropped], 1)
    if not kept.any():
        raise InputError(
            f"dataset.core={core} leaves nothing: no set of users and items has {core} interactions each. "
            "Lower it; dataset.core=0 keeps everything."
        )
    if kept.all():
        return data, data.user_ids.clear()
    has_user, has_item, core_data = of_users > 0, of_items > 0, data[kept]
    renumbered = replace(
        core_data,
        user_ids=data.user_ids.filter(has_user),
        item_ids=data.item_ids.filter(has_item),
        users=(has_user.cumsum(dtype=np.int32) - 1).take(core_data.users),
        items=(has_item.cumsum(dtype=np.int32) - 1).take(core_data.items),
    )
    return renumbered, data.user_ids.filter(~has_user)
