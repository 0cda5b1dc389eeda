import math
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.dense import fixed_uniform
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SparseMatrix, take
from recsys.graph.spectra import leading_eigenvectors
from recsys.graph.walks import signed_paths
from recsys.losses.batch import Batch
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Hops, Layers, Signed

EXPONENTIAL_CAP = 5.0  # The authors cap each term of the softmax, which changes the model.


class SIGformer(EmbeddingModel):
    """SIGformer (Chen et al., 2024), as in its authors' code. Node a attends to the nodes b that its walks reach.

    Y = LayerNorm(X)      w₁ = softmax_b(⟨y_a, y_b⟩/√d + e^θ ⟨h_a, h_b⟩)      w₂ = softmax_b(φ[signs on the way])
    x′_a = Σ_b ½(w₁ + w₂) y_b      Z = mean(E, X₁ … X_L)      H: the leading eigenvectors of S⁺ + α S⁻
    """

    signed = needs_dislikes = True
    spectrum: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        hops: Annotated[Hops, "h: the length of a walk"],
        eigenvectors: Annotated[Count, "the width of H"],
        dislike_weight: Annotated[Signed, "α: the weight of the dislikes in the spectrum"],
    ) -> None:
        super().__init__(graph, dim, activations=layers * (8 + 40 * hops * len(graph) / (graph.n_nodes * dim)))
        self.edges, self.hops, self.dislike_weight = graph.adjacency(dislike_weight=-1), hops, dislike_weight
        self.spectral_weights = nn.Parameter(torch.zeros(layers))  # θ
        self.path_weights = nn.Parameter(torch.zeros(layers, 2 ** (hops + 1) - 2))  # φ
        self.register_buffer("spectrum", torch.zeros(graph.n_nodes, eigenvectors))

    def prepare(self) -> None:
        likes, dislikes = (self.graph.adjacency(sign).to_scipy() for sign in ("likes", "dislikes"))
        vectors = leading_eigenvectors(likes + self.dislike_weight * dislikes, self.spectrum.shape[1])
        self.spectrum.copy_(F.layer_norm(vectors, vectors.shape[1:]))

    def walk(self, layer: int) -> tuple[SparseMatrix, Tensor]:
        """New walks at each step of training, and always the same ones for scoring."""
        shape, device = (self.hops - 1, len(self.edges.rows)), self.spectrum.device
        draws = torch.rand(shape).to(device) if self.training else fixed_uniform(*shape, seed=layer, device=device)
        return signed_paths(self.edges, self.edges.values > 0, draws)

    def encode(self, nodes: Tensor) -> Tensor:
        x: Tensor = self.table.weight
        total = x
        for layer, (theta, phi) in enumerate(zip(self.spectral_weights, self.path_weights, strict=True)):
            pairs, kinds = self.walk(layer)
            y = F.layer_norm(x, x.shape[1:])
            affinity = pairs.dots(y, y) / math.sqrt(y.shape[1]) + theta.exp() * pairs.dots(self.spectrum, self.spectrum)
            weights = _capped_softmax(pairs, affinity) + _capped_softmax(pairs, phi.index_select(0, kinds))
            x = pairs.weighted(weights / 2, y)
            total = total + x
        return take(total, nodes) / (len(self.spectral_weights) + 1)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        return {"theta_decay": 0.01 / 2 * self.spectral_weights.square().sum()}


def _capped_softmax(pairs: SparseMatrix, logits: Tensor) -> Tensor:
    terms = logits.clamp(-40, math.log(EXPONENTIAL_CAP)).exp()
    return terms / pairs.row_sums(terms).index_select(0, pairs.rows)
