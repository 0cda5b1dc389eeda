"""The second half of `make results`: writes docs/results.md, docs/studies.md and the README's table from the runs."""

from typing import Any

import jinja2
import numpy as np
import yaml

import recsys
from recsys.files import atomic, write_text
from recsys.reporting.comparison import Comparison, Row
from recsys.reporting.config import read_config
from recsys.reporting.document import Section
from recsys.reporting.formats import markdown
from recsys.reporting.published import published
from recsys.reporting.report import build
from recsys.reporting.results import collect, compare
from tools.pages import ROOT, fill
from tools.results.claims import CLAIMS
from tools.results.plan import BENCHMARKS, COMMANDS, RESULTS, Benchmark
from tools.results.tune import winner_file

METRIC = "ndcg@20"


def sections(folders: str, with_analyses: bool = False, **config: Any) -> list[Section]:
    return build([RESULTS / name for name in folders.split()], with_analyses, analyses=with_analyses, config=config)


def tables(name: str, folders: str, **config: Any) -> str:
    """Returns the report's tables of that name as Markdown, each under its title in bold."""
    found = sections(folders, name == "ranks", **config)
    texts = [markdown(table).split("\n", 1) for section in found for table in section.tables if table.name == name]
    return "\n".join(f"**{title.removeprefix('## ')}**\n{body}" for title, body in texts).strip()


def comparison(folders: str, dataset: str) -> Comparison | None:
    runs = [run for run in collect(RESULTS / name for name in folders.split())[0] if run.dataset == dataset]
    return compare(runs, read_config(None))[0] if runs else None


def rows_of_claims(dataset: str) -> dict[str, np.ndarray]:
    """Returns each user's test metric by the names that the claims use: models, training graphs and values of μ."""
    rows: dict[str, Row] = {}
    for folders, key in ((f"{dataset} ablations", "model.name"), ("graphs", "graph.edges"), ("margin", "model.margin")):
        for row in found.rows if (found := comparison(folders, dataset)) else []:
            rows |= {str(one.value_of(key)): Row(row.name, row.label, row.position, [one]) for one in row.settings}
    return {name: row.per_user[METRIC] for name, row in rows.items()}


def budget(benchmark: Benchmark) -> dict[str, Any]:
    files = [winner_file(benchmark, model) for model in benchmark.models.split()]
    minutes = sum(yaml.safe_load(file.read_text())["minutes"] for file in files if file.exists())
    runs = collect([RESULTS / benchmark.dataset])[0]
    testing = sum(run.metrics["seconds"]["total"] for run in runs) / 60
    return {"label": runs[0].dataset_label, "trials": benchmark.trials, "search": minutes, "runs": testing}


def processors() -> dict[str, list[str]]:
    """Returns the names of the commands by the processor on which their jobs ran."""
    found: dict[str, list[str]] = {}
    for name in COMMANDS:
        for cpu in sorted({run.manifest["hardware"]["cpu"] for run in collect([RESULTS / name])[0]}):
            found.setdefault(cpu, []).append(name)
    return found


def record(dataset: str) -> float:
    return max(figures[METRIC] for paper in published(dataset) for figures in paper.results.values())


def save_plot_of_ranks() -> None:
    found = sections("amazon_music", with_analyses=True, rows=["lightgcn"])
    plot = next(plot for section in found for plot in section.plots if plot.name.startswith("ranks-"))
    with atomic(ROOT / "docs" / "ranks.png") as draft:
        draft.write_bytes(plot.png)


def main() -> None:
    loader = jinja2.FileSystemLoader(ROOT / "tools" / "results" / "templates")
    templates = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.globals |= {one.__name__: one for one in (tables, comparison, rows_of_claims, budget, processors, record)}
    facts = {"benchmarks": BENCHMARKS, "commands": COMMANDS, "claims": CLAIMS, "version": recsys.__version__}
    for page in ("results.md", "studies.md"):
        write_text(ROOT / "docs" / page, templates.get_template(f"{page}.jinja").render(facts) + "\n")
    fill(ROOT / "README.md", "results", templates.get_template("headline.md.jinja").render())
    save_plot_of_ranks()


if __name__ == "__main__":
    main()
