"""Layouts that real datasets use: each is read rightly, or refused with advice that leads to the right result."""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import recsys
from recsys.errors import InputError
from tests.data.reading import AS_TEXT, NUMBERED, RATED, ROWS, advised, read
from tests.helpers import rows_of, write_rows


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


def test_a_flag_of_any_name_that_is_set_only_without_a_like():
    rows = [("u", "a", 1, 0), ("u", "b", 0, 1), ("u", "c", 0, 0)]
    by_flags, by_likes = advised(write_rows("a.csv", rows, "user,item,like,not_interested"))
    assert rows_of(by_flags()) == [("u", "a", 1), ("u", "b", 0)]
    assert rows_of(by_likes()) == [row[:3] for row in rows]
    floats = [(user, item, *(float(flag) or "" for flag in flags)) for user, item, *flags in rows]
    assert rows_of(advised(write_rows("c.csv", floats, "user,item,like,hide"))[0]()) == rows_of(by_flags())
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
    pivot.to_csv("cornerless.csv", index_label=False)
    pivot.T.to_csv("turned.csv")
    long.pivot_table("rating", "user_id", "movie_id", "sum", margins=True, margins_name="Total").to_csv("totals.csv")
    for path in ("commas.csv", "tabs.tsv", "words.csv", "cornerless.csv", "turned.csv", "totals.csv"):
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
    split = read(write_rows("c.csv", [(7, 5, ""), (8, "", 1)], "user,21,22"), threshold=4, format="matrix")
    assert rows_of(split) == [("7", "21", 5), ("8", "22", 1)]


def test_a_map_from_items_to_entities_beside_the_graph():
    write_rows("plays.tsv", [("u", item) for item in range(6)], "user,artist", "\t")
    write_rows("kg.txt", [(0, "genre", 2), (1, "genre", 3)], "", "\t")
    write_rows("item_index2entity_id.txt", [(4, 0), (5, 1)], "", "\t")
    assert read("plays.tsv", knowledge="kg.txt").knowledge["head_item", "tail_item"].rows() == [(4, None), (5, None)]
    assert read("plays.tsv", knowledge="kg.txt", knowledge_links="none").knowledge["head_item"].to_list() == [0, 1]
    write_rows("kg_final.txt", [(0, 1, 2), (1, 1, 9)], "", " ")
    assert read("plays.tsv").knowledge["head_item"].to_list() == [0, 1]


@pytest.mark.parametrize(("mark", "count"), [(0, 60), (-1, 5), (-999, 5), (99, 5)])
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


@pytest.mark.parametrize("header", ["user,item,rating", ""])
def test_cells_in_single_quotes(header):
    rows = [(user, f"Ocean's, {item}", rating) for user, item, rating in RATED]
    quoted = [(f"'{user}'", "'" + item.replace("'", "''") + "'", rating) for user, item, rating in rows]
    assert rows_of(read(write_rows("a.csv", quoted, header), threshold=4)) == rows
    rows = [(user, ["'71", "Rockin'", "'Allo'"][at % 3] + item, 5) for at, (user, item, _) in enumerate(RATED)]
    assert rows_of(read(write_rows("b.csv", rows, header), threshold=4)) == sorted(rows)


@pytest.mark.parametrize(
    ("first", "pairs"),
    [
        (("12", "15"), [row[:2] for row in AS_TEXT]),
        (("12", "15"), [(f"{user}00", f"{item}00") for user, item, _ in AS_TEXT]),
        (("11", "14"), [row[:2] for row in AS_TEXT if row[:2] != ("11", "14")]),
        (("27", "96"), [(f"{user}00", f"{item}00") for user, item, _ in AS_TEXT]),
        (("who", "what"), [(f"u{at}", f"i{at}") for at in range(9)]),
        (("Kunde", "Artikel"), [(user, item) for user in ("Ann", "Bob", "Cy") for item in ("Heat", "Up")]),
        (("col1", "col2"), [row[:2] for row in RATED]),
    ],
)
def test_a_first_line_that_is_unlike_the_pairs_below_it(first, pairs):
    skip, keep = advised(write_rows("a.txt", [first, *pairs], "", "\t"))
    assert rows_of(skip()) == sorted((*pair, 1) for pair in pairs)
    assert rows_of(keep()) == sorted((*pair, 1) for pair in [first, *pairs])
    assert read(write_rows("b.txt", pairs, "", "\t")).hashes == skip().hashes


def test_a_first_column_that_only_numbers_the_rows():
    numbered = [(at, *row) for at, row in enumerate(NUMBERED)]
    assert rows_of(advised(write_rows("a.csv", [row[:3] for row in numbered], ""))[-1]()) == [
        (user, item, 1) for user, item, _ in AS_TEXT
    ]
    assert advised(write_rows("b.csv", numbered, ""), threshold=4)[-1]().train.times is None
    plays = [(at % 350, at % 3, at + 1) for at in range(400)]  # no user repeats among the lines that are sampled
    assert read(write_rows("c.csv", plays, ""), threshold=4).n_users == 350


@pytest.mark.parametrize(("name", "cell"), [("review", '"good, ""so so"", really"'), ("timestamp", 1_600_000_000)])
def test_a_file_that_is_cut_off_inside_its_last_cell(name, cell):
    path = write_rows("a.csv", [(*row, cell) for row in RATED], f"user,item,rating,{name}")
    text = path.read_text()
    for end in (-3, -6):
        path.write_text(text[:end])
        with pytest.raises(InputError, match=r"line 97, its last, is cut short.*end it with a line break"):
            read(path, threshold=4)
    for whole in (text[:-1], text[:-3] + "\n"):
        path.write_text(whole.replace(", ", " "))
        assert rows_of(read(path, threshold=4)) == RATED
