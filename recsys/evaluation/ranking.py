"""The one route from scores to top-k lists, for validation, test and `recommend` alike."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor

from recsys.data.split import Edges, Split, hash64
from recsys.errors import InputError
from recsys.evaluation.metrics import are_among, edges_of

Scorer = Callable[[Tensor], Tensor]  # users → a new tensor of their scores, users × items
NO_ITEM = -1  # fills the end of a short list
CHUNK_CELLS = 1 << 22
USERS_AT_A_TIME = 64  # or a multiple: BLAS is much slower at odd widths
LARGEST_GROUP = 14  # of items whose maximum stands for them in the search; more give more levels
SPARE = 3  # places past k that are looked at, so that most ties at the cut-off settle cheaply


def tie_order(n_items: int) -> Tensor:
    """Returns a fixed shuffle that breaks ties. It does not depend on labels, ids or the order of a file."""
    return torch.from_numpy(hash64(np.arange(n_items)).argsort().argsort())


def _largest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Like topk. The best `count` cells lie in the `count` groups with the best maxima, so only those are searched."""
    width = scores.shape[1]
    size = min(int(math.sqrt(width / count)), LARGEST_GROUP)
    if size < 6:
        return scores.contiguous().topk(min(count, width), dim=1)
    groups = width // size
    if scores.is_contiguous():
        maxima = scores[:, : groups * size].unflatten(1, (size, groups)).amax(1)
    else:  # laid out by item: reduce in that order, which is the fast one
        maxima = scores.T[: groups * size].unflatten(0, (size, groups)).amax(0).T
    _, best = _largest(maxima, count)
    members = (best[:, None, :] + torch.arange(size, device=best.device)[:, None] * groups).flatten(1)
    rest = torch.arange(groups * size, width, device=best.device).expand(len(scores), -1)
    candidates = torch.cat([members, rest], dim=1)
    values, places = scores.gather(1, candidates).topk(count, dim=1)
    return values, candidates.gather(1, places)


def top_k(scores: Tensor, k: int, ties: Tensor) -> tuple[Tensor, Tensor]:
    """The best items of each row and their scores. Hidden items have the score −∞ and are never listed."""
    k = min(k, scores.shape[1])
    values, items = _largest(scores, k + SPARE)
    if not (values < math.inf).all():  # NaN counts as the largest, so it is among these
        raise InputError("The model's scores are NaN or infinite. If training diverged, lower optim.lr.")
    cutoff = values[:, k - 1 : k]
    if len(crowded := ((values[:, -1:] == cutoff) & (cutoff > -math.inf)).nonzero()[:, 0]):
        rows, edge = scores[crowded], cutoff[crowded]
        order = -ties.to(torch.float32 if ties.max() < 2**24 else torch.float64)  # the narrowest that is exact
        precedence = torch.where(rows == edge, order, torch.where(rows > edge, 1, -math.inf))
        items[crowded] = _largest(precedence, items.shape[1])[1]
        values[crowded] = rows.gather(1, items[crowded])
    if len(tied := (values[:, 1:] >= values[:, :-1]).any(1).nonzero()[:, 0]):
        by_tie = ties[items[tied]].argsort(dim=1)
        values[tied], by_score = values[tied].gather(1, by_tie).sort(dim=1, descending=True, stable=True)
        items[tied] = items[tied].gather(1, by_tie.gather(1, by_score))
    return items[:, :k].masked_fill(values[:, :k] == -math.inf, NO_ITEM), values[:, :k]


def _at(scores: Tensor, rows: Tensor, items: Tensor) -> Tensor:
    """scores[rows, items]. Reading by one index, in the order of the layout, is four times as fast."""
    if scores.is_contiguous():
        return scores.view(-1).index_select(0, rows * scores.shape[1] + items)
    return scores.T.reshape(-1).index_select(0, items.long() * len(scores) + rows)


