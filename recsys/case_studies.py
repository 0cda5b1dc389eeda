"""Case studies of single users and items: a new user's list, similar items, and the parts of a score."""

import pkgutil
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
import torch
import yaml

from recsys.data.split import Edges, Split
from recsys.errors import InputError
from recsys.evaluation.cold_start import ColdStartScorer
from recsys.evaluation.ranking import NO_ITEM, Ranker, Scorer, named_items
from recsys.graph.signed import SignedGraph
from recsys.models.base import Recommender
from recsys.settings.places import options
from recsys.settings.schema import Settings

Ids = Iterable[Any] | str | int


def numbers_of(ids: Ids, split: Split, kind: str) -> np.ndarray:
    """Returns the indices of these user or item ids."""
    known = split.user_ids if kind == "user" else split.item_ids
    wanted = pl.Series([str(ids)] if isinstance(ids, str | int | np.integer) else list(map(str, ids)), dtype=pl.String)
    if len(missing := wanted.filter(~wanted.is_in(known.implode()))):
        if kind == "user" and missing[0] in split.filtered_users:
            raise InputError(
                f"The user '{missing[0]}' is in the data, but k-core filtering removed them for having too few "
                "interactions. Train with a lower dataset.core."
            )
        examples = ", ".join(f"'{one}'" for one in known.head(3))
        raise InputError(f"The {kind} '{missing[0]}' is not in the data. Ids are exact text, such as {examples}.")
    return known.search_sorted(wanted).to_numpy().astype(np.int64)


def require_count(k: int) -> None:
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")


def _require(model: Recommender, settings: Settings, method: str, work: str) -> None:
    def has_it(kind: type) -> bool:
        return getattr(kind, method) is not getattr(Recommender, method)

    if not has_it(type(model)):
        files = {name: yaml.safe_load(path.read_bytes()).get("model", {}) for name, path in options("model").items()}
        targets = {name: file["_target_"] for name, file in files.items() if file.get("_target_")}
        able = ", ".join(name for name, target in targets.items() if has_it(pkgutil.resolve_name(target)))
        raise InputError(f"{settings.model.name} cannot {work}. These can: {able}.")


def _best(scorer: Scorer, hidden: np.ndarray, k: int, model: Recommender, split: Split, name: str) -> pl.DataFrame:
    """Returns the best items of the scorer's first row, without the hidden ones."""
    require_count(k)
    edges = Edges(np.zeros(len(hidden), np.int32), hidden.astype(np.int32), np.zeros(len(hidden)))
    (items,), (scores,), _ = Ranker(edges, split.n_items, model.graph.users.device).lists(scorer, np.zeros(1, int), k)
    items, scores = items[items != NO_ITEM], scores[items != NO_ITEM]
    return pl.DataFrame({"rank": np.arange(len(items)) + 1} | named_items(split, items, **{name: scores}))


@torch.no_grad()
def newcomers_list(
    model: Recommender, settings: Settings, split: Split, likes: Ids | None, dislikes: Ids | None, k: int
) -> pl.DataFrame:
    _require(model, settings, "scorer_for", "recommend to a user who is not in the data")
    liked, disliked = (np.unique(numbers_of([] if ids is None else ids, split, "item")) for ids in (likes, dislikes))
    if len(both := np.intersect1d(liked, disliked)):
        raise InputError(f"The item '{split.item_ids[int(both[0])]}' is both liked and disliked. Name it once.")
    named, choice = np.union1d(liked, disliked), settings.graph.edges
    # The new user's graph gets the same kinds of edge as the training graph.
    items = named if model.signed or choice.startswith("all") else disliked if choice == "dislikes" else liked
    signs = np.isin(items, liked) | (not model.signed)
    edges = Edges(np.zeros(len(items), np.int32), items.astype(np.int32), signs * 1.0)
    guest = SignedGraph(edges, 1, split.n_items).to(model.graph.users.device)
    guest.observed = model.graph.observed  # It supplies the most liked items for a cold user.
    scorer = model.scorer_for(guest) if len(items) else lambda users: torch.zeros(1, split.n_items, device=users.device)
    return _best(ColdStartScorer(scorer, guest.known_users.clone(), guest, split), named, k, model, split, "score")


@torch.no_grad()
def similar_items(model: Recommender, settings: Settings, split: Split, item: str | int, k: int) -> pl.DataFrame:
    _require(model, settings, "similarities", "say which items are similar")
    (number,) = numbers = numbers_of([item], split, "item")
    unknown = (model.graph.item_degrees() == 0).nonzero()[:, 0].cpu().numpy()  # their vectors are untrained
    if number in unknown:
        raise InputError(
            f"{settings.model.name} was trained on no edge of the item '{item}', so it knows none like it."
        )
    found = _best(
        lambda _: model.similarities(number)[None], np.union1d(unknown, numbers), k, model, split, "similarity"
    )
    return found.filter(pl.col("similarity") != 0)


@torch.no_grad()
def explanation(
    model: Recommender,
    settings: Settings,
    split: Split,
    scorer: Scorer,
    user: str | int,
    item: str | int,
    k: int | None,
) -> pl.DataFrame:
    _require(model, settings, "contributions", "split a score among the items of a history")
    require_count(1 if k is None else k)
    (who,), (what,), graph = numbers_of([user], split, "user"), numbers_of([item], split, "item"), model.graph
    scorer(torch.tensor([who], device=graph.users.device))  # which tells whether the user is cold
    if isinstance(scorer, ColdStartScorer) and scorer.is_cold[who]:
        raise InputError(f"The model has no data on the user '{user}', who is given the most liked items.")
    own = graph.users == who
    shares = {"liked": graph.liked[own].cpu().numpy(), "contribution": model.contributions(who, what).cpu().numpy()}
    table = pl.DataFrame(named_items(split, graph.items[own].cpu().numpy(), **shares))
    table = table.sort("contribution", descending=True, maintain_order=True)[:k]
    if rest := model.base_score(who, what):  # a last row, with no item
        table = pl.concat([table, pl.DataFrame({"contribution": [rest]}, {"contribution": pl.Float32})], how="diagonal")
    return table
