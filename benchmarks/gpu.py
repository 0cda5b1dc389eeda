"""A whole default run of each model on a GPU: `python -m benchmarks.gpu [MODEL ...]`."""

import sys
import time

import torch

import recsys
from benchmarks.common import header, row, scratch
from benchmarks.scale import GRADIENT_MODELS
from recsys.cli.process import prepare_process

SOLVERS = "wmf eals itemknn ease chebycf signed_filter"
DEFAULTS = {"tuned": False, "tracking.uri": None, "trainer.accelerator": "gpu"}

if __name__ == "__main__":
    prepare_process()
    header(["Model", "An epoch, s", "Epochs", "The whole run, s", "Peak GB on the GPU", "Test nDCG@20"])
    with scratch(on_gpu=True):
        data = recsys.load_data("epinions")
        recsys.fit("sigrec", data, DEFAULTS | {"trainer.max_epochs": 1})  # so that no row pays for starting CUDA
        for model in sys.argv[1:] or f"{GRADIENT_MODELS} {SOLVERS}".split():
            torch.cuda.reset_peak_memory_stats()
            started = time.perf_counter()
            metrics = recsys.fit(model, data, DEFAULTS).metrics
            seconds, gigabytes = time.perf_counter() - started, torch.cuda.max_memory_allocated() / 1e9
            cost = f"{metrics['seconds']['train_epoch']:.2g}", metrics["epochs"], f"{seconds:.1f}", f"{gigabytes:.1f}"
            row(model, *cost, f"{metrics['test']['ndcg@20']:.4f}")
