"""What `recsys data` says of a file: counts that add up to it, and its first rows, values and dates."""

from pathlib import Path

from tests.data.reading import ROWS, read
from tests.helpers import write_rows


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