def users_per_chunk(n_items: int, device: torch.device) -> int:
    # Under 256 users, each chunk's pass over the items' table costs more than a larger chunk's misses of the cache.
    cells = min(max(CHUNK_CELLS, 256 * n_items), 4 * CHUNK_CELLS) if device.type == "cpu" else 32 * CHUNK_CELLS
    return USERS_AT_A_TIME * max(1, round(cells / n_items / USERS_AT_A_TIME))


class Ranker:
    """Ranks the catalogue, or only their `candidates`, for chunks of users, and hides from each what they have seen."""

    def __init__(
        self,
        hidden: Edges,
        n_items: int,
        device: torch.device,
        batch_size: int | None = None,
        candidates: Edges | None = None,
    ) -> None:
        self.hidden, self.candidates, self.n_items, self.device = hidden, candidates, n_items, device
        self.batch_size = batch_size or users_per_chunk(n_items, device)
        self.ties = tie_order(n_items).to(device)

    def _cells(self, edges: Edges, users: np.ndarray) -> tuple[Tensor, Tensor]:
        """Where these users' edges lie in their scores."""
        rows, places = edges_of(edges, users)
        return torch.from_numpy(rows).to(self.device), torch.from_numpy(edges.items.take(places)).to(self.device)

    def n_candidates(self, users: np.ndarray) -> np.ndarray:
        """How many items can be listed for each."""

        def count(edges: Edges) -> np.ndarray:
            return np.bincount(edges_of(edges, users)[0], minlength=len(users))

        if (rated := self.candidates) is None:
            return self.n_items - count(self.hidden)
        return count(rated[~are_among(rated.users, rated.items[:, None], self.hidden)[:, 0]])

    def chunks(self, scorer: Scorer, users: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Yields chunks of users with their masked scores."""
        for first in range(0, len(users), self.batch_size):
            chunk = users[first : first + self.batch_size]
            with torch.no_grad():
                scores = scorer(torch.tensor(chunk, dtype=torch.int64, device=self.device))
                if self.candidates is not None:
                    rated = scores[cells := self._cells(self.candidates, chunk)]
                    scores.fill_(-math.inf)[cells] = rated
                scores[self._cells(self.hidden, chunk)] = -math.inf
            yield chunk, scores

    def lists(
        self, scorer: Scorer, users: np.ndarray, k: int, watched: Edges | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Items and scores, each users × min(k, items); and the scores of their `watched` pairs, user by user."""
        shape, of_watched = (len(users), min(k, self.n_items)), [np.empty(0, np.float32)]
        items, values, done = np.empty(shape, np.int32), np.empty(shape, np.float32), 0
        for chunk, scores in self.chunks(scorer, users):
            rows = slice(done, done := done + len(chunk))
            items[rows], values[rows] = (found.cpu().numpy() for found in top_k(scores, k, self.ties))
            if watched:
                of_watched.append(_at(scores, *self._cells(watched, chunk)).cpu().numpy())
        return items, values, np.concatenate(of_watched)


def lists_frame(split: Split, ranker: Ranker, scorer: Scorer, users: np.ndarray, k: int) -> pl.DataFrame:
    """user, rank, item and score, with the data's own ids, and the item's title if there are any."""
    items, scores, _ = ranker.lists(scorer, users, k)
    rows, ranks = np.nonzero(items != NO_ITEM)
    who = {"user": split.user_ids.gather(users[rows]), "rank": ranks + 1}
    return pl.DataFrame(who | named_items(split, items[rows, ranks], score=scores[rows, ranks]))


def named_items(split: Split, items: np.ndarray, **figures: np.ndarray) -> dict[str, Any]:
    """The columns of a table of items: their ids, these figures, and their titles if there are any."""
    titles = {"title": split.items.titles.gather(items)} if split.items and split.items.titles is not None else {}
    return {"item": split.item_ids.gather(items), **figures, **titles}
