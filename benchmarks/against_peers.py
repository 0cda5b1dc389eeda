"""`make bench`: our epochs, ranking and time to a given accuracy, beside the peers'."""

import argparse
import json
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from benchmarks import curves
from benchmarks.common import ROOT, figure, header, recsys, row, scratch, step_seconds, timed, trained
from benchmarks.progress import resumable
from recsys.cli.overrides import single_settings
from recsys.data.prepare import prepare
from recsys.evaluation.evaluator import Evaluator
from recsys.graph.dense import inner_products

PEERS_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
EQUAL = ["optim.batch_size=2048", "sampler.negatives=1"]
# RecBole's NeuMF counts pairs: its batch of 2,048 is 1,024 edges with a negative each.
NEUMF = ["optim.batch_size=1024", "sampler.negatives=1", "model.hidden=[128,64]", "model.dropout=0.1"]
LIGHTGCNS = {
    "RecBole": ["recbole_step", "LightGCN"],
    "PyG, with a CSR matrix": ["plain_step", "lightgcn"],
    "FreeRec": ["plain_step", "freerec"],
    "WarpRec": ["warprec_step"],
}
# By our model: its settings, the steps in each timed epoch, and each peer's script with its arguments.
EPOCHS: dict[str, tuple[list[str], int, dict[str, list[str]]]] = {
    "lightgcn": (EQUAL, 104, LIGHTGCNS),
    "dgcf": (EQUAL, 8, {"RecBole": ["recbole_step", "DGCF"]}),
    "sgl": (EQUAL, 20, {"RecBole": ["recbole_step", "SGL"]}),
    "ngcf": (EQUAL, 20, {"RecBole": ["recbole_step", "NGCF"]}),
    "bprmf": (EQUAL, 200, {"RecBole": ["recbole_step", "BPR"]}),
    "neumf": (NEUMF, 200, {"RecBole": ["recbole_step", "NeuMF"]}),
    "sigrec": (EQUAL, 30, {"plain PyTorch, COO": ["plain_step", "sigrec"]}),
    "siren": (["optim.batch_size=1024", "sampler.negatives=40"], 20, {"PyG message passing": ["plain_step", "siren"]}),
}
RANKERS = {"RecBole": ["recbole_step", "ranking"], "irspack": ["irspack_ranking"]}
WMF = {"missing_weight": 0.05, "ridge": 3.0}
WMF_ALIKE = [f"model.{key}={value}" for key, value in WMF.items()]
# By our model: its overrides under each label, the peer, and the peer's script with its arguments.
CONTESTS: dict[str, tuple[dict[str, list[str]], str, list[Any]]] = {
    "lightgcn": ({"default": [], "tuned": ["tuned=true"]}, "RecBole", ["recbole_step", "curve"]),
    "wmf": ({"matched": WMF_ALIKE}, "implicit", ["implicit_curve", "wmf", *WMF.values()]),
    "bprmf": ({"default": []}, "implicit", ["implicit_curve", "bprmf"]),
}
SEEDS = range(5)  # one run's best score is too much a matter of luck to be a goal
TIMES = ["Data", "Work", "Ours, s", "Peer", "Peer, s", "Ratio"]


def peer(script: str, *arguments: Any) -> Any:
    output = timed(PEERS_PYTHON, ROOT / "benchmarks" / "peers" / f"{script}.py", *arguments).output
    return json.loads(output.splitlines()[-1])


def report(dataset: str, work: str, ours: float, name: str, theirs: float) -> None:
    row(dataset, work, figure(ours), name, figure(theirs), f"{theirs / ours:.1f}×")


def epochs(dataset: str, models: list[str], left_out: Container[str] = ()) -> None:
    header(TIMES)
    for model in filter(EPOCHS.get, models):
        overrides, steps, peers = EPOCHS[model]
        data = few_held_out(dataset) if model == "neumf" else [f"dataset={dataset}"]
        step, metrics, _ = step_seconds(steps, f"model={model}", *data, *overrides)
        for name in (name for name in peers if name not in left_out):
            report(dataset, f"{model} epoch", step * metrics["steps_per_epoch"], name, peer(*peers[name]))


