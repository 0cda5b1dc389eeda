import random
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.data import prepare as preparing
from recsys.data.rows import factorised
from recsys.errors import InputError
from tests import helpers
from tests.data.reading import read, read_dataframe
from tests.helpers import ratings, rows_of, settings_for, write_rows

events = st.lists(
    st.tuples(st.sampled_from("abcde"), st.sampled_from("pqrstuvw"), st.integers(1, 5), st.integers(0, 9)),
    min_size=1,
    max_size=50,
)


def prepared(rows, **keywords):
    return read_dataframe(
        pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row"), threshold=1, **keywords
    )


@given(events, st.sampled_from(["random", "time", "leave_last_out"]), st.randoms())
def test_each_pair_is_one_edge_in_one_part_whatever_the_order_of_rows(rows, method, chance):
    split = prepared(rows, split=method)
    assert [row[:2] for row in rows_of(split)] == sorted({row[:2] for row in rows})
    assert prepared(chance.sample(rows, len(rows)), split=method).hashes == split.hashes
    if method != "time":
        assert set(split.frame("train")["user"]) == {row[0] for row in rows}


@given(events)
def test_a_split_by_time_never_trains_on_a_later_event(rows):
    split = prepared(rows, split="time")
    first = {row[:2]: row for row in sorted(rows, key=lambda row: (-row[3], row[2]))}
    assert rows_of(split) == sorted(row[:3] for row in first.values())
    train, valid, test = ([first[row[:2]][3] for row in rows_of(split, [part])] for part in ("train", "valid", "test"))
    assert max(train) < min(valid + test, default=99)
    assert max(valid, default=-1) < min(test, default=99)


@given(events, st.integers(2, 4))
def test_core_filtering_equals_peeling_one_edge_at_a_time(rows, core):
    pairs = {row[:2] for row in rows}
    while weak := [
        pair for pair in pairs if min(Counter(p[side] for p in pairs)[pair[side]] for side in (0, 1)) < core
    ]:
        pairs.remove(weak[0])
    if not pairs:
        with pytest.raises(InputError, match="leaves nothing"):
            prepared(rows, core=core)
        return
    split = prepared(rows, core=core)
    assert {row[:2] for row in rows_of(split)} == pairs
    assert set(split.filtered_users) == {row[0] for row in rows} - {user for user, _ in pairs}


def test_the_totals_hold_even_where_every_user_has_few_rows():
    rows = ratings(n_users=5000, per_user=4)
    split = prepared(rows)
    assert [len(part) / 20_000 for part in split.parts.values()] == pytest.approx([0.7, 0.1, 0.2], abs=0.005)
    other = recsys.load_data(
        pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row"), {"split.seed": 1}, threshold=1
    ).split
    assert (other.data_hash, other.split_hash != split.split_hash) == (split.data_hash, True)


def test_ids_whose_hashes_collide_stay_apart(monkeypatch):
    hash_of = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda cells, seed: hash_of(cells, seed) * seed)
    ids, numbers = factorised(pl.Series(["b", "a", "b", "c"]))
    assert (ids.to_list(), numbers.tolist()) == (["a", "b", "c"], [1, 0, 1, 2])


def test_leave_last_out():
    split = prepared(
        [("u", item, 5, time) for time, item in enumerate("dcba")] + [("v", "a", 5, 9)], split="leave_last_out"
    )
    assert [[row[:2] for row in rows_of(split, [part])] for part in ("valid", "test")] == [[("u", "b")], [("u", "a")]]


@pytest.mark.parametrize(
    ("values", "header", "kept"),
    [
        ((5, 1), "user,item,rating,timestamp", 1),
        ((1, 5), "user,item,rating,timestamp", 5),
        ((1, 0), "user,item,click,timestamp", 1),
        ((5, 1), "user,item,rating,x", 5),
    ],
)
def test_a_repeated_pair_becomes_one_edge_and_is_counted(values, header, kept):
    rows = [("u", "i", values[0], 10), ("u", "i", values[1], 20), ("v", "i", values[0], 5)]
    for order in (rows, rows[::-1]):
        split = read(write_rows("a.csv", order, header), threshold=1)
        assert rows_of(split) == [("u", "i", kept), ("v", "i", values[0])]
        assert "1 rows repeat a pair" in " ".join(split.notes)


