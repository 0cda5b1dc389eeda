"""Small data, and dense textbook pieces that several tests compare with."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import recsys
from recsys.data.prepare import prepare
from recsys.data.split import Edges, Split
from recsys.graph.signed import SignedGraph
from recsys.losses.batch import Batch
from recsys.models.base import SolvedModel
from recsys.reporting.report import build
from recsys.runs.folder import RunFolder
from recsys.settings.compose import compose
from recsys.settings.places import GROUPS, options
from recsys.training.components import find_class

ROOT = Path(__file__).parents[1]
SMALL = {
    "dataset.generate.users": 150,
    "dataset.generate.items": 120,
    "dataset.generate.edges": 3000,
    "dataset.generate.topics": 6,
}
SMALL_ARGS = [f"{key}={value}" for key, value in SMALL.items()]
UNTRACKED = "tracking.uri=null"
PLAIN = {  # a Trainer that writes and prints nothing
    "accelerator": "cpu",
    **dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False),
}


def settings_for(changes=None, **choices):
    changes = {**(changes or {}), **choices}
    groups = {key: changes.pop(key) for key in GROUPS if key in changes}
    return compose(groups, changes)


def slow_except(cases, quick):
    """Parameters for a test that is too long to run on every case each time."""
    return [pytest.param(case, marks=() if case in quick else pytest.mark.slow) for case in cases]


def own_models():
    """Those that are neither a variant nor another name of a model."""
    every = {name: settings_for(model=name) for name in options("model")}
    return [name for name, settings in every.items() if settings.tuned is True and settings.model.name == name]


def is_solved(model):
    return issubclass(find_class(settings_for(model=model), "model"), SolvedModel)


def read(path, **dataset):
    split = {"split": dataset.pop("split")} if "split" in dataset else {}
    values = {f"dataset.{key}": value for key, value in {"path": str(path), **dataset}.items()}
    return prepare(settings_for(values, dataset="file", **split))


def rows_of(split, parts=("train", "valid", "test")):
    return sorted(row for part in parts for row in split.frame(part).rows())


def ratings(n_users=40, n_items=30, per_user=12, seed=0):
    """(user, item, rating, time) rows."""
    random = np.random.default_rng(seed)
    pairs = [(user, item) for user in range(n_users) for item in random.choice(n_items, per_user, replace=False)]
    times = 1_600_000_000 + 86_400 * random.permutation(len(pairs))
    return [(f"u{u}", f"i{i}", int(random.integers(1, 6)), int(at)) for (u, i), at in zip(pairs, times, strict=True)]


def data_by_time():
    return recsys.load_data(
        pl.DataFrame(ratings(), ["user", "item", "rating", "timestamp"], orient="row"), threshold=3, split="time"
    )


def write_rows(path, rows, header="user,item,rating,timestamp", separator=","):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [header.replace(",", separator)] * bool(header) + [separator.join(map(str, row)) for row in rows]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")


def edges(*rows):
    users, items, values = np.array(sorted(rows), dtype=float).reshape(-1, 3).T
    return Edges(users.astype(np.int32), items.astype(np.int32), values.copy())


def split_of(n_users, n_items, train, valid=(), test=()):
    ids = [pl.Series([f"{prefix}{at:03}" for at in range(count)]) for prefix, count in (("u", n_users), ("i", n_items))]
    return Split("toy", *ids, edges(*train), edges(*valid), edges(*test), 4.0, "given")


def random_graph(n_users=7, n_items=9, density=0.45, seed=0, signed=True, knowledge=None):
    """The last user and the last item have no edge."""
    random = np.random.default_rng(seed)
    users, items = np.nonzero(random.random((n_users - 1, n_items - 1)) < density)
    liked = random.random(len(users)) < (0.65 if signed else 1)
    return SignedGraph(edges(*zip(users, items, liked, strict=True)), n_users, n_items, knowledge=knowledge)


def dense_ratings(graph, sign="all"):
    chosen = {"all": torch.ones_like(graph.liked), "likes": graph.liked, "dislikes": ~graph.liked}[sign]
    matrix = torch.zeros(graph.n_users, graph.n_items)
    matrix[graph.users[chosen], graph.items[chosen]] = 1
    return matrix


def dense_adjacency(graph, sign="all"):
    matrix = torch.zeros(graph.n_nodes, graph.n_nodes)
    matrix[: graph.n_users, graph.n_users :] = dense_ratings(graph, sign)
    return matrix + matrix.T


def normalised(adjacency):
    degrees = adjacency.sum(dim=1)
    scale = torch.where(degrees > 0, degrees, torch.inf) ** -0.5
    return scale[:, None] * adjacency * scale


def layer_mean(adjacency, x, layers):
    return sum(torch.linalg.matrix_power(normalised(adjacency), power) @ x for power in range(layers + 1)) / (
        layers + 1
    )


def dot(users, items):
    return (users[:, None] * items).sum(dim=2)


def batch_of(z, rows, liked=None, shared=()):
    rows = torch.as_tensor(rows)
    liked = torch.ones(len(rows), dtype=torch.bool) if liked is None else torch.tensor(liked)
    return Batch(
        torch.arange(len(z)), z, rows, liked, rows, torch.tensor(shared, dtype=torch.int64), dot, liked.float()
    )


def assert_same_with_gradients(ours, textbook, inputs, tolerance=1e-5):
    torch.testing.assert_close(ours, textbook, atol=tolerance, rtol=tolerance)
    direction = torch.randn(ours.shape, generator=torch.Generator().manual_seed(0))
    found, expected = (
        torch.autograd.grad((value * direction).sum(), inputs, retain_graph=True, materialize_grads=True)
        for value in (ours, textbook)
    )
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=tolerance)
    assert any(grad.abs().max() > 0 for grad in expected)


def spawn(*arguments, **keywords):
    command = [sys.executable, "-m", "recsys", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **keywords)


def finish(process, code=0):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == code, f"{output}\nIt exited with {process.returncode}."
    assert "Traceback" not in output, output
    return output


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def result_of(path):
    """All that must be the same, bit for bit, when a run is repeated."""
    folder = RunFolder(Path(path))
    metrics = folder.metrics()
    return folder.manifest()["hashes"]["weights"], [metrics[key] for key in ("valid", "test", "best_epoch", "epochs")]


def report_tables(*paths, **options):
    sections = build([Path(path) for path in paths], False, analyses=False, **options)
    return {table.name: table for section in sections for table in section.tables}


def column(table, name):
    return {row[0].text: row[table.header.index(name)] for row in table.rows}


def mlflow_runs(store, kind=None):
    runs = store.search_runs([store.get_experiment_by_name("recsys").experiment_id])
    return [run for run in runs if kind in (None, run.data.tags["recsys.kind"])]
