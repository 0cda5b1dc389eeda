from typing import Annotated

from recsys.graph.signed import SignedGraph
from recsys.sampling.base import Sampler
from recsys.settings.kinds import Power


class PopularitySampler(Sampler):
    """An unseen item is drawn in proportion to degree^power."""

    def __init__(
        self,
        graph: SignedGraph,
        negatives: int,
        power: Annotated[Power, "an item is drawn in proportion to its degree to this power"],
    ) -> None:
        super().__init__(graph, negatives, weights=graph.item_degrees().double() ** power)
