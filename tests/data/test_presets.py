"""The paper's datasets, on small files in their publishers' formats, served from this machine."""

import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest

from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.runs.folder import RunFolder
from tests.data.published import CLICKS, EXPECTED, GIT_SUM, IMPRESSIONS, ROWS, SIREN, kept_files, subset
from tests.helpers import UNTRACKED, rows_of, settings_for, write_rows

QUICK = ["trainer.max_epochs=1", "run_dir=run", UNTRACKED]


def trained_rows():
    folder = RunFolder(Path("run"))
    assert 0 < folder.metrics()["test"]["recall@20"] <= 1
    return rows_of(folder.split())


@pytest.mark.parametrize(("name", "file"), [("amazon_book", "amazon-books-enc.csv"), ("yelp", "YELP_encoded.csv")])
def test_sirens_files_from_download_to_metrics(cli, serve, name, file):
    url = serve(file, SIREN).replace(file, "{file}")
    assert "SiReN's subset" in cli(f"dataset={name}", f"dataset.url={url}", f"dataset.checksum={GIT_SUM}", *QUICK)
    assert (trained_rows(), kept_files()) == (EXPECTED, [file])
    assert "SiGRec paper (quoted)" in cli("data", f"dataset={name}", "dataset.download=false")


def test_zhihu_reads_only_a_prefix_of_the_stream(cli, serve):
    whole = gzip.compress(
        (IMPRESSIONS + "".join(f"{100 + at},{at * 7919 % 10007},1,0\n" for at in range(60_000))).encode()
    )
    url = serve("impressions.gz", whole, sent=len(whole) // 2)  # the end never arrives
    counts = [f"{key}={count}" for key, count in subset().items()]
    output = cli("dataset=zhihu", f"dataset.url={url}", *counts, *QUICK)
    assert "research use only" in output and "our guess" in output
    assert trained_rows() == CLICKS
    with pytest.raises(InputError, match=r"inter_impression\.20M\.csv"):
        prepare(settings_for({"dataset.subset": "20M", "dataset.download": False}, dataset="zhihu"))


def test_zhihu_from_a_whole_file_and_from_the_older_release(cli):
    lines = []
    for user in range(60):
        entries = [f"{i}|{t}|{t if r >= 4 else 0}" for u, i, r, t in ROWS if u == user]
        lines.append(f"{user}\t{len(entries)}\t{','.join(entries)}\t0\t")
    older = write_rows("data/zhihu/zhihu1M.txt", [[line] for line in lines], "")
    settings = settings_for({"dataset.download": False, "dataset.subsets.first_1M.rows": 1800}, dataset="zhihu")
    assert rows_of(prepare(settings)) == CLICKS
    older.write_text(older.read_text()[:-40])
    with pytest.raises(InputError, match="line 60 does not hold the impressions"):
        prepare(settings)
    Path("data/zhihu/inter_impression.csv").write_text(IMPRESSIONS + "0,0,1,1\n" * 50)
    assert rows_of(prepare(settings)) == CLICKS
    assert "FEWER than the 999,970" in cli("data", "dataset=zhihu", "dataset.download=false")


def test_wechat_from_a_users_own_log(cli):
    output = cli("dataset=wechat", code=1)
    assert all(words in output for words in ("not public", "data/wechat/feedback.csv", "dataset=synthetic_wechat"))
    write_rows(
        "data/wechat/feedback.csv", [(u, i, "Like" if v else "dislike") for u, i, v in CLICKS], "user,item,feedback"
    )
    cli("dataset=wechat", *QUICK)
    assert trained_rows() == CLICKS


def test_the_wechat_challenge_takes_its_signs_from_watch_time():
    write_rows(
        "data/wechat/feed_info.csv",
        [(feed, 9, 10, "") for feed in "abcd"],
        "feedid,authorid,videoplayseconds,description",
    )
    header = "userid,feedid,date_,device,read_comment,comment,like,play,stay,click_avatar,forward,follow,favorite"
    plays = [("a", 0, 9000), ("b", 0, 1000), ("c", 0, 5000), ("d", 1, 500)]
    write_rows(
        "data/wechat/user_action.csv",
        [(1, feed, 1, 1, 0, 0, like, ms, ms, 0, 0, 0, 0) for feed, like, ms in plays],
        header,
    )
    split = prepare(settings_for(dataset="wechat_challenge"))
    assert (split.name, rows_of(split)) == ("wechat_challenge", [("1", "a", 1), ("1", "b", 0), ("1", "d", 1)])


def test_the_raw_releases_of_amazon_and_yelp():
    rows = [(f"A{u:012}", f"{i:010}", float(r), t) for u, i, r, t in ROWS]
    with_stray = [*rows, ("ASTRAYUSER1", "B00000000X", 5.0, 1)]
    reviews = {
        "2018.json": ("reviewerID", "asin", "overall", "unixReviewTime"),
        "yelp_academic_dataset_review.json": ("user_id", "business_id", "stars", "date"),
    }
    for name, keys in reviews.items():
        Path(name).write_text(
            "\n".join(json.dumps({"text": 'a "b"\n', **dict(zip(keys, row, strict=True))}) for row in with_stray)
        )
    write_rows("2014.csv", with_stray, "")
    write_rows("2018.csv", [(i, u, r, t) for u, i, r, t in with_stray], "")
    write_rows("2023.csv", [(u, i, r, t * 1000) for u, i, r, t in with_stray], "user_id,parent_asin,rating,timestamp")
    for name in ["2014.csv", "2018.csv", "2023.csv", *reviews]:
        split = prepare(settings_for({"dataset.path": name}, dataset="yelp" if "yelp" in name else "amazon_book"))
        assert rows_of(split) == sorted(row[:3] for row in rows), name


def test_coat_comes_as_two_matrices_in_one_archive(serve):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("coat/train.ascii", "5 0 0\n0 0 2\n")
        zipped.writestr("coat/test.ascii", "0 0 1\n4 0 0\n")
    source = {"dataset.url": serve("coat.zip", archive.getvalue()), "dataset.checksum": None}
    split = prepare(settings := settings_for(source, dataset="coat"))
    assert (settings.eval.candidates, settings.dataset.title) == ("rated", "Coat")
    assert rows_of(split, ["train"]) == [("0", "0", 5), ("1", "2", 2)]
    assert rows_of(split, ["test"]) == [("0", "2", 1), ("1", "0", 4)]
    assert (len(serve.asked), sorted(kept_files())) == (1, ["test.ascii", "train.ascii"])


def test_mind_is_read_and_never_downloaded(cli):
    assert "licence" in cli("data", "dataset=mind", code=1)
    lines = [(1, "U7", "11/12/2019 1:05:00 PM", "", "N1-0 N2-1"), (2, "U7", "11/10/2019 9:00:00 AM", "N9 N8", "N3-1")]
    write_rows("data/mind/behaviors.tsv", lines, "", "\t")
    split = prepare(settings_for(dataset="mind"))
    assert sorted(row for part in split.parts for row in split.frame(part, with_times=True).rows()) == [
        ("U7", "N1", 0, 1573563900),
        ("U7", "N2", 1, 1573563900),
        ("U7", "N3", 1, 1573376400),
    ]


@pytest.mark.parametrize(
    ("dataset", "changes", "rows", "users", "items"),
    [
        ("amazon_music", {}, 49_875, 3_472, 2_498),
        ("epinions", {}, 413_774, 17_894, 17_660),
        ("kuairec", {}, 253_983, 1_411, 3_327),
        ("kuairand", {}, 263_100, 16_974, 4_373),
        ("ml_1m", {"fold": 1}, 1_000_209, 6_040, 3_706),
        ("ml_100k", {}, 100_000, 943, 1_682),
        ("gowalla", {}, 1_027_370, 29_858, 40_981),
        ("yelp2018", {}, 1_561_406, 31_668, 38_048),
        ("coat", {}, 11_600, 290, 300),
        ("file", {"path": "yelp-hin/user_business.dat", "threshold": 4}, 198_397, 16_239, 14_284),
        ("file", {"path": "movietweetings/ratings.dat", "threshold": 7}, 100_000, 16_554, 10_506),
        ("file", {"path": "samples/Magazine_Subscriptions.csv", "threshold": 4}, 546, 535, 22),
        ("file", {"path": "samples/siren_layout.csv", "threshold": 4}, 2_000, 2_000, 1_690),
    ],
)
def test_real_data_has_its_published_counts(real_data, dataset, changes, rows, users, items):
    values = {f"dataset.{key}": str(real_data / value) if key == "path" else value for key, value in changes.items()}
    split = prepare(settings_for({"data_dir": str(real_data), "dataset.download": False, **values}, dataset=dataset))
    assert (split.n_users, split.n_items) == (users, items)
    assert sum(count for reason, count in split.account.rows.items() if reason != "marked as unrated") == rows
