"""The training graph: all that a model, a sampler or a loss may know of the data."""

from typing import Any, Literal

import numpy as np
import polars as pl
import scipy.sparse
import torch
from torch import Tensor, nn

from recsys.data.features import Features
from recsys.data.split import Edges, Split, require_rating_scale
from recsys.errors import InputError
from recsys.graph.adjacency import Adjacency
from recsys.graph.kernels import require_backend
from recsys.graph.perturb import perturbed
from recsys.graph.sparse import SparseMatrix
from recsys.settings.schema import Settings

Sign = Literal["all", "likes", "dislikes"]


class SignedGraph(nn.Module):
    """The training edges, sorted by user and then item. For a model that is not sign-aware, each counts as a like."""

    users: Tensor  # E: each edge's user, from 0 to n_users − 1
    items: Tensor  # E: each edge's item, from 0 to n_items − 1
    liked: Tensor  # E, bool: whether each edge is a like, by `graph.threshold`
    values: Tensor  # E, as in the data. From `like_threshold` up, a value is a like in the ground truth
    known_users: Tensor  # n_users: whether a user has an edge here that is not added noise
    is_split_by_time = False  # whether the edges come before the held-out ones, so that what is recent means something

    def __init__(
        self,
        edges: Edges,
        n_users: int,
        n_items: int,
        seen: Edges | None = None,
        backend: str = "auto",
        knowledge: pl.DataFrame | None = None,
        like_threshold: float = 1.0,
        liked: np.ndarray | None = None,
        item_features: Features | None = None,
        user_features: Features | None = None,
    ) -> None:
        """By default the signs follow `like_threshold`. `seen` pairs, like the edges, are never drawn as negatives."""
        super().__init__()
        self.n_users, self.n_items, self.n_nodes = n_users, n_items, n_users + n_items
        self.backend, self._knowledge, self.like_threshold = backend, knowledge, like_threshold
        self.seen = edges if seen is None else seen
        self.observed = edges  # all the training rows after `perturb`, of which `graph.edges` may have taken only some
        self.register_buffer("users", torch.tensor(edges.users, dtype=torch.int64), persistent=False)
        self.register_buffer("items", torch.tensor(edges.items, dtype=torch.int64), persistent=False)
        signs = edges.values >= like_threshold if liked is None else liked
        self.register_buffer("liked", torch.tensor(signs), persistent=False)
        self.register_buffer("values", torch.tensor(edges.values, dtype=torch.float32), persistent=False)
        self.register_buffer("known_users", torch.bincount(self.users, minlength=n_users) > 0, persistent=False)
        self.register_buffer("_times", None if edges.times is None else torch.tensor(edges.times), persistent=False)
        for name, features in (("_item_features", item_features), ("_user_features", user_features)):
            values = torch.tensor(features.values) if features and features.names else None
            self.register_buffer(name, values, persistent=False)
        self.item_feature_names = item_features.names if item_features else []
        self.user_feature_names = user_features.names if user_features else []
        self.inputs_read: set[str] = set()  # by their keys in Split.hashes: runs that read other ones are no repeats

    def _read(self, name: str, content: Any) -> Any:
        if content is not None:
            self.inputs_read.add(name)
        return content

    @property
    def times(self) -> Tensor | None:
        """E doubles: seconds since 1970, or the data's own numbers. None if it has no times."""
        return self._read("times", self._times)

    @property
    def item_features(self) -> Tensor | None:
        """n_items × F, with the columns of `item_feature_names`. None if there are none."""
        return self._read("items", self._item_features)

    @property
    def user_features(self) -> Tensor | None:
        """n_users × F, with the columns of `user_feature_names`. None if there are none."""
        return self._read("users", self._user_features)

    @property
    def knowledge(self) -> pl.DataFrame | None:
        """The triples, as data.knowledge describes them. None if there are none."""
        return self._read("knowledge", self._knowledge)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def dislike_share(self) -> float:
        return 1 - int(self.liked.sum()) / len(self)

    def item_degrees(self, sign: Sign = "all") -> Tensor:
        """n_items: the number of edges of each item, among "all", the "likes" or the "dislikes"."""
        return torch.bincount(self.items[self._weights(sign) > 0], minlength=self.n_items)

    def _weights(self, sign: Sign, dislike_weight: float = 1.0) -> Tensor:
        return torch.where(self.liked, float(sign != "dislikes"), dislike_weight * (sign != "likes"))

    def ratings(self, sign: Sign = "all", dislike_weight: float = 1.0) -> scipy.sparse.csr_array:
        """The users × items matrix R⁺ + dislike_weight · R⁻, or one of its two terms."""
        weights = self._weights(sign, dislike_weight).cpu().numpy()
        pairs = (self.users.int().cpu().numpy(), self.items.int().cpu().numpy())
        matrix = scipy.sparse.csr_array((weights, pairs), shape=(self.n_users, self.n_items))
        matrix.eliminate_zeros()
        return matrix

    def adjacency(self, sign: Sign = "all", dislike_weight: float = 1.0) -> Adjacency:
        """D^-½ A D^-½ over the edges of that sign, with degrees counted among those alone."""
        ratings = self.ratings(sign, dislike_weight)
        both = scipy.sparse.block_array([[None, ratings], [ratings.T.tocsr(), None]], format="csr")
        return Adjacency(*_entries(both), self.n_users, self.n_nodes, self.backend).to(self.users.device)

    def matrix(self, matrix: scipy.sparse.sparray) -> SparseMatrix:
        """Any SciPy matrix, ready for the fast product."""
        return SparseMatrix(*_entries(matrix.tocsr()), matrix.shape, self.backend).to(self.users.device)


