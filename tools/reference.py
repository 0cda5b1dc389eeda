"""`python -m tools.reference`: writes docs/reference/ from the docstrings and from the settings' declarations.

The pages are kept as Markdown, so that they read without the site. A test checks that they are current.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import recsys
from recsys.cli.help import COLUMNS, setting_rows
from recsys.files import write_text
from recsys.graph.adjacency import Adjacency
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SparseMatrix
from recsys.losses.base import RankingLoss
from recsys.losses.batch import Batch
from recsys.models.base import EmbeddingModel, Recommender, SolvedModel
from recsys.sampling.base import AdaptiveSampler, Sampler
from recsys.settings.compose import compose
from recsys.settings.places import options
from recsys.training.components import BASES, find_class

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by `make docs`. Edit the docstrings, not this page. -->"
FUNCTIONS = ("load_data", "fit", "tune", "load", "evaluate", "report", "datamodule", "module")
CONTRACT = (Recommender, EmbeddingModel, SolvedModel, SignedGraph, Adjacency, SparseMatrix, Batch)
PARTS = (Sampler, AdaptiveSampler, RankingLoss)


def source_of(thing: Any) -> str:
    return textwrap.dedent(inspect.getsource(thing))


def call_of(function: Any, name: str) -> str:
    """As the source has it, so that the page is the same under every version of Python."""
    arguments = ast.parse(source_of(function)).body[0].args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{name}({ast.unparse(arguments).removeprefix('self').removeprefix(', ')})"


def table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def commented_attributes(kind: type) -> list[list[str]]:
    source = source_of(kind)
    rows = []
    for node in ast.parse(source).body[0].body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            name = ast.unparse(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
            comment = source.splitlines()[node.end_lineno - 1].partition("  # ")[2]
            if comment and not name.startswith("_"):
                rows.append([f"`{name}`", f"`{ast.unparse(node.value)}`" if node.value else "", comment])
    return rows


def class_section(kind: type) -> Iterator[str]:
    yield from (f"## {kind.__name__}", f"`{kind.__module__}.{kind.__name__}`", inspect.cleandoc(kind.__doc__ or ""))
    if rows := commented_attributes(kind):
        yield table(["Attribute", "Default", "Shape or meaning"], rows)
    for name, member in vars(kind).items():
        is_attribute = isinstance(member, property | cached_property)
        if (is_attribute or inspect.isfunction(member)) and member.__doc__ and (name[0] != "_" or name == "__init__"):
            title = name if is_attribute else call_of(member, kind.__name__ if name == "__init__" else name)
            yield from (f"### `{title}`", inspect.cleandoc(member.__doc__))


def python_page() -> Iterator[str]:
    yield from ("# The Python interface", "[From Python](../python.md) shows these in use.")
    for name in FUNCTIONS:
        function = getattr(recsys, name)
        yield from (f"## {name}", f"    {call_of(function, f'recsys.{name}')}", inspect.getdoc(function))
    yield from class_section(recsys.Trained)


def contract_page() -> Iterator[str]:
    yield "# The model contract"
    yield (
        "[A model of your own](../your-model.md) has an example. In the shapes, B is the number of edges in a batch, "
        "K the\nnumber of negatives for each, E the number of edges in the graph, and d the width of an embedding."
    )
    for kind in (*CONTRACT, *PARTS):
        yield from class_section(kind)


def settings_page() -> Iterator[str]:
    yield "# The settings of each model, sampler and loss"
    yield "`recsys --help model=NAME` prints the same. `conf/config.yaml` has the settings that all runs share."
    for group in BASES:
        yield f"## `{group}=`"
        for name in sorted(name for name in options(group) if not name.startswith("_")):
            settings = compose({"model": "bprmf", group: name}, {})
            summary, _, formulas = inspect.getdoc(find_class(settings, group)).partition("\n\n")
            yield from (f"### {name}", summary, textwrap.indent(formulas, "    "))
            if rows := setting_rows(settings, group):
                yield table(COLUMNS, [[f"`{key}`", f"`{value}`", *rest] for key, value, *rest in rows])


def pages() -> dict[Path, str]:
    blocks = {"python": python_page(), "contract": contract_page(), "settings": settings_page()}
    return {FOLDER / f"{name}.md": "\n\n".join([NOTICE, *filter(None, page)]) + "\n" for name, page in blocks.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        write_text(path, text)
