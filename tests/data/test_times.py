"""Which column holds the time, and how it is spelt."""

from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys.data import times
from recsys.errors import InputError
from tests.data.reading import RATED, ROWS, advised, read
from tests.helpers import write_rows


def spelt(time, pattern="%Y-%m-%d"):
    return datetime.fromtimestamp(time, UTC).strftime(pattern)


def times_of(split):
    return sorted(row for part in split.parts for row in split.frame(part, with_times=True).drop("value").rows())


@pytest.mark.parametrize("header", ["user,item,rating,date,time", "user,item,rating,day,timestamp", ""])
def test_a_date_and_the_time_of_day_in_two_columns(header):
    rows = [("a", "x", 5, "2024-01-01", "9:00 AM"), ("a", "x", 1, "2024-01-01", "6:30 PM")]
    split = read(write_rows("a.csv", rows, header), threshold=1)
    assert split.frame("train", with_times=True).rows() == [("a", "x", 1, 1704067200 + 18.5 * 3600)]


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
    by_date, by_number, _ = advised(path, threshold=4, split="time")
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


@pytest.mark.parametrize(
    ("name", "cell"), [("time", "{}"), ("Time (ms)", "{}.5"), ("timestamp", "09{:02}"), ("", "09{:02}")]
)
def test_a_lone_column_without_dates_orders_the_rows_only_when_told_to(name, cell):
    rows = [(*row[:3], cell.format(at % 50)) for at, row in enumerate(ROWS)]
    path = write_rows("a.csv", rows, name and f"user,item,rating,{name}")
    by_number, untimed = advised(path, threshold=4, split="time")
    assert times_of(by_number()) == sorted((user, item, float(time)) for user, item, _, time in rows)
    with pytest.raises(InputError, match="needs a time"):
        untimed()
    assert read(path, threshold=4).hashes == read(write_rows("b.csv", RATED, ""), threshold=4).hashes


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("time", lambda time: spelt(time, "%H%M%S")),
        ("hourmin", lambda time: int(spelt(time, "%H%M"))),
        ("Uhrzeit", lambda time: spelt(time, "%H.%M")),
        ("rated_at", lambda time: spelt(time, "%H:%M")),
        ("epoch", lambda time: time),
    ],
)
def test_a_column_that_may_hold_the_time_of_day(name, spell):
    moments = [(user, item, 1_700_006_400 + at * 47 * 60) for at, (user, item, _) in enumerate(RATED)]
    rows = [(user, item, 5, spelt(time), spell(time)) for user, item, time in moments]
    exact, by_day = advised(write_rows("a.csv", rows, f"user,item,rating,date,{name}"), threshold=4, split="time")
    assert times_of(exact()) == moments
    assert times_of(by_day()) == [(user, item, time // 86400 * 86400) for user, item, time in moments]


def test_steps_that_count_up_are_times():
    rows = [(*row, at // 2) for at, row in enumerate(RATED)]
    split = read(write_rows("a.csv", rows, "user,item,rating,time"), threshold=4, split="time")
    assert times_of(split) == [(user, item, step) for user, item, _, step in rows]


def test_other_numbers_beside_a_date_raise_no_doubt():
    rows = [(*row[:3], spelt(row[3]), at * 7, f"{at % 9}:30", 2000 + at % 20) for at, row in enumerate(ROWS)]
    split = read(write_rows("a.csv", rows, "user,item,rating,date,watch_time,length,year"), threshold=4, split="time")
    assert times_of(split) == sorted((user, item, time // 86400 * 86400) for user, item, _, time in ROWS)


@pytest.mark.parametrize(("place", "pattern"), list(enumerate(["%d%m%Y", "%m%d%Y", "%y%m%d"])))
def test_dates_without_marks_are_not_sorted_as_numbers(place, pattern):
    path = write_rows("a.csv", [(*row[:3], spelt(row[3], pattern)) for row in ROWS], "user,item,rating,date")
    split = advised(path, threshold=4, split="time")[place]()
    assert times_of(split) == sorted((user, item, time // 86400 * 86400) for user, item, _, time in ROWS)


@given(
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%Y-%m-%d", "%b %d, %Y", "%d %B %Y"]),
    st.sampled_from(["", " %H:%M", "T%H:%M:%SZ", " %I:%M:%S %p", " %H:%M:%S.250+02:00", " %H:%M EST"]),
    st.sampled_from([60, 86_400 * 3 + 61]),
    st.sampled_from([None, "13/12/21", "2021-12-13 10:00", "soon"]),
)
def test_a_long_column_is_read_as_its_short_pieces_are(date, clock, step, last):
    """Only a long column is read by one pattern, for speed."""
    cells = pl.Series([*(spelt(1_609_556_645 + at * step, date + clock) for at in range(120)), last])
    pieces = [times.read_times(piece) for piece in (cells[:60], cells[60:])]
    expected = {order: pl.concat([piece[order] for piece in pieces]).to_list() for order in times.ORDERS}
    found = {order: column.to_list() for order, column in times.read_times(cells).items()}

    def whole(readings):
        return {order: column for order, column in readings.items() if column.count(None) == (last is None)}

    assert whole(found) == whole(expected)