def test_a_given_split_drops_overlap_and_carves_validation():
    rows = random.Random(0).sample(ratings(200, 30, 10), 2000)
    write_rows("d/Train.csv", rows[:1600])
    write_rows("d/test.tsv", rows[1597:], separator="\t")
    split = read("d", threshold=4)
    assert rows_of(split, ["test"]) == sorted(row[:3] for row in rows[1600:])
    assert len(split.valid) == pytest.approx(200, abs=20)
    assert "3 held-out pairs are also in an earlier part, and are dropped" in " ".join(split.notes)
    assert len(read("d", threshold=4, keep_overlap=True).test) == 403
    assert read("d", threshold=4, split="random").hashes == read(write_rows("all.csv", rows), threshold=4).hashes


def test_shuffling_a_file_changes_no_result():
    rows = ratings()
    paths = write_rows("a.csv", rows), write_rows("b.csv", random.Random(0).sample(rows, len(rows)))
    first, second = (
        recsys.fit("sigrec", recsys.load_data(path, threshold=4), {"trainer.max_epochs": 3}) for path in paths
    )
    assert first.recommend().equals(second.recommend())


def test_the_cache_follows_content_and_settings_and_mends_itself(monkeypatch):
    calls, reader = [], preparing._read
    monkeypatch.setattr(preparing, "_read", lambda *arguments: calls.append(1) or reader(*arguments))
    monkeypatch.setenv("RECSYS_CACHE_DIR", "cache")
    read = helpers.read  # which looks at the environment each time
    path = write_rows("data/a.csv", ratings())
    first = read(path, threshold=4)
    assert (read(path, threshold=4).hashes, len(calls)) == (first.hashes, 1)
    next(Path("cache").rglob("train.parquet")).write_bytes(b"damaged")
    assert (read(path, threshold=4).hashes, len(calls)) == (first.hashes, 2)
    assert read(path, threshold=3).threshold == 3
    path.write_text(path.read_text().replace("u1,", "uX,"))
    assert "uX" in read(path, threshold=4).user_ids
    assert list(Path("data").iterdir()) == [path]


def test_a_cache_entry_with_other_times_is_made_anew():
    path = write_rows("a.csv", ratings())
    settings = settings_for({"dataset.path": str(path), "dataset.threshold": 4, "cache_dir": "cache"}, dataset="file")
    first = preparing.prepare(settings)
    stored = next(Path("cache").rglob("test.parquet"))
    pl.read_parquet(stored).with_columns(pl.col("time") + 1).write_parquet(stored)
    assert preparing.prepare(settings).hashes == first.hashes


@pytest.mark.parametrize("is_restored", [False, True])
def test_a_file_that_changes_while_it_is_read_is_not_cached(monkeypatch, is_restored):
    path, reader = write_rows("a.csv", ratings(seed=7 + is_restored)), preparing._read
    original = path.read_text()

    def read_an_edit(*arguments):
        path.write_text(original.replace("u1,", "uX,"))
        rows = reader(*arguments)
        if is_restored:
            path.write_text(original)
        return rows

    with monkeypatch.context() as patch, pytest.raises(InputError, match="changed while it was being read"):
        patch.setattr(preparing, "_read", read_an_edit)
        read(path, threshold=4)
    path.write_text(original)
    assert "u1" in read(path, threshold=4).user_ids


def test_an_export_of_data_without_times_reads_back_the_same(cli):
    cli("data", "--export", "out")
    assert read("out", threshold=4).hashes == preparing.prepare(settings_for()).hashes
    assert "not empty" in cli("data", "--export", "out", code=1)


@pytest.mark.parametrize("name", ["synthetic_zhihu", "synthetic_wechat"])
def test_synthetic_data_has_the_papers_sizes_and_a_long_tail(name):
    from recsys.reporting.published import published_sizes

    split, sizes = preparing.prepare(settings_for(dataset=name)), published_sizes(name)["SiGRec paper"]
    assert [split.n_users, split.n_items, split.n_edges, split.dislike_share] == pytest.approx(
        list(sizes.values()), abs=1e-3
    )
    degrees = sorted(Counter(split.train.items.tolist()).values(), reverse=True)
    assert sum(degrees[: len(degrees) // 5]) > 0.45 * len(split.train)
    assert split.synthetic
