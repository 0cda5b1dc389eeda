"""A split that comes with the data, as a folder of files."""

import pytest

from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.errors import InputError
from tests.data.reading import AS_TEXT, NUMBERED, ROWS, advised, read
from tests.helpers import rows_of, write_rows

PARTS = {"train": ROWS[::2], "valid": ROWS[1::4], "test": ROWS[3::4]}


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "tune.csv", "test.csv"),
        ("Training.txt", "VALIDATE.txt", "testing.txt"),
        ("shop_train.csv", "shop_dev.csv", "shop_test.csv"),
        ("train-v2.csv", "val-v2.csv", "test-v2.csv"),
    ],
)
def test_parts_by_their_usual_names(names):
    for name, rows in zip(names, PARTS.values(), strict=True):
        write_rows(f"d/{name}", rows)
    write_rows("d/contest_test_negatives.txt", [(1, 2)])
    split = read("d", threshold=4)
    assert all(rows_of(split, [part]) == sorted(row[:3] for row in rows) for part, rows in PARTS.items())
    assert "Unused files in the folder: contest_test_negatives.txt." in split.notes


def test_parts_by_any_name():
    for name, rows in zip(("d/a.csv", "d/b.csv", "d/c.csv"), PARTS.values(), strict=True):
        write_rows(name, rows)
    named = read("d", threshold=4, parts={"train": "a.csv", "valid": "b.csv", "test": "c.csv"})
    assert [len(edges) for edges in named.parts.values()] == [48, 24, 24]
    overrides = ["dataset.parts.train=d/a.csv", "dataset.parts.valid=d/b.csv", "dataset.parts.test=d/c.csv"]
    assert prepare(single_settings(["dataset=file", "dataset.threshold=4", *overrides], [])).hashes == named.hashes
    with pytest.raises(InputError, match="two parts"):
        read("d", threshold=4, parts={"train": "a.csv", "test": "a.csv"})

    for fold, (train, test) in enumerate([(ROWS[::2], ROWS[1::2]), (ROWS[1::2], ROWS[::2])]):
        write_rows(f"folds/train_{fold}.csv", train), write_rows(f"folds/test_{fold}.csv", test)
    tests = [rows_of(offer(), ["test"]) for offer in advised("folds", threshold=4)]
    assert tests == [sorted(row[:3] for row in rows) for rows in (ROWS[1::2], ROWS[::2])]


def test_a_validation_file_that_is_named_unlike_the_others():
    for name, rows in zip(("train_data.csv", "validation.csv", "test_data.csv"), PARTS.values(), strict=True):
        write_rows(f"d/{name}", rows)
    used, unused = advised("d", threshold=4)
    assert rows_of(used(), ["valid"]) == sorted(row[:3] for row in PARTS["valid"])
    assert unused().n_edges == 72


def test_a_part_that_lost_its_leading_zeros():
    write_rows("d/train.csv", [(user, f"{item:02}", rating) for user, item, rating in NUMBERED[::2]], "")
    write_rows("d/test.csv", NUMBERED[1::2], "")
    with pytest.raises(InputError, match="ids such as '0' where train has '00'"):
        read("d", threshold=4)
    assert read("d", threshold=4, min_shared=0).n_items == 25


def test_whole_numbers_that_went_through_floats_in_one_part():
    write_rows("d/train.csv", NUMBERED[::2], "user,item,rating")
    write_rows("d/test.csv", [map(float, row) for row in NUMBERED[1::2]], "user,item,rating")
    assert rows_of(read("d", threshold=4)) == AS_TEXT


def test_parts_that_share_almost_nothing():
    write_rows("d/train.csv", ROWS[::2])
    write_rows("d/test.csv", [(user, item.upper(), *rest) for user, item, *rest in ROWS[1::2]])
    with pytest.raises(InputError, match="Only 0 of the 15 items of the test part are in train: it has 'I0'"):
        read("d", threshold=4)
    assert len(advised("d", threshold=4)[0]().test) == 48

    early = [(f"old{user}", f"i{item}", 5, item) for user in range(20) for item in range(8)]
    late = [(f"new{user}" if user > 1 else f"old{user}", f"i{item}", 5, 9) for user in range(20) for item in (8, 9)]
    late = [
        (user, item if user.startswith("old") else f"i{at % 2}", *rest) for at, (user, item, *rest) in enumerate(late)
    ]
    split = read(write_rows("a.csv", early + late), threshold=4, split="time")
    assert len(set(split.frame("test")["user"]) - set(split.frame("train")["user"])) == 18  # of 20


@pytest.mark.parametrize("name", ["holdout.csv", "probe.txt"])
def test_a_file_of_any_name_that_holds_new_pairs(name):
    for file, rows in zip(("train.csv", name, "test.csv"), PARTS.values(), strict=True):
        write_rows(f"d/{file}", rows)
    used, unused = advised("d", threshold=4)
    assert rows_of(used(), ["valid"]) == sorted(row[:3] for row in PARTS["valid"])
    assert unused().n_edges == 72


def test_files_that_are_no_part_are_only_named():
    for name, rows in {"train": NUMBERED[::2], "test": NUMBERED[1::2], "all": NUMBERED}.items():
        write_rows(f"d/{name}.txt", rows, "")
    write_rows("d/trust.txt", [(user, (user + 1) % 12, 1) for user in range(12)], "")
    write_rows("d/ages.txt", [(user, 20 + user) for user in range(12)], "user,age")
    split = read("d", threshold=4)
    assert rows_of(split) == AS_TEXT and "ages.txt, all.txt, trust.txt" in split.notes[-1]
