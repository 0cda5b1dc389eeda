from typing import Annotated

import numpy as np
import scipy.sparse
import torch
from numpy.polynomial.chebyshev import chebvander
from pydantic import Field
from torch import Tensor

from recsys.evaluation.ranking import USERS_AT_A_TIME, Scorer
from recsys.graph.signed import Sign, SignedGraph
from recsys.graph.sparse import SparseMatrix
from recsys.graph.spectra import gram_spectrum
from recsys.memory import require_memory
from recsys.models.base import Validate
from recsys.models.linear import LinearModel
from recsys.models.search import Choices
from recsys.settings.kinds import Auto, Count, Dim, Exponent, Positive, Signed, Weight

ITERATIONS = 6  # of the eigenvectors' search. The ideal filter weighs the last of them as much as the first
CHOICES: Choices = {
    "degree_power": (0.3, [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
    "rank": (128, [4, 16, 64, 128, 256, 512]),
    "ideal_weight": (0.1, [0, 0.1, 0.2, 0.5, 1]),
    "flatness": (1.5, [0.5, 1, 1.5, 3, 8]),
}


def plateau_coefficients(order: int, flatness: float) -> np.ndarray:
    """c_0 … c_K. The authors take the targets at one set of points, round them, and interpolate them at another."""
    steps = np.arange(order, -1, -1)
    points = np.cos(steps * np.pi / order).round(3)
    targets = (0.5 - 0.5 * np.sign(points) * np.abs(points) ** flatness).round(3)
    coefficients = 2 / (order + 1) * targets @ chebvander(np.cos((steps + 0.5) * np.pi / (order + 1)), order)
    return np.r_[coefficients[0] / 2, coefficients[1:]]


class ChebyCF(LinearModel):
    """ChebyCF (Kim et al., 2025), with the two signed terms of DualSpectralCF (2026). R̃± = D_u^-½ R± D_i^-½.

    s = (r⁺ + w r⁻) D_i^-β [ Σ_k c_k T_k(I − 2P) + α V Vᵀ ] D_i^β      V: the leading η right singular vectors of R̃⁺
    P = R̃⁺ᵀR̃⁺ + κ R̃⁻ᵀR̃⁻, shifted and scaled to keep its spectrum within [0, 1], where the polynomial is fitted
    """

    search_users = 2000
    ranking_settings = (*CHOICES, "order", "dislike_weight", "dislike_coupling")
    eigenvectors: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        order: Annotated[Count, Field(le=64), "K: the degree of the polynomial"],
        flatness: Annotated[Positive | Auto, "φ: the width of the plateau in the middle of the spectrum"],
        rank: Annotated[Dim | Auto, "η: the singular vectors of the ideal filter"],
        ideal_weight: Annotated[Weight | Auto, "α: the weight of the ideal filter"],
        degree_power: Annotated[Exponent | Auto, "β: discounts a history's popular items, and favours popular ones"],
        dislike_weight: Annotated[Signed, "w, DualSpectralCF's −γ: what a dislike counts for in a history"],
        dislike_coupling: Annotated[Signed, "κ of DualSpectralCF: the weight of the dislikes' item graph"],
    ) -> None:
        super().__init__(graph, CHOICES, (degree_power, rank, ideal_weight, flatness))
        self.order, self.dislike_weight, self.coupling = order, dislike_weight, dislike_coupling
        # One product serves both signs: their rows are stacked, and weighted on the way back.
        likes, dislikes = self._normalised("likes"), self._normalised("dislikes")
        self.by_user = graph.matrix(scipy.sparse.vstack([likes, dislikes]) if dislike_coupling else likes)
        weighted = scipy.sparse.vstack([likes, dislike_coupling * dislikes]) if dislike_coupling else likes
        self.by_item: SparseMatrix = graph.matrix(weighted.T * (-2 / (1 + abs(dislike_coupling))))
        width = min(int(max(self.start["rank"], *CHOICES["rank"][1])), graph.n_users, graph.n_items)
        require_memory(16 * width * graph.n_nodes, f"Finding {width} singular vectors", "Keep fewer with dataset.core.")
        self.register_buffer("eigenvectors", torch.zeros(graph.n_items, width))

    def _normalised(self, sign: Sign) -> scipy.sparse.csr_array:
        return self.graph.adjacency(sign).to_scipy()[: self.graph.n_users, self.graph.n_users :]

    def solve(self, validate: Validate) -> dict[str, float]:
        likes = self.graph.matrix(self._normalised("likes"))
        eigenvalues, vectors = gram_spectrum(likes, self.eigenvectors.shape[1], ITERATIONS)
        self.eigenvectors = vectors * (eigenvalues > 1e-6)  # past the matrix's rank they are arbitrary
        return self.search(validate)

    def count_parameters(self) -> int:
        return self.eigenvectors[:, : int(self.settings["rank"])].numel()

    def _polynomial(self, x: Tensor, coefficients: np.ndarray) -> Tensor:
        """Σ_k c_k T_k(I − 2P) x, by the recurrence T_{k+1} = 2 (I − 2P) T_k − T_{k−1}."""
        diagonal = 1 - 2 * max(0, -self.coupling) / (1 + abs(self.coupling))
        total, before = coefficients[0] * x, None
        for coefficient in coefficients[1:]:
            moved = self.by_item.multiply(self.by_user.multiply(x)).add_(x, alpha=diagonal)
            before, x = x, moved if before is None else moved.mul_(2).sub_(before)
            total.add_(x, alpha=coefficient)
        return total

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        settings, degrees = self.settings, self.graph.item_degrees("likes")[:, None]
        inward, outward = (
            torch.where(degrees > 0, degrees ** (way * settings["degree_power"]), 0) for way in (-1.0, 1.0)
        )
        coefficients = plateau_coefficients(self.order, settings["flatness"])
        vectors = self.eigenvectors[:, : int(settings["rank"])].contiguous()
        projections, histories = inward * vectors, guests.ratings(dislike_weight=self.dislike_weight)

        def score(users: Tensor) -> Tensor:
            some = histories[users.cpu().numpy()]
            blocks = torch.from_numpy(some.T.toarray(order="C")).to(vectors).split(USERS_AT_A_TIME, dim=1)
            scores = torch.cat([self._polynomial(inward * block, coefficients) for block in blocks], dim=1)
            scores.addmm_(vectors, (self.graph.matrix(some) @ projections).T, alpha=settings["ideal_weight"])
            return scores.mul_(outward).T

        return score
