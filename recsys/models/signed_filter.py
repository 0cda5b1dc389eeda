from typing import Annotated

import scipy.sparse
import torch
from pydantic import Field
from torch import Tensor

from recsys.evaluation.metrics import PRIOR_RATINGS
from recsys.evaluation.ranking import Scorer
from recsys.graph.signed import SignedGraph
from recsys.graph.spectra import gram_spectrum
from recsys.memory import require_memory
from recsys.models.base import Validate
from recsys.models.linear import LinearModel
from recsys.models.search import Choices, Point
from recsys.settings.kinds import Auto, Dim, Exponent, Fraction, Signed, Weight

USERS_IN_CACHE = 64  # the sparse products are fastest on so many columns at a time
CHOICES: Choices = {
    "like_rate_power": (0.5, [0, 0.25, 0.5, 1, 2, 4]),
    "popularity_power": (0.1, [-0.1, 0, 0.1, 0.2, 0.4, 0.6]),
    "rank": (256, [8, 16, 32, 64, 128, 256, 512]),
    "spectrum_power": (0.75, [0, 0.25, 0.5, 0.75, 1]),
    "tail_weight": (0.5, [0, 0.25, 0.5, 0.75, 1]),
    "history_power": (0.3, [0, 0.15, 0.3, 0.45, 0.6]),
    "dislike_weight": (0.8, [0, 0.4, 0.8, 1]),
}


class SignedFilter(LinearModel):
    """Our own: a filter on the item graph of both signs. Dislikes say where a user looks; likes, what is good there.

    R = R⁺ + w R⁻      M = D_u^-a R D_i^-b      MᵀM ≈ V Λ Vᵀ, its k leading eigenpairs, scaled so that λ_k = 1
    F = V Λᵖ Vᵀ + t · (MᵀM − V Λ Vᵀ)      s_u = r_u D_i^-h F D_i^c · diag(like rate)^q
    """

    search_users = 4000
    ranking_settings = ("rank", "spectrum_power", "tail_weight", "history_power", "popularity_power", "like_rate_power")
    eigenvalues: Tensor
    eigenvectors: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        dislike_weight: Annotated[Signed | Auto, "w: what a dislike counts for, where a like counts 1"],
        rank: Annotated[Dim | Auto, "k: the number of eigenpairs"],
        spectrum_power: Annotated[Exponent | Auto, "p: flattens the broad tastes"],
        tail_weight: Annotated[Weight | Auto, "t: the weight of what lies beyond rank k"],
        history_power: Annotated[Exponent | Auto, "h: discounts the popular items of a history"],
        popularity_power: Annotated[Exponent | Auto, "c: favours popular items"],
        like_rate_power: Annotated[Annotated[Weight, Field(le=8)] | Auto, "q: favours items with a high like rate"],
        user_power: Annotated[Fraction, "a: normalises by the users' degrees"],
        item_power: Annotated[Fraction, "b: normalises by the items' degrees"],
    ) -> None:
        given = (like_rate_power, popularity_power, rank, spectrum_power, tail_weight, history_power, dislike_weight)
        super().__init__(graph, CHOICES, given)
        self.user_power, self.item_power = user_power, item_power
        # Every rank is cut from one decomposition, so that a rank which is given acts as it did in the search.
        width = min(int(max(self.start["rank"], *CHOICES["rank"][1])), graph.n_users, graph.n_items)
        require_memory(16 * width * graph.n_nodes, f"Finding {width} eigenvectors", "Keep fewer with dataset.core.")
        self.register_buffer("eigenvalues", torch.ones(width))
        self.register_buffer("eigenvectors", torch.zeros(graph.n_items, width))
        self._weigh(self.start["dislike_weight"])

    def _weigh(self, dislike_weight: float) -> None:
        self.dislike_weight, ratings = dislike_weight, self.graph.ratings(dislike_weight=dislike_weight)
        of_users, self.degrees = (abs(ratings).sum(axis=axis) + 1 for axis in (1, 0))
        scales = map(scipy.sparse.diags_array, (of_users**-self.user_power, self.degrees**-self.item_power))
        normalised = next(scales) @ ratings @ next(scales)
        self.by_user, self.by_item = self.graph.matrix(normalised), self.graph.matrix(normalised.T)

    def solve(self, validate: Validate) -> dict[str, float]:
        spectra: dict[float, tuple[Tensor, Tensor]] = {}

        def adopt(settings: Point) -> None:
            if (weight := settings["dislike_weight"]) != self.dislike_weight:
                self._weigh(weight)
            if weight not in spectra:
                spectra[weight] = gram_spectrum(self.by_user, len(self.eigenvalues))
            self.eigenvalues, self.eigenvectors = spectra[weight]

        idle = () if self.graph.dislike_share else ("dislike_weight", "like_rate_power")
        return self.search(validate, adopt, idle)

    def _rank(self) -> int:
        return min(int(self.settings["rank"]), int((self.eigenvalues > 1e-4 * self.eigenvalues[0]).sum()))

    def count_parameters(self) -> int:
        return self._rank() * (self.graph.n_items + 1)

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        settings, device, rank = self.settings, self.eigenvalues.device, self._rank()
        scale, tail = float(self.eigenvalues[rank - 1]) or 1.0, settings["tail_weight"]
        vectors, values = self.eigenvectors[:, :rank].contiguous(), self.eigenvalues[:rank] / scale
        gains = values ** settings["spectrum_power"] - tail * values
        degrees = torch.from_numpy(self.degrees).to(self.eigenvalues)
        likes, edges = self.graph.item_degrees("likes"), self.graph.item_degrees()
        like_rate = (likes + PRIOR_RATINGS * (1 - self.graph.dislike_share)) / (edges + PRIOR_RATINGS)
        merit = degrees ** settings["popularity_power"] * like_rate ** settings["like_rate_power"]
        ratings = guests.ratings(dislike_weight=self.dislike_weight)
        histories = ratings @ scipy.sparse.diags_array(self.degrees ** -settings["history_power"])

        def score(users: Tensor) -> Tensor:
            some = histories[users.cpu().numpy()]
            history = self.graph.matrix(some)
            blocks = torch.from_numpy(some.T.toarray(order="C")).to(device).split(USERS_IN_CACHE, dim=1)
            scores = torch.cat([self.by_item @ (self.by_user @ block) for block in blocks], dim=1)
            scores.addmm_(vectors, (history @ vectors * gains).T, beta=tail / scale).mul_(merit[:, None])
            return scores.T

        return score
