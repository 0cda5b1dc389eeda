"""Layouts that real datasets use: each is read rightly, or refused with advice that leads to the right result."""

import json
import re
import shlex
import zipfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import recsys
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.errors import InputError
from tests.data.reading import read
from tests.helpers import ratings, rows_of, write_rows

ROWS = ratings(12, 15, 8)
RATED = sorted(row[:3] for row in ROWS)
NUMBERED = [(int(user[1:]), int(item[1:]), rating) for user, item, rating, _ in ROWS]
AS_TEXT = sorted((str(user), str(item), rating) for user, item, rating in NUMBERED)
PARTS = {"train": ROWS[::2], "valid": ROWS[1::4], "test": ROWS[3::4]}


def spelt(time, pattern="%Y-%m-%d"):
    return datetime.fromtimestamp(time, UTC).strftime(pattern)


def times_of(split):
    return sorted(row for part in split.parts for row in split.frame(part, with_times=True).drop("value").rows())


def advised(path, split="auto", **dataset):
    """The split for each override that the refusal of a file offers, typed into a shell as it is printed."""
    with pytest.raises(InputError) as refusal:
        read(path, split=split, **dataset)
    command = ["dataset=file", f"dataset.path={path}", f"split={split}"]
    command += [f"dataset.{key}={value}" for key, value in dataset.items()]
    override = r"""(?:'dataset\.[^']+'|"dataset\.[^"]+"|dataset\.[\w.]+=(?:[\w.]*\w|\.))"""
    offers = map(shlex.split, re.findall(rf"{override}(?: {override})*", str(refusal.value)))
    return [cache(lambda offer=offer: prepare(single_settings(command + offer, []))) for offer in offers]


