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
    skipped: Tensor
    offsets: Tensor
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
        self.total = int(ends[-1])
        # Each user's line starts where the last one's ends, so one sorted array holds every user's seen items.
        offsets = torch.arange(graph.n_users) * self.total - bounds[:-1]
        marks = users * self.total + (ends - lengths)[items] - skipped[:-1]
        tensors = {"room": self.total - bounds.diff(), "skipped": skipped, "offsets": offsets}
        tensors["keys"] = nn.functional.pad(users << 32 | items, (0, 1), value=2**62)
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)
        self.seen_before = GuidedSearch(marks, graph.n_users * self.total)
        self.item_at = None if weights is None else GuidedSearch(ends, self.total)

    def draw(self, users: Tensor, count: int) -> Tensor:
        """users × count items. Each user must have an unseen one."""
        owners = users[:, None]
        points = (uniform(len(users), count, device=users.device) * self.room.take(owners)).long()
        points += self.offsets.take(owners)
        points += self.skipped.take(self.seen_before(points))
        points.sub_(owners, alpha=self.total)
        return points if self.item_at is None else self.item_at(points)

    def are_seen(self, users: Tensor, lists: Tensor) -> Tensor:
        """For each item in each user's row of `lists`."""
        keys = users[:, None] << 32 | lists
        return self.keys.take(torch.searchsorted(self.keys, keys)) == keys

    def hide_seen(self, users: Tensor, scores: Tensor) -> Tensor:
        """Set the seen items of a users × items tensor to −∞, in place."""
        starts, stops = (torch.searchsorted(self.keys, (users + step) << 32) for step in (0, 1))
        rows, places = expand_ranges(starts, stops - starts)
        scores[rows, self.keys[places] & 0xFFFFFFFF] = -torch.inf
        return scores
