"""The paper's datasets, on small files in their publishers' formats, served from this machine."""

import base64
import gzip
import hashlib
import io
import json
import socket
import threading
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from recsys import memory
from recsys.data import remote
from recsys.data.prepare import prepare
from recsys.errors import InputError
from recsys.runs.folder import RunFolder
from tests.helpers import UNTRACKED, ratings, rows_of, settings_for, write_rows

ROWS = [(int(user[1:]), int(item[1:]), rating, time) for user, item, rating, time in ratings(60, 45, 30)]
EXPECTED = sorted((str(user), str(item), rating) for user, item, rating, _ in ROWS)
CLICKS = sorted((user, item, float(rating >= 4)) for user, item, rating in EXPECTED)
SIREN = (",userId,movieId,rating\n" + "".join(f"{at},{u},{i},{r}\n" for at, (u, i, r, _) in enumerate(ROWS))).encode()
GIT_SUM = "git:" + hashlib.sha1(b"blob %d\0" % len(SIREN) + SIREN).hexdigest()
IMPRESSIONS = "".join(f"{u},{i},{t},{t - 5 if r >= 4 else 0}\n" for u, i, r, t in ROWS)
QUICK = ["trainer.max_epochs=2", "run_dir=run", UNTRACKED]


@pytest.fixture
def serve(monkeypatch):
    """Publish a file. An answer stops after `sent` bytes, `failures` are the first statuses, and `asked` is a log."""
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0)
    served = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            publish.asked.append((self.path, self.headers["Range"], self.headers["Authorization"]))
            if self.path not in served:
                return self.send_error(404)
            content, sent, takes_ranges, failures = served[self.path]
            if failures:
                return self.send_error(failures.pop(0))
            start = int(self.headers["Range"][len("bytes=") : -1]) if takes_ranges and self.headers["Range"] else 0
            self.send_response(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content[start:][: next(sent, None) if hasattr(sent, "__next__") else sent])

        def log_message(self, *_):
            pass

    def publish(name, content, sent=None, takes_ranges=False, failures=()):
        served[f"/{name}"] = content, sent, takes_ranges, list(failures)
        return f"http://127.0.0.1:{server.server_port}/{name}"

    publish.asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield publish
        server.shutdown()


def kept_files():
    return [path.name for path in Path("data").rglob("*") if path.is_file() and path.suffix != ".lock"]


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


def subset(rows=1800, users=60, likes=None):
    likes = sum(value for *_, value in CLICKS) if likes is None else likes
    return [
        f"dataset.subsets.first_1M.{key}={int(count)}"
        for key, count in {"rows": rows, "users": users, "likes": likes}.items()
    ]


