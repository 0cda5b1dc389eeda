"""Downloads that break, resume, need a login or fall back on a mirror."""

import base64
import gzip
import hashlib
import io
import socket
import zipfile
from pathlib import Path

import pytest

from recsys import memory
from recsys.data.prepare import prepare
from recsys.errors import InputError
from tests.data.published import EXPECTED, GIT_SUM, IMPRESSIONS, ROWS, SIREN, kept_files, subset
from tests.helpers import rows_of, settings_for, write_rows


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


def fetch(dataset, url, **changes):
    return prepare(settings_for({"dataset.url": url, **changes}, dataset=dataset))


def download_yelp(url):
    return fetch("yelp", url, **{"dataset.checksum": GIT_SUM})


def test_a_bad_download_leaves_nothing_that_a_later_run_trusts(serve):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        urls = {
            "checksum": serve("corrupt", SIREN.replace(b"5", b"1")),
            "connection broke": serve("cut", SIREN, sent=1000),
            "Not Found": serve("x", b"") + "yz",
            "refused": f"http://127.0.0.1:{closed.getsockname()[1]}/",
        }
        for cause, url in urls.items():
            with pytest.raises(InputError, match=cause) as refusal:
                download_yelp(url)
            assert all(
                words in str(refusal.value) for words in ("data/yelp/YELP_encoded.csv", "dataset=synthetic_yelp")
            )
    whole = gzip.compress(IMPRESSIONS.encode())
    with pytest.raises(InputError, match="counts"):
        fetch("zhihu", serve("z", whole), **subset(likes=3))
    with pytest.raises(InputError, match="Nothing was kept"):
        fetch("zhihu", serve("z", whole, 900), **subset())
    with pytest.raises(InputError, match="Nothing was kept"):
        fetch("amazon_cds", serve("train.txt", b"1 2 5\n").replace("train.txt", "{file}"))
    assert kept_files() == []


def test_a_download_retries_and_resumes(serve):
    download_yelp(serve("a", SIREN, sent=9000, takes_ranges=True, failures=[503, 429]))
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN
    assert [span for _, span, _ in serve.asked if span] == ["bytes=8192-", "bytes=16384-"]


def test_a_download_starts_again_where_the_server_cannot_resume(serve):
    download_yelp(serve("a", SIREN, sent=iter([9000])))
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN


def test_mirrors_are_tried_in_turn(serve):
    mirrors = [
        serve("gone", b"", failures=[404]),
        serve("other", b"1,2,3\n"),
        serve("good", SIREN),
        serve("spare", b""),
    ]
    download_yelp(mirrors)
    assert [path for path, *_ in serve.asked] == ["/gone", "/other", "/good"]
    assert Path("data/yelp/YELP_encoded.csv").read_bytes() == SIREN


def test_a_login_in_the_address_is_sent_and_never_shown(cli, serve):
    url = (
        serve("YELP_encoded.csv", SIREN, failures=[401])
        .replace("//", "//me:hunter2@")
        .replace("YELP_encoded.csv", "{file}")
    )
    for code in (1, 0):
        output = cli("data", "dataset=yelp", f"dataset.url={url}", f"dataset.checksum={GIT_SUM}", code=code)
        assert "me:***@" in output and "hunter2" not in output
    assert {login for *_, login in serve.asked} == {"Basic " + base64.b64encode(b"me:hunter2").decode()}


def test_a_subset_that_cannot_fit_is_refused_before_it_is_fetched_or_read(serve, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 4e9)
    settings = settings_for({"dataset.subset": "100M", "dataset.url": serve("z", b"")}, dataset="zhihu")
    with pytest.raises(InputError, match="GB of memory"):
        prepare(settings)
    assert serve.asked == []
    write_rows("data/zhihu/inter_impression.csv", [(0, 0, 1, 0)], "")
    with pytest.raises(InputError, match="GB of memory"):
        prepare(settings)


def test_without_a_download_the_error_says_what_to_put_where(cli):
    output = cli("dataset=zhihu", "dataset.download=false", code=1)
    assert "data/zhihu/inter_impression.csv" in output and "dataset=synthetic_zhihu" in output
