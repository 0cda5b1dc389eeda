"""What `sign_auc` adds to a test evaluation of embeddings of width 64: python -m benchmarks.sign_auc [DATASET…]"""

import copy
import statistics
import sys
import time

import torch

from benchmarks.common import header, row
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.evaluation.evaluator import Evaluator
from recsys.graph.dense import inner_products

DATASETS = ("amazon_music", "kuairand", "kuairec")
REPEATS = 31
CLOCKS = {"wall": time.perf_counter, "CPU": time.process_time}


def measure(dataset: str) -> None:
    settings = single_settings([f"dataset={dataset}", "dataset.download=false"], [])
    split = prepare(settings)
    users, items = torch.randn(split.n_users, 64), torch.randn(split.n_items, 64)
    without = copy.copy(whole := Evaluator(split, "test", settings, torch.device("cpu")))
    without.pairs = whole.pairs[:0]

    def seconds(evaluator: Evaluator) -> list[float]:
        started = [clock() for clock in CLOCKS.values()]
        evaluator(lambda some: inner_products(users[some], items))
        return [clock() - start for clock, start in zip(CLOCKS.values(), started, strict=True)]

    turns = [(seconds(whole), seconds(without)) for _ in range(REPEATS)]
    added = [statistics.median(one[at] / other[at] - 1 for one, other in turns) for at in range(len(CLOCKS))]
    row(dataset, f"{1000 * statistics.median(one[0] for one, _ in turns):.0f} ms", *(f"{x:+.1%}" for x in added))


if __name__ == "__main__":
    header(["Dataset", "Test evaluation", *(f"Added, {name} time" for name in CLOCKS)])
    for name in sys.argv[1:] or DATASETS:
        measure(name)
