"""Generated interactions with long tails and structure to learn.

Each item has a topic, a popularity and a quality. Each user has two topics that they like and one that they meet
and dislike. The edges of lowest utility (taste + quality + noise) are the dislikes.
"""

import numpy as np
import polars as pl

from recsys.data.interactions import Interactions
from recsys.data.split import pair_keys
from recsys.errors import InputError
from recsys.memory import require_memory
from recsys.settings.dataset import Generator

MAX_DENSITY = 0.2
BYTES_PER_EDGE = 120
# The share of a user's edges in the first and second liked topic, the disliked one and any topic; and their utility.
SOURCE_SHARES = (0.35, 0.2, 0.2, 0.25)
SOURCE_TASTES = np.array([1.0, 0.7, -1.0, -0.2])


def generate(settings: Generator) -> Interactions:
    sizes = (settings.users, settings.items, settings.edges, settings.topics)
    n_users, n_items, n_edges, n_topics = (max(1, round(size * settings.scale)) for size in sizes)
    if not max(n_users, n_items) <= n_edges <= MAX_DENSITY * n_users * n_items or n_topics > n_items:
        raise InputError(
            "dataset.generate needs an edge for every user and item, an item for every topic, "
            f"and a density of at most {MAX_DENSITY:.0%}."
        )
    require_memory(n_edges * BYTES_PER_EDGE, "Generating this data", "Lower dataset.generate.scale.")
    random = np.random.default_rng(settings.seed)
    activity = random.lognormal(0, 0.8, n_users)
    popularity = random.lognormal(0, 1.1, n_items).cumsum()
    # Topics are runs of items here; the ids given at the end hide that.
    bounds = np.concatenate([[0], popularity])[np.linspace(0, n_items, n_topics + 1).astype(int)]
    topics = random.integers(n_topics, size=(n_users, 3))

    def draw(users: np.ndarray) -> np.ndarray:
        source = random.choice(4, size=len(users), p=SOURCE_SHARES)
        topic = np.where(source < 3, topics[users, source % 3], random.integers(n_topics, size=len(users)))
        items = np.searchsorted(popularity, random.uniform(bounds[topic], bounds[topic + 1]))
        return pair_keys(users, items.clip(max=n_items - 1))

    # One edge for every user and item first, so that the counts come out exact.
    first = np.arange(max(n_users, n_items))
    keys = np.sort(pair_keys(first % n_users, random.permutation(n_items)[first % n_items]))
    while missing := n_edges - len(keys):
        users = np.arange(n_users).repeat(random.multinomial(missing * 5 // 4 + 100, activity / activity.sum()))
        joined = np.sort(np.concatenate([keys << 1, draw(users) << 1 | 1]))  # the last bit marks a new edge
        joined = joined[np.concatenate([[True], np.diff(joined >> 1) > 0])]
        new = np.flatnonzero(joined & 1)
        keys = np.delete(joined, random.permutation(new)[missing:]) >> 1

    users, items = (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)
    topic_of_item = np.searchsorted(bounds[1:], popularity).astype(np.int32)[items]
    source = np.select([topics[users, place] == topic_of_item for place in range(3)], [0, 1, 2], 3)
    utility = SOURCE_TASTES[source] + random.normal(0, 0.4, n_items)[items] + random.normal(0, 0.5, n_edges)
    share = settings.dislike_share
    cuts = [share / 4, share / 2, share, (1 + share) / 2] if settings.ratings else [share]
    values = np.searchsorted(np.quantile(utility, cuts), utility, side="right") + float(settings.ratings)
    items = random.permutation(n_items).astype(np.int32)[items]
    return Interactions(_ids("u", n_users), _ids("i", n_items), users, items, values, np.zeros(n_edges, np.int8))


def _ids(prefix: str, count: int) -> pl.Series:
    return prefix + pl.int_range(count, eager=True).cast(pl.String).str.zfill(len(str(count - 1)))