def test_every_line_and_every_row_is_counted(cli):
    lines = [
        "Export of Monday",
        "",
        "user,item,rating,review",
        *(f"{user},{item},{rating},fine" for user, item, rating, _ in ROWS),
        f"{ROWS[0][0]},{ROWS[0][1]},1,again",
        'u1,new,,"two\nlines"',
        "u1,newer,0,",
        ",,,",
        "user,item,rating,review",
        "# a comment",
        "rare,i1,5,",
        "Total,,300,",
    ]
    Path("a.csv").write_text("\n".join(lines) + "\n")
    account = read("a.csv", threshold=4, unrated=[0], core=2).account
    assert account.lines == {"title": 1, "blank": 2, "header": 2, "remark": 2, "inside a quoted cell": 1, "data": 100}
    assert sum(account.lines.values()) == Path("a.csv").read_text().count("\n")
    assert account.rows == {
        "became an edge": 96,
        "repeated a pair": 1,
        "with a blank rating": 1,
        "marked as unrated": 1,
        "fell outside the 2-core": 1,
    }
    output = cli("data", "dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "dataset.unrated=[0]")
    assert all(words in output for words in ("108 lines", "100 rows: 97 became an edge", "unused: review"))


def test_the_summary_shows_rows_values_and_dates(cli):
    write_rows("a.csv", [("ann", f"i{day}", 1 + day % 2 * 4, f"2024-03-{day:02}") for day in range(1, 11)])
    output = " ".join(cli("data", "dataset=file", "dataset.path=a.csv", "dataset.threshold=4", "split=time").split())
    assert "ann i1 5 2024-03-01 00:00:00 ann i2 1 2024-03-02" in output
    assert "1 dislike 5 5 like 5" in output
    assert "train 2024-03-01 00:00:00 2024-03-07 00:00:00" in output and "test 2024-03-09 00:00:00 2024-03-10" in output


@pytest.mark.parametrize("separator", "\t,")
@pytest.mark.parametrize(
    "titles",
    [
        {3: '"Once upon', 20: 'a 7" single'},
        {3: '"Never closed'},
        {3: '"Heroes" and others', 95: '"'},
        {3: '"Quoted{separator} rightly"', 5: '"Stray', 9: 'an inch"', 11: '"two ""more"""'},
    ],
)
def test_stray_quotes_swallow_no_rows(separator, titles):
    rows = [(u, i, titles.get(at, "plain").format(separator=separator), r) for at, (u, i, r, _) in enumerate(ROWS)]
    assert rows_of(read(write_rows("a.txt", rows, "user,item,title,rating", separator), threshold=4)) == RATED


def test_stray_quotes_in_two_columns_and_beside_cells_of_several_lines():
    rows = [(u, i, '"A' * (at == 3), r, 'B"' * (at == 20)) for at, (u, i, r) in enumerate(RATED)]
    assert rows_of(read(write_rows("a.tsv", rows, "user,item,title,rating,text", "\t"), threshold=4)) == RATED
    texts = ['"good\nsize 1, 2, 3, or 4"', '7" single', '"a\nb, c"', r'"say \"hi\", ok"']
    rows = [(u, i, texts[at % 4], r) for at, (u, i, r) in enumerate(RATED)]
    assert rows_of(read(write_rows("b.csv", rows, "user,item,text,rating"), threshold=4)) == RATED


@pytest.mark.parametrize(
    ("user", "item", "line"),
    [
        ("Ann {}", "The film {}", "{},{}"),
        ("User {}", "{}", "{}\t{}\t1"),
        ("user:{}", "{}", "{}\t{}\t1"),
        ("{}", "shop::{}", "{},{},1"),
        ("u{}", "i{}", "{} {}\t1"),
        ("{}", "{}", "{}\t{} 1 1600000000"),
        ("{}@example.org", "{}", "{} {} 1,0 2024-01-31"),
    ],
)
def test_a_separator_may_also_stand_inside_the_cells(user, item, line):
    pairs = [(user.format(row[0]), item.format(row[1])) for row in NUMBERED]
    path = write_rows("a.txt", [[line.format(*pair)] for pair in pairs], "")
    assert rows_of(read(path)) == sorted((*pair, 1) for pair in pairs)


def test_the_space_before_a_time_of_day_separates_nothing():
    rows = [(*row, "2024-01-31 09:30:00") for row in [*NUMBERED, (1, 99, "")]]
    split = read(write_rows("a.tsv", rows, "", "\t"), threshold=4)
    assert (rows_of(split), split.account.rows["with a blank rating"]) == (AS_TEXT, 1)


def test_a_line_number_counts_the_lines_inside_cells():
    Path("a.csv").write_text('user,item,rating,text\na,x,5,"one\ntwo\nthree"\na,y,good,"four\nfive"')
    with pytest.raises(InputError, match="line 5: the value 'good'"):
        read("a.csv", threshold=4)
    assert rows_of(read("a.csv", threshold=4, unrated=["good"])) == [("a", "x", 5)]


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


def test_a_flag_of_any_name_that_is_set_only_without_a_like():
    rows = [("u", "a", 1, 0), ("u", "b", 0, 1), ("u", "c", 0, 0)]
    by_flags, by_likes = advised(write_rows("a.csv", rows, "user,item,like,not_interested"))
    assert rows_of(by_flags()) == [("u", "a", 1), ("u", "b", 0)]
    assert rows_of(by_likes()) == [row[:3] for row in rows]
    bought = write_rows("b.csv", [*rows, ("u", "d", 1, 1)], "user,item,click,bought")
    assert read(bought).n_edges == 4


def test_a_flag_for_each_sign():
    flags = [
        ("u", "a", 1, 0, 1),
        ("u", "b", 0, 1, 1),
        ("u", "c", 0, 0, 1),
        ("u", "d", 1, 1, 0),
        ("u", "e", "TRUE", "", 0),
    ]
    signs = [("u", "a", 1), ("u", "b", 0), ("u", "e", 1)]
    split = read(write_rows("a.csv", flags, "user,item,Liked,Disliked,device"))
    assert rows_of(split) == signs
    assert split.account.rows == {"became an edge": 3, "with neither flag": 1, "with both flags": 1}
    by_flags, by_clicks = advised(write_rows("b.csv", flags, "user_id,video_id,is_like,is_hate,is_click"))
    assert rows_of(by_flags()) == signs
    assert rows_of(by_clicks()) == [(user, item, click) for user, item, *_, click in flags]


@pytest.mark.parametrize("header", ["user,item,rating,date,time", "user,item,rating,day,timestamp", ""])
def test_a_date_and_the_time_of_day_in_two_columns(header):
    rows = [("a", "x", 5, "2024-01-01", "9:00 AM"), ("a", "x", 1, "2024-01-01", "6:30 PM")]
    split = read(write_rows("a.csv", rows, header), threshold=1)
    assert split.frame("train", with_times=True).rows() == [("a", "x", 1, 1704067200 + 18.5 * 3600)]


def test_a_line_of_counts():
    signed = [(user, item, 1 if rating > 2 else -1) for user, item, rating in NUMBERED]
    expected = sorted((str(user), str(item), sign) for user, item, sign in signed)
    assert rows_of(read(write_rows("a.txt", [(12, 15, 96), *signed], "", " "))) == expected
    assert rows_of(read(write_rows("c.txt", [("% bip",), ("%", 96, 12), *signed], "", " "))) == expected
    assert rows_of(advised(write_rows("d.txt", [(12, 15), *signed], "", " "))[0]()) == expected
    skip, keep = advised(write_rows("b.txt", [(12, 15, 120), *signed], "", "\t"), threshold=1, unrated=[])
    assert rows_of(skip()) == expected
    assert ("12", "15", 120) in rows_of(keep())


def test_the_header_that_pandas_gives_to_unnamed_columns():
    pd.DataFrame(NUMBERED).to_csv("indexed.csv")
    assert rows_of(read("indexed.csv", threshold=4)) == AS_TEXT
    assert rows_of(recsys.load_data(pd.DataFrame(NUMBERED), threshold=4).split) == AS_TEXT
    pd.read_csv("indexed.csv").to_csv("again.csv", index=False)
    assert rows_of(read("again.csv", threshold=4)) == AS_TEXT
    pd.DataFrame(NUMBERED).sample(frac=1, random_state=0).to_csv("shuffled.csv", header=False)
    assert rows_of(advised("shuffled.csv", threshold=4)[-1]()) == AS_TEXT
    one_each = [(str(user), "1", 5, 1_600_000_000) for user in range(30)]  # as in a leave-one-out test file
    assert read(write_rows("one_each.csv", one_each, ""), threshold=4).n_users == 30
    pd.DataFrame(RATED).to_csv("words.csv", index=False)
    assert rows_of(read("words.csv", threshold=4)) == RATED
    pd.DataFrame([(5, 6, 4), (5, 7, 1)]).to_csv("numbers.csv", index=False)
    skip, keep = advised("numbers.csv", threshold=4)
    assert rows_of(skip()) == rows_of(keep())[1:] == [("5", "6", 4), ("5", "7", 1)]


def test_a_matrix():
    long = pd.DataFrame(RATED, columns=["user_id", "movie_id", "rating"])
    pivot = long.pivot(index="user_id", columns="movie_id", values="rating")
    pivot.to_csv("commas.csv")
    pivot.to_csv("tabs.tsv", sep="\t", float_format="%d", index_label="")
    pivot.to_csv("words.csv", na_rep="NA")
    pivot.T.to_csv("turned.csv")
    long.pivot_table("rating", "user_id", "movie_id", "sum", margins=True, margins_name="Total").to_csv("totals.csv")
    for path in ("commas.csv", "tabs.tsv", "words.csv", "turned.csv", "totals.csv"):
        assert rows_of(read(path, threshold=4)) == RATED, path
    assert rows_of(recsys.load_data(pivot, threshold=4).split) == RATED
    pivot.fillna(0).to_csv("zeros.csv")
    assert rows_of(advised("zeros.csv", threshold=4)[-1]()) == RATED

    dense = pd.DataFrame(NUMBERED).pivot(index=0, columns=1, values=2).fillna(0).astype(int)
    dense.to_csv("dense.ascii", sep=" ", header=False, index=False)
    split = advised("dense.ascii", threshold=4)[0]()
    assert (rows_of(split), split.account.rows) == (AS_TEXT, {"became an edge": 96, "marked as unrated": 84})
    assert read("dense.ascii", threshold=4, format="matrix", unrated=[]).n_edges == 180


def test_a_small_matrix_with_numbers_for_ids():
    rows = [(user, 5, 0, 0, user % 2) for user in range(11, 15)]
    split = read(write_rows("a.csv", rows, ""), threshold=4, format="matrix")
    assert (split.user_ids.to_list(), split.n_edges) == (["11", "12", "13", "14"], 6)
    split = read(write_rows("b.csv", [row[1:] for row in rows], "21,22,23,24"), threshold=4, format="matrix")
    assert (split.item_ids.to_list(), split.n_edges) == (["21", "24"], 6)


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


def test_a_map_from_items_to_entities_beside_the_graph():
    write_rows("plays.tsv", [("u", item) for item in range(6)], "user,artist", "\t")
    write_rows("kg.txt", [(0, "genre", 2), (1, "genre", 3)], "", "\t")
    write_rows("item_index2entity_id.txt", [(4, 0), (5, 1)], "", "\t")
    assert read("plays.tsv", knowledge="kg.txt").knowledge["head_item", "tail_item"].rows() == [(4, None), (5, None)]
    assert read("plays.tsv", knowledge="kg.txt", knowledge_links="none").knowledge["head_item"].to_list() == [0, 1]
    write_rows("kg_final.txt", [(0, 1, 2), (1, 1, 9)], "", " ")
    assert read("plays.tsv").knowledge["head_item"].to_list() == [0, 1]


@pytest.mark.parametrize(("mark", "count"), [(0, 60), (-1, 5)])
def test_a_mark_for_no_rating_is_never_taken_for_a_dislike(mark, count):
    path = write_rows("a.csv", ROWS + [("u0", f"unread{at}", mark, 1) for at in range(count)])
    unrated, rated = advised(path, threshold=4)
    assert (rows_of(unrated()), unrated().n_items) == (RATED, 15)
    assert rated().n_edges == 96 + count


def test_blank_ratings_are_skipped_and_counted():
    blanks = [("u0", f"new{at}", blank, 1) for at, blank in enumerate(["", "NaN", "N/A", "null"])]
    frame = pd.DataFrame(RATED + [("u0", "a", None), ("u0", "b", float("nan"))] * 2, columns=["user", "item", "rating"])
    Path("a.json").write_text(json.dumps(frame.to_dict("records")))
    splits = [
        read(write_rows(f"{bool(header)}.csv", blanks + ROWS, header), threshold=4) for header in ("u,i,rating,ts", "")
    ]
    for split in [*splits, read("a.json", threshold=4), recsys.load_data(frame, threshold=4).split]:
        assert (rows_of(split), split.account.rows["with a blank rating"]) == (RATED, 4)


@pytest.mark.parametrize(("pattern", "place"), [("%y/%m/%d", -1), ("%d.%m.%y %H:%M", 0)])
def test_dates_with_short_years(pattern, place):
    days = [(*row[:3], row[3] // 86400 * 86400) for row in ROWS]
    path = write_rows("a.csv", [(*row[:3], spelt(row[3], pattern)) for row in days])
    clean = read(write_rows("clean.csv", days), threshold=4, split="time")
    assert advised(path, threshold=4, split="time")[place]().hashes == clean.hashes
    untimed = read(path, threshold=4)
    assert untimed.train.times is None and "times" not in untimed.hashes
    assert "carry no times" in untimed.notes[-1] and "dataset.time_format=year_first" in untimed.notes[-1]


@pytest.mark.parametrize("name", ["time", "day", "time_ms"])
def test_a_duration_or_a_weekday_is_not_taken_for_the_time(name):
    rows = [(*row[:3], at % 7, spelt(row[3], "%Y-%m-%d %H:%M:%S")) for at, row in enumerate(ROWS)]
    path = write_rows("a.csv", rows, f"user,item,rating,{name},posted")
    by_date, by_number = advised(path, threshold=4, split="time")
    assert by_date().hashes == read(write_rows("clean.csv", ROWS), threshold=4, split="time").hashes
    assert by_number().test.times.tolist() == [6] * 13
    assert read(path, threshold=4).train.times is None


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("day,time", lambda time: (spelt(time, "%w"), time)),
        ("date,time", lambda time: (spelt(time), time)),
        ("time_ms,date", lambda time: (time % 7, spelt(time, "%Y-%m-%d %H:%M:%S"))),
        ("date,time", lambda time: (time // 86400 + 25569, spelt(time, "%H:%M:%S"))),
    ],
)
def test_the_finest_of_several_times_is_taken(names, cells):
    path = write_rows("a.csv", [(*row[:3], *cells(row[3])) for row in ROWS], f"user,item,rating,{names}")
    assert times_of(read(path, threshold=4)) == sorted((user, item, time) for user, item, _, time in ROWS)


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("timestamp", lambda time: time * 1000 ** (time // 86400 % 4)),
        ("date", lambda time: time / 86400 + 25569),
        ("date", lambda time: spelt(time, "%Y%m%d%H%M%S")),
        ("date", lambda time: spelt(time + 7200, "%Y-%m-%dT%H:%M:%S+02:00")),
        ("date", lambda time: spelt(time, "%a %d %b %Y %I:%M:%S %p")),
    ],
)
def test_times_become_seconds_since_1970(header, spell):
    path = write_rows("a.csv", [(*row[:3], spell(row[3])) for row in ROWS], f"user,item,rating,{header}")
    assert times_of(read(path, threshold=4)) == sorted((user, item, time) for user, item, _, time in ROWS)


def test_unreadable_times_stop_only_what_needs_them():
    path = write_rows("a.csv", [*ROWS, ("u0", "new", 5, "last week")])
    assert "line 98: the time 'last week' cannot be read" in read(path, threshold=4).notes[-1]
    with pytest.raises(InputError, match="last week"):
        read(path, threshold=4, split="time")
    with pytest.raises(InputError, match="spreadsheet has rounded the times"):
        read(write_rows("b.csv", [(*row[:3], f"{row[3] * 1000:.5E}") for row in ROWS]), threshold=4, split="time")


@pytest.mark.parametrize("line", ["{}\t{}", "{},{}", '{},"[{}]"'])
def test_lists_with_commas(line):
    lists = {"u1": "1, 2, 3", "u2": "2", "u3": "1, 3"}
    split = read(write_rows("a.txt", [[line.format(*entry)] for entry in lists.items()], ""))
    assert rows_of(split) == [(user, item, 1) for user, items in lists.items() for item in items.split(", ")]


def test_lists_with_a_colon_after_the_user():
    write_rows("d/train.txt", [("u1:a b c",), ("u2: b",), ("u3:",)], "")
    write_rows("d/test.txt", [("u2:a",)], "")
    split = read("d")
    assert [row[:2] for row in rows_of(split)] == [("u1", "a"), ("u1", "b"), ("u1", "c"), ("u2", "a"), ("u2", "b")]
    assert split.account.lines == {"data": 3, "a user without items": 1}


def test_impressions_under_a_header():
    path = write_rows("a.csv", [("ann", "n-7-1 b-0", 7), ("bob", "b-1", 8)], "user,shown,timestamp")
    assert rows_of(read(path)) == [("ann", "b", 0), ("ann", "n-7", 1), ("bob", "b", 1)]
    numbered = write_rows("numbered.tsv", [(1, "ann", "a-1 b-0"), (2, "ann", "c-1")], "", "\t")
    assert advised(numbered)[1]().user_ids.to_list() == ["ann"]
    with pytest.raises(InputError, match="line 3: shown is not a list"):
        read(
            write_rows("b.csv", [("ann", "a-1 b-0"), ("bob", "b c")], "user,shown"),
            format="impressions",
            columns={"item": "shown"},
        )


def test_a_spreadsheet_a_json_array_and_a_zip():
    clean = read(write_rows("clean.csv", ROWS), threshold=4)
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Ratings of films")
        sheet, day, clock = (
            book.add_worksheet("Data"),
            *(book.add_format({"num_format": f}) for f in ("d/m/yy", "h:mm")),
        )
        sheet.write(0, 1, "Spring survey")
        sheet.write_row(2, 1, ["User", "Movie", "Stars", "Date", "Time"])
        for at, (*cells, time) in enumerate(ROWS, start=3):
            moment = datetime.fromtimestamp(time, UTC)
            sheet.write_row(at, 1, cells)
            sheet.write_datetime(at, 4, moment.date(), day)
            sheet.write_datetime(at, 5, moment.time(), clock)
    pl.read_csv("clean.csv").write_json("a.json")
    for name in ("clean.csv", "a.json"):
        with zipfile.ZipFile(f"{name}.zip", "w") as archive:
            archive.write(name, f"folder/{name}")
            archive.writestr("README.txt", "Words")
    for path in ("a.xlsx", "a.json", "clean.csv.zip", "a.json.zip"):
        assert read(path, threshold=4).hashes == clean.hashes, path

    with xlsxwriter.Workbook("b.xlsx") as book:
        for name, rows in (("First half", NUMBERED[:48]), ("second", NUMBERED[48:])):
            pl.DataFrame(rows, ["user", "item", "rating"], orient="row").write_excel(book, name)
    assert sorted(row for offer in advised("b.xlsx", threshold=4) for row in rows_of(offer())) == AS_TEXT
    with zipfile.ZipFile("clean.csv.zip", "a") as archive:
        archive.writestr("movies.csv", "a,b")
    with pytest.raises(InputError, match=r"holds folder/clean\.csv, movies\.csv\. Unpack"):
        read("clean.csv.zip", threshold=4)


def test_advice_on_columns_and_on_the_decimal_mark():
    path = write_rows("a.csv", [("u", "a", 1, 5), ("u", "b", 4, 2)], "user,item,stars,Book Rating")
    assert [[row[2] for row in rows_of(offer())] for offer in advised(path, threshold=4)] == [[1, 4], [5, 2]]
    path = write_rows("b.csv", [("u", "a", "1,250")], "user,item,rating", ";")
    assert [rows_of(offer())[0][2] for offer in advised(path, threshold=1)] == [1250, 1.25]
    path = write_rows("c.csv", [(at, *row) for at, row in enumerate(RATED)], "")
    assert rows_of(advised(path, threshold=4)[-1]()) == RATED
