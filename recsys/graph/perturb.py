"""Training edges with some dropped, some flipped and some invented, for tests of robustness.

Each choice follows from a hash of `perturb.seed` and the edge. So all models and seeds get the same edges, and a
stronger level holds the changes of a weaker one.
"""

from dataclasses import replace

import numpy as np

from recsys.data.split import Edges, Split, hash64, pair_keys
from recsys.errors import InputError
from recsys.settings.evaluation import PerturbSettings

KEEP, FLIP, VALUE, OWNER, ITEM = PURPOSES = range(5)


def perturbed(split: Split, settings: PerturbSettings) -> Split:
    """The split with the training edges that a model gets. Its hashes are not those of the ground truth."""
    if not settings.is_active:
        return split
    edges = split.train[_chosen(split.train, settings.keep, settings.seed, KEEP)]
    if not (edges.values >= split.threshold).any():
        raise InputError(f"perturb.keep={settings.keep:g} leaves no like among the training edges. Raise it.")
    edges = _flipped(edges, split, settings) if settings.flip else edges
    if not (edges.values >= split.threshold).any():
        raise InputError(f"perturb.flip={settings.flip:g} leaves no like among the training edges. Lower it.")
    return replace(split, train=edges | _random_likes(edges, split, settings) if settings.noise else edges)


def _bits(keys: np.ndarray, seed: int, purpose: int) -> np.ndarray:
    # Hash twice. The split hashed the same keys once, and these choices must be independent of it.
    return hash64(hash64(keys), seed * len(PURPOSES) + purpose)


def _below(bound: int, keys: np.ndarray, seed: int, purpose: int) -> np.ndarray:
    return (_bits(keys, seed, purpose) % np.uint64(bound)).astype(np.int64)


def _chosen(edges: Edges, share: float, seed: int, purpose: int) -> np.ndarray:
    """A mask of that share of the edges, to the nearest edge."""
    count = round(share * len(edges))
    if count == len(edges):
        return np.ones(count, dtype=bool)
    bits = _bits(edges.keys, seed, purpose)  # distinct, as the keys are
    return bits < np.partition(bits, count)[count]


def _values(split: Split, liked: bool, keys: np.ndarray, seed: int) -> np.ndarray:
    """Draws the values of random edges of that sign, so that a changed edge does not stand out by its rating."""
    values = split.train.values[(split.train.values >= split.threshold) == liked]
    return values[_below(len(values), keys, seed, VALUE)]


def _flipped(edges: Edges, split: Split, settings: PerturbSettings) -> Edges:
    if (split.train.values >= split.threshold).all():
        raise InputError(
            f"perturb.flip needs both signs, and the training rows of {split.name} have no dislikes. "
            "Use perturb.noise or perturb.keep, or raise dataset.threshold."
        )
    is_flipped, values = _chosen(edges, settings.flip, settings.seed, FLIP), edges.values.copy()
    for liked in (True, False):
        rows = is_flipped & ((edges.values >= split.threshold) != liked)
        values[rows] = _values(split, liked, edges[rows].keys, settings.seed)
    return replace(edges, values=values)


def _random_likes(edges: Edges, split: Split, settings: PerturbSettings) -> Edges:
    """Each has the user and the time of a random edge, and a random item that the user has in no part.

    So a user without an edge stays without, and no held-out pair is trained on.
    """
    count, known = round(settings.noise * len(edges)), split.train | split.valid | split.test
    room = (split.n_items - np.bincount(known.users))[np.unique(edges.users)].sum()
    if 2 * count > room:
        raise InputError(
            f"perturb.noise={settings.noise:g} asks for {count:,} random likes, which is over half of the {room:,} "
            "pairs that are free. Lower it."
        )
    taken, draws = np.append(known.keys, np.iinfo(np.int64).max), count + count // 4 + 1
    while True:  # the first `count` new pairs of one endless series
        series = np.arange(draws)
        owners, items = (_below(n, series, settings.seed, x) for n, x in ((len(edges), OWNER), (split.n_items, ITEM)))
        keys, firsts = np.unique(pair_keys(edges.users[owners], items), return_index=True)
        if len(firsts := firsts[taken[np.searchsorted(taken, keys)] != keys]) >= count:
            break
        draws *= 2
    firsts = firsts[firsts < np.append(np.sort(firsts), draws)[count]]  # still in the order of their pairs
    added = replace(edges[owners[firsts]], items=items[firsts].astype(edges.items.dtype))
    return replace(added, values=_values(split, True, added.keys, settings.seed))
