from recsys.graph.signed import SignedGraph
from recsys.sampling.base import Sampler


class PopularitySampler(Sampler):
    """An unseen item is drawn in proportion to degree^power."""

    def __init__(self, graph: SignedGraph, negatives: int, power: float) -> None:
        super().__init__(graph, negatives, weights=graph.item_degrees().double() ** power)
