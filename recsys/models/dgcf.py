from typing import Annotated

from torch import Tensor, nn

from recsys.errors import InputError
from recsys.graph.dense import unit_rows
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import inverse_root, take
from recsys.losses.batch import Batch
from recsys.losses.correlation import neighbouring_distance_correlation
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Layers, Weight


class DGCF(EmbeddingModel):
    """DGCF (Wang et al., 2020), as in its authors' code. A row is K slices, and each directed edge has K logits g.

    Each layer repeats, `iterations` times, with gradients through all of it:

        w = softmax_k(g)      y_a = Σ_b w_ab x_b / √(δ_a δ_b), with δ_a = Σ_b w_ab
        g_ab += ⟨unit(y_a), tanh(unit(x_b))⟩
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        factors: Annotated[Count, "K: the slices of an embedding, which must divide dim"],
        iterations: Annotated[Count, "T: rounds of routing in each layer"],
        correlation_weight: Annotated[Weight, "the weight of the slices' distance correlation"],
        correlation_sample: Annotated[Count, "edges of each batch that enter that correlation"],
    ) -> None:
        if dim % factors:
            raise InputError(f"model.dim={dim} must be a multiple of model.factors={factors}.")
        per_round = 8 + 8 * factors * len(graph) / (graph.n_nodes * dim)
        super().__init__(graph, dim, activations=layers * iterations * per_round)
        nn.init.xavier_uniform_(self.table.weight)
        self.edges = graph.adjacency().repeated(factors)  # slice k of node a is row k · nodes + a
        self.layers, self.factors, self.iterations = layers, factors, iterations
        self.correlation_weight, self.correlation_sample = correlation_weight, correlation_sample

    def _slices(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (self.factors, -1)).transpose(0, 1)

    def encode(self, nodes: Tensor) -> Tensor:
        total = x = self._slices(self.table.weight).flatten(0, 1)
        logits: Tensor | None = None  # all equal, until the first update
        for layer in range(self.layers):
            keys = unit_rows(x).tanh()
            for iteration in range(self.iterations):
                if logits is None:
                    y = self.edges @ x
                else:
                    weights = logits.view(self.factors, -1).softmax(dim=0).flatten()
                    scale = inverse_root(self.edges.row_sums(weights))[:, None]
                    y = scale * self.edges.weighted(weights, scale * x)
                if (layer, iteration) != (self.layers - 1, self.iterations - 1):
                    agreement = self.edges.dots(unit_rows(y), keys)
                    logits = agreement if logits is None else logits + agreement
            total, x = total + y, y
        by_node = total.unflatten(0, (self.factors, -1)).transpose(0, 1)
        return take(by_node, nodes).flatten(1) / (self.layers + 1)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        if not self.correlation_weight or self.factors == 1:
            return {}
        sample = batch.some_rows(self.correlation_sample)[:, :2].unique()
        slices = self._slices(batch.z.index_select(0, sample))
        return {"correlation": self.correlation_weight * neighbouring_distance_correlation(slices)}
