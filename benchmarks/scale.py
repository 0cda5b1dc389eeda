"""Time and memory at the paper's size and at ten times that: `python -m benchmarks.scale [PART ...]`.

The parts are data, training, neumf and signed_filter. `data` alone gives the rows on reading.
"""

import sys

from benchmarks.common import header, recsys, row, scratch, timed

BOOKS = "dataset=synthetic_amazon_book"
WRITE_FILE = """
import sys, numpy as np, polars as pl, recsys
split = recsys.load_data("synthetic_amazon_book", {"dataset.generate.scale": int(sys.argv[1])}).split
rows = pl.concat(map(split.frame, split.parts)).sample(fraction=1, shuffle=True, seed=0)
rows.with_columns(timestamp=np.random.default_rng(0).integers(10**9, 2 * 10**9, len(rows))).write_csv("ratings.csv")
"""
PREPARE = """
import time
from recsys.cli.process import prepare_process
prepare_process()
from recsys.data.prepare import prepare
from recsys.settings.compose import compose
settings = compose({"dataset": "file"}, {"dataset.path": "ratings.csv", "dataset.threshold": 4, "dataset.core": 10})
started = time.perf_counter()
prepare(settings)
print(time.perf_counter() - started)
"""


TRAIN = """
import sys
from recsys.cli.process import prepare_process
prepare_process()
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.training.loop import Training
settings = single_settings(sys.argv[1:], [])
(record,) = Training(settings, prepare(settings)).select().history  # with no test, so that it ranks once
print(record["seconds/train_epoch"], record["seconds/evaluation"])
"""


def data() -> None:
    seconds = []
    for scale in (1, 10):
        timed(sys.executable, "-c", WRITE_FILE, scale)
        fresh, cached = (timed(sys.executable, "-c", PREPARE) for _ in range(2))
        for state, cost in (("read, filtered and split", fresh), ("from the cache", cached)):
            row(f"{2 * scale}M rows of CSV with times, {state}", f"{float(cost.output):.2f} s", f"{cost.gigabytes:.2f}")
        seconds.append(float(fresh.output))
    row("20M rows against 2M", f"{seconds[1] / seconds[0]:.1f} times as long", "")


def training() -> None:
    for scale in (1, 10):
        job = [BOOKS, f"dataset.generate.scale={scale}"]
        recsys("data", *job)
        cost = timed(sys.executable, "-c", TRAIN, *job, "trainer.max_epochs=1", "trainer.limit_train_batches=50")
        epoch, evaluation = map(float, cost.output.split())
        times = f"{epoch / 50:.3f} s a step, {evaluation:.1f} s an evaluation"
        row(f"SiGRec on {2 * scale}M edges, 50 steps", times, f"{cost.gigabytes:.2f}")


def neumf() -> None:
    job = ["model=neumf", "dataset=synthetic_yelp", "trainer.max_epochs=1", "trainer.limit_train_batches=5"]
    cost = timed(sys.executable, "-c", TRAIN, *job)
    row("NeuMF ranks synthetic_yelp", f"{float(cost.output.split()[1]):.0f} s", f"{cost.gigabytes:.2f}")


def signed_filter() -> None:
    cost = recsys("model=signed_filter", BOOKS, "tracking.uri=null")
    row("signed_filter on 2M edges: search, validation and test", f"{cost.seconds:.0f} s", f"{cost.gigabytes:.2f}")


if __name__ == "__main__":
    header(["Work", "Time", "Peak GB"])
    with scratch():
        for part in (data, training, neumf, signed_filter):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