def _entries(matrix: scipy.sparse.csr_array) -> tuple[Tensor, Tensor, Tensor]:
    entries = matrix.tocoo()
    values = torch.tensor(entries.data, dtype=torch.get_default_dtype())
    return torch.tensor(entries.row), torch.tensor(entries.col), values


def training_graph(split: Split, settings: Settings, signed: bool, needs_dislikes: bool = False) -> SignedGraph:
    """The graph that `perturb`, `graph.threshold` and `graph.edges` make of the training rows."""
    require_backend(settings.graph.backend)
    if settings.graph.threshold is not None:
        require_rating_scale(split)
    split = perturbed(split, settings.perturb)
    train, name, choice = split.train, settings.model.name, settings.graph.edges
    liked = _signs(split, settings)
    cause = "dataset.threshold" if settings.graph.threshold is None else "graph.threshold"
    if signed and choice != "likes":
        raise InputError(
            f"graph.edges is for unsigned models, and {name} reads both signs. Use model=lightgcn with it."
        )
    if liked.all() and (needs_dislikes or choice == "dislikes" or choice.endswith("noise")):
        subject = f"{name} learns from" if needs_dislikes else f"graph.edges={choice} needs"
        raise InputError(
            f"{subject} dislikes, and the training rows have none. Raise {cause}, "
            "or use an unsigned model on the likes, such as model=lightgcn."
        )
    if not liked.any() and (signed or choice.startswith("likes")):
        raise InputError(f"{cause} leaves no likes among the training rows. Lower it.")

    real = train if signed or choice.startswith("all") else train[~liked if choice == "dislikes" else liked]
    edges = real | _noise(split, int((~liked).sum()), settings.seed) if choice.endswith("noise") else real
    # An item that the evaluator hides is never drawn as a negative.
    seen = edges if signed or not settings.eval.mask_dislikes else edges | train if "noise" in choice else train
    signs = liked if signed else np.ones(len(edges), dtype=bool)
    graph = SignedGraph(
        edges,
        split.n_users,
        split.n_items,
        seen,
        settings.graph.backend,
        split.knowledge,
        like_threshold=split.threshold,
        liked=signs,
        item_features=split.items,
        user_features=split.users,
    )
    graph.known_users = torch.from_numpy(np.bincount(real.users, minlength=split.n_users) > 0)
    graph.observed, graph.is_split_by_time = train, split.is_by_time
    return graph


def _signs(split: Split, settings: Settings) -> np.ndarray:
    train, threshold = split.train, settings.graph.threshold
    if threshold is None:
        return train.values >= split.threshold
    if threshold != "user_mean":
        return train.values >= threshold
    means = np.bincount(train.users, train.values) / np.bincount(train.users).clip(min=1)
    return train.values >= means[train.users] - 1e-9  # a user's only rating equals the mean, whatever the rounding


def _noise(split: Split, count: int, seed: int) -> Edges:
    """Distinct random pairs outside the training rows, each with the lowest value of a like and a training time."""
    taken = split.train.users.astype(np.int64) * split.n_items + split.train.items
    free = split.n_users * split.n_items - len(taken)
    random = np.random.default_rng(seed)
    places = np.sort(random.choice(free, min(count, free), replace=False))
    users, items = np.divmod(
        places + np.searchsorted(taken - np.arange(len(taken)), places, side="right"), split.n_items
    )
    times = None if split.train.times is None else random.choice(split.train.times, len(users))
    return Edges(users.astype(np.int32), items.astype(np.int32), np.full(len(users), split.threshold), times)
