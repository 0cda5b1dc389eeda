"""One table, saved in many dialects."""

import csv
import gzip
import io
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys.data.assemble import from_rows
from recsys.data.readers import read_file, read_frame
from recsys.errors import InputError
from tests.helpers import ratings, settings_for

IDS = {"words": ("u{}", "i{}"), "numbers": ("1{}", "2{}"), "names": ("Ann Lee {}", "Heat, part {}")}
ROWS = [(u[1:], i[1:], r - 0.5 * (at % 2), t // 86400 * 86400) for at, (u, i, r, t) in enumerate(ratings(8, 10, 6))]
REVIEWS = ["fine", "so, so; or | not", 'a "b"', "two\nlines", "it's 12\"", ""]
DATES = [None, "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%y", "%y/%m/%d", "%b %d, %Y"]

dialects = st.fixed_dictionaries(
    {
        "ids": st.sampled_from(list(IDS)),
        "separator": st.sampled_from(",;\t| "),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "header": st.sampled_from([None, ["user", "item", "rating", "date"], ["User ID", "movieId", "STARS", "Time"]]),
        "order": st.permutations(range(4)),
        "title": st.sampled_from(["", "Ratings\n", "# exported from the shop\n\n"]),
        "date": st.sampled_from(DATES),
        "decimal": st.sampled_from(".,"),
        **dict.fromkeys(["review", "blank_rows", "bom", "last_newline", "gzip"], st.booleans()),
    }
)


@cache
def by_time():
    return settings_for({"dataset.threshold": 4}, dataset="file", split="time")


def with_ids(kind):
    return [(IDS[kind][0].format(user), IDS[kind][1].format(item), *rest) for user, item, *rest in ROWS]


@cache
def clean_hashes(kind):
    frame = pl.DataFrame(with_ids(kind), ["user", "item", "rating", "time"], orient="row")
    return from_rows([("all", read_frame(frame, by_time().dataset))], by_time(), "clean").hashes


def saved(dialect):
    rows = [dialect["header"]] if dialect["header"] else []
    for user, item, rating, time in with_ids(dialect["ids"]):
        when = datetime.fromtimestamp(time, UTC).strftime(dialect["date"]) if dialect["date"] else time
        rows.append([user, item, f"{rating:g}".replace(".", dialect["decimal"]), when])
    if dialect["header"]:
        rows = [[row[place] for place in dialect["order"]] for row in rows]
        if dialect["review"]:
            rows = [[*row, REVIEWS[at % len(REVIEWS)] if at else "review"] for at, row in enumerate(rows)]
    if dialect["blank_rows"]:
        rows[9:9] = [[], [""] * len(rows[0])]
    stream = io.StringIO()
    csv.writer(stream, delimiter=dialect["separator"], quoting=dialect["quoting"], lineterminator="\n").writerows(rows)
    text = dialect["title"] + stream.getvalue()
    content = (text if dialect["last_newline"] else text[:-1]).replace("\n", dialect["ending"])
    content = content.encode("utf-8-sig" if dialect["bom"] else "utf-8")
    path = Path("a.csv.gz" if dialect["gzip"] else "a.csv")
    path.write_bytes(gzip.compress(content) if dialect["gzip"] else content)
    return path, text.count("\n")


@settings(max_examples=100)
@given(dialects)
def test_each_dialect_gives_the_clean_split_or_a_refusal(dialect):
    path, n_lines = saved(dialect)
    try:
        split = from_rows([("all", read_file(path, by_time().dataset))], by_time(), "saved")
    except InputError as error:
        assert "%y" in (dialect["date"] or "") and "dataset.time_format=year_first" in str(
            error
        )  # nothing else is unclear
        return
    assert split.hashes == clean_hashes(dialect["ids"])
    assert sum(split.account.lines.values()) == n_lines
    assert split.account.lines["data"] == sum(split.account.rows.values()) == len(ROWS)
