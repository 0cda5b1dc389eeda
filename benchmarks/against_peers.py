"""`make bench`: our epochs beside the peers', at equal width, depth and batch."""

import argparse
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from benchmarks.common import ROOT, header, recsys, row, scratch, step_seconds, timed, trained
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.evaluation.evaluator import Evaluator
from recsys.graph.dense import inner_products

PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
BATCH = "optim.batch_size=2048"
# RecBole's NeuMF counts pairs: its batch of 2,048 is 1,024 edges with a negative each.
NEUMF = ["optim.batch_size=1024", "sampler.negatives=1", "model.hidden=[128,64]", "model.dropout=0.1"]
# Our model, its settings, the steps in each timed epoch, and each peer with its target.
EPOCHS: list[tuple[str, list[str], int, list[tuple[str, str, str, int]]]] = [
    (
        "lightgcn",
        [BATCH],
        104,
        [("RecBole", "recbole_step", "LightGCN", 20), ("PyG, CSR", "plain_step", "lightgcn", 12)],
    ),
    ("dgcf", [BATCH], 8, [("RecBole", "recbole_step", "DGCF", 12)]),
    ("sgl", [BATCH], 10, [("RecBole", "recbole_step", "SGL", 8)]),
    ("ngcf", [BATCH], 15, [("RecBole", "recbole_step", "NGCF", 5)]),
    ("bprmf", [BATCH], 200, [("RecBole", "recbole_step", "BPR", 3)]),
    ("neumf", NEUMF, 200, [("RecBole", "recbole_step", "NeuMF", 3)]),
    ("sigrec", [BATCH], 30, [("plain PyTorch, COO", "plain_step", "sigrec", 12)]),
    ("siren", ["optim.batch_size=1024"], 20, [("PyG message passing", "plain_step", "siren", 25)]),
]
WMF = {"missing_weight": 0.05, "ridge": 3.0}
# Chosen on validation for a quick start, the same on both datasets.
BPRMF = ["optim.batch_size=65536", "optim.lr=0.05", "optim.l2=0.05", "sampler.negatives=4"]
NEAR = 0.98  # of the peer's best validation nDCG@20, which both must reach


def peer(script: str, *arguments: Any) -> dict[str, Any]:
    output = timed(PEERS_PYTHON, ROOT / "benchmarks" / "peers" / f"{script}.py", *arguments).output
    return json.loads(output.splitlines()[-1])


def report(dataset: str, work: str, ours: float, name: str, theirs: float, target: int, floor: str = "") -> None:
    verdict = "met" if theirs / ours >= target else "missed"
    row(
        dataset,
        work,
        f"{ours:.3g}" if ours < np.inf else "not reached",
        name,
        f"{theirs:.3g}",
        f"{theirs / ours:.1f}×",
        f"{target}×, {verdict}",
        floor,
    )


def compare_epochs(dataset: str, models: list[str]) -> None:
    for model, overrides, steps, peers in EPOCHS:
        if model not in models:
            continue
        job = [f"model={model}", f"dataset={dataset}", *overrides]
        step, metrics, _ = step_seconds(steps, *job, *(few_held_out(dataset) if model == "neumf" else []))
        floor = float(timed(sys.executable, ROOT / "benchmarks" / "floor.py", *job).output.splitlines()[-1])
        for name, script, their_model, target in peers:
            theirs = peer(script, their_model)
            epoch = step * metrics["steps_per_epoch"]
            report(dataset, f"{model} epoch", epoch, name, theirs["epoch"], target, f"{step / floor:.1f}×")
            if "evaluation" in theirs:
                report(dataset, "evaluation", metrics["seconds"]["evaluation"], name, theirs["evaluation"], 3)


def few_held_out(dataset: str) -> list[str]:
    """The same graph with few users to rank: NeuMF's full ranking takes minutes, and only its epoch is compared."""
    recsys("data", f"dataset={dataset}", "--export", "few", "--format", "parquet")
    for part in ("valid", "test"):
        pl.read_parquet(f"few/{part}.parquet").head(500).write_parquet(f"few/{part}.parquet")
    threshold = single_settings([f"dataset={dataset}"], []).dataset.threshold
    return ["dataset=file", "dataset.path=few", f"dataset.threshold={threshold}"]


def compare_solvers(dataset: str, models: list[str]) -> None:
    settings = single_settings([f"dataset={dataset}"], [])
    evaluator = Evaluator(prepare(settings), "valid", settings, torch.device("cpu"))

    @cache
    def accuracy(file: str) -> float:
        users, items = map(torch.from_numpy, np.load(file).values())
        return evaluator(lambda some: inner_products(users[some], items)).metrics["ndcg@20"]

    contests = [
        (
            "wmf",
            [*(f"model.{key}={value}" for key, value in WMF.items()), "trainer.max_epochs=12"],
            list(WMF.values()),
            1,
        ),
        ("bprmf", [*BPRMF, "trainer.max_epochs=10"], [], 2),
    ]
    for model, overrides, arguments, target in contests:
        if model not in models:
            continue
        curve = peer("implicit_curve", model, *arguments)
        goal = NEAR * max(map(accuracy, curve))
        theirs = min(seconds for file, seconds in curve.items() if accuracy(file) >= goal)
        _, folder, _ = trained(f"model={model}", f"dataset={dataset}", "eval.every=1", *overrides)
        history = pl.read_parquet(folder / "history.parquet").with_columns(pl.col("seconds/train_epoch").cum_sum())
        reached = history.filter(pl.col("valid/ndcg@20") >= goal)["seconds/train_epoch"]
        report(
            dataset,
            f"{model} to nDCG@20 {goal:.4f}",
            reached[0] if len(reached) else np.inf,
            "implicit",
            theirs,
            target,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=["epinions", "synthetic_amazon_book"])
    parser.add_argument("--models", nargs="+", default=[*(model for model, *_ in EPOCHS), "wmf"])
    options = parser.parse_args()
    header(["Data", "Work", "Ours, s", "Peer", "Peer, s", "Ratio", "Target", "Step ÷ floor"])
    for dataset in options.datasets:
        with scratch():
            recsys("data", f"dataset={dataset}")
            split = prepare(single_settings([f"dataset={dataset}"], []))
            for part, edges in split.parts.items():
                table = np.stack([edges.users, edges.items, edges.values >= split.threshold], axis=1)
                np.savez(Path(f"{part}.npz"), edges=table, shape=(split.n_users, split.n_items))
            compare_epochs(dataset, options.models)
            compare_solvers(dataset, options.models)


if __name__ == "__main__":
    main()
