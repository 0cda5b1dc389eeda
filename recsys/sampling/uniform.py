from recsys.graph.signed import SignedGraph
from recsys.sampling.base import Sampler


class UniformSampler(Sampler):
    """Every unseen item is as likely as any other."""

    def __init__(self, graph: SignedGraph, negatives: int) -> None:
        super().__init__(graph, negatives)
