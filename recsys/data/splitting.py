"""Assigning interactions, sorted by user and item, to train, valid and test."""

import numpy as np
import polars as pl

from recsys.data.interactions import Interactions
from recsys.data.split import Split, hash64, pair_keys
from recsys.errors import InputError
from recsys.settings.dataset import SplitSettings

TRAIN, VALID, TEST = range(3)
FEWEST_TO_JUDGE = 5  # ids of one side in a held-out part


def _place_in_user(users: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among its user's rows, when all are taken in an order that sorts by user; and the degrees."""
    degrees = np.bincount(users)
    places = np.empty(len(users), dtype=np.int32)
    places[order] = np.arange(len(users), dtype=np.int32) - (degrees.cumsum() - degrees).astype(np.int32)[users]
    return places, degrees


def _shuffle_keys(data: Interactions, seed: int) -> np.ndarray:
    return (hash64(pair_keys(data.users, data.items), seed) >> np.uint64(32)).astype(np.uint32)


def split_randomly(data: Interactions, valid: float, test: float, seed: int) -> np.ndarray:
    keys = pair_keys(data.users, _shuffle_keys(data, seed))
    places, degrees = _place_in_user(data.users, np.argsort(keys, kind="stable"))
    # Rounding up with a chance equal to the remainder keeps the totals right, though most users have few rows.
    chance = hash64(-1 - np.arange(len(degrees)), seed) / 2.0**64
    ends = [
        np.maximum(1, np.floor(degrees * share + chance)).astype(np.int32) for share in (1 - valid - test, 1 - test)
    ]
    return (places >= ends[0][data.users]).astype(np.int8) + (places >= ends[1][data.users])


def split_by_time(times: np.ndarray, valid: float, test: float) -> np.ndarray:
    """Events at the same moment stay in the same part."""
    ends = [max(0, round(len(times) * share) - 1) for share in (1 - valid - test, 1 - test)]
    return np.searchsorted(np.partition(times, ends)[ends], times).astype(np.int8)


def leave_last_out(data: Interactions, times: np.ndarray, seed: int) -> np.ndarray:
    """A user with two rows has no validation row, and one with a single row only trains."""
    places, degrees = _place_in_user(data.users, np.lexsort([_shuffle_keys(data, seed), times, data.users]))
    from_end = degrees[data.users] - 1 - places
    return np.where(places > 0, np.maximum(TRAIN, TEST - from_end), TRAIN).astype(np.int8)


def assign_parts(data: Interactions, method: str, settings: SplitSettings) -> tuple[np.ndarray, str]:
    """The part of each row, and the method in words."""
    shares = f"{(1 - settings.valid - settings.test) * 100:g}/{settings.valid * 100:g}/{settings.test * 100:g}"
    if method == "random":
        parts = split_randomly(data, settings.valid, settings.test, settings.seed)
        return parts, f"random {shares} within each user, split.seed={settings.seed}"
    if method == "given":
        parts, is_train = data.parts.copy(), data.parts == TRAIN
        if (parts == VALID).any():
            return parts, "given"
        share = settings.valid / (1 - settings.test)
        parts[is_train] = split_randomly(data[is_train], share, 0, settings.seed)
        return parts, f"given, with {share:.1%} of train as validation, split.seed={settings.seed}"
    assert data.times is not None
    if method == "time":
        return split_by_time(data.times, settings.valid, settings.test), f"{shares} by global time"
    return leave_last_out(data, data.times, settings.seed), "leave-last-out"


def require_shared_ids(split: Split, least: float, is_given: bool) -> None:
    """A held-out part that shares almost no users or items with train would only give scores near 0."""
    for side, ids in (("users", split.user_ids), ("items", split.item_ids)):
        seen = {part: np.bincount(getattr(edges, side), minlength=len(ids)) > 0 for part, edges in split.parts.items()}
        for part in ("test", "valid"):
            held_out, shared = int(seen[part].sum()), int((seen[part] & seen["train"]).sum())
            if is_given and least:
                _refuse_two_spellings(ids, seen["train"], seen[part], f"{side} of the {part} part")
            if held_out < FEWEST_TO_JUDGE or shared >= least * min(held_out, seen["train"].sum()):
                continue
            new, old = (ids[int(flags.argmax())] for flags in (seen[part] & ~seen["train"], seen["train"]))
            remedy = (
                "Spell the ids alike in every part, with the columns in one order."
                if is_given
                else "Use another split."
            )
            raise InputError(
                f"Only {shared:,} of the {held_out:,} {side} of the {part} part are in train: it has '{new}' where "
                f"train has '{old}'. {remedy} If they are meant to be new, set dataset.min_shared=0."
            )


def _refuse_two_spellings(ids: pl.Series, in_train: np.ndarray, in_part: np.ndarray, whose: str) -> None:
    """Refuses a part that has 7 or 7.0 where the others have 007, as happens when ids are saved as numbers."""
    spelt = pl.DataFrame({"id": ids, "number": ids.str.replace(r"^0*(\d+)(\.0+)?$", "$1")})
    new = spelt.filter(in_part & ~in_train)
    twins = new.join(spelt.filter(in_train & ~in_part), on="number").sort(pl.all())
    if len(twins) * 2 > len(new):
        raise InputError(
            f"The {whose} have ids such as '{twins['id'][0]}' where train has '{twins['id_right'][0]}'. "
            "Spell the ids alike in every part. If they are meant to differ, set dataset.min_shared=0."
        )


def overlaps_earlier_part(data: Interactions) -> np.ndarray:
    keys = pair_keys(data.users, data.items)
    return np.concatenate([[False], keys[1:] == keys[:-1]])
