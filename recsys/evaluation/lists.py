"""Lists made elsewhere, brought under our protocol. They enter the evaluator where a model's top-k does."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.data.node_tables import node_numbers
from recsys.data.split import Edges, pair_keys
from recsys.errors import InputError
from recsys.evaluation.cold_start import popularity_scorer
from recsys.evaluation.evaluator import Evaluator, Ranked
from recsys.evaluation.list_files import GivenLists
from recsys.evaluation.metrics import are_among, edges_of
from recsys.evaluation.ranking import NO_ITEM


@dataclass(frozen=True)
class Placed:
    ranked: Ranked
    counts: dict[str, int]
    notes: list[str]  # on all that may make the figures worse than the system is


def place_lists(given: GivenLists, evaluator: Evaluator) -> Placed:
    """A list for each of the evaluator's users.

    Hidden and repeated items are taken out, and those below them move up. An unknown item keeps its place, as a miss.
    """
    ranker, users, k = evaluator.ranker, evaluator.users, max(evaluator.cutoffs)
    rows, counts = _numbered(given, evaluator)
    is_listed = np.isin(users, rows["user"].unique().to_numpy())
    rows = rows.filter(~(is_hidden := _are_among(rows, ranker.hidden)))
    rows = rows if ranker.candidates is None else rows.filter(_are_among(rows, ranker.candidates))

    owners = np.searchsorted(users, rows["user"].to_numpy())
    lengths = np.bincount(owners, minlength=len(users))
    places = np.arange(len(rows)) - (lengths.cumsum() - lengths)[owners]
    lists = np.full((len(users), min(k, ranker.n_items)), NO_ITEM, np.int32)
    shown = places < lists.shape[1]
    lists[owners[shown], places[shown]] = rows["item"].to_numpy()[shown]
    pair_scores = _levels_of(evaluator.pairs, rows)

    # A missing list means that the system does not know the user, who is then treated as cold.
    observed, rules = evaluator.observed, evaluator.settings.eval
    has_like = np.isin(users, observed.train.users[observed.train.values >= observed.threshold])
    is_cold = ~is_listed & ~has_like & (rules.cold_users == "popular")
    popular = evaluator.rank(popularity_scorer(observed.train, observed, ranker.device), users[is_cold])
    lists[is_cold], pair_scores[edges_of(evaluator.pairs, popular.users)[1]] = popular.lists, popular.pair_scores

    counts |= {
        "hidden_items": int(is_hidden.sum()),
        "missing_users": int((~is_listed & ~is_cold).sum()),
        "short_lists": int((is_listed & (lengths < ranker.n_candidates(users).clip(max=k))).sum()),
        "cold_users_listed": int((is_listed & ~evaluator.is_warm).sum()),
        "users_given_popular_items": int(is_cold.sum()),
    }
    ranked = Ranked(users, lists, None if np.isnan(pair_scores).any() else pair_scores)
    return Placed(ranked, counts, _notes(counts, evaluator))


def _numbered(given: GivenLists, evaluator: Evaluator) -> tuple[pl.DataFrame, dict[str, int]]:
    """The scored users' rows in their order, without repeats: user, item, and a level that only tied items share."""
    split, rows = evaluator.split, given.rows
    rows = rows.with_columns(
        id="item", user=_numbers(rows["user"], split.user_ids), item=_numbers(rows["item"], split.item_ids)
    )
    unknown_users = given.rows["user"].filter(rows["user"].is_null())
    rows = rows.filter(pl.col("user").is_in(pl.Series(evaluator.users).cast(pl.Int64).implode()))
    if rows.is_empty():
        raise _other_ids(given, "None of the scored users is", given.rows["user"][0], split.user_ids[0])
    if 2 * len(unknown := rows.filter(pl.col("item").is_null())) > len(rows):
        raise _other_ids(given, "Most items are not the data's", unknown["id"][0], split.item_ids[0])

    rows = rows.with_columns(pl.col("item").fill_null(NO_ITEM))
    if "rank" in rows.columns:
        rows = rows.sort("user", "rank")
    else:  # ties follow the shuffle that breaks every model's, and not the file, which may be sorted by the truth
        ties = np.append(evaluator.ranker.ties.cpu().numpy(), -1)[rows["item"].to_numpy()]
        rows = rows.with_columns(tie=ties).sort("user", -pl.col("score"), "tie")
    # The same item may be spelt in two ways, and different unknown items share a number.
    which = pl.when(pl.col("item") == NO_ITEM).then("id")
    distinct = rows.with_columns(id=which).unique(["user", "item", "id"], keep="first", maintain_order=True)
    is_lower = (pl.col("score") != pl.col("score").shift()).fill_null(True) if "score" in rows.columns else True
    steps = distinct.with_columns(step=is_lower).select(
        "user", "item", level=-pl.col("step").cum_sum().over("user").cast(pl.Int64)
    )
    counts = {"unknown_users": unknown_users.n_unique(), "unknown_items": len(unknown)}
    return steps, counts | {"repeated_items": len(rows) - len(distinct)}


def _numbers(cells: pl.Series, ids: pl.Series) -> pl.Series:
    """Maps ids to indices, or to null. Our CSV files have a ' before an id that a spreadsheet would run."""
    numbers = node_numbers(cells, ids)
    return numbers.fill_null(node_numbers(cells.str.strip_prefix("'"), ids)) if numbers.has_nulls() else numbers


def _other_ids(given: GivenLists, problem: str, theirs: str, ours: str) -> InputError:
    return InputError(
        f"{problem} in {given.source}: it has '{theirs}' where the data has ids such as '{ours}'. Use the data's own "
        "ids, as `recsys data --export` writes them, and check that the dataset is the right one."
    )


def _are_among(rows: pl.DataFrame, edges: Edges) -> np.ndarray:
    return are_among(rows["user"].to_numpy(), rows["item"].to_numpy()[:, None], edges)[:, 0]


def _levels_of(pairs: Edges, rows: pl.DataFrame) -> np.ndarray:
    """Returns each pair's level in its list, or NaN if it is not listed."""
    rows, levels = rows.filter(_are_among(rows, pairs)), np.full(len(pairs), np.nan, np.float32)
    levels[np.searchsorted(pairs.keys, pair_keys(rows["user"].to_numpy(), rows["item"].to_numpy()))] = rows["level"]
    return levels


def _notes(counts: dict[str, int], evaluator: Evaluator) -> list[str]:
    of_users, k = f"of the {len(evaluator.users):,} scored users", max(evaluator.cutoffs)
    is_rated = evaluator.ranker.candidates is not None
    sentences = {
        "missing_users": f"{{:,}} {of_users} have no list, and score 0.",
        "short_lists": f"{{:,}} {of_users} have fewer than {k} items that may be listed, and the empty places are "
        + ("misses. List all their held-out items." if is_rated else "misses. Give longer lists."),
        "unknown_items": "{:,} listed items are not in the data, and "
        + ("are left out." if is_rated else "are misses."),
        "unknown_users": "{:,} users with a list are not in the data, and are left out.",
        "repeated_items": "{:,} items come again in their list, and only their first place counts.",
    }
    if evaluator.settings.eval.cold_users == "popular":
        sentences["cold_users_listed"] = (
            f"{{:,}} {of_users} have no training edge, and were scored by their own lists. Leave them out of the "
            "lists to give them the most liked items, as our models do."
        )
    return [sentence.format(counts[name]) for name, sentence in sentences.items() if counts[name]]
