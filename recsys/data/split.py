"""Prepared data: numbered users and items, and their edges in three parts."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from recsys.data.account import Account
from recsys.data.features import Features
from recsys.errors import InputError
from recsys.files import hash_bytes, read_json, write_json

PARTS = ("train", "valid", "test")


@dataclass(frozen=True)
class Edges:
    """Distinct (user, item) pairs with their values, sorted by user and then item."""

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    times: np.ndarray | None = None  # float64: seconds since 1970, or numbers of no known unit as they were given

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: np.ndarray) -> "Edges":
        return Edges(
            self.users[rows], self.items[rows], self.values[rows], None if self.times is None else self.times[rows]
        )

    def __or__(self, other: "Edges") -> "Edges":
        """The edges of both. A pair that is in both keeps its value and time on the left. Times need both sides."""
        users, items, values = (np.concatenate(pair) for pair in zip(self.columns, other.columns, strict=True))
        times = None if self.times is None or other.times is None else np.concatenate([self.times, other.times])
        joined = Edges(users, items, values, times)
        return joined[np.unique(joined.keys, return_index=True)[1]]

    @property
    def columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.users, self.items, self.values

    @property
    def keys(self) -> np.ndarray:
        return pair_keys(self.users, self.items)


def pair_keys(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """One integer for each pair, which sorts by user and then item."""
    return users.astype(np.int64) << 32 | items


@dataclass(frozen=True)
class Split:
    name: str
    user_ids: pl.Series  # the data's own ids, as text; a position here is that user's number
    item_ids: pl.Series
    train: Edges
    valid: Edges
    test: Edges
    threshold: float  # a value of at least this is a like
    method: str
    synthetic: bool = False
    notes: list[str] = field(default_factory=list)  # what was understood, merged and dropped
    filtered_users: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    knowledge: pl.DataFrame | None = None  # head, relation and tail, as data.knowledge describes
    items: Features | None = None
    users: Features | None = None
    account: Account = field(default_factory=Account)
    train_before_refit: Edges | None = None

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def parts(self) -> dict[str, Edges]:
        return {part: getattr(self, part) for part in PARTS}

    @property
    def n_edges(self) -> int:
        return sum(map(len, self.parts.values()))

    @property
    def dislike_share(self) -> float:
        return sum(int((edges.values < self.threshold).sum()) for edges in self.parts.values()) / self.n_edges

    @cached_property
    def is_by_time(self) -> bool:
        """Whether no test row comes before a training row, and the training rows are of several times."""
        train, test = self.train.times, self.test.times
        return train is not None and test is not None and bool(train.min() < train.max() <= test.min(initial=np.inf))

    @cached_property
    def rating_scale(self) -> list[float]:
        """The distinct values among the training rows."""
        return np.unique(self.train.values).tolist()

    @cached_property
    def data_hash(self) -> str:
        """Hashes the ids, the edges and the ground truth, however they are split."""
        edges = self.parts.values()
        # A sum, because it does not depend on which part an edge is in.
        total = sum(int(hash64(hash64(part.keys) ^ part.values.view(np.uint64)).sum()) for part in edges) % 2**64
        return hash_bytes([*self._id_bytes(), repr((total, self.threshold)).encode()])

    @cached_property
    def split_hash(self) -> str:
        columns = [np.ascontiguousarray(column) for edges in self.parts.values() for column in edges.columns]
        return hash_bytes([*self._id_bytes(), repr(self.threshold).encode(), *columns])

    @cached_property
    def hashes(self) -> dict[str, str]:
        hashes = {"data": self.data_hash, "split": self.split_hash}
        if self.knowledge is not None:
            hashes["knowledge"] = hash_bytes([self.knowledge.write_csv().encode()])
        if times := [np.ascontiguousarray(edges.times) for edges in self.parts.values() if edges.times is not None]:
            hashes["times"] = hash_bytes(times)
        return hashes | {name: features.hash for name, features in self._features().items()}

    def _features(self) -> dict[str, Features]:
        return {name: features for name in _FEATURES if (features := getattr(self, name)) is not None}

    def _id_bytes(self) -> list[bytes]:
        return [ids.str.join("\0").item().encode() for ids in (self.user_ids, self.item_ids)]

    def refitted(self) -> Self:
        """The same data, with the validation rows among the training rows."""
        return replace(self, train=self.train | self.valid, train_before_refit=self.before_refit().train)

    def before_refit(self) -> Self:
        """Returns the split with the validation rows held out, which any choice of settings needs."""
        return (
            self
            if self.train_before_refit is None
            else replace(self, train=self.train_before_refit, train_before_refit=None)
        )

    def frame(self, part: str, with_times: bool = False) -> pl.DataFrame:
        """One part, with the data's own ids: user, item, value and, if asked for and known, timestamp."""
        edges = self.parts[part]
        user, item = self.user_ids.gather(edges.users), self.item_ids.gather(edges.items)
        times = {"timestamp": edges.times} if with_times and edges.times is not None else {}
        return pl.DataFrame({"user": user, "item": item, "value": edges.values, **times})

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for part, edges in self.parts.items():
            columns = {"user": edges.users, "item": edges.items, "value": edges.values, "time": edges.times}
            table = pl.DataFrame({name: column for name, column in columns.items() if column is not None})
            table.write_parquet(folder / f"{part}.parquet", compression="lz4")
        for name, features in self._features().items():
            features.save(folder / name)
        for name in _ID_LISTS:
            getattr(self, name).to_frame("id").write_parquet(folder / f"{name}.parquet")
        if self.knowledge is not None:
            self.knowledge.write_parquet(folder / "knowledge.parquet")
        write_json(
            folder / "about.json", {name: getattr(self, name) for name in _FACTS} | {"account": asdict(self.account)}
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        def read(name: str) -> pl.DataFrame:
            return pl.read_parquet(folder / f"{name}.parquet", glob=False)

        fields = read_json(folder / "about.json")
        fields |= {part: Edges(*(column.to_numpy(writable=True) for column in read(part))) for part in PARTS}
        fields |= {name: read(name)["id"] for name in _ID_LISTS}
        fields |= {name: Features.load(folder / name) for name in _FEATURES}
        fields["account"] = Account(**fields.get("account", {}))  # format 1 has none
        return cls(**fields, knowledge=read("knowledge") if (folder / "knowledge.parquet").exists() else None)


_ID_LISTS = ("user_ids", "item_ids", "filtered_users")
_FEATURES = ("items", "users")
_FACTS = ("name", "threshold", "method", "synthetic", "notes")


def require_rating_scale(split: Split) -> None:
    if len(split.rating_scale) <= 2:
        raise InputError(
            f"graph.threshold needs a rating scale, and {split.name} has only the values "
            f"{' and '.join(f'{value:g}' for value in split.rating_scale)}: there is nothing to vary. Leave it out."
        )


def hash64(numbers: np.ndarray, seed: int = 0) -> np.ndarray:
    """Hashes each integer to 64 bits (SplitMix64). Unlike a generator's stream, this is the same in every release."""
    bits = numbers.astype(np.uint64)
    bits += np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits
