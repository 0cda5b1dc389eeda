import gzip
import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys.errors import InputError
from tests.data.reading import read, read_dataframe
from tests.helpers import ratings, rows_of, write_rows

ROWS = [(user, item, rating - 0.5 * (at % 2), time) for at, (user, item, rating, time) in enumerate(ratings(12, 15, 8))]
EXPECTED = sorted(row[:3] for row in ROWS)
HEADER = "user,item,rating,timestamp\n"
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = HEADER + BODY


def reordered(header, order):
    return header + "\n" + "".join(",".join(str(row[at]) for at in order) + "\n" for row in ROWS)


TEXTS = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "colons": BODY.replace(",", "::"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": BODY.replace(",", " "),
    "aligned spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "padded": CLEAN.replace(",", " , "),
    "padded, no header": BODY.replace(",", " ; "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "quoted and padded": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "title": "Ratings, as exported on Monday\n\n" + CLEAN,
    "title, no header": "My ratings\n" + BODY,
    "header as a comment": "# " + CLEAN.replace(",", " "),
    "total": CLEAN + "Total,96,250,\n",
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "no last newline": CLEAN.rstrip(),
    "names and order": reordered("Stars,Movie ID,TIMESTAMP,userId", (2, 1, 3, 0)),
    "time before rating": reordered("", (0, 1, 3, 2)),
    "recbole": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + BODY.replace(",", "\t"),
    "index column": "," + HEADER + "".join(f"{at},{line}\n" for at, line in enumerate(BODY.splitlines())),
    "free text": "user,item,rating,timestamp,review\n" + BODY.replace("\n", ',"fine, ""so so""\nand more"\n'),
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name):
    Path("ratings.csv").write_bytes(TEXTS[name].encode())
    assert rows_of(read("ratings.csv", threshold=4)) == EXPECTED


def test_every_container_gives_the_same_split():
    table = pl.DataFrame(ROWS, ["user_id", "business_id", "stars", "time"], orient="row")
    table.write_parquet("a [1].parquet")
    table.write_ndjson("a.jsonl")
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    Path("a.json.gz").write_bytes(gzip.compress(Path("a.jsonl").read_bytes()))
    Path("wide.csv").write_text(CLEAN, encoding="utf-16")
    splits = [read(name, threshold=4) for name in ("a [1].parquet", "a.jsonl", "a.csv.gz", "a.json.gz")]
    splits += [recsys.load_data(frame, threshold=4).split for frame in (table, table.to_pandas())]
    splits.append(read("wide.csv", threshold=4, encoding="utf-16"))
    assert rows_of(splits[0]) == EXPECTED
    assert len({split.split_hash for split in splits}) == 1


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f+00:00",
        "%d.%m.%Y",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%Y/%m/%d %H:%M",
    ],
)
def test_any_spelling_of_dates_gives_the_same_split_by_time(spelling):
    spelt = [(*row[:3], datetime.fromtimestamp(row[3], UTC).strftime(spelling)) for row in ROWS]
    found = read(write_rows("dates.csv", spelt, separator=";"), threshold=4, split="time")
    assert found.split_hash == read(write_rows("clean.csv", ROWS), threshold=4, split="time").split_hash


def test_seconds_with_their_thousands_marked():
    marked = write_rows("marked.csv", [(*row[:3], f"{row[3]:,}") for row in ROWS], separator=";")
    assert (
        read(marked, threshold=4, split="time").hashes
        == read(write_rows("a.csv", ROWS), threshold=4, split="time").hashes
    )


def test_ambiguous_dates_are_refused_only_where_their_order_matters():
    path = write_rows("a.csv", [("u", "a", 5, "01/02/2024"), ("u", "b", 5, "02/01/2024"), ("u", "c", 5, "03/03/2024")])
    assert read(path, threshold=4).n_edges == 3
    with pytest.raises(InputError, match="day first or month first"):
        read(path, threshold=4, split="leave_last_out")
    assert rows_of(read(path, threshold=4, split="leave_last_out", time_format="%d/%m/%Y"), ["train"]) == [
        ("u", "b", 5)
    ]


