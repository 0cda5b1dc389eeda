"""Times on the edges, and tables of items and of users."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from recsys.data.featurise import MAX_CATEGORIES
from recsys.data.prepare import prepare, prepare_frames
from recsys.data.split import Edges, Split
from recsys.errors import InputError
from tests.data.reading import read
from tests.helpers import ROOT, ratings, settings_for, write_rows

RATINGS = [("ann", "1", 5, 10), ("ann", "2", 1, 20), ("bob", "10", 4, 30), ("bob", "3", 4, 40)]  # items: 1, 10, 2, 3
FILMS = [(2, "Heat, again", 30, "Crime|Drama"), (1, "Été", 10, "Drama"), (10, "Up", "", ""), (77, "Unseen", 99, "War")]
NAMES = ["minutes", "genres=Crime", "genres=Drama"]
VALUES = [[-1, 0, 1], [0, 0, 0], [1, 1, 1], [0, 0, 0]]
TITLES = ["Été", "Up", "Heat, again", None]


def with_items(path, **table):
    return read(write_rows("ratings.csv", RATINGS), threshold=4, items=str(path), item_table=table)


def films():
    rows = [(number, title, minutes or None, genres) for number, title, minutes, genres in FILMS]
    return pl.DataFrame(rows, ["movieId", "title", "minutes", "genres"], orient="row")


def test_edges_carry_their_times():
    first = Edges(np.array([0, 1]), np.array([0, 1]), np.array([5.0, 4.0]), np.array([10.0, 20.0]))
    second = Edges(np.array([0, 1]), np.array([1, 1]), np.array([1.0, 2.0]), np.array([30.0, 40.0]))
    assert first[np.array([1])].times.tolist() == [20]
    assert (first | second).times.tolist() == [10, 30, 20]
    assert (first | Edges(*second.columns)).times is None


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl", "recbole"])
def test_an_export_keeps_the_times(cli, kind):
    rows = [(*row[:3], row[3] * 1000 + 250) for row in ratings()]
    split = read(write_rows("a.csv", rows), threshold=4)
    seconds = {(user, item): time / 1000 for user, item, _, time in rows}
    assert all(seconds[row[:2]] == row[3] for row in split.frame("test", with_times=True).rows())
    cli("data", "dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "--export", "out", "--format", kind)
    assert read("out", threshold=4).hashes == split.hashes


def test_every_kind_of_table_gives_the_same_features():
    films().write_csv("a.csv")
    films().write_excel("a.xlsx")
    films().with_columns(pl.col("movieId").cast(float), pl.col("genres").str.split("|")).write_parquet("a.parquet")
    films().with_columns(pl.col("genres").str.split("|")).write_ndjson("a.jsonl")
    recbole = "item_id:token,movie_title:token_seq,minutes:float,genres:token_seq"
    write_rows("a.item", [(*film[:3], film[3].replace("|", " ")) for film in FILMS], recbole, "\t")
    write_rows("a.dat", FILMS, "", "::")
    splits = [with_items(f"a.{suffix}") for suffix in ("csv", "xlsx", "parquet", "jsonl", "item")]
    splits.append(with_items("a.dat", names=["id", "title", "minutes", "genres"]))
    frame = pl.read_csv("ratings.csv")
    settings = settings_for({"dataset.threshold": 4}, dataset="file")
    splits += [
        prepare_frames(frame, settings, items=table) for table in (films(), films().to_pandas().set_index("movieId"))
    ]
    for split in splits:
        assert (split.items.names, split.items.values.tolist(), split.items.titles.to_list()) == (NAMES, VALUES, TITLES)
        assert split.items.values.dtype == np.float32
        assert "3 of the 4 items with 3 features. Missing ids: 1. Surplus ids: 1." in split.notes[-1]
    assert "title (the title); minutes (a number, standardised); genres (2 categories)" in splits[0].notes[-1]
    assert with_items("a.dat").items.titles.to_list() == TITLES


@pytest.mark.parametrize("separator", ["::", ",", "\t"])
def test_a_table_without_a_header_whose_cells_hold_other_separators(separator):
    rows = [(number, f"Film {number}", "Crime|Drama|War|Western") for number in (1, 2, 3)]
    items = with_items(write_rows("a.txt", rows, "", separator)).items
    assert (items.titles[0], len(items.names)) == ("Film 1", 4)
    vectors = with_items(write_rows("b.txt", [(1, "0.5 1e-3 0 0 1"), (2, "0.25 2 0 0 1")], "", separator)).items
    assert (vectors.titles, vectors.values[2].tolist()) == (None, [0.25, 2, 0, 0, 1])


def test_choosing_the_features():
    films().write_csv("a.csv")
    assert with_items("a.csv", features=["Genres"]).items.names == NAMES[1:]
    assert with_items("a.csv", features=[2], categories=["minutes"]).items.names == ["minutes=10", "minutes=30"]
    titled = with_items("a.csv", features=[]).items
    assert (titled.values.shape, titled.titles.to_list()) == ((4, 0), TITLES)
    with pytest.raises(InputError, match=r"names genre, but the columns of a\.csv are movieId, title"):
        with_items("a.csv", features=["genre"])
    with pytest.raises(InputError, match=r"No id in title .* dataset\.item_table\.id=NAME"):
        with_items("a.csv", id="title")
    with pytest.raises(InputError, match="held-out values would become features"):
        with_items("ratings.csv")
    with pytest.raises(InputError, match="held-out values would become features"):
        with_items(write_rows("copy.csv", RATINGS))


def test_vectors_dates_prices_flags_and_repeated_ids():
    rows = [(1, "0.5 -1", "2020-01-01", "$1.200,5", "true", "x"), (2, "[2, 0.25]", "2020-01-03", "3,5", "FALSE", "y")]
    rows.append((*rows[1][:-1], "z"))
    items = with_items(write_rows("a.csv", rows, "sku,embedding,added,price,new,tag", ";")).items
    assert items.names == ["embedding[0]", "embedding[1]", "added", "price", "new", "tag=x", "tag=y", "tag=z"]
    assert items.values[[0, 2]].tolist() == [[0.5, -1, -1, 1, 1, 1, 0, 0], [2, 0.25, 1, -1, 0, 0, 1, 1]]
    assert items.titles is None
    Path("a.json").write_text('[{"id": 1, "v": [1, 0.5], "area": "02"}, {"id": 2, "v": [2, 3], "area": "10"}]')
    assert with_items("a.json").items.values[[0, 2]].tolist() == [[1, 0.5, 1, 0], [2, 3, 0, 1]]
    with pytest.raises(InputError, match="all of one length"):
        with_items(write_rows("b.csv", [(1, "0.5 1"), (2, "0.5 1 2")], "id,embedding"))


def test_a_table_of_users_and_very_many_categories():
    path = write_rows("a.csv", [(user, "i", 5) for user in range(1000)], "user,item,rating")
    table = pd.DataFrame({"user_id": range(1000), "taste": list(np.eye(1000, 2))})
    table = table.assign(town=[f"t{user % 400}" for user in range(1000)], bio=[f"I am {user}" for user in range(1000)])
    split = prepare(settings_for({"dataset.path": str(path), "dataset.threshold": 4}, dataset="file"), users=table)
    assert split.users.values.shape == (1000, 2 + MAX_CATEGORIES)
    assert split.users.values[split.user_ids.index_of("1"), :2].tolist() == [0, 1]
    assert "the 256 commonest of 400 categories" in split.notes[-1] and "bio (unused)" in split.notes[-1]


def test_times_and_features_have_hashes_of_their_own_and_are_stored():
    films().write_csv("a.csv")
    split = with_items("a.csv")
    bare = read(write_rows("bare.csv", [row[:3] for row in RATINGS], "user,item,rating"), threshold=4)
    assert bare.hashes == {key: split.hashes[key] for key in ("data", "split")}
    assert set(split.hashes) == {"data", "split", "times", "items"}
    split.save(Path("saved"))
    loaded = Split.load(Path("saved"))
    assert (loaded.hashes, loaded.account, loaded.items.titles.to_list()) == (split.hashes, split.account, TITLES)
    films().with_columns(title=pl.lit("Other")).write_csv("a.csv")
    assert with_items("a.csv").hashes["items"] != split.hashes["items"]


def test_a_data_folder_of_format_1_still_opens():
    split = Split.load(ROOT / "tests/stored/version-0.1.0/data")
    assert (set(split.hashes), split.train.times, split.items) == ({"data", "split"}, None, None)
    assert split.n_edges == sum(
        len(pl.read_parquet(ROOT / f"tests/stored/version-0.1.0/data/{p}.parquet")) for p in split.parts
    )


def test_a_preset_finds_its_own_table(cli):
    write_rows("data/ml-100k/u.data", [(user == "ann", *rest) for user, *rest in RATINGS], "", "\t")
    lines = [
        f"{n}|{title}|01-Jan-199{n % 10}||http://x/{n}|{'|'.join(str(int(g == n)) for g in range(19))}"
        for n, title, *_ in FILMS
    ]
    Path("data/ml-100k/u.item").write_text("\n".join(lines), encoding="latin-1")

    def items(**changes):
        values = {f"dataset.{key}": value for key, value in {"download": False, **changes}.items()}
        return prepare(settings_for(values, dataset="ml_100k")).items

    assert items().titles.to_list() == TITLES
    assert [name for name, flag in zip(items().names[1:], items().values[0, 1:], strict=True) if flag] == [
        "class=Action"
    ]
    assert len(items(item_table={"features": ["class"]}).names) == 19
    assert items(items="none") is None
    assert "with 0 features" in cli(
        "data", "dataset=ml_100k", "dataset.download=false", "dataset.item_table.features=[]"
    )


def test_the_titles_and_genres_of_movielens(real_data):
    split = prepare(settings_for({"data_dir": str(real_data), "dataset.download": False}, dataset="ml_100k"))
    first = split.item_ids.index_of("1")
    flags = [name for name, flag in zip(split.items.names, split.items.values[first], strict=True) if flag]
    assert split.items.titles[first] == "Toy Story"
    assert flags == ["release_year=1995", "class=Animation", "class=Children's", "class=Comedy"]
