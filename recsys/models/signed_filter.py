from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Annotated

import scipy.sparse
import torch
from pydantic import Field
from torch import Tensor

from recsys.errors import InputError
from recsys.evaluation.ranking import Scorer
from recsys.evaluation.validation import Shortlist, Validation
from recsys.graph.dense import linear
from recsys.graph.item_filter import ItemGraph, filter_weights
from recsys.graph.kernels import listed_dots
from recsys.graph.signed import SignedGraph
from recsys.graph.spectra import gram_spectrum, random_basis
from recsys.memory import require_memory
from recsys.models.item_signals import Current, LikeChance, current_likes
from recsys.models.linear import LinearModel
from recsys.models.recent_popularity import HalfLife, require_split_by_time
from recsys.models.search import Choices, Point
from recsys.models.shortlist_search import shortlist_search
from recsys.settings.kinds import Auto, Dim, Exponent, Fraction, Signed, Switch, Weight

CHOICES: Choices = {
    "like_rate_power": (0.5, [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12]),
    "prior_weight": (0, [0, 0.3, 1, 3, 10, 30, 100]),
    "half_life": (0.1, [10, 1, 0.3, 0.1, 0.03, 0.01, 0.003]),
    "trend_power": (0.5, [0, 0.25, 0.5, 1]),
    "popularity_power": (0.1, [-0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.6]),
    "tail_curve": (0.5, [0, 0.5, 1, 1.5]),
    "rank": (128, [2**n for n in range(3, 13)]),
    "spectrum_power": (0.75, [0, 0.25, 0.5, 0.75, 1]),
    "tail_weight": (0.5, [0, 0.25, 0.5, 0.75, 1]),
    "history_power": (0.15, [0, 0.15, 0.3, 0.5]),
    "dislike_weight": (0.8, [0, 0.4, 0.8, 1]),
}
FILTER = ("spectrum_power", "tail_weight", "tail_curve")
SEARCH_CELLS, SEARCH_USERS = 120_000_000, (3000, 10_000)  # users × items that a search ranks; the fewest and most users
Blend = Callable[[Tensor, Tensor, Tensor | slice], Tensor]  # filtered histories, their users and items → scores