LONG = BODY * 5  # past the lines that are sampled


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (HEADER, "is empty"),
        (CLEAN + "u1,i1", "line 98, its last, is cut short"),
        (CLEAN + '"u1","i', "line 98, its last, is cut short"),
        (HEADER + LONG + "u1;i1;4;1\n", "line 482 has no item"),
        (BODY + "u1,i1\n" + BODY, "line 97 has 2 fields"),
        (HEADER + "\n" + "u1,i1,4,1\nu2,i1,five,1\n", "line 4: the value 'five' is not a number"),
        (CLEAN + "u1,i1,inf,1\n", "line 98: the value 'inf'"),
        (CLEAN + "u1,,4,1\n", "line 98 has no item"),
        (CLEAN + "u1,i1,4,5,1\n", "line 98 has more than 4 fields"),
        ("who,what,how\n1,2,3\n4,5,6\n", "dataset.columns.user=NAME"),
        ("user,item,mood\n1,2,3\n", "dataset.columns.value=NAME"),
        ("user,item,stars,rating\n1,2,3,4\n", "does not show which is the value"),
        ("1,2,3,4,5\n6,7,8,9,10\n", "can be read in many ways"),
        ("user;item;rating\n1;2;1,250\n1;3;4\n", "decimals or thousands"),
        ("user,item,rating\n1.23457E+19,2,4\n", "rounded or lost by a spreadsheet"),
        ("user,item,rating\n1234567890123450000,2,4\n", "rounded or lost by a spreadsheet"),
        ("user,item,rating\n1,2,3\n", "leaves no likes"),
        ("user,item\n1,2\n", "has no value column"),
    ],
)
def test_a_bad_file_gets_its_cause(text, message):
    Path("bad.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read("bad.csv", threshold=4)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-30], "truncated"),
        ("cut.parquet", b"PAR1 and no more", "truncated"),
        ("cut.jsonl", b'{"user": 1, "item": 2, "rating": 5}\n{"user": 1, "it', "truncated"),
        ("array.json", b"[[1, 2, 5]]", "not an array of objects"),
        ("latin.csv", "user,item,rating\né,1,5\n".encode("latin-1"), "dataset.encoding"),
        ("sheet.xlsx", b"PK", "save it as CSV"),
        ("cut.zip", b"PK", "truncated"),
        ("a.tar.gz", b"anything", "unpack"),
    ],
)
def test_a_bad_container_gets_its_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(name, threshold=4)


def test_a_threshold_is_never_guessed_for_a_scale():
    with pytest.raises(InputError, match=r"run from 0\.5 to 5.*dataset\.threshold=N"):
        read(write_rows("a.csv", ROWS))


@pytest.mark.parametrize(
    ("like", "dislike", "labels"),
    [(1, 0, None), ("+1", -1, None), ("TRUE", "false", None), ("Like", "skip", {"like": 1, "skip": 0})],
)
def test_two_values_need_no_threshold(like, dislike, labels):
    split = read(write_rows("a.csv", [("u", "a", like), ("u", "b", dislike)], "user,item,feedback"), labels=labels)
    assert [value >= split.threshold for *_, value in rows_of(split)] == [True, False]


def test_columns_and_labels_from_the_command_line(cli):
    write_rows("a.csv", [("u", "a", "yes"), ("u", "b", "no"), ("v", "a", "no")], "who,what,mood")
    columns = ["dataset.columns.user=who", "dataset.columns.item=what", "dataset.columns.value=mood"]
    output = cli("data", "dataset=file", "dataset.path=a.csv", *columns, "dataset.labels={yes:1,no:0}")
    assert "user = who, item = what, value = mood" in output
    assert "66.7%" in output


