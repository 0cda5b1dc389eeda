"""Run folders whose figures a test chooses, so that every expected value can be worked out by hand."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from matplotlib.figure import Figure

import recsys
from recsys.files import read_json, write_json
from recsys.reporting.report import build
from recsys.runs.folder import RunFolder
from tests.helpers import SMALL
from tests.reporting.reading import USERS

SPREAD = np.linspace(-0.05, 0.05, USERS)  # between users; its mean is 0


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "run"
    recsys.fit("popularity", recsys.load_data("demo", SMALL), {"eval.k": [20]}).save(path)
    return path


@pytest.fixture
def made_up(template):
    """Writes a run under runs/. A figure is an array by user, or a mean around which the users vary."""
    settings, random = RunFolder(template).settings(), np.random.default_rng(0)

    def write(model, ndcg, changes=None, *, dataset="music", seed=0, valid=None, test=None, whole=None, **metrics):
        path = Path("runs", str(len(list(Path("runs").glob("*")))))
        shutil.copytree(template, path, ignore=shutil.ignore_patterns("data", "weights.pt"))
        content = settings.model_dump(mode="json") | {"label": None, "seed": seed}
        content["model"]["name"] = model
        for key, value in (changes or {}).items():
            section, _, last = key.rpartition(".")
            (content[section] if section else content)[last] = value
        (path / "config.yaml").write_text(yaml.dump(content, Dumper=yaml.CSafeDumper))

        figures = {"precision@20": 0.1, "recall@20": 2 * ndcg, "ndcg@20": ndcg} | (test or {})
        per_user = {name: x if np.ndim(x) else x + random.permutation(SPREAD) for name, x in figures.items()}
        pl.DataFrame({"warm": [True] * USERS} | per_user, nan_to_null=True).write_parquet(path / "per_user.parquet")
        means = {name: float(np.nanmean(x)) for name, x in figures.items()} | (whole or {})
        stored = read_json(path / "metrics.json")
        stored["counts"] |= {"users": USERS, "users_without_training_edge": 0, "users_given_popular_items": 0}
        stored |= {"test": means, "valid": means if valid is None else valid, "like_rate": {}}
        write_json(path / "metrics.json", stored | metrics)

        manifest = read_json(path / "manifest.json")
        manifest["dataset"] |= {"name": dataset, "synthetic": False}
        manifest["hashes"] |= {"data": dataset, "split": f"hash-of-{dataset}-{content['split']['seed']}"}
        write_json(path / "manifest.json", manifest | {"checksums": {}, "created": f"2020-{int(path.name):04}"})
        return path

    return write


@pytest.fixture
def drawn(monkeypatch):
    """A function from folders to their plots by name, each with its axes. Nothing is rendered."""
    figures = []

    def save_number(figure, file, **_):
        file.write(str(len(figures)).encode())
        figures.append(figure)

    monkeypatch.setattr(Figure, "savefig", save_number)

    def plots(*paths, analyses=False, **options):
        found = [x for part in build(list(map(Path, paths)), True, analyses=analyses, **options) for x in part.plots]
        return {plot.name: (plot, figures[int(plot.png)].axes[0]) for plot in found}

    return plots
