"""The contract of a negative sampler."""

from dataclasses import dataclass

from torch import Tensor, nn

from recsys.graph.kernels import listed_dots
from recsys.graph.signed import SignedGraph
from recsys.losses.batch import PairScore
from recsys.sampling.unseen import UnseenItems


@dataclass(frozen=True)
class Snapshot:
    """The model's embeddings at this step, detached."""

    users: Tensor
    items: Tensor
    pair_score: PairScore | None = None  # None: the dot product

    def score(self, users: Tensor, lists: Tensor) -> Tensor:
        """The score of each user for each item of their row of `lists`."""
        vectors = self.users.index_select(0, users)
        if self.pair_score is None:
            return listed_dots(vectors, self.items, lists)
        return self.pair_score(vectors, self.items[lists])


class Sampler(nn.Module):
    """What must survive a resume belongs in persistent buffers. Draw with torch's global generator, which is seeded."""

    adaptive = False  # whether its negatives must wait for the step
    needs_dot_product = False
    by_user = False  # whether a batch must hold all the edges of each of its users

    def __init__(self, graph: SignedGraph, negatives: int, weights: Tensor | None = None) -> None:
        super().__init__()
        self.negatives, self.n_items = negatives, graph.n_items
        self.unseen = UnseenItems(graph, weights)

    def start_epoch(self, epoch: int) -> None:
        """Epochs count from 0."""

    def draw(self, users: Tensor, items: Tensor) -> Tensor:
        """B users and their B items → B × K items that those users have not seen."""
        return self.unseen.draw(users, self.negatives)


class AdaptiveSampler(Sampler):
    """A sampler that looks at the model. It is shown the embeddings of the very pass that the step trains on."""

    adaptive = True

    def choose(self, users: Tensor, items: Tensor, model: Snapshot) -> Tensor:
        """Like `draw`, given the model's embeddings: `model.users`, `model.items` and `model.score`."""
        raise NotImplementedError


def best_of_each_group(candidates: Tensor, merits: Tensor, groups: int) -> Tensor:
    best = merits.unflatten(1, (groups, -1)).argmax(dim=2, keepdim=True)
    return candidates.unflatten(1, (groups, -1)).gather(2, best).squeeze(2)
