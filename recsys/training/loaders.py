"""The loaders. A batch is cut from whole tensors, where torch's DataLoader would fetch its rows one by one."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.sampling.base import Sampler

DRAWS_AT_ONCE = 1 << 17
MANY_EDGES = 1 << 19  # whose tables no longer fit the processor's cache
# The default steps of an epoch. A step propagates over the whole graph, so a fixed batch would make an epoch quadratic.
STEPS = 8


class EdgeBatch(NamedTuple):
    """B edges. Every rank gets the same batch, and so learns what one device would."""

    users: Tensor
    items: Tensor
    liked: Tensor
    values: Tensor  # the ratings
    negatives: Tensor | None = None  # B × K; None where they depend on the model


class EdgeLoader:
    """One epoch over the edges of a graph, drawn with torch's global generator.

    `order` is "edges" for a shuffle, "users" to draw a user and then one of their edges, "by_user" to keep each user's
    edges in one batch, or "fixed". `places` are the edges to use. A `sampler` adds negatives, for many steps at once.
    """

    def __init__(
        self,
        graph: SignedGraph,
        batch_size: int | Literal["auto", "all"],
        order: Literal["edges", "users", "by_user", "fixed"] = "edges",
        places: Tensor | None = None,
        sampler: Sampler | None = None,
    ) -> None:
        self.graph, self.order, self.sampler = graph, order, sampler
        self.places = torch.arange(len(graph)) if places is None else places
        self._reads_in_order = (order, batch_size) == ("edges", "auto") and len(self.places) >= MANY_EDGES
        if isinstance(batch_size, str):
            batch_size = math.ceil(len(self.places) / (STEPS if batch_size == "auto" else 1))
        self.batch_size = min(batch_size, len(self.places))
        self.steps = math.ceil(len(self.places) / self.batch_size)
        if order == "by_user":
            self.steps = min(self.steps, len(graph.users[self.places].unique_consecutive()))

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[EdgeBatch]:
        self.places = self.places.to(self.graph.users.device)
        return self._shuffled_after_reading() if self._reads_in_order else self._in_blocks()

    def _read(self, places: Tensor) -> list[Tensor]:
        """The fields of an EdgeBatch."""
        graph = self.graph
        columns = [column.index_select(0, places) for column in (graph.users, graph.items, graph.liked, graph.values)]
        return [*columns, self.sampler.draw(*columns[:2])] if self.sampler else columns

    def _in_blocks(self) -> Iterator[EdgeBatch]:
        batches = self._places_by_step()
        together = max(1, DRAWS_AT_ONCE // (self.batch_size * (self.sampler.negatives if self.sampler else 1)))
        for first in range(0, len(batches), together):
            block = batches[first : first + together]
            yield from map(EdgeBatch, *(x.split(list(map(len, block))) for x in self._read(torch.cat(block))))

    def _shuffled_after_reading(self) -> Iterator[EdgeBatch]:
        """A large graph is read much faster in its own order. A model still gets its batch in a random one."""
        draws = torch.randperm(len(self.places)).to(self.places.device)
        for some in (draws % self.steps).to(torch.uint8).argsort(stable=True).tensor_split(self.steps):
            shuffle = draws.index_select(0, some) // self.steps  # each number below the batch's size, once
            yield EdgeBatch(*(x.index_select(0, shuffle) for x in self._read(self.places.index_select(0, some))))

    def _places_by_step(self) -> tuple[Tensor, ...]:
        places = self.places
        if self.order in ("edges", "fixed"):
            shuffled = places if self.order == "fixed" else places[torch.randperm(len(places)).to(places.device)]
            return shuffled.split(self.batch_size)
        _, owners, degrees = self.graph.users[places].unique_consecutive(return_inverse=True, return_counts=True)
        if self.order == "by_user":
            step = (torch.randperm(len(degrees)) % self.steps).to(places.device)[owners]
            return places[step.argsort(stable=True)].split(torch.bincount(step).tolist())
        users = torch.randint(len(degrees), (len(places),)).to(places.device)
        offsets = (uniform(len(places), device=places.device) * degrees[users]).long()
        return places[(degrees.cumsum(0) - degrees)[users] + offsets].split(self.batch_size)


class UserLoader:
    """Users to rank. Each rank has its own share, unpadded, and at least one batch, which may be empty."""

    def __init__(self, users: Tensor, batch_size: int, rank: int = 0, world_size: int = 1) -> None:
        self.batches = users.tensor_split(world_size)[rank].split(batch_size)

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.batches)
