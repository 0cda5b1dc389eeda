"""Nothing of the user's is overwritten, no secret is stored or shown, and damage is noticed."""

import base64
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from recsys.errors import Interrupted
from recsys.training.progress import Progress
from tests.helpers import SMALL_ARGS, UNTRACKED, ratings, result_of, write_rows

FILE = ["dataset=file", "dataset.path=ratings.csv", "dataset.threshold=4", "model=wmf", "trainer.max_epochs=2"]


@pytest.mark.parametrize("flag", ["--out", "--embeddings"])
def test_recommend_replaces_only_what_it_wrote(cli, flag):
    original = write_rows("ratings.csv", ratings()).read_text()
    cli(*FILE, "run_dir=run", UNTRACKED)
    assert "--overwrite" in cli("recommend", "run", flag, "ratings.csv", code=1)
    assert Path("ratings.csv").read_text() == original
    for _ in range(2):
        cli("recommend", "run", flag, "out.csv")
    written = Path("out.csv").read_text()
    Path("out.csv").write_text(written + "a note of mine")
    cli("recommend", "run", flag, "out.csv", code=1)
    cli("recommend", "run", flag, "out.csv", "--overwrite")
    assert Path("out.csv").read_text() == written
    assert "never overwritten" in cli("recommend", "run", flag, "run/data/test.parquet", "--overwrite", code=1)
    assert "same file" in cli("recommend", "run", "--out", "new.csv", "--embeddings", "./new.csv", code=1)


def test_an_edited_table_of_a_report_and_an_edited_winner_are_kept(cli):
    write_rows("ratings.csv", ratings())
    cli(*FILE, "run_dir=run", UNTRACKED)
    report, table = ["report", "run", "--out", "report", "--no-analyses"], Path("report/tables/ratings-results.tex")
    study, winner = ["tune", *FILE, "tune.trials=1", "run_dir=study", UNTRACKED], Path("study/tuned/wmf_ratings.yaml")
    for command, file in ((report, table), (study, winner)):
        cli(*command)
        cli(*command)
        file.write_text("as I want it")
        assert "it is kept" in cli(*command, code=1)
        assert file.read_text() == "as I want it"
    cli(*report, "--overwrite")
    assert "toprule" in table.read_text()


def files_that_hold(secret):
    return [path for path in Path().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.fixture
def refusing_server():
    """Its address, and the logins that it was sent."""
    logins = []

    class Refuse(BaseHTTPRequestHandler):
        def do_POST(self):
            logins.append(base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode())
            self.send_error(401)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield f"127.0.0.1:{server.server_port}", logins
        server.shutdown()


@pytest.mark.parametrize("command", [[], ["-m", "seed=0,1"], ["tune"]], ids=str)
def test_a_password_reaches_its_server_and_no_message(cli, refusing_server, command):
    address, logins = refusing_server
    output = cli(*command, "model=ease", *SMALL_ARGS, f"tracking.uri=http://me:hunter2,x@{address}", code=1)
    assert set(logins) == {"me:hunter2,x"}
    assert "hunter2" not in output and f"me:***@{address}" in output and not files_that_hold("hunter2")


def test_a_folder_from_elsewhere_cannot_send_the_users_login_to_its_server(cli, refusing_server, monkeypatch):
    address, logins = refusing_server
    cli("model=ease", *SMALL_ARGS, "run_dir=run", UNTRACKED)
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("uri: null", f"uri: http://{address}"))
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "me")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "hunter2")
    for command in ("resume", "sync"):
        assert "add --tracking-uri" in cli(command, "run", code=1) and not logins
    assert "401" in cli("sync", "run", "--tracking-uri", f"http://{address}", code=1)
    assert "401" in cli("resume", "run", "--tracking-uri", f"http://{address}")  # and the result is shown
    assert set(logins) == {"me:hunter2"}


def test_a_password_in_the_environments_address_is_not_shown(cli, refusing_server, monkeypatch):
    address, logins = refusing_server
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@{address}")
    for command in (["model=ease", *SMALL_ARGS], ["report", "--experiment", "recsys"], ["ui"]):
        output = cli(*command, code=1)
        assert f"me:***@{address}, from MLFLOW_TRACKING_URI" in output and "hunter2" not in output
    assert set(logins) == {"me:hunter2"} and not files_that_hold("hunter2")


def test_sync_does_not_follow_a_link_out_of_a_folder(cli, store):
    cli("model=popularity", *SMALL_ARGS, "run_dir=run", UNTRACKED)
    Path("key").write_text("hunter2")
    Path("run/notes.txt").symlink_to(Path("key").absolute())
    cli("sync", "run")
    assert [path for path in files_that_hold("hunter2") if "mlflow-artifacts" in path.parts] == []
    assert any(Path("mlflow-artifacts").rglob("metrics.json"))


def test_a_secret_is_in_no_file_and_no_output_however_it_was_given(cli, store, monkeypatch):
    monkeypatch.setenv("MIRROR", "https://me:hunter2@127.0.0.1/{file}")
    output = ""
    for given in ("dataset.url=https://127.0.0.1/a?x=1&access_token=hunter2", "dataset.url=${oc.env:MIRROR}"):
        job = ["model=ease", *SMALL_ARGS, given]
        output += cli(*job) + cli("-m", *job, "seed=0,1") + cli(*job, "--cfg", "job")
    output += cli("report", "--out", "report", "--no-analyses")
    assert "hunter2" not in output and not files_that_hold("hunter2") and files_that_hold("access_token=***")


def zero_the_middle(content):
    return content[: len(content) // 2] + bytes(4096) + content[len(content) // 2 + 4096 :]


def test_a_run_with_a_damaged_checkpoint_starts_again(cli, monkeypatch):
    job = ["model=lightgcn", *SMALL_ARGS, "trainer.max_epochs=4", "trainer.checkpoint_seconds=0", UNTRACKED]
    job.append("eval.every=2")  # so that a checkpoint is written before the first validation
    cli(*job, "run_dir=unbroken")

    def stop(*_):
        raise Interrupted(2)

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "consider", stop)
        cli(*job, "run_dir=run", code=130)
    content = Path("run/checkpoint.pt").read_bytes()
    for name, damaged in {"zeroed": zero_the_middle(content), "truncated": content[:5000], "empty": b""}.items():
        Path(shutil.copytree("run", name), "checkpoint.pt").write_bytes(damaged)
        assert "checkpoint is damaged" in cli("resume", name)
        assert result_of(name) == result_of("unbroken")


def test_changed_figures_of_single_users_are_noticed(cli):
    cli("-m", "model=ease,itemknn", *SMALL_ARGS, "run_dir=sweep", UNTRACKED)
    first, second = Path("sweep").glob("*/per_user.parquet")
    first.write_bytes(second.read_bytes())
    assert "per_user.parquet is missing or damaged" in cli("report", "sweep", "--no-analyses", code=1)
