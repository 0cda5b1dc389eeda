from typing import Annotated

from torch import Tensor

from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of
from recsys.losses.batch import Batch
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Positive


class BPRMF(EmbeddingModel):
    """Matrix factorisation (Rendle et al., 2009): Z = E."""

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        init_std: Annotated[Positive, "the standard deviation of the initial values"] = 0.1,
    ) -> None:
        super().__init__(graph, dim, init_std=init_std)

    def encode(self, nodes: Tensor) -> Tensor:
        return rows_of(self.table, nodes)

    def penalty(self, batch: Batch) -> Tensor:
        return super().penalty(batch) if self.unit_length else batch.half_mean_square(batch.z)  # saves a gather