class SignedFilter(LinearModel):
    """Our own model. A score is the user's interest in an item, times its trend, times the chance of a like.

    look = r_u D_i^-h F D_i^c      F: a low-pass filter on the item graph of R⁺ + w R⁻, since a dislike shows interest
    s_ui = (look_ui · trend_i^γ + β · recent likes_i) · P(u likes i)^q
    """

    ranking_settings = (*(name for name in CHOICES if name != "dislike_weight"), "user_bias")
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
        like_rate_power: Annotated[Annotated[Weight, Field(le=16)] | Auto, "q: favours what the user will like"],
        user_power: Annotated[Fraction, "a: normalises by the users' degrees"],
        item_power: Annotated[Fraction, "b: normalises by the items' degrees"],
        tail_curve: Annotated[Exponent | Auto, "κ: how steeply the filter falls beyond rank k"] = 0.0,
        prior_weight: Annotated[Weight | Auto, "β: the weight of recent likes, where 1 is an average history's"] = 0.0,
        half_life: Annotated[
            HalfLife | Auto | None, "a like's half-life, as a share of the time span; null: none"
        ] = None,
        trend_power: Annotated[Exponent | Auto, "γ: favours items that are liked more now than before"] = 0.0,
        user_bias: Annotated[Switch, "whether P(like) allows for users who like more or less than others"] = False,
        max_rank: Annotated[Dim, "the eigenpairs that are worked out, and so the largest k that is searched"] = 512,
    ) -> None:
        if half_life not in (None, "auto") or trend_power not in (0, "auto"):
            require_split_by_time(graph, "A half-life or a trend", "leave model.half_life and model.trend_power out")
        if half_life is None and trend_power not in (0, "auto"):
            raise InputError("A trend needs a half-life. Give model.half_life a value, or set model.trend_power=0.")
        given = [like_rate_power, prior_weight, half_life or 0, trend_power, popularity_power, tail_curve, rank]
        values = dict(zip(CHOICES, [*given, spectrum_power, tail_weight, history_power, dislike_weight], strict=True))
        self.uses_time = graph.is_split_by_time and half_life is not None
        choices = {name: x for name, x in CHOICES.items() if self.uses_time or name not in ("half_life", "trend_power")}
        ranks = [*(one for one in CHOICES["rank"][1] if one < max_rank), max_rank]
        choices["rank"] = (min(CHOICES["rank"][0], max_rank), ranks)
        super().__init__(graph, choices, [values[name] for name in choices])
        self.powers, self.user_bias = (user_power, item_power), user_bias
        self.search_users = sorted([*SEARCH_USERS, SEARCH_CELLS // graph.n_items])[1]
        # Every rank is cut from one decomposition, so that a rank which is given acts as it did in the search.
        width = min(int(max(self.start["rank"], max_rank)), graph.n_users, graph.n_items)
        require_memory(16 * width * graph.n_nodes, f"Finding {width} eigenvectors", "Lower model.max_rank.")
        self.register_buffer("eigenvalues", torch.ones(width))
        self.register_buffer("eigenvectors", torch.zeros(graph.n_items, width))
        self.items = ItemGraph(graph, self.start["dislike_weight"], *self.powers)

    def solve(self, validate: Validation) -> dict[str, float]:
        width = len(self.eigenvalues)
        start = random_basis(self.items.by_user, width)

        @cache
        def decomposed(dislike_weight: float) -> tuple[ItemGraph, Tensor, Tensor]:
            is_current = dislike_weight == self.items.dislike_weight
            items = self.items if is_current else ItemGraph(self.graph, dislike_weight, *self.powers)
            return items, *gram_spectrum(items.by_user, width, start=start)

        def adopt(settings: Point) -> None:
            self.items, self.eigenvalues, self.eigenvectors = decomposed(settings["dislike_weight"])

        space = self.searched(idle=() if self.graph.dislike_share else ("dislike_weight", "like_rate_power"))
        scorers, move_to = (self.scorer, self._shortlist_scorer), self.moving(adopt)
        return {"trials": float(shortlist_search(validate, *scorers, move_to, self.start, space, "like_rate_power"))}

    def _rank(self) -> int:
        """The polynomial is taken off again on V. Past some λ₁ / λ_k, that would leave only rounding errors."""
        least = 1e-2 if self.settings["tail_curve"] else 1e-4
        return min(int(self.settings["rank"]), int((self.eigenvalues > least * self.eigenvalues[0]).sum()))

    def count_parameters(self) -> int:
        return self._rank() * (self.graph.n_items + 1)

    def known_users(self) -> Tensor:
        return self.graph.known_users | self.uses_time  # Recent popularity needs no history.

    def _filter(self) -> tuple[float, float, Tensor, Tensor]:
        rank, shape = self._rank(), map(self.settings.__getitem__, FILTER)
        return *filter_weights(self.eigenvalues[:rank], *shape), self.eigenvectors[:, :rank].contiguous()

    def _filtering(self) -> Callable[[scipy.sparse.csr_array], Tensor]:
        """A function from histories to their product with F, users × items."""
        (first, second, gains, vectors), items = self._filter(), self.items

        def filtered(histories: scipy.sparse.csr_array) -> Tensor:
            result = linear(vectors, self.graph.matrix(histories) @ vectors * gains)
            return items.add_polynomial(result, histories, first, second).T

        return filtered

    def _item_weights(self, trend: Tensor) -> Tensor:
        degrees = torch.from_numpy(self.items.degrees).to(trend)
        return degrees ** self.settings["popularity_power"] * trend ** self.settings.get("trend_power", 0)

    def _blending(self, guests: SignedGraph, chance: LikeChance, biases: Tensor, current: Current) -> Blend:
        settings, weights = self.settings, self._item_weights(current.trend)
        prior, power = settings["prior_weight"], settings["like_rate_power"]
        if prior:
            prior *= float((self._filtering()(self.items.average_history(settings["history_power"])) * weights).max())
        priors = torch.where(guests.known_users, abs(prior), 1.0)[
            :, None
        ]  # A user without a history has only this term.

        def blend(filtered: Tensor, users: Tensor, items: Tensor | slice) -> Tensor:
            scores = filtered.mul_(weights[items]).addcmul_(priors[users], current.likes[items])
            return scores.mul_(chance(biases[users], items, like=scores).pow_(power)) if power else scores

        return blend

    def _signals(self, guests: SignedGraph) -> tuple[LikeChance, Tensor, Current]:
        chance = LikeChance(self.graph, self.user_bias)
        return chance, chance.of_users(guests), current_likes(self.graph, self.settings.get("half_life"))

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        histories = self.items.histories(guests, self.settings["history_power"])
        filtered, blend = self._filtering(), self._blending(guests, *self._signals(guests))
        return lambda users: blend(filtered(histories[users.cpu().numpy()]), users, slice(None))

    def _shortlist_scorer(self, shortlist: Shortlist) -> Callable[[], Tensor]:
        """The same scores for a shortlist. What a change of settings leaves alone is kept for the next trial."""
        graph, users, items = self.graph, shortlist.users, shortlist.items
        (chance, biases, _), current = self._signals(graph), cache(partial(current_likes, graph))

        @lru_cache(8)
        def walked(item_graph: ItemGraph, history_power: float) -> tuple[Tensor, Tensor, Tensor]:
            histories = item_graph.histories(graph, history_power)[users.cpu().numpy()]
            return *item_graph.two_steps_at(histories, items), graph.matrix(histories) @ self.eigenvectors

        @lru_cache(2)
        def filtered(item_graph: ItemGraph, history_power: float, *_shape: float) -> Tensor:
            (first, second, gains, vectors), (once, twice, tastes) = self._filter(), walked(item_graph, history_power)
            return listed_dots(tastes[:, : len(gains)] * gains, vectors, items) + first * once + second * twice

        def score() -> Tensor:
            settings = self.settings
            looks = filtered(self.items, *(settings[name] for name in ("history_power", "rank", *FILTER)))
            blend = self._blending(graph, chance, biases, current(settings.get("half_life")))
            return blend(looks.clone(), users, items)

        return score

    def linear_part(self, guests: SignedGraph) -> Scorer:
        histories, filtered = self.items.histories(guests, self.settings["history_power"]), self._filtering()
        weights = self._item_weights(current_likes(self.graph, self.settings.get("half_life")).trend)
        return lambda users: filtered(histories[users.cpu().numpy()]).mul_(weights)

    def contributions(self, user: int, item: int) -> Tensor:
        chance, biases, _ = self._signals(self.graph)
        factor = chance(biases[user, None], item)[0] ** self.settings["like_rate_power"]
        return factor * super().contributions(user, item)

    def base_score(self, user: int, item: int) -> float:
        blend, users = self._blending(self.graph, *self._signals(self.graph)), self.graph.users.new_tensor([user])
        return float(blend(self.eigenvalues.new_zeros(1, 1), users, slice(item, item + 1)))