def test_adjacency_lists_and_a_folder_of_them():
    write_rows("d/train.txt", [(0, 1, 2, 3), (1, 2), (2, 1, 3), (3,)], "", " ")
    write_rows("d/test.txt", [(0, 4, 5), (1, 4, 5)], "", " ")  # on its own, this would be a table of ratings
    split = read("d")
    assert rows_of(split, ["test"]) == [("0", "4", 1), ("0", "5", 1), ("1", "4", 1), ("1", "5", 1)]
    assert split.n_edges == 10


ODD_IDS = ["007", "7", "NA", "0", "사용자", "12345678901234567890", "null", "1.0", "1e3"]


def test_ids_are_text_in_every_format():
    rows = [(user, item, 5) for user in ODD_IDS for item in ODD_IDS]
    lines = [json.dumps(dict(zip(("user", "item", "rating"), row, strict=True))) for row in rows]
    Path("a.jsonl").write_text("\n".join(lines).replace('"12345678901234567890"', "12345678901234567890"))
    for path in (write_rows("a.csv", rows, "user,item,rating"), write_rows("b.csv", rows, ""), "a.jsonl"):
        assert rows_of(read(path, threshold=4)) == sorted(rows)


def test_a_dataframe_with_mixed_or_float_ids():
    frame = pd.DataFrame({"user": [1, "a", 1], "item": [10.0, 11.0, 11.0], "rating": [3.7, 1, 5]}).astype(
        {"rating": "float32"}
    )
    assert rows_of(recsys.load_data(frame, threshold=3.7).split) == [("1", "10", 3.7), ("1", "11", 5), ("a", "11", 1)]
    with pytest.raises(InputError, match="floats, which lose digits"):
        recsys.load_data(frame.assign(item=1e19), threshold=4)


def test_odd_columns_of_a_dataframe_or_a_json_array():
    frame = pd.DataFrame({"user": "a", "item": ["x", "y"], "rating": 5, "tags": [[1, "a"], {"b": 2}]})
    frame.to_json("a.json", orient="records")
    assert rows_of(read("a.json", threshold=4)) == [("a", "x", 5), ("a", "y", 5)]
    split = read_dataframe(frame.assign(date=pd.Period("1970-01-02")), threshold=4)
    assert (split.n_edges, split.train.times[0]) == (2, 86400)
    with pytest.raises(InputError, match="cannot be read"):
        read_dataframe(frame[["user", "item", "rating", "rating"]], threshold=4)
    with pytest.raises(InputError, match="needs a user and an item"):
        read_dataframe(frame, threshold=4, columns={"user": "none"})


def test_a_zip_that_python_cannot_unpack():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.infolist()[0].compress_type = 9  # Deflate64, which Windows uses for large files
    with pytest.raises(InputError, match="Unpack it"):
        read("a.zip", threshold=4)


ids = (
    st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), min_size=1, max_size=6)
    .map(str.strip)
    .filter(bool)
)


@given(st.dictionaries(st.tuples(ids, ids), st.integers(1, 5), min_size=1, max_size=20), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_wrote_is_read_back(table, separator):
    rows = [(*pair, value) for pair, value in table.items()]
    pl.DataFrame(rows, ["user", "item", "rating"], orient="row").write_csv("any.csv", separator=separator)
    assert rows_of(read("any.csv", threshold=1)) == sorted(rows)


@pytest.mark.parametrize("spelling", ["'10'", "1.000000000000000000e+01"])
def test_an_id_in_two_spellings_is_refused_and_one_spelling_is_an_id(spelling):
    rows = [(user, item, 1 + (user + item) % 5) for user in range(10, 30) for item in range(12)]
    mixed = write_rows("mixed.csv", [*rows[1:], (spelling, 0, 1)], "user,item,rating")
    with pytest.raises(InputError, match="and 10 look like two spellings"):
        read(mixed, threshold=4)
    alone = write_rows("alone.csv", [(spelling if u == 10 else u, *rest) for u, *rest in rows], "user,item,rating")
    assert read(alone, threshold=4).n_users == 20
