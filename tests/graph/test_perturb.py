from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.graph.perturb import perturbed
from recsys.graph.signed import training_graph
from recsys.settings.evaluation import PerturbSettings
from tests.helpers import SMALL, ratings, settings_for, split_of, write_rows

ALL = {"perturb.keep": 0.5, "perturb.flip": 0.2, "perturb.noise": 0.3}


@pytest.fixture(scope="module")
def split():
    return prepare(settings_for(SMALL))


def change(split, keep=1.0, flip=0.0, noise=0.0, seed=0):
    return perturbed(split, PerturbSettings(keep=keep, flip=flip, noise=noise, seed=seed))


def signs(edges):
    return dict(zip(zip(edges.users.tolist(), edges.items.tolist(), strict=True), edges.values >= 4, strict=True))


@given(st.floats(0.05, 1), st.floats(0, 1), st.floats(0, 2), st.integers(0, 2**32 - 1))
def test_the_shares_are_exact_and_the_held_out_parts_are_untouched(split, keep, flip, noise, seed):
    changed = change(split, keep, flip, noise, seed)
    before, after = signs(split.train), signs(changed.train)
    kept, added = after.keys() & before.keys(), after.keys() - before.keys()
    assert len(kept) == round(keep * len(before)) and len(added) == round(noise * len(kept))
    assert sum(before[pair] != after[pair] for pair in kept) == round(flip * len(kept))
    assert all(after[pair] for pair in added) and not added & signs(split.valid | split.test).keys()
    assert {user for user, _ in added} <= {user for user, _ in kept}
    assert changed.valid is split.valid and changed.test is split.test
    assert (np.diff(changed.train.keys) > 0).all() and set(changed.train.values) <= set(split.train.values)


def test_a_stronger_level_holds_the_changes_of_a_weaker_and_another_seed_makes_others(split):
    clean = signs(split.train).items()
    for name, weak, strong in (("keep", 0.9, 0.5), ("flip", 0.1, 0.4), ("noise", 0.1, 0.4)):
        few, many = (signs(change(split, **{name: level}).train).items() ^ clean for level in (weak, strong))
        other = signs(change(split, **{name: weak}, seed=1).train).items() ^ clean
        assert few < many and len(few & other) < 0.2 * len(few)


def test_the_changes_fall_on_both_signs_and_all_items_alike(split):
    before, after = signs(split.train), signs(change(split, flip=0.3).train)
    for sign in (True, False):
        assert np.mean([after[pair] != sign for pair in before if before[pair] == sign]) == pytest.approx(0.3, abs=0.05)
    added = signs(change(split, noise=1).train).keys() - before.keys()
    assert np.mean([item for _, item in added]) == pytest.approx(split.n_items / 2, rel=0.06)


def test_every_model_and_seed_gets_the_same_edges_and_no_sampler_knows_the_dropped_ones(split):
    expected = change(split, 0.5, 0.2, 0.3).train
    signed = training_graph(split, settings_for(ALL, seed=1), signed=True)
    unsigned = training_graph(split, settings_for(ALL, seed=2, model="lightgcn"), signed=False)
    assert signed.items.tolist() == expected.items.tolist() and signed.liked.tolist() == list(expected.values >= 4)
    assert unsigned.items.tolist() == signed.items[signed.liked].tolist()
    assert signs(signed.seen) == signs(unsigned.seen) == signs(expected)


@pytest.mark.parametrize("refit", [False, True])
def test_a_run_keeps_its_ground_truth_and_neither_cold_users_nor_baselines_see_the_clean_edges(refit):
    data = recsys.load_data(write_rows("ratings.csv", ratings(40, 60)), threshold=4)
    rules, levels = {"refit": refit, "eval.users": "warm"}, ALL | {"perturb.keep": 0.15}
    clean, trained = (recsys.fit("ease", data, rules | changes) for changes in ({}, levels))
    told = change(data.split.refitted() if refit else data.split, 0.15, 0.2, 0.3).train
    assert trained.model.graph.times.tolist() == told.times.tolist()
    who = ["user", "likes", "dislikes", "warm"]
    assert trained.per_user[who].equals(clean.per_user[who])
    assert trained.settings.protocol_hash() == clean.settings.protocol_hash()
    assert trained.settings.recipe() != clean.settings.recipe()

    likes = Counter(told.items[told.values >= 4].tolist())
    cold = min(set(range(40)) - set(told.users))
    assert trained.scorer(torch.tensor([cold]))[0].tolist() == [likes[item] for item in range(data.split.n_items)]
    assert trained.metrics["popularity"] == recsys.fit("popularity", data, rules | levels).metrics["test"]
    assert trained.metrics["popularity"] != clean.metrics["popularity"]
    assert trained.metrics["like_rate"] != clean.metrics["like_rate"]

    hidden = signs(trained.ranker("test").hidden).keys()
    assert hidden == signs(data.split.train | data.split.valid | told).keys()
    trained.save("run")
    assert recsys.load("run").recommend(k=20, split="test").equals(trained.recommend(k=20, split="test"))


@pytest.mark.parametrize(
    ("levels", "message"),
    [({"flip": 0.5}, "no dislikes"), ({"keep": 0.1}, "leaves no like"), ({"noise": 1.0}, "over half of the 2 pairs")],
)
def test_a_level_that_the_data_cannot_take_is_refused(levels, message):
    with pytest.raises(InputError, match=message):
        change(split_of(1, 5, [(0, 0, 5), (0, 1, 5)], test=[(0, 2, 5)]), **levels)
