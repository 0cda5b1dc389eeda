"""Interactions that follow genres, and a knowledge graph with useful, false and irrelevant triples."""

import os

import numpy as np
import polars as pl

import recsys
from tests.helpers import write_rows

USERS, ITEMS, GENRES = 600, 600, 12


def planted_knowledge(seed=0, users=USERS, items=ITEMS):
    """The data, and the kind of each triple."""
    random = np.random.default_rng(seed)
    genre = np.arange(items) % GENRES
    rows = [
        (f"u{user}", f"i{item}")
        for user in range(users)
        for item in random.choice(np.flatnonzero(genre == user % GENRES), 6, replace=False)
    ]
    triples = []
    for item in range(items):
        for relation in ("genre", "mood", "studio"):
            is_false = random.random() < 0.2
            claimed = (genre[item] + is_false * random.integers(1, GENRES)) % GENRES
            triples.append((f"i{item}", relation, f"{relation}{claimed}", "false" if is_false else "useful"))
        triples.append((f"i{item}", "colour", f"colour{random.integers(GENRES)}", "irrelevant"))
    path = write_rows(f"knowledge-{os.getpid()}.csv", [triple[:3] for triple in triples], "head,relation,tail")
    data = recsys.load_data(pl.DataFrame(rows, ["user", "item"], orient="row"), knowledge=path)
    return data, pl.DataFrame(triples, ["item", "relation", "attribute", "kind"], orient="row")
