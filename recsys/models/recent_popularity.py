from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from recsys.errors import InputError
from recsys.evaluation.ranking import Scorer
from recsys.evaluation.recency import HALF_LIVES, SEARCH_USERS, recent_scorer
from recsys.graph.signed import SignedGraph
from recsys.models.base import Validate
from recsys.models.search import SelfTuningModel
from recsys.settings.kinds import Auto, Positive

HalfLife = Annotated[Positive, Field(ge=min(HALF_LIVES))]


def require_split_by_time(graph: SignedGraph, subject: str, otherwise: str) -> None:
    if not graph.is_split_by_time:
        raise InputError(
            f"{subject} needs data with times, split so that the held-out rows come after the training rows. "
            f"Add split=time, or {otherwise}."
        )


class RecentPopularity(SelfTuningModel):
    """Every user gets the items with the most recent edges: s_i = log₂ Σ 2^(−age / h)."""

    search_users = SEARCH_USERS
    ranking_settings = ("half_life",)

    def __init__(
        self, graph: SignedGraph, half_life: Annotated[HalfLife | Auto, "h, as a share of the edges' span of time"]
    ) -> None:
        super().__init__(graph, {"half_life": (HALF_LIVES[0], HALF_LIVES)}, [half_life])
        require_split_by_time(graph, "Recent popularity", "use model=popularity")

    def solve(self, validate: Validate) -> dict[str, float]:
        return self.search(validate)

    def known_users(self) -> Tensor:
        return torch.ones_like(self.graph.known_users)

    def scorer(self) -> Scorer:
        graph = self.graph
        assert graph.times is not None
        items, times = graph.items.cpu().numpy(), graph.times.cpu().numpy()
        return recent_scorer(items, times, graph.n_items, self.settings["half_life"], graph.items.device)