def test_zhihu_reads_only_a_prefix_of_the_stream(cli, serve):
    whole = gzip.compress(
        (IMPRESSIONS + "".join(f"{100 + at},{at * 7919 % 10007},1,0\n" for at in range(60_000))).encode()
    )
    url = serve("impressions.gz", whole, sent=len(whole) // 2)  # the end never arrives
    output = cli("dataset=zhihu", f"dataset.url={url}", *subset(), *QUICK)
    assert "research use only" in output and "our guess" in output
    assert trained_rows() == CLICKS
    assert "inter_impression.20M.csv" in cli(
        "data", "dataset=zhihu", "dataset.subset=20M", "dataset.download=false", code=1
    )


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


def test_an_archive_and_a_read_only_data_folder(serve):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("ml-1m/ratings.dat", "".join("::".join(map(str, row)) + "\n" for row in ROWS))
        zipped.writestr("ml-1m/movies.dat", "0::Amélie (2001)::Comedy|Romance\n".encode("latin-1"))
    source = {
        "dataset.url": serve("ml-1m.zip", archive.getvalue()),
        "dataset.checksum": f"md5:{hashlib.md5(archive.getvalue()).hexdigest()}",
    }
    Path("data").mkdir(mode=0o555)
    split = prepare(settings_for({**source, "cache_dir": "cache"}, dataset="ml_1m"))
    assert rows_of(split) == EXPECTED
    assert (split.items.titles[0], split.items.names) == ("Amélie (2001)", ["genres=Comedy", "genres=Romance"])
    assert kept_files() == []


def test_a_bad_download_leaves_nothing_that_a_later_run_trusts(cli, serve):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        urls = {
            "checksum": serve("corrupt", SIREN.replace(b"5", b"1")),
            "connection broke": serve("cut", SIREN, sent=1000),
            "Not Found": serve("x", b"") + "yz",
            "refused": f"http://127.0.0.1:{closed.getsockname()[1]}/",
        }
        for cause, url in urls.items():
            output = cli("data", "dataset=yelp", f"dataset.url={url}", f"dataset.checksum={GIT_SUM}", code=1)
            assert all(words in output for words in (cause, "data/yelp/YELP_encoded.csv", "dataset=synthetic_yelp"))
    whole = gzip.compress(IMPRESSIONS.encode())
    assert "counts" in cli("data", "dataset=zhihu", f"dataset.url={serve('z', whole)}", *subset(likes=3), code=1)
    assert "Nothing was kept" in cli(
        "data", "dataset=zhihu", f"dataset.url={serve('z', whole, 900)}", *subset(), code=1
    )
    parts = serve("train.txt", b"1 2 5\n").replace("train.txt", "{file}")
    cli("data", "dataset=amazon_cds", f"dataset.url={parts}", code=1)
    assert kept_files() == []


def download_yelp(cli, url, code=0):
    return cli("data", "dataset=yelp", f"dataset.url={url}", f"dataset.checksum={GIT_SUM}", code=code)


def test_a_download_retries_and_resumes(cli, serve):
    download_yelp(cli, serve("a", SIREN, sent=9000, takes_ranges=True, failures=[503, 429]))
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN
    assert [span for _, span, _ in serve.asked if span] == ["bytes=8192-", "bytes=16384-"]


def test_a_download_starts_again_where_the_server_cannot_resume(cli, serve):
    download_yelp(cli, serve("a", SIREN, sent=iter([9000])))
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN


def test_mirrors_are_tried_in_turn(cli, serve):
    mirrors = [
        serve("gone", b"", failures=[404]),
        serve("other", b"1,2,3\n"),
        serve("good", SIREN),
        serve("spare", b""),
    ]
    download_yelp(cli, f"[{','.join(mirrors)}]")
    assert [path for path, *_ in serve.asked] == ["/gone", "/other", "/good"]
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN


def test_a_login_in_the_address_is_sent_and_never_shown(cli, serve):
    url = (
        serve("YELP_encoded.csv", SIREN, failures=[401])
        .replace("//", "//me:hunter2@")
        .replace("YELP_encoded.csv", "{file}")
    )
    for output in (download_yelp(cli, url, code=1), download_yelp(cli, url)):
        assert "me:***@" in output and "hunter2" not in output
    assert {login for *_, login in serve.asked} == {"Basic " + base64.b64encode(b"me:hunter2").decode()}


def test_a_subset_that_cannot_fit_is_refused_before_it_is_fetched_or_read(cli, serve, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 4e9)
    command = ["data", "dataset=zhihu", "dataset.subset=100M", f"dataset.url={serve('z', b'')}"]
    assert "GB of memory" in cli(*command, code=1)
    assert serve.asked == []
    write_rows("data/zhihu/inter_impression.csv", [(0, 0, 1, 0)], "")
    assert "GB of memory" in cli(*command, code=1)


def test_coat_comes_as_two_matrices_in_one_archive(serve):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("coat/train.ascii", "5 0 0\n0 0 2\n")
        zipped.writestr("coat/test.ascii", "0 0 1\n4 0 0\n")
    source = {"dataset.url": serve("coat.zip", archive.getvalue()), "dataset.checksum": None}
    split = prepare(settings_for(source, dataset="coat"))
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


def test_without_a_download_the_error_says_what_to_put_where(cli):
    output = cli("dataset=zhihu", "dataset.download=false", code=1)
    assert "data/zhihu/inter_impression.csv" in output and "dataset=synthetic_zhihu" in output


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
