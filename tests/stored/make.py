"""`python tests/stored/make.py ARCHIVE`: packs what a user of the installed recsys would have stored.

Run it once for each released format, with that release. The archive holds a project folder in which every absolute
path starts with the placeholder ROOT, and in which the MLflow store is an SQL dump. `test_stored.py` unpacks it.
"""

import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest.mock import patch

import numpy as np

from recsys.cli.main import run
from recsys.errors import Interrupted
from recsys.settings.places import options
from recsys.training.progress import Progress

ROOT = "/PROJECT-ROOT"
EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
DATA = ["dataset=file", "dataset.path=ratings.csv", "dataset.threshold=4", "split=time", "trainer.threads=1"]
TRAINING = ["model.dim=4", "trainer.max_epochs=4", "eval.every=1"]
SOLVED = {"popularity": [], "itemknn": ["model.neighbours=5"], "ease": [], "signed_filter": []}
ALIASES = {"best", "lightgcn_wide", "editkg_control", "sigrec_no_sign_loss"}


def write_inputs():
    """Ratings in which the last three users arrive late, so that a split by time leaves them no training edge."""
    random, lines = np.random.default_rng(0), ["user,item,rating,timestamp"]
    for user in range(24):
        for item in random.choice(36, 10, replace=False):
            time = random.integers(900 if user > 20 else 0, 1000)
            lines.append(f"u{user},i{item},{random.choice([1, 3, 4, 5, 5])},{1_600_000_000 + time}")
    Path("ratings.csv").write_text("\n".join(lines) + "\n")
    Path("genres.csv").write_text("head,relation,tail\n" + "".join(f"i{at},genre,g{at % 4}\n" for at in range(36)))
    shutil.copytree(EXAMPLE, "mine", ignore=shutil.ignore_patterns("__pycache__"))


def call(*arguments, code=0):
    assert run(list(arguments)) == code


def finished(name, *arguments, tracked=False):
    call(*DATA, *arguments, f"run_dir=runs/{name}", *([] if tracked else ["tracking.uri=null"]))
    call("recommend", f"runs/{name}", "--split", "test", "--out", f"lists/{name}.parquet")


def store_everything():
    write_inputs()
    for model in sorted(set(options("model")) - ALIASES):
        extra = {"editkg": ["dataset.knowledge=genres.csv"], "sigformer": ["model.eigenvectors=4"]}.get(model, [])
        finished(model, f"model={model}", *SOLVED.get(model, TRAINING), *extra, tracked=model == "sigrec")
    finished("irgan", "model=bprmf", *TRAINING, "sampler=irgan", "sampler.role=generator", "sampler.warmup_epochs=2")
    finished("refit", "model=lightgcn", *TRAINING, "refit=true")
    finished("outside", "--config-dir", "mine", "model=soft_signs", *TRAINING)

    consider = Progress.consider

    def stop_in_third_epoch(progress, *arguments):
        if progress.epoch == 3:
            raise Interrupted(2)
        return consider(progress, *arguments)

    with patch.object(Progress, "consider", stop_in_third_epoch):  # runs/sigrec is the same run, unbroken
        call(*DATA, "model=sigrec", *TRAINING, "trainer.checkpoint_seconds=0", "run_dir=unfinished", code=130)
    call("-m", *DATA, "model=lightgcn", *TRAINING, "model.layers=1,2", "run_dir=sweep")
    call("tune", *DATA, "model=bprmf", *TRAINING, "tune.trials=3", "run_dir=study")


def pack(project, archive):
    with closing(sqlite3.connect("mlflow.db")) as store:
        Path("mlflow.sql").write_text("\n".join(store.iterdump()))
    Path("mlflow.db").unlink()
    with tarfile.open(archive, "w:xz") as packed:
        for path in sorted(Path().rglob("*")):
            if not path.is_file() or path.name.endswith((".lock", ".pyc")):
                continue
            if path.suffix in (".yaml", ".json", ".log", ".sql"):
                path.write_text(path.read_text().replace(str(project), ROOT))
            assert str(project).encode() not in path.read_bytes(), path
            entry = tarfile.TarInfo(path.as_posix())  # with no owner and no date
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                packed.addfile(entry, content)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        store_everything()
        pack(Path(folder).resolve(), target)
