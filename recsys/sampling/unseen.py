"""Exact draws from the items that a user has not seen, with no rejection, so that nothing can hang."""

import torch
from torch import Tensor, nn

from recsys.graph.dense import uniform
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import expand_ranges, row_pointers
from recsys.sampling.guided_search import GuidedSearch

WEIGHT_RESOLUTION = 2**36  # the weights become integers with about this sum, which keeps the arithmetic exact


class UnseenItems(nn.Module):
    """Lay the items end to end, each as long as its weight. A point is drawn on a line as long as the user's unseen
    items alone, and moved right by the length of the seen items that come before it.
    """

    room: Tensor
    skipped_before: Tensor  # by the seen pairs of all earlier users
    keys: Tensor

    def __init__(self, graph: SignedGraph, weights: Tensor | None = None) -> None:
        super().__init__()
        users, items = torch.tensor(graph.seen.users).long(), torch.tensor(graph.seen.items).long()
        if weights is None:
            lengths = torch.ones(graph.n_items, dtype=torch.int64)
        else:  # at least 1, for a user who has seen every item of any weight
            resolution = min(WEIGHT_RESOLUTION, 2**61 // graph.n_users)
            lengths = (weights.double() * (resolution / weights.double().sum())).round().long().clamp(min=1)
        ends = lengths.cumsum(0)
        skipped = nn.functional.pad(lengths[items].cumsum(0), (1, 0))  # by all the seen pairs before each
        bounds = skipped[row_pointers(users, graph.n_users)]
        marks = (ends - lengths)[items] - skipped[:-1] + bounds[users]
        room = ends[-1] - bounds.diff()
        tensors = {"room": room, "skipped_before": bounds[:-1]}
        tensors["keys"] = nn.functional.pad(users << 32 | items, (0, 1), value=2**62)
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)
        self.skipped_at = GuidedSearch(users, marks, room, skipped)
        numbers, line = torch.arange(graph.n_items + 1), torch.zeros_like(ends)
        self.item_at = None if weights is None else GuidedSearch(line, ends, ends[-1:], numbers)

    def draw(self, users: Tensor, count: int) -> Tensor:
        """users × count items. Each user must have an unseen one."""
        points = uniform(len(users), count, device=users.device).mul_(self.room.index_select(0, users)[:, None]).long()
        points += self.skipped_at(users, points)
        points -= self.skipped_before.index_select(0, users)[:, None]
        return points if self.item_at is None else self.item_at(torch.zeros_like(users), points).long()

    def are_seen(self, users: Tensor, lists: Tensor) -> Tensor:
        """Returns whether each user has seen each item in their row of `lists`."""
        keys = users[:, None] << 32 | lists
        return self.keys.take(torch.searchsorted(self.keys, keys)) == keys

    def hide_seen(self, users: Tensor, scores: Tensor) -> Tensor:
        """Set the seen items of a users × items tensor to −∞, in place."""
        starts, stops = (torch.searchsorted(self.keys, (users + step) << 32) for step in (0, 1))
        rows, places = expand_ranges(starts, stops - starts)
        scores[rows, self.keys[places] & 0xFFFFFFFF] = -torch.inf
        return scores