def gpu_epochs(dataset: str, models: list[str]) -> None:
    epochs(dataset, models, left_out=("FreeRec", "WarpRec"))


def few_held_out(dataset: str) -> list[str]:
    """The same graph with few users to rank: NeuMF's full ranking takes minutes, and only its epoch is compared."""
    recsys("data", f"dataset={dataset}", "--export", "few", "--format", "parquet")
    for part in ("valid", "test"):
        pl.read_parquet(f"few/{part}.parquet").head(500).write_parquet(f"few/{part}.parquet")
    threshold = single_settings([f"dataset={dataset}"], []).dataset.threshold
    return ["dataset=file", "dataset.path=few", f"dataset.threshold={threshold}"]


def ranking(dataset: str, _models: list[str]) -> None:
    header(TIMES)
    brief = ["trainer.max_epochs=3", "trainer.limit_train_batches=1", "eval.every=1", "eval.sample=null"]
    ours = trained("model=lightgcn", f"dataset={dataset}", *brief)[0]["seconds"]["evaluation"]
    for name, script in RANKERS.items():
        report(dataset, "full ranking", ours, name, peer(*script))


def accuracy(dataset: str, models: list[str]) -> None:
    """Training time alone, with both sides scored by our evaluator on all the validation users."""
    alike = [f"dataset={dataset}", "eval.cold_users=model", "eval.sample=null"]
    settings = single_settings(alike, [])
    evaluator = Evaluator(prepare(settings), "valid", settings, torch.device("cpu"))

    def score(file: str) -> float:
        users, items = map(torch.from_numpy, np.load(file).values())
        return evaluator(lambda some: inner_products(users[some], items)).metrics["ndcg@20"]

    def our_curve(*overrides: str) -> curves.Curve:
        _, folder, _ = trained(*alike, "eval.every=1", *overrides)
        history = pl.read_parquet(folder / "history.parquet")
        return history.select(pl.col("seconds/train_epoch").cum_sum(), "valid/ndcg@20").drop_nulls().rows()

    def contest(model: str, seed: int) -> dict[str, curves.Curve]:
        """The sides run back to back and are kept together, so that a machine's changing speed falls on both."""
        variants, name, script = CONTESTS[model]
        theirs = [(seconds, score(file)) for file, seconds in peer(*script, seed).items()]
        ours = {label: our_curve(f"model={model}", f"seed={seed}", *extra) for label, extra in variants.items()}
        return {name: theirs} | ours

    header(["Data", "Ours", "Peer", *curves.COLUMNS])
    with resumable(ROOT / "outputs" / "bench", [dataset, models]) as once:
        for model in filter(CONTESTS.get, models):
            variants, name, _ = CONTESTS[model]
            runs = [once(contest, model, seed) for seed in SEEDS]
            for label in variants:
                cells = curves.compared([run[label] for run in runs], [run[name] for run in runs])
                row(dataset, f"{label} {model}", name, *cells)


PARTS = {
    "epochs": (epochs, "epinions"),
    "ranking": (ranking, "synthetic_amazon_book"),
    "accuracy": (accuracy, "epinions"),
    "gpu_epochs": (gpu_epochs, "epinions"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["epochs", "ranking", "accuracy"])
    parser.add_argument("--dataset", help="in the place of each part's own")
    parser.add_argument("--models", nargs="+", default=list(EPOCHS | CONTESTS))
    options = parser.parse_args()
    for compare, usual in map(PARTS.get, options.parts):
        with scratch(on_gpu=compare is gpu_epochs):
            split = prepare(single_settings([f"dataset={(dataset := options.dataset or usual)}"], []))
            for part, edges in split.parts.items():
                table = np.stack([edges.users, edges.items, edges.values >= split.threshold], axis=1)
                np.savez(Path(f"{part}.npz"), edges=table, shape=(split.n_users, split.n_items))
            compare(dataset, options.models)


if __name__ == "__main__":
    main()
