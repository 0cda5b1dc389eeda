"""Time and memory at the paper's size and at ten times that: `python -m benchmarks.scale [PART ...]`.

The parts are data, training, heavy_user and signed_filter. `data` alone gives the rows on reading.
"""

import sys
from collections.abc import Callable
from functools import partial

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
triples = pl.DataFrame({"head": split.item_ids}).with_columns(relation=pl.lit("kind"), tail=pl.row_index() % 500)
triples.write_csv("triples.csv")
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
    """Times each model on 0.4M edges, and again with a further user of 100,000 items. EASE refuses such a catalogue."""
    timed(sys.executable, "-c", HEAVY_USER)

    def compare(work: str, measure: Callable[..., tuple[float, float]], *job: str) -> None:
        data = ["dataset=file", "dataset.threshold=4"]
        (plain, _), (heavy, gigabytes) = (measure(*job, *data, f"dataset.path={x}.parquet") for x in ("plain", "heavy"))
        row(work, f"{plain:.2f} s, and {heavy / plain:.2f} times that", f"{gigabytes:.2f}")

    def whole_run(*job: str) -> tuple[float, float]:
        metrics, _, cost = trained(*job)
        return metrics["seconds"]["training"], cost.gigabytes

    for model in GRADIENT_MODELS.split():
        compare(f"Two steps of {model}", partial(epoch, 1), f"model={model}", "trainer.limit_train_batches=2")
    for model in ("wmf", "eals"):
        compare(f"A sweep of {model}", partial(epoch, 1), f"model={model}", "model.ridge=3")
    editing = ["dataset.knowledge=triples.csv", "model.completion_epochs=1", "trainer.limit_train_batches=1"]
    compare("An edit of the graph and a step of editkg", whole_run, "model=editkg", *editing, "trainer.max_epochs=1")
    for model in ("itemknn", "chebycf", "best"):
        compare(f"The search and the fit of {model}", whole_run, f"model={model}")


def signed_filter() -> None:
    cost = recsys("model=best", BOOKS, "tracking.uri=null")
    row("The whole command with model=best, on 2M edges", f"{cost.seconds:.0f} s", f"{cost.gigabytes:.2f}")


if __name__ == "__main__":
    header(["Work", "Time", "Peak GB"])
    with scratch():
        for part in (data, training, heavy_user, signed_filter):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
