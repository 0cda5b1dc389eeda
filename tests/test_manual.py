import re
import shlex
from pathlib import Path

import polars as pl
from mkdocs.commands.build import build
from mkdocs.config import load_config

import recsys
from tests.helpers import ROOT
from tools.reference import pages


def test_the_tutorial_ends_with_a_table_of_its_runs(cli, store):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            printed = cli(*shlex.split(code)[1:])
    runs = [recsys.load(path) for path in Path("comparison").glob("*lightgcn*")]
    mean = sum(run.metrics["test"]["ndcg@20"] for run in runs) / 2
    assert len(runs) == 2 and f"{mean:.4f}" in printed
    assert f"{mean:.4f}" in Path("report/tables/paper-datasets-across.tex").read_text()
    assert all(Path(name).is_file() for name in re.findall(r"`(report/.*?)`", page))
    assert pl.read_csv("lists.csv")["rank"].max() == 5


def test_the_reference_is_current():
    for path, text in pages().items():
        assert path.read_text() == text, "Run `make docs`."


def test_the_site_builds_and_the_readmes_links_lead_to_files():
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(Path("site").resolve()), strict=True))
    assert 'id="fit"' in Path("site/reference/python.html").read_text()
    links = re.findall(r"\]\(([^#)]+)", (ROOT / "README.md").read_text())
    assert links and all((ROOT / link).exists() for link in links)
