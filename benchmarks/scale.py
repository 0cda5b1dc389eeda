"""Time and memory at the paper's size and at ten times that: `python -m benchmarks.scale [PART ...]`.

The parts are data, training, heavy_user and signed_filter. `data` alone gives the rows on reading.
"""

import sys

from benchmarks.common import header, recsys, row, scratch, timed, trained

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


EPOCHS = """
import sys
from recsys.cli.process import prepare_process
prepare_process()
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.training.loop import Training
settings = single_settings([*sys.argv[2:], "tuned=false", "eval.every=999"], [])

def stop(progress):  # before any ranking, and after a first epoch that pays for fresh memory
    if len(progress.history) > int(sys.argv[1]):
        print(min(record["seconds/train_epoch"] for record in progress.history[1:]))
        sys.exit()

Training(settings, prepare(settings)).select(stop)
"""
HEAVY_USER = """
import polars as pl, recsys
sizes = {"dataset.generate.users": 3000, "dataset.generate.items": 110_000, "dataset.generate.edges": 400_000}
split = recsys.load_data("synthetic_amazon_book", sizes).split
rows = pl.concat(map(split.frame, split.parts))
rows.write_parquet("plain.parquet")
heavy = pl.DataFrame({"user": "heavy", "item": split.item_ids.head(100_000), "value": rows["value"].head(100_000)})
pl.concat([rows, heavy]).write_parquet("heavy.parquet")
"""
GRADIENT_MODELS = "bprmf neumf ngcf dgcf lightgcn sgl xsimgcl siren sigrec sigformer lsgrec pone_gnn dfgnn pinsage"


def data() -> None:
    seconds = []
    for scale in (1, 10):
        timed(sys.executable, "-c", WRITE_FILE, scale)
        fresh, cached = (timed(sys.executable, "-c", PREPARE) for _ in range(2))
        for state, cost in (("read, filtered and split", fresh), ("from the cache", cached)):
            row(f"{2 * scale}M rows of CSV with times, {state}", f"{float(cost.output):.2f} s", f"{cost.gigabytes:.2f}")
        seconds.append(float(fresh.output))
    row("20M rows against 2M", f"{seconds[1] / seconds[0]:.1f} times as long", "")


def epoch(repeats: int, *job: str) -> tuple[float, float]:
    cost = timed(sys.executable, "-c", EPOCHS, repeats, *job)
    return float(cost.output.splitlines()[-1]), cost.gigabytes


def training() -> None:
    for model in ("lightgcn", "sigrec"):
        before = None
        for scale, repeats in ((0.1, 10), (1, 3), (10, 1)):
            recsys("data", *(job := [BOOKS, f"dataset.generate.scale={scale}"]))
            seconds, gigabytes = epoch(repeats, f"model={model}", *job)
            growth = f", {seconds / before:.1f} times the row above" if before else ""
            row(f"A default {model} epoch on {2 * scale:g}M edges", f"{seconds:.3g} s{growth}", f"{gigabytes:.2f}")
            before = seconds


def heavy_user() -> None:
    timed(sys.executable, "-c", HEAVY_USER)
    for model in [*GRADIENT_MODELS.split(), "wmf", "eals"]:
        brief = ["trainer.limit_train_batches=2"] if model in GRADIENT_MODELS.split() else ["model.ridge=3"]
        job = [f"model={model}", "dataset=file", "dataset.threshold=4", *brief]
        (plain, _), (heavy, gigabytes) = (epoch(1, *job, f"dataset.path={x}.parquet") for x in ("plain", "heavy"))
        _heavy_row(f"Two steps or a sweep of {model}", plain, heavy, gigabytes)
    for model in ("itemknn", "chebycf", "best"):  # a catalogue of this size is past EASE's limit
        job = [f"model={model}", "dataset=file", "dataset.threshold=4"]
        (plain, _, _), (heavy, _, cost) = (trained(*job, f"dataset.path={x}.parquet") for x in ("plain", "heavy"))
        seconds = [run["seconds"]["train_epoch"] for run in (plain, heavy)]
        _heavy_row(f"The search and fit of {model}", *seconds, cost.gigabytes)


def _heavy_row(work: str, plain: float, heavy: float, gigabytes: float) -> None:
    work += " on 0.4M edges, and with a further user of 100,000 items"
    row(work, f"{plain:.2f} s, and {heavy / plain:.2f} times that", f"{gigabytes:.2f}")


def signed_filter() -> None:
    cost = recsys("model=signed_filter", BOOKS, "tracking.uri=null")
    row("signed_filter on 2M edges: search, validation and test", f"{cost.seconds:.0f} s", f"{cost.gigabytes:.2f}")


if __name__ == "__main__":
    header(["Work", "Time", "Peak GB"])
    with scratch():
        for part in (data, training, heavy_user, signed_filter):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
